/* From options to a running program. */
#include "io/spawn.h"

#include <fcntl.h>
#include <gyre/sim.h>
#include <gyre/task.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "base/util.h"

struct launch {
    const gyre_process_options *options;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int ours[3], theirs[3];
    pid_t pid;
};

/* With a standard stream closed, a pipe would take its number and be overwritten in the child. */
static int above_standard_streams(int *fd) {
    if (*fd > STDERR_FILENO) return 0;
    int low = *fd, err = or_error(*fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    close(low);
    return err < 0 ? err : 0;
}

static int connect_by_pipe(struct launch *self, int fd) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return last_error();
    self->theirs[fd] = ends[fd != STDIN_FILENO];
    self->ours[fd] = ends[fd == STDIN_FILENO];
    fcntl(self->ours[fd], F_SETFL, O_NONBLOCK);
    return above_standard_streams(&self->theirs[fd])
               ?: -posix_spawn_file_actions_adddup2(&self->actions, self->theirs[fd], fd);
}

static int arrange_stream(struct launch *self, int fd, gyre_stdio how) {
    switch (how) {
    case GYRE_STDIO_INHERIT:
        return 0;
    case GYRE_STDIO_PIPE:
        return connect_by_pipe(self, fd);
    case GYRE_STDIO_NULL:
        return -posix_spawn_file_actions_addopen(&self->actions, fd, "/dev/null", O_RDWR, 0);
    case GYRE_STDIO_OUTPUT:
        if (fd == STDERR_FILENO)
            return -posix_spawn_file_actions_adddup2(&self->actions, STDOUT_FILENO, fd);
    }
    return -EINVAL;
}

/* The child would inherit the pool thread's mask, which blocks everything. */
static int arrange(struct launch *self) {
    const gyre_process_options *options = self->options;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&self->attributes, &none);
    posix_spawnattr_setsigdefault(&self->attributes, &all);
    posix_spawnattr_setflags(&self->attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                 (options->own_group ? POSIX_SPAWN_SETPGROUP : 0));
    const gyre_stdio streams[] = {options->input, options->output, options->errors};
    int err = options->folder
                  ? -posix_spawn_file_actions_addchdir_np(&self->actions, options->folder)
                  : 0;
    for (int fd = 0; !err && fd < 3; fd++)
        err = arrange_stream(self, fd, streams[fd]);
    return err;
}

/* On the pool, as posix_spawn returns only once the program has been found and loaded. */
static int launch(void *arg) {
    struct launch *self = arg;
    char *const *argv = (char *const *)self->options->argv;
    char *const *environment = (char *const *)self->options->environment ?: environ;
    posix_spawn_file_actions_init(&self->actions);
    posix_spawnattr_init(&self->attributes);
    int err = arrange(self)
                  ?: -posix_spawnp(&self->pid, argv[0], &self->actions, &self->attributes, argv,
                                   environment);
    posix_spawnattr_destroy(&self->attributes);
    posix_spawn_file_actions_destroy(&self->actions);
    for (int fd = 0; fd < 3; fd++) {
        if (self->theirs[fd] >= 0) close(self->theirs[fd]);
        if (err && self->ours[fd] >= 0) close(self->ours[fd]);
    }
    return err;
}

int gyre__spawn(const gyre_process_options *options, pid_t *pid, int ends[3]) {
    if (!options->argv || !options->argv[0]) return -EINVAL;
    if (gyre_simulated()) return -ENOTSUP;
    struct launch self = {.options = options, .ours = {-1, -1, -1}, .theirs = {-1, -1, -1}};
    int err = gyre_blocking(launch, &self);
    *pid = self.pid;
    for (int fd = 0; fd < 3; fd++)
        ends[fd] = self.ours[fd];
    return err;
}
