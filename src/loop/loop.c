/* A loop's making and unmaking. */
#include "loop/loop.h"

#include <gyre/clock.h>
#include <gyre/memory.h>

#include "base/buffer_pool.h"
#include "base/fatal.h"
#include "base/guard.h"
#include "selector/sim/sim.h"

struct attachment {
    struct attachment *next;
    const void *key;
    void *state;
    gyre_callback destroy;
};

THREAD_LOCAL gyre_loop *gyre__loop, *gyre__awake;

gyre_loop *gyre_loop_current(void) {
    return gyre__loop;
}

gyre_loop_info gyre_loop_describe(const gyre_loop *loop) {
    gyre_loop_info info = loop->selector->info;
    info.features = loop->features;
    return info;
}

static void destroy(gyre_loop *loop) {
    loop->selector->ops->destroy(loop->selector);
    gyre__watchers_free_index();
    gyre__buffer_pool_close();
    gyre__embed_close(loop);
    gyre__loop = gyre__awake = NULL;
    gyre_free(loop);
}

static int open_loop(gyre_loop **loop, const gyre_loop_options *settled) {
    gyre_loop *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int err = gyre__selector_open(&self->selector, settled);
    if (err) {
        gyre_free(self);
        return err;
    }
    self->selector->ready = &self->ready;
    self->selector->released = gyre__socket_settle;
    self->simulated = settled->backend == GYRE_BACKEND_SIM;
    self->system = self->simulated ? gyre__sim_system(settled->system) : settled->system;
    gyre__fault_wire(self);
    self->stepwise = self->simulated || self->fault == GYRE_FAULT_CANCEL;
    self->stack_size = settled->stack_size;
    self->offload_threads = settled->offload_threads;
    self->features = self->selector->info.features;
    if (!(settled->disable & GYRE_FEATURE_GUARD_ADVICE) && gyre__guard_advice_works())
        self->features |= GYRE_FEATURE_GUARD_ADVICE;
    gyre__wheel_advance(&self->timers, self->system->monotonic_time());
    self->system->random(&self->random_state, sizeof self->random_state);
    self->host_fd = self->alarm_fd = -1;
    gyre__loop = gyre__awake = self;
    if (self->fault != GYRE_FAULT_ALLOCATION) gyre__buffer_pool_open(); /* it would hide places */
    if ((settled->embedded && (err = gyre__embed_open(self))) || (err = gyre__mailbox_open(self))) {
        destroy(self);
        return err;
    }
    *loop = self;
    return 0;
}

int gyre_loop_new(gyre_loop **loop, const gyre_loop_options *options) {
    if (gyre__loop) return -EBUSY;
    gyre_loop_options settled = options ? *options : (gyre_loop_options){0};
    bool fault_given = settled.fault.kind;
    int err = gyre__settle_options(&settled) ?: gyre__fault_begin(settled.fault, !fault_given);
    if (!err && (err = open_loop(loop, &settled))) gyre__fault_end();
    return err;
}

int gyre_loop_attach(const void *key, void *state, gyre_callback destroy_state) {
    gyre_loop *loop = this_loop();
    struct attachment *attachment = gyre_alloc(sizeof *attachment);
    if (!attachment) return -ENOMEM;
    *attachment = (struct attachment){loop->attachments, key, state, destroy_state};
    loop->attachments = attachment;
    return 0;
}

void *gyre_loop_attached(const void *key) {
    for (struct attachment *each = this_loop()->attachments; each; each = each->next)
        if (each->key == key) return each->state;
    return NULL;
}

static void end_upper_layers(gyre_loop *loop) {
    while (loop->end_tasks || loop->attachments) {
        if (loop->end_tasks) {
            loop->end_tasks(loop);
            continue;
        }
        struct attachment attachment = *loop->attachments;
        gyre_free(loop->attachments);
        loop->attachments = attachment.next;
        if (attachment.destroy) attachment.destroy(attachment.state);
    }
}

/* Runs the loop until no more than `allowed` things are under way and no callback is owed. */
static void drain(gyre_loop *loop, size_t allowed) {
    for (;;) {
        end_upper_layers(loop);
        gyre__timers_stop_all(loop);
        if (loop->owed <= allowed && !loop->ready.first && !loop->before_poll.first &&
            !atomic_load(&loop->mailbox.posts))
            return;
        loop->references++;
        int status = gyre_loop_run_once(loop, GYRE_NEVER);
        loop->references--;
        if (status < 0) return;
    }
}

void gyre_loop_free(gyre_loop *loop) {
    if (!loop) return;
    if (loop != gyre__loop || loop->running)
        gyre__fatal("gyre_loop_free was called from inside a run, or from another thread", NULL);
    end_upper_layers(loop);

    /* Callbacks may still close their own handles, so none is freed until they have all run. */
    loop->closing = true;
    atomic_store(&loop->mailbox.closed, true);
    list_for_each (link, &loop->sockets) {
        gyre_socket *socket = container_of(link, gyre_socket, link);
        if (socket->ops[SIDE_IN]) gyre_op_cancel(socket->ops[SIDE_IN]);
        if (socket->ops[SIDE_OUT]) gyre_op_cancel(socket->ops[SIDE_OUT]);
    }
    list_for_each (link, &loop->watchers) {
        gyre_watcher *watcher = (gyre_watcher *)container_of(link, gyre_socket, link);
        if (watcher != loop->mailbox.watcher) gyre_watcher_modify(watcher, 0);
    }
    gyre__offload_cancel_waiting(loop);
    drain(loop, !loop->simulated); /* the mailbox goes on listening, for jobs that have started */

    gyre__signals_stop_all(loop);
    gyre__offload_close(loop);
    gyre__watchers_stop_all(loop);
    while (!list_empty(&loop->sockets))
        gyre_socket_close(container_of(loop->sockets.first, gyre_socket, link));
    drain(loop, 0);
    gyre__mailbox_close(loop);
    destroy(loop);
    gyre__fault_end();
}
