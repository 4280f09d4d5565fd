/* A server's process: its sockets, its signals, and workers for more cores.
 *
 *     static int work(gyre_listener *listener, gyre_event *stop, void *site) {
 *         const gyre_http_route routes[] = {
 *             {"GET", "/files/{path...}", gyre_http_static_handler, site},
 *             {0},
 *         };
 *         gyre_http_server_options options = {.serve.stop = stop};
 *         return gyre_http_serve(listener, routes, &options);
 *     }
 *
 *     gyre_workers_options options = {.count = 4};
 *
 *     if (!err) err = gyre_workers_run(endpoint, work, site, &options);
 */
#ifndef GYRE_WORKERS_H
#define GYRE_WORKERS_H

#include <gyre/net.h>
#include <gyre/sync.h>

GYRE_BEGIN_DECLS

/* The highest `count`. */
#define GYRE_WORKERS_MAX 1024

/* Runs as a task in each worker, once for each address. It owns `listener`, and should finish its
 * work and return once `stop` is set. */
typedef int (*gyre_worker_fn)(gyre_listener *listener, gyre_event *stop, void *arg);

typedef struct gyre_worker_end {
    pid_t pid;
    int signal;      /* that killed it, or 0 */
    int error;       /* what its function returned, or -ECHILD if that never did */
    int64_t restart; /* how long until the next takes its place, or GYRE_NEVER */
} gyre_worker_end;

/* Zero means the default. */
typedef struct gyre_workers_options {
    unsigned count; /* of worker processes: none, and the caller's process does the work */
    int64_t grace; /* from a stop until the work is cancelled, a second before it is killed: 35 s */
    gyre_loop_options loop;

    /* These run in the caller's process and get the function's `arg`. They must not park. */
    void (*on_listening)(void *arg, const gyre_address *address); /* clients may now connect */
    void (*on_stop)(void *arg, int signal);
    void (*on_worker_end)(void *arg, const gyre_worker_end *end); /* unless it was asked to */
} gyre_workers_options;

/* Listens on `endpoint`, or else on the sockets that systemd has passed to this process, and runs
 * `fn` until SIGTERM or SIGINT. Those set `stop`; a further SIGINT kills what is left at once. Call
 * it with no loop, and with no other thread. `options` may be NULL.
 *
 * With a `count`, the caller becomes a supervisor and forks the workers. Each has a TCP socket of
 * its own, by SO_REUSEPORT; they share any other. The supervisor holds the sockets, so connections
 * that are queued for a worker that ends go to its successor. That starts at once if the last one
 * lived for a second, and else after a pause that doubles from 25 ms to 5 s. If the first five in
 * one place all fail within their second, the supervisor stops the others and gives up. Workers
 * stop when their supervisor dies; they keep SIGALRM and SIGRTMAX - 1 for that.
 *
 * Returns 0, an error in listening, -EINVAL or -ENOTSOCK if what was passed are not listening
 * stream sockets, -EBUSY with a loop, -ETIMEDOUT if the grace ran out, -ECANCELED after a further
 * SIGINT, or the error of a worker that could not start or failed while it stopped. */
int gyre_workers_run(const char *endpoint, gyre_worker_fn fn, void *arg,
                     const gyre_workers_options *options);

GYRE_END_DECLS

#endif
