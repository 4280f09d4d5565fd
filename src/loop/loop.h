/* The loop's state, shared by its parts and by the task scheduler. */
#ifndef GYRE_LOOP_LOOP_H
#define GYRE_LOOP_LOOP_H

#include <gyre/system.h>
#include <gyre/watcher.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/list.h"
#include "base/util.h"
#include "loop/wheel.h"
#include "selector/selector.h"

enum {
    DEFAULT_STACK_SIZE = 256 * 1024,
    TURN_BUDGET = 512,
};

/* Where other threads, and signal handlers, leave work. */
struct mailbox {
    pthread_mutex_t lock;
    struct call_queue calls;
    atomic_size_t posts; /* accepted and not yet run */
    atomic_bool closed;
    int bell;              /* an eventfd */
    gyre_watcher *watcher; /* of the bell; a simulated loop has none */
    atomic_bool rung;      /* since the last collection */
};

/* A simulated loop's stand-in for the offload pool. */
struct staged_jobs {
    gyre_list waiting;
    unsigned running;
    bool starting;
    gyre_call call;
};

struct lingering {
    float shares;
    bool urgent;             /* one event was worth the turn */
    bool paused;             /* before this turn */
    int pause;               /* nanoseconds, beyond the shortest */
    unsigned skips, backoff; /* turns to go without, now and after the next miss */
};

/* A turn is the time from one wait's end to the start of the next. */
struct turns {
    uint64_t count;
    int64_t began; /* the current one */
    int64_t last, longest, total;
};

struct gyre_loop {
    struct call_queue ready;
    int budget;        /* callbacks, resumes and cancel points left before the next poll */
    size_t references; /* of timers, operations, jobs and users */
    void (*observer)(gyre_callback fn, void *arg); /* if set, it makes every call */
    uintptr_t callee; /* the function that the loop's own callback passed the call on to */
    struct turns turns;
    struct selector *selector;
    const gyre_system *system;
    struct call_queue before_poll;
    size_t deferred;
    size_t owed; /* operations, jobs and closes under way, referenced or not */
    bool running, stopping, closing;
    bool was_stopped; /* how the last run ended */
    bool simulated, stepwise;
    gyre_fault_kind fault;
    struct lingering linger;
    unsigned features;
    size_t stack_size;
    unsigned offload_threads;
    gyre_list sockets, watchers, signals;
    struct offload_pool *pool;
    struct attachment *attachments;
    void (*end_tasks)(gyre_loop *loop); /* these three are set by whoever runs tasks on this loop */
    void (*cancel_tasks)(void);
    gyre_callback resume_task; /* tells a task's call from a callback's */
    uint64_t random_state;
    int host_fd, alarm_fd; /* of an embedded loop, or -1 */
    struct mailbox mailbox;
    struct wheel timers;
    struct staged_jobs staged;
    size_t endless_sleeps; /* among the references */
};

extern THREAD_LOCAL gyre_loop *gyre__loop;

/* The same, but NULL while an embedded loop is between steps and has not been given new work. */
extern THREAD_LOCAL gyre_loop *gyre__awake;

/* embed.c */
gyre_loop *gyre__rouse(void) __attribute__((cold, returns_nonnull));
int gyre__embed_open(gyre_loop *loop);
void gyre__embed_close(gyre_loop *loop);
void gyre__embed_rest(gyre_loop *loop); /* after each run */

/* Every call that may give the loop work starts here. */
static inline gyre_loop *this_loop(void) {
    return likely(gyre__awake) ? gyre__awake : gyre__rouse();
}

static inline bool loop_has_calls(const gyre_loop *loop) {
    return loop->ready.first || loop->before_poll.first;
}

/* How the loop runs a callback or a task. */
static inline void loop_call(const gyre_loop *loop, gyre_callback fn, void *arg) {
    if (unlikely(loop->observer))
        loop->observer(fn, arg);
    else
        fn(arg);
}

/* For calling a user's function from a callback of the loop's, so that an observer can name it. */
#define CALLEE(fn) (gyre__loop->callee = (uintptr_t)(fn), (fn))

/* Runs the calls that wait for the end of the turn. */
static inline void loop_flush(gyre_loop *loop) {
    struct call_queue flushes = loop->before_poll;
    loop->before_poll.first = NULL;
    for (gyre_call *call; (call = queue_shift(&flushes));)
        loop_call(loop, call->fn, call->arg);
}

/* settings.c: completes the options from the environment and the defaults. */
int gyre__settle_options(gyre_loop_options *options);
int gyre__read_replay(gyre_loop_options *options); /* only the seed and the fault */
const char *gyre__fault_name(gyre_fault_kind kind);

/* outside.c: by a signal or another thread; and whether endless sleeps wait for nothing. If
 * they wait only for threads, `timeout` becomes the time after which to ask again. */
bool gyre__may_hear_from_outside(const gyre_loop *loop);
bool gyre__only_sleepers_are_left(const gyre_loop *loop, int64_t *timeout);

/* stepwise.c */
void gyre__run_stepwise(gyre_loop *loop);

/* simulated.c */
int gyre__poll_simulated(gyre_loop *loop, int64_t timeout);
int gyre__stage_job(gyre_loop *loop, gyre_job *job);
void gyre__unstage_job(gyre_loop *loop, gyre_job *job);

/* fault.c: a plan lasts from before its loop is made until after it is freed. One that `tells`
 * prints how many places there were, if too few. Beginning returns 0 or -EBUSY. */
int gyre__fault_begin(gyre_fault fault, bool tells);
void gyre__fault_wire(gyre_loop *loop);
void gyre__fault_end(void);
bool gyre__fault_due(gyre_fault_kind kind); /* counts a place */
bool gyre__fault_came(void);                /* in the latest plan */

/* timer.c */
void gyre__timers_fire(gyre_loop *loop, int64_t now);
void gyre__timers_stop_all(gyre_loop *loop);

/* socket.c */
void gyre__socket_init(gyre_socket *socket, int fd);
void gyre__socket_settle(gyre_socket *socket);

/* op.c: `op` has its kind and that kind's fields. */
int gyre__op_start(gyre_socket *socket, gyre_op *op, gyre_op_fn fn, void *arg);

/* file_op.c: a socket that is really a file, and its operations. */
gyre_socket *gyre__file_socket_new(int fd);
void gyre__file_op_submit(gyre_op *op);
void gyre__file_op_cancel(gyre_op *op);

/* watcher.c */
void gyre__watchers_stop_all(gyre_loop *loop);
void gyre__watchers_free_index(void);

/* mailbox.c */
int gyre__mailbox_open(gyre_loop *loop);
void gyre__mailbox_close(gyre_loop *loop);
void gyre__mailbox_ring(struct mailbox *mailbox); /* safe in a signal handler */
void gyre__mailbox_collect(gyre_loop *loop);
void gyre__mailbox_send(gyre_loop *loop, gyre_call *call);

/* signal.c */
void gyre__signals_dispatch(gyre_loop *loop);
void gyre__signals_stop_all(gyre_loop *loop);

/* offload.c */
void gyre__job_ended(void *arg);
size_t gyre__pool_size(const gyre_loop *loop);
void gyre__offload_cancel_waiting(gyre_loop *loop);
void gyre__offload_close(gyre_loop *loop);

#endif
