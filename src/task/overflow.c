/* Turns a fault in a stack's guard into a message. Other faults go where they went before. */
#include <signal.h>
#include <sys/mman.h>

#include "base/fatal.h"
#include "task/scheduler.h"

enum {
    SIGNAL_STACK_SIZE = 256 * 1024
};

static struct sigaction earlier;
static THREAD_LOCAL size_t watchers;
static THREAD_LOCAL void *signal_stack; /* unless the thread had one already */

static void report(const char *kind, const char *name) {
    gyre__fatal("stack overflow in ", kind, " '", name,
                "': use less stack, or raise stack_size in gyre_loop_options", NULL);
}

static void check_guard(const struct gyre_task *task, const char *fault) {
    if (task && task->stack && stack_guard_holds(gyre__scheduler.stacks, task->stack, fault))
        report("task", task->name);
}

static void on_fault(int number, siginfo_t *info, void *context) {
    check_guard(gyre__scheduler.current, info->si_addr);
    check_guard(gyre__scheduler.previous, info->si_addr);
    check_guard(gyre__scheduler.hidden, info->si_addr);
    const char *generator = gyre__generator_guarding(info->si_addr);
    if (generator) report("generator", generator);
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        /* Returning repeats a real fault under that disposition. A sent signal needs resending. */
        sigaction(number, &earlier, NULL);
        if (info->si_code <= 0) raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else {
        earlier.sa_handler(number);
    }
}

/* A handler that came after ours stays, as it may pass faults on to ours. */
static void install_handler(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool installed;
    pthread_mutex_lock(&lock);
    struct sigaction current,
        ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, NULL, &current);
    if (!installed || current.sa_handler == SIG_DFL) sigaction(SIGSEGV, &ours, &earlier);
    installed = true;
    pthread_mutex_unlock(&lock);
}

static int provide_signal_stack(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE)) return 0;
    void *memory = mmap(NULL, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return -ENOMEM;
    signal_stack = memory;
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    return 0;
}

int gyre__overflow_watch(void) {
    if (!watchers) {
        install_handler();
        int err = provide_signal_stack();
        if (err) return err;
    }
    watchers++;
    return 0;
}

void gyre__overflow_unwatch(void) {
    if (--watchers || !signal_stack) return;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(signal_stack, SIGNAL_STACK_SIZE);
    signal_stack = NULL;
}
