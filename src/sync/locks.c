/* Semaphore, mutex, condition and event. A release hands over to the oldest waiter directly, so
 * that no later task can slip in before that one runs. */
#include <gyre/sync.h>

#include "base/waiting.h"

void gyre_semaphore_init(gyre_semaphore *semaphore, size_t permits) {
    *semaphore = (gyre_semaphore){.permits = permits};
}

int gyre_semaphore_try_acquire(gyre_semaphore *semaphore) {
    if (!semaphore->permits) return -EAGAIN;
    semaphore->permits--;
    return 0;
}

int gyre_semaphore_acquire(gyre_semaphore *semaphore) {
    return refuse_if_cancelled()
               ?: done_or_park(gyre_semaphore_try_acquire(semaphore), &semaphore->waiters, NULL);
}

void gyre_semaphore_release(gyre_semaphore *semaphore) {
    if (!gyre_waitlist_wake(&semaphore->waiters, 0)) semaphore->permits++;
}

size_t gyre_semaphore_permits(const gyre_semaphore *semaphore) {
    return semaphore->permits;
}

int gyre_mutex_try_lock(gyre_mutex *mutex) {
    uintptr_t task = gyre_task_id();
    if (!task) return -EPERM;
    if (mutex->owner) return mutex->owner == task ? -EDEADLK : -EAGAIN;
    mutex->owner = task;
    return 0;
}

int gyre_mutex_lock(gyre_mutex *mutex) {
    return refuse_if_cancelled()
               ?: done_or_park(gyre_mutex_try_lock(mutex), &mutex->waiters, (void *)gyre_task_id());
}

int gyre_mutex_unlock(gyre_mutex *mutex) {
    if (!mutex->owner || mutex->owner != gyre_task_id()) return -EPERM;
    const gyre_waiter *next = gyre_waitlist_wake(&mutex->waiters, 0);
    mutex->owner = next ? (uintptr_t)next->item : 0;
    return 0;
}

int gyre_condition_wait(gyre_condition *condition, gyre_mutex *mutex) {
    int err = refuse_if_cancelled();
    if (err || (mutex && (err = gyre_mutex_unlock(mutex)))) return err;
    err = gyre_waitlist_park(&condition->waiters, NULL);
    if (mutex && gyre_mutex_try_lock(mutex) != 0)
        park_regardless(&mutex->waiters, (void *)gyre_task_id());
    return err;
}

void gyre_condition_signal(gyre_condition *condition) {
    gyre_waitlist_wake(&condition->waiters, 0);
}

void gyre_condition_broadcast(gyre_condition *condition) {
    gyre_waitlist_wake_all(&condition->waiters, 0);
}

int gyre_event_wait(gyre_event *event) {
    return refuse_if_cancelled() ?: done_or_park(event->set ? 0 : -EAGAIN, &event->waiters, NULL);
}

void gyre_event_set(gyre_event *event) {
    event->set = true;
    gyre_waitlist_wake_all(&event->waiters, 0);
}

void gyre_event_clear(gyre_event *event) {
    event->set = false;
}

bool gyre_event_is_set(const gyre_event *event) {
    return event->set;
}
