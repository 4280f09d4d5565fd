/* Child processes. None outlives its handle, and none is left a zombie. SIGCHLD is not used, and
 * must not be ignored. */
#ifndef GYRE_PROCESS_H
#define GYRE_PROCESS_H

#include <gyre/stream.h>

GYRE_BEGIN_DECLS

typedef enum gyre_stdio {
    GYRE_STDIO_INHERIT,
    GYRE_STDIO_PIPE,
    GYRE_STDIO_NULL,
    GYRE_STDIO_OUTPUT, /* for `errors`: wherever the output goes */
} gyre_stdio;

/* Zero means the default. */
typedef struct gyre_process_options {
    const char *const *argv;        /* ends with NULL; argv[0] is looked for in PATH; no shell */
    const char *const *environment; /* "NAME=value" strings, then NULL: this process's */
    const char *folder;             /* to run in: this process's */
    gyre_stdio input, output, errors;
    bool own_group; /* it leads a process group, which signals and closing reach whole */
    int64_t grace;  /* when it must end, it gets SIGTERM and this long before SIGKILL: none */
} gyre_process_options;

typedef struct gyre_process {
    pid_t pid;
    int signal; /* that ended it, or 0 */
    /* The pipes that were asked for. They are closed with the process. */
    gyre_stream *input, *output, *errors;
} gyre_process;

/* It starts with default signal handling. Cancel point. Returns 0, or why it could not run. */
int gyre_process_start(gyre_process **process, const gyre_process_options *options);

/* Parks until it has ended, and returns its exit status, or 128 plus the signal that ended it. Read
 * its pipes first, or it may wait for room in them. Cancel point: a wait that is cancelled, even
 * from its start, ends the process and returns -ECANCELED once it is gone. One task waits at a
 * time; a second gets -EBUSY. */
int gyre_process_wait(gyre_process *process);

/* Closes its input, as gyre_close does, so that it sees the end. `input` becomes NULL. */
int gyre_process_close_input(gyre_process *process);

/* Returns 0, or -ESRCH once it has been waited for. */
int gyre_process_kill(gyre_process *process, int signal);

/* Ends it if it is still running, waits until it is gone, closes its pipes and frees it. Needs a
 * task. A task parked in gyre_process_wait wakes with -EBADF. Takes NULL. */
void gyre_process_close(gyre_process *process);

/* Runs a program to its end, with no input, and collects its output as gyre_read_all does.
 * Cancel point. Returns as gyre_process_wait does; `*output` is set unless that is an error. */
int gyre_process_run(const char *const *argv, char **output, size_t max);

GYRE_END_DECLS

#endif
