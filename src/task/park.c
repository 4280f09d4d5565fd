#include "task/scheduler.h"

void gyre_wait_init(gyre_wait *wait) {
    wait->result = 0;
    wait->winner = NULL;
    wait->woken = false;
    wait->waiters = NULL;
    wait->task = NULL;
    wait->call.fn = NULL;
}

void gyre_wait_init_callback(gyre_wait *wait, gyre_callback fn, void *arg) {
    gyre_wait_init(wait);
    wait->call.fn = fn;
    wait->call.arg = arg;
}

bool gyre_wake(gyre_wait *wait, int result) {
    if (wait->woken) return false;
    wait->woken = true;
    wait->result = result;
    for (gyre_waiter *waiter = wait->waiters; waiter; waiter = waiter->sibling)
        list_remove(&waiter->list->waiters, &waiter->link);
    if (wait->task) {
        /* Among thousands of tasks its frames are cold, and they lie around the wait. */
        for (int line = -2; line <= 4; line++)
            __builtin_prefetch((char *)wait + line * 64);
        wait->task->wait = NULL;
        queue_push(&gyre__loop->ready, &wait->task->call);
    } else if (wait->call.fn) {
        queue_push(&this_loop()->ready, &wait->call);
    }
    return true;
}

void gyre__abort_wait(struct gyre_task *task) {
    gyre_wait *wait = task->wait;
    task->wait = NULL;
    if (!task->abort || task->abort(task->arg) == GYRE_ABORTED) gyre_wake(wait, -ECANCELED);
}

int gyre_park(gyre_wait *wait, gyre_abort_fn abort, void *arg) {
    struct gyre_task *task = this_task();
    if (!wait->woken) {
        wait->task = task;
        task->wait = wait;
        task->abort = abort;
        task->arg = arg;
        if (unlikely(task->scope->cancelled)) gyre__abort_wait(task);
        gyre__suspend(task);
    }
    if (unlikely(wait->result == -ECANCELED)) gyre__interrupted(task->scope);
    return wait->result;
}

void gyre_waitlist_add(gyre_waitlist *list, gyre_waiter *waiter, gyre_wait *wait, void *item) {
    if (wait->woken) return;
    waiter->item = item;
    waiter->list = list;
    waiter->wait = wait;
    waiter->sibling = wait->waiters;
    wait->waiters = waiter;
    list_append(&list->waiters, &waiter->link);
}

gyre_waiter *gyre_waitlist_wake(gyre_waitlist *list, int result) {
    if (list_empty(&list->waiters)) return NULL;
    gyre_waiter *waiter = container_of(list->waiters.first, gyre_waiter, link);
    waiter->wait->winner = waiter;
    gyre_wake(waiter->wait, result);
    return waiter;
}

void gyre_waitlist_wake_all(gyre_waitlist *list, int result) {
    while (gyre_waitlist_wake(list, result))
        continue;
}

int gyre_waitlist_park(gyre_waitlist *list, void *item) {
    gyre_wait wait;
    gyre_waiter waiter;
    gyre_wait_init(&wait);
    gyre_waitlist_add(list, &waiter, &wait, item);
    return gyre_park(&wait, NULL, NULL);
}
