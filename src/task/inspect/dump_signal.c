/* The loop writes the dump, as only between calls is the tree sure to be whole. A handler in front
 * of the loop's own notices when the loop does not get to it. */
#include <gyre/signal.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "task/inspect/inspect.h"

static _Atomic(gyre_loop *) owner;
static atomic_bool unanswered;
static struct sigaction loops_action;
static gyre_signal *watcher;

static void say(const char *text) {
    for (size_t left = strlen(text); left;) {
        ssize_t count = write(STDERR_FILENO, text, left);
        if (count <= 0) return;
        text += count;
        left -= (size_t)count;
    }
}

/* glibc's snprintf neither locks nor allocates for these formats. */
static void say_who_holds_the_loop(void) {
    const struct gyre_task *task = gyre__scheduler.current ?: gyre__scheduler.hidden;
    char name[NAME_SIZE], line[3 * NAME_SIZE];
    if (task)
        snprintf(line, sizeof line, "loop held by task %" PRIuPTR " '%s'\n", task->id,
                 printable_name(name, task->name));
    say(task ? line : "loop held outside of any task\n");
    struct backtrace trace;
    gyre__backtrace(&trace, NULL);
    gyre__trim_backtrace(&trace, NULL);
    for (size_t i = 0; i < trace.count; i++) {
        struct place place;
        gyre__locate(&place, trace.calls[i]);
        snprintf(line, sizeof line, "    " PLACE_FORMAT, place.function, place.file, place.offset);
        say(line);
    }
}

static void on_signal(int number) {
    int saved_errno = errno;
    if (atomic_exchange(&unanswered, true) && gyre__loop && gyre__loop == owner)
        say_who_holds_the_loop();
    loops_action.sa_handler(number);
    errno = saved_errno;
}

static void answer(void *unused, int number) {
    unanswered = false;
    char *text = gyre__dump_text();
    say(text ?: "no memory for a dump\n");
    free(text);
}

static void stop_answering(void *unused) {
    gyre_signal_stop(watcher);
    owner = NULL;
}

int gyre_dump_on_signal(int number) {
    if (!atomic_compare_exchange_strong(&owner, &(gyre_loop *){NULL}, this_loop())) return -EBUSY;
    watcher = NULL;
    int err = gyre_signal_start(&watcher, number, answer, NULL)
                  ?: gyre_loop_attach(&owner, NULL, stop_answering);
    if (err) {
        stop_answering(NULL);
        return err;
    }
    /* The unwinder sets itself up on first use, which must not be in a handler. */
    gyre__backtrace(&(struct backtrace){0}, NULL);
    unanswered = false;
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler != on_signal) loops_action = action;
    action.sa_handler = on_signal;
    sigaction(number, &action, NULL);
    return 0;
}
