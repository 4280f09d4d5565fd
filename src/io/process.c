/* A child from its start to its reaping. Until then its id cannot be reused, so is safe to signal.
 */
#include <gyre/file.h>
#include <gyre/memory.h>
#include <gyre/task.h>
#include <gyre/watcher.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "base/waiting.h"
#include "io/spawn.h"

#define LONGEST_POLL GYRE_MSEC(50)

struct child {
    gyre_process base;
    int pidfd; /* -1 where the kernel, a sandbox or the descriptor limit allows none */
    bool own_group;
    int64_t grace;
    bool reaped, closed;
    int status;
    gyre_scope *waiting;  /* of the task in gyre_process_wait */
    gyre_waitlist closer; /* until that one has left */
};

/* It is left a zombie, so that its group can still be signalled. */
static bool has_ended(const struct child *self) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)self->base.pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid;
}

static int await_end(struct child *self) {
    for (int64_t pause = GYRE_USEC(100); !has_ended(self);
         pause += pause < LONGEST_POLL ? pause : 0) {
        int result = gyre_wait_ready(self->pidfd, GYRE_READABLE);
        if (result < 0 && result != -ECANCELED) result = gyre_sleep(pause);
        if (result == -ECANCELED) return has_ended(self) ? 0 : result;
    }
    return 0;
}

/* A leader stays a zombie until it is closed, which keeps its group's id ours to signal. */
static void reap(struct child *self) {
    siginfo_t info = {0};
    int err = or_error(waitid(P_PID, (id_t)self->base.pid, &info,
                              WEXITED | WNOHANG | (self->own_group ? WNOWAIT : 0)));
    self->base.signal = err || info.si_code == CLD_EXITED ? 0 : info.si_status;
    self->status = err ?: self->base.signal ? 128 + self->base.signal : info.si_status;
    self->reaped = true;
    if (self->pidfd >= 0) close(self->pidfd);
}

int gyre_process_kill(gyre_process *process, int signal) {
    const struct child *self = (struct child *)process;
    return self->reaped ? -ESRCH
                        : or_error(kill(self->own_group ? -process->pid : process->pid, signal));
}

int gyre_process_close_input(gyre_process *process) {
    gyre_stream *input = process->input;
    process->input = NULL;
    return gyre_close(input);
}

static void signal_and_wait(struct child *self, int signal, int64_t deadline) {
    gyre_process_kill(&self->base, signal);
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, deadline);
    await_end(self);
    gyre_scope_end(&shield);
}

static void terminate(struct child *self) {
    if (self->reaped) return;
    if (self->grace > 0) signal_and_wait(self, SIGTERM, gyre_after(self->grace));
    signal_and_wait(self, SIGKILL, GYRE_NEVER);
    reap(self);
}

/* Input that it has not read by now has no reader left. */
static void free_child(struct child *self) {
    gyre_close_now(self->base.input);
    gyre_close_now(self->base.output);
    gyre_close_now(self->base.errors);
    gyre_free(self);
}

void gyre_process_close(gyre_process *process) {
    struct child *self = (struct child *)process;
    if (!self) return;
    self->closed = true;
    if (self->waiting) {
        gyre_scope_cancel(self->waiting);
        park_regardless(&self->closer, NULL);
    }
    terminate(self);
    if (self->own_group && self->status >= 0) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, NULL, WNOHANG);
    }
    free_child(self);
}

int gyre_process_start(gyre_process **process, const gyre_process_options *options) {
    struct child *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int ends[3], err = gyre__spawn(options, &self->base.pid, ends);
    if (err) {
        gyre_free(self);
        return err;
    }
    self->pidfd = (int)syscall(SYS_pidfd_open, self->base.pid, 0);
    self->own_group = options->own_group;
    self->grace = options->grace;
    gyre_stream **streams[] = {&self->base.input, &self->base.output, &self->base.errors};
    for (int fd = 0; fd < 3; fd++)
        if (ends[fd] >= 0) err = gyre_stream_from_fd(streams[fd], ends[fd]) ?: err;
    if (err)
        gyre_process_close(&self->base);
    else
        *process = &self->base;
    return err;
}

int gyre_process_wait(gyre_process *process) {
    struct child *self = (struct child *)process;
    if (self->waiting || self->closed) return self->closed ? -EBADF : -EBUSY;
    gyre_scope waiting;
    gyre_scope_begin(&waiting, GYRE_NEVER);
    self->waiting = &waiting;
    int err = gyre_checkpoint();
    if (!err && !self->reaped && !(err = await_end(self))) reap(self);
    if (err) terminate(self);
    self->waiting = NULL;
    int result = self->closed ? -EBADF : err ?: self->status;
    gyre_waitlist_wake(&self->closer, 0);
    gyre_scope_end(&waiting);
    return result;
}

int gyre_process_run(const char *const *argv, char **output, size_t max) {
    gyre_process *process;
    int result = gyre_process_start(
        &process,
        &(gyre_process_options){.argv = argv, .input = GYRE_STDIO_NULL, .output = GYRE_STDIO_PIPE});
    if (result) return result;
    char *text = NULL;
    ssize_t size = gyre_read_all(process->output, &text, max);
    result = size < 0 ? (int)size : gyre_process_wait(process);
    if (result < 0)
        gyre_free(text);
    else
        *output = text;
    gyre_process_close(process);
    return result;
}
