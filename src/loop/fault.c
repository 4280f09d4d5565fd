/* A planned fault. It wraps the allocator, the system and the selector, so a loop without one pays
 * nothing. The allocator is the process's, and so there is one plan at a time. */
#include <gyre/trials.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "loop/loop.h"

static atomic_bool taken;
static THREAD_LOCAL bool is_ours;

static struct {
    gyre_fault fault;
    bool tells; /* of a fault that never came */
    _Atomic uint64_t places;
    gyre_allocator allocator;
    const gyre_system *system;
    const struct selector_ops *selector;
} plan;

bool gyre__fault_due(gyre_fault_kind kind) {
    return plan.fault.kind == kind && ++plan.places == plan.fault.nth;
}

bool gyre__fault_came(void) {
    return plan.places >= plan.fault.nth;
}

bool gyre_fault_struck(void) {
    return is_ours && gyre__fault_came();
}

static void *allocate(void *memory, size_t size) {
    if (size && gyre__fault_due(GYRE_FAULT_ALLOCATION)) return NULL;
    return gyre__allocate_with(plan.allocator, memory, size);
}

#define FAILING(type, name, error, parameters, ...)                                                \
    static type failing_##name parameters {                                                        \
        if (!gyre__fault_due(GYRE_FAULT_OPERATION)) return plan.system->name(__VA_ARGS__);         \
        errno = error;                                                                             \
        return -1;                                                                                 \
    }

/* Every call that a sound program can see fail, but for those that clean up. */
#define FALLIBLE_CALLS(X)                                                                          \
    X(int, socket, EMFILE, (int family, int type, int protocol), family, type, protocol)           \
    X(int, bind, EADDRINUSE, (int fd, const struct sockaddr *to, socklen_t size), fd, to, size)    \
    X(int, listen, EADDRINUSE, (int fd, int backlog), fd, backlog)                                 \
    X(int, pipe2, EMFILE, (int ends[2], int flags), ends, flags)                                   \
    X(int, shutdown, ENOTCONN, (int fd, int how), fd, how)                                         \
    X(int, openat, EMFILE, (int at, const char *path, int flags, mode_t mode), at, path, flags,    \
      mode)                                                                                        \
    X(ssize_t, read, EIO, (int fd, void *data, size_t size), fd, data, size)                       \
    X(ssize_t, write, ENOSPC, (int fd, const void *data, size_t size), fd, data, size)             \
    X(ssize_t, pread, EIO, (int fd, void *data, size_t size, off_t at), fd, data, size, at)        \
    X(ssize_t, pwrite, ENOSPC, (int fd, const void *data, size_t size, off_t at), fd, data, size,  \
      at)                                                                                          \
    X(int, fsync, EIO, (int fd), fd)                                                               \
    X(int, fstatat, EIO, (int at, const char *path, struct stat *status, int flags), at, path,     \
      status, flags)                                                                               \
    X(int, mkdirat, ENOSPC, (int at, const char *path, mode_t mode), at, path, mode)               \
    X(int, linkat, ENOSPC, (int at, const char *from, int to_at, const char *to, int flags), at,   \
      from, to_at, to, flags)                                                                      \
    X(int, renameat2, ENOSPC,                                                                      \
      (int at, const char *from, int to_at, const char *to, unsigned flags), at, from, to_at, to,  \
      flags)

FALLIBLE_CALLS(FAILING)

/* A connection is reset in earnest, or its peer would wait for what was never sent. */
static void submit(struct selector *selector, gyre_op *op) {
    if (op->kind == OP_POLL || !gyre__fault_due(GYRE_FAULT_OPERATION)) {
        plan.selector->submit(selector, op);
        return;
    }
    int error = op->kind == OP_ACCEPT    ? -EMFILE
                : op->kind == OP_CONNECT ? -ECONNREFUSED
                : op->socket->tcp        ? -ECONNRESET
                                         : -EIO;
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (error == -ECONNRESET) plan.system->connect(op->socket->fd, &nowhere, sizeof nowhere);
    selector_finish(selector, op, error);
}

int gyre__fault_begin(gyre_fault fault, bool tells) {
    if (!fault.kind) return 0;
    if (atomic_exchange(&taken, true)) return -EBUSY;
    is_ours = true;
    plan.fault = fault;
    plan.tells = tells;
    plan.places = 0;
    if (fault.kind == GYRE_FAULT_ALLOCATION) plan.allocator = gyre__swap_allocator(allocate);
    return 0;
}

void gyre__fault_wire(gyre_loop *loop) {
    static gyre_system system;
    static struct selector_ops selector;
    loop->fault = is_ours ? plan.fault.kind : GYRE_FAULT_NONE;
    if (loop->fault != GYRE_FAULT_OPERATION) return;
    system = *(plan.system = loop->system);
#define SUBSTITUTE(type, name, ...) system.name = failing_##name;
    FALLIBLE_CALLS(SUBSTITUTE)
    loop->system = &system;
    selector = *(plan.selector = loop->selector->ops);
    selector.submit = submit;
    loop->selector->ops = &selector;
}

void gyre__fault_end(void) {
    if (!is_ours) return;
    if (plan.fault.kind == GYRE_FAULT_ALLOCATION) gyre__swap_allocator(plan.allocator);
    if (plan.tells && !gyre__fault_came())
        fprintf(stderr, "gyre: GYRE_FAULT was not reached: there were %" PRIu64 " places\n",
                (uint64_t)plan.places);
    plan.fault.kind = GYRE_FAULT_NONE;
    is_ours = false;
    atomic_store(&taken, false);
}
