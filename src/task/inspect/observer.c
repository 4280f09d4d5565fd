/* The stall hook and the trace. While either is on, the loop makes every call through `observe`,
 * and tasks come back to the loop instead of switching to one another. Their order stays the same.
 */
#include <gyre/memory.h>
#include <unistd.h>

#include "task/inspect/inspect.h"

struct observer {
    gyre_stall_fn on_stall;
    void *stall_arg;
    int64_t stall_limit;
    FILE *trace;
    int process, thread;
    struct known_places known;
};

static THREAD_LOCAL struct observer *observer;

/* JSON counts in microseconds, and printf's decimal point is the locale's. */
#define MICROSECONDS_FORMAT "%" PRId64 ".%03" PRId64
#define MICROSECONDS(time) (time) / 1000, (time) % 1000

static void write_slice(const gyre_stall *run, int64_t start, const char *then) {
    char name[NAME_SIZE];
    fprintf(observer->trace,
            ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":" MICROSECONDS_FORMAT
            ",\"dur\":" MICROSECONDS_FORMAT ",\"cat\":\"%s\",\"name\":\"%s\"",
            observer->process, observer->thread, MICROSECONDS(start), MICROSECONDS(run->duration),
            run->task_id ? "task" : "callback", run->name);
    if (then)
        fprintf(observer->trace, ",\"args\":{\"task\":%" PRIuPTR ",\"then\":\"%s\"}", run->task_id,
                printable_name(name, then));
    fputc('}', observer->trace);
}

/* A task that has ended leaves its record first among the spare ones. */
static const char *what_became_of(const struct gyre_task *task) {
    if (gyre__scheduler.spare_tasks == &task->call) return "ended";
    return task->wait ? task->waits_in : "ready";
}

static void observe(gyre_callback fn, void *arg) {
    const struct gyre_task *task = fn == gyre__resume_task ? arg : NULL;
    char name[NAME_SIZE];
    gyre_stall run = {.name = task ? printable_name(name, task->name) : NULL,
                      .task_id = task ? task->id : 0};
    int64_t start = gyre_now();
    CALLEE(fn)(arg);
    run.duration = gyre_now() - start;
    bool stalled = observer->on_stall && run.duration > observer->stall_limit;
    if (!stalled && !observer->trace) return;
    if (!task) run.name = gyre__place_of(&observer->known, gyre__loop->callee)->function;
    if (observer->trace) write_slice(&run, start, task ? what_became_of(task) : NULL);
    if (stalled) observer->on_stall(observer->stall_arg, &run);
}

static void apply_settings(void) {
    bool wanted = observer->on_stall || observer->trace;
    gyre__loop->observer = wanted ? observe : NULL;
    gyre__scheduler.direct = wanted ? NULL : gyre__resume_task;
}

static void close_observer(void *unused) {
    observer->on_stall = NULL;
    gyre_trace_stop();
    apply_settings();
    gyre_free(observer);
    observer = NULL;
}

static int open_observer(void) {
    if (observer) return 0;
    struct observer *self = gyre_alloc_zeroed(sizeof *self);
    int err = self ? gyre_loop_attach(&observer, self, close_observer) : -ENOMEM;
    if (err)
        gyre_free(self);
    else
        observer = self;
    return err;
}

int gyre_on_stall(int64_t limit, gyre_stall_fn fn, void *arg) {
    int err = open_observer();
    if (err) return err;
    observer->on_stall = fn;
    observer->stall_arg = arg;
    observer->stall_limit = limit;
    apply_settings();
    return 0;
}

static void write_label(const char *before, const char *kind, const char *label) {
    char name[NAME_SIZE];
    fprintf(observer->trace,
            "%s{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"%s\",\"args\":{\"name\":\"%s\"}}",
            before, observer->process, observer->thread, kind, printable_name(name, label));
}

/* The format allows an array with no end, so the trace of a program that crashed opens too. */
int gyre_trace_start(FILE *out) {
    int err = open_observer();
    if (err || observer->trace) return err ?: -EBUSY;
    observer->trace = out;
    observer->process = getpid();
    observer->thread = gettid();
    write_label("[", "process_name", program_invocation_short_name);
    write_label(",\n", "thread_name", "gyre loop");
    apply_settings();
    return 0;
}

int gyre_trace_stop(void) {
    FILE *out = observer ? observer->trace : NULL;
    if (!out) return 0;
    observer->trace = NULL;
    apply_settings();
    fputs("]\n", out);
    return flush_stream(out);
}
