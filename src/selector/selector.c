/* Chooses the back end. */
#include "selector/selector.h"

#include <errno.h>

static const char *why_not_uring(int error) {
    switch (error) {
    case -EPERM:
    case -EACCES:
        return "io_uring is denied here (by seccomp, as in Docker, or kernel.io_uring_disabled)";
    case -ENOSYS:
        return "io_uring is missing from this kernel or container";
    case -ENOMEM:
        return "io_uring could not get its memory (see ulimit -l)";
    case -EOPNOTSUPP:
        return "this kernel's io_uring lacks multishot receives, without which epoll is faster";
    default:
        return "io_uring could not be set up";
    }
}

static int open_best(struct selector **selector, unsigned allowed) {
    int err = gyre__uring_open(selector, allowed);
    if (!err && ((*selector)->info.features & GYRE_FEATURE_MULTISHOT)) {
        (*selector)->info.reason = "io_uring works here, with multishot receives";
        return 0;
    }
    if (!err) {
        (*selector)->ops->destroy(*selector);
        err = -EOPNOTSUPP;
    }
    const char *reason = why_not_uring(err);
    if (!(err = gyre__epoll_open(selector, allowed))) (*selector)->info.reason = reason;
    return err;
}

int gyre__selector_open(struct selector **selector, const gyre_loop_options *options) {
    unsigned allowed = ~options->disable;
    if (options->backend == GYRE_BACKEND_AUTO) return open_best(selector, allowed);
    int err = options->backend == GYRE_BACKEND_SIM     ? gyre__sim_open(selector, options->seed)
              : options->backend == GYRE_BACKEND_URING ? gyre__uring_open(selector, allowed)
                                                       : gyre__epoll_open(selector, allowed);
    if (!err) (*selector)->info.reason = "it was asked for";
    return err;
}
