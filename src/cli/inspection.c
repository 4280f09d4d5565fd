#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/cli.h"

static FILE *trace;

static void end_trace(void *unused) {
    if (!trace) return;
    gyre_trace_stop();
    bool failed = ferror(trace);
    if (fclose(trace) != 0 || failed) complain("some of the trace could not be written");
}

static FILE *begin_trace(const char *prefix) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s.%d.json", prefix, getpid());
    FILE *file = fopen(path, "we");
    int err = file ? gyre_trace_start(file) : last_error();
    if (!err) return file;
    if (file) fclose(file);
    complain("cannot write %s: %s", path, gyre_strerror(err));
    return NULL;
}

void offer_inspection(void) {
    if (gyre_loop_attached(&trace)) return;
    int err = gyre_loop_attach(&trace, &trace, end_trace) ?: gyre_dump_on_signal(DUMP_SIGNAL);
    const char *prefix = getenv("GYRE_TRACE") ?: "";
    trace = !err && *prefix ? begin_trace(prefix) : NULL;
    if (err) complain("cannot offer a dump of tasks: %s", gyre_strerror(err));
}
