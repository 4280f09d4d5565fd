#include "cli/outlet.h"

#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    WRITE_SIZE = 32 * 1024,
    BACKLOG_LIMIT = 64 * 1024
};

/* Small pieces wait this long for company, as each write costs a change of thread. */
#define WRITE_SPACING GYRE_MSEC(10)

static bool has_reader(const struct outlet *self) {
    struct stat status;
    return fstat(self->fd, &status) == 0 && !S_ISREG(status.st_mode);
}

/* A pipe takes so much whole or not at all. So the lines of several workers do not mix, none is cut
 * when a reader is given up, and a slow reader is seen to move. */
static size_t size_of_first_lines(gyre_slice text) {
    if (text.size <= PIPE_BUF) return text.size;
    const char *newline = memrchr(text.data, '\n', PIPE_BUF);
    return newline ? slice_between(text.data, newline + 1).size : PIPE_BUF;
}

static int write_all(void *arg) {
    struct outlet *self = arg;
    bool by_lines = !self->carries_body && has_reader(self);
    for (gyre_slice rest = gyre_buffer_bytes(self->writing); rest.size && !self->stuck;) {
        ssize_t count = self->system->write(self->fd, rest.data,
                                            by_lines ? size_of_first_lines(rest) : rest.size);
        if (count >= 0) {
            rest = slice_skip(rest, (size_t)count);
            self->taken += (size_t)count;
            self->moved_at = self->system->monotonic_time();
        } else if (errno == EAGAIN) { /* whoever shares the descriptor has made it non-blocking */
            poll(&(struct pollfd){.fd = self->fd, .events = POLLOUT}, 1, -1);
        } else {
            return last_error();
        }
    }
    return 0;
}

static void consider_writing(struct outlet *self);

static void tell_writers(struct outlet *self, int result) {
    self->error = self->error ?: result;
    if (self->error) gyre_buffer_consume(&self->gathered, SIZE_MAX);
    gyre_waitlist_wake_all(&self->written, 0);
}

static size_t count_lines(gyre_slice text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

size_t outlet_give_up(struct outlet *self) {
    if (!self->writing) return 0;
    self->stuck = true; /* first, or the pool's thread could write lines that were counted */
    size_t lost = count_lines(slice_skip(gyre_buffer_bytes(self->writing), self->taken)) +
                  count_lines(gyre_buffer_bytes(self->gathered));
    tell_writers(self, -ETIMEDOUT);
    return lost;
}

static void check_progress(void *arg) {
    struct outlet *self = arg;
    int64_t deadline = self->moved_at + OUTLET_PATIENCE;
    if (deadline > gyre_now())
        gyre_timer_start(&self->patience_timer, deadline, check_progress, self);
    else
        outlet_give_up(self);
}

static void limit_write(struct outlet *self) {
    if (self->impatient && self->writing)
        gyre_timer_start(&self->patience_timer, gyre_after(OUTLET_PATIENCE), check_progress, self);
}

static void end_write(struct outlet *self, int result) {
    gyre_timer_stop(&self->patience_timer);
    self->stuck = false;
    self->taken = 0;
    gyre_buffer_consume(&self->writing, SIZE_MAX);
    tell_writers(self, result);
}

static void write_ended(void *arg, int result) {
    end_write(arg, result);
    consider_writing(arg);
}

static void start_writing(void *arg) {
    struct outlet *self = arg;
    gyre_timer_stop(&self->spacing_timer);
    if (self->writing || !self->gathered) return;
    self->writing = self->gathered;
    self->gathered = NULL;
    self->system = gyre_system_current();
    self->next_write_at = gyre_after(WRITE_SPACING);
    limit_write(self);
    if (gyre_offload(&self->job, write_all, write_ended, self) != 0)
        end_write(self, write_all(self));
}

static void consider_writing(struct outlet *self) {
    if (self->writing || !self->gathered) return;
    if (gyre_buffer_bytes(self->gathered).size >= WRITE_SIZE)
        start_writing(self);
    else if (!gyre_timer_running(&self->spacing_timer))
        gyre_timer_start(&self->spacing_timer, self->next_write_at, start_writing, self);
}

int outlet_put(struct outlet *self, gyre_slice bytes) {
    if (!self->error) self->error = gyre_buffer_append(&self->gathered, bytes.data, bytes.size);
    consider_writing(self);
    return self->error;
}

int outlet_wait_for_room(struct outlet *self) {
    int err = 0;
    while (!err && !self->error && gyre_buffer_bytes(self->gathered).size >= BACKLOG_LIMIT)
        err = gyre_waitlist_park(&self->written, NULL);
    return err ? err : self->error;
}

int outlet_drain(struct outlet *self) {
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    for (start_writing(self); self->writing && !self->stuck; start_writing(self))
        gyre_waitlist_park(&self->written, NULL);
    gyre_scope_end(&shield);
    return self->error;
}

void outlet_lose_patience(struct outlet *self) {
    self->impatient = has_reader(self);
    limit_write(self);
}

static int sink_open(gyre_sink *sink, const gyre_sink_target *target, gyre_sink_held *held,
                     void **body) {
    *body = ((struct outlet_sink *)sink)->outlet;
    return 0;
}

static int sink_begin(gyre_sink *sink, void *outlet, const gyre_sink_arrival *arrival) {
    return 0;
}

static int sink_write(gyre_sink *sink, void *outlet, gyre_slice bytes) {
    ((struct outlet_sink *)sink)->begun = true;
    return outlet_put(outlet, bytes);
}

static int sink_wait_for_room(gyre_sink *sink, void *outlet) {
    return outlet_wait_for_room(outlet);
}

static int sink_commit(gyre_sink *sink, void *body, char **path) {
    struct outlet *outlet = body;
    int err = outlet_drain(outlet);
    return outlet->impatient && err == -ETIMEDOUT ? -ECANCELED : err;
}

static bool sink_abort(gyre_sink *sink, void *outlet, bool sound) {
    return !((struct outlet_sink *)sink)->begun;
}

static int sink_destroy(gyre_sink *sink) {
    return 0;
}

gyre_sink *outlet_sink_init(struct outlet_sink *sink, struct outlet *outlet) {
    static const gyre_sink_ops ops = {sink_open,   sink_begin, sink_write,  sink_wait_for_room,
                                      sink_commit, sink_abort, sink_destroy};
    outlet->carries_body = true;
    *sink = (struct outlet_sink){.base.ops = &ops, .outlet = outlet};
    return &sink->base;
}
