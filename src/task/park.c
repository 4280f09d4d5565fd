#include "base/waiting.h"
#include "task/scheduler.h"

/* A waitlist is a ring through its own link, so that a waiter can leave without knowing its list.
 * An empty ring is zeroed. */
static void join_ring(gyre_link *ring, gyre_link *link) {
    if (likely(!ring->prev)) {
        *link = (gyre_link){ring, ring};
        *ring = (gyre_link){link, link};
        return;
    }
    link->next = ring;
    link->prev = ring->prev;
    ring->prev->next = link;
    ring->prev = link;
}

static void close_gap(gyre_link *prev, gyre_link *next) {
    if (next == prev) {
        *prev = (gyre_link){0};
    } else {
        prev->next = next;
        next->prev = prev;
    }
}

static void make_ready(struct gyre_task *task) {
    task->wait = NULL;
    queue_push(&this_loop()->ready, &task->call);
}

/* With no callback, call.arg is the parked task, if there is one yet. */
void gyre_wait_init(gyre_wait *wait) {
    gyre_wait_init_callback(wait, NULL, NULL);
}

void gyre_wait_init_callback(gyre_wait *wait, gyre_callback fn, void *arg) {
    wait->result = 0;
    wait->woken = false;
    wait->waiters = NULL;
    wait->call.fn = fn;
    wait->call.arg = arg;
}

NOINLINE static void wake(gyre_wait *wait, int result, gyre_waiter *winner) {
    for (gyre_waiter *waiter = wait->waiters; waiter; waiter = waiter->sibling)
        close_gap(waiter->link.prev, waiter->link.next);
    wait->woken = true;
    wait->result = result;
    wait->winner = winner;
    if (wait->call.fn)
        queue_push(&this_loop()->ready, &wait->call);
    else if (wait->call.arg)
        make_ready(wait->call.arg);
}

bool gyre_wake(gyre_wait *wait, int result) {
    /* Among thousands of tasks this one's frames are cold, and they lie around the wait. */
    for (int line = -7; line <= 5; line++)
        __builtin_prefetch((char *)wait + line * 64, 1);
    if (wait->woken) return false;
    wake(wait, result, NULL);
    return true;
}

void gyre__abort_wait(struct gyre_task *task) {
    gyre_wait *wait = task->wait;
    gyre_abort_fn abort = wait == &task->own.wait ? NULL : task->abort;
    task->abort = keep_waiting; /* so that the hook runs at most once */
    struct hidden_task hidden = hide_task();
    if (!abort || abort(task->arg) == GYRE_ABORTED) gyre_wake(wait, gyre__interrupted(task->scope));
    reveal_task(hidden);
}

static inline void begin_wait(struct gyre_task *task, gyre_wait *wait, void *arg,
                              const char *name) {
    task->wait = wait;
    task->arg = arg;
    task->waits_in = name;
    task->waits_since = gyre__scheduler.loop->turns.began;
}

int gyre_park_named(gyre_wait *wait, gyre_abort_fn abort, void *arg, const char *name) {
    struct gyre_task *task = this_task();
    if (!wait->woken) {
        wait->call.arg = task;
        task->abort = abort;
        begin_wait(task, wait, arg, name);
        if (unlikely(task->scope->cancelled)) gyre__abort_wait(task);
        gyre__suspend(task);
    }
    if (unlikely(wait->result == -ECANCELED)) gyre__interrupted(task->scope);
    return wait->result;
}

void gyre_waitlist_add(gyre_waitlist *list, gyre_waiter *waiter, gyre_wait *wait, void *item) {
    if (wait->woken) return;
    waiter->item = item;
    waiter->wait = wait;
    waiter->sibling = wait->waiters;
    wait->waiters = waiter;
    join_ring(&list->ring, &waiter->link);
}

gyre_waiter *gyre_waitlist_first(const gyre_waitlist *list) {
    return list->ring.next ? container_of(list->ring.next, gyre_waiter, link) : NULL;
}

gyre_waiter *gyre_waitlist_wake(gyre_waitlist *list, int result) {
    gyre_waiter *waiter = gyre_waitlist_first(list);
    if (!waiter) return NULL;
    if (unlikely(waiter->wait)) {
        wake(waiter->wait, result, waiter);
        return waiter;
    }
    /* A task's own waiter. Knowing where all is spares four loads that each wait for the last. */
    struct gyre_task *task = container_of(waiter, struct gyre_task, own.waiter);
    close_gap(&list->ring, waiter->link.next);
    task->own.wait.result = result;
    make_ready(task);
    return waiter;
}

void gyre_waitlist_wake_all(gyre_waitlist *list, int result) {
    while (gyre_waitlist_wake(list, result))
        continue;
}

int gyre_waitlist_park_named(gyre_waitlist *list, void *item, const char *name) {
    struct gyre_task *task = this_task();
    if (unlikely(task->scope->cancelled)) return gyre_yield();
    task->own.wait.woken = false;
    task->own.wait.waiters = &task->own.waiter;
    task->own.waiter.item = item;
    join_ring(&list->ring, &task->own.waiter.link);
    begin_wait(task, &task->own.wait, list, name);
    return gyre__suspend_in_own_wait(task);
}
