#include <gyre/stepper.h>

#include "base/list.h"
#include "base/util.h"

enum {
    READY,
    ON_TIMER,
    ON_FUTURE,
    ON_MEMBERS
};

void gyre_stepper_create(gyre_stepper *stepper, gyre_step_fn step) {
    *stepper = (gyre_stepper){.step = step};
}

/* A scheduler that has gained a ready member is ready itself, and so on upwards. */
static void offer_to_parent(gyre_stepper *member) {
    for (gyre_scheduler *parent; (parent = member->parent); member = &parent->stepper) {
        list_append(&parent->ready, &member->link);
        if (parent->stepper.state != ON_MEMBERS) return;
        parent->stepper.state = READY;
        gyre_waitlist_wake(&parent->runner, 0);
        if (parent->stepper.parent)
            list_remove(&parent->stepper.parent->waiting, &parent->stepper.link);
    }
}

static void make_ready(void *arg) {
    gyre_stepper *self = arg;
    gyre_future *awaited = self->state == ON_FUTURE ? self->on_future.waiter.item : NULL;
    self->state = READY;
    if (self->parent) list_remove(&self->parent->waiting, &self->link);
    offer_to_parent(self);
    gyre_future_unref(awaited);
}

/* A future's wake may be queued already, so that wait always ends through the run queue. */
static void interrupt(gyre_stepper *self) {
    if (self->state == ON_TIMER) gyre_timer_stop(&self->timer);
    if (self->state == ON_FUTURE)
        gyre_wake(&self->on_future.wait, 0);
    else
        make_ready(self);
}

int gyre_stepper_await(gyre_stepper *self, gyre_future *future) {
    if (self->state != READY) return GYRE_STEP_WAITING;
    gyre_waitlist *waiters = gyre_future_waitlist(future);
    if (!waiters) return GYRE_STEP_AGAIN;
    self->state = ON_FUTURE;
    gyre_wait_init_callback(&self->on_future.wait, make_ready, self);
    gyre_waitlist_add(waiters, &self->on_future.waiter, &self->on_future.wait,
                      gyre_future_ref(future));
    return GYRE_STEP_WAITING;
}

int gyre_stepper_sleep_until(gyre_stepper *self, int64_t deadline) {
    if (self->state != READY) return GYRE_STEP_WAITING;
    self->state = ON_TIMER;
    self->timer = (gyre_timer){0};
    gyre_timer_start(&self->timer, deadline, make_ready, self);
    return GYRE_STEP_WAITING;
}

/* Whether it waits is for its state to say, whatever it returned. */
static int take_step(gyre_stepper *self, int error) {
    int status = self->step(self, error);
    if (status <= GYRE_STEP_DONE) return status;
    return self->state == READY ? GYRE_STEP_AGAIN : GYRE_STEP_WAITING;
}

int gyre_stepper_step(gyre_stepper *stepper) {
    if (stepper->parent) return -EINVAL;
    return stepper->state == READY ? take_step(stepper, 0) : GYRE_STEP_WAITING;
}

void gyre_scheduler_cancel(gyre_scheduler *scheduler) {
    if (scheduler->cancelled) return;
    scheduler->cancelled = true;
    list_for_each (link, &scheduler->waiting) {
        interrupt(container_of(link, gyre_stepper, link));
    }
}

static void step_member(gyre_scheduler *self, gyre_stepper *member) {
    bool told = self->cancelled;
    int status = take_step(member, told ? -ECANCELED : 0);
    if (likely(status == GYRE_STEP_AGAIN)) {
        list_append(&self->ready, &member->link);
    } else if (status == GYRE_STEP_WAITING) {
        list_append(&self->waiting, &member->link);
        if (self->cancelled && !told) interrupt(member);
    } else if (status < 0 && !(told && status == -ECANCELED)) {
        self->error = self->error ?: status;
        gyre_scheduler_cancel(self);
    }
}

static int step_scheduler(gyre_stepper *stepper, int error) {
    gyre_scheduler *self = (gyre_scheduler *)stepper;
    if (unlikely(error)) gyre_scheduler_cancel(self);
    gyre_link *next = list_shift(&self->ready);
    if (next) step_member(self, container_of(next, gyre_stepper, link));
    if (!list_empty(&self->ready)) return GYRE_STEP_AGAIN;
    if (list_empty(&self->waiting)) return self->error ?: error;
    stepper->state = ON_MEMBERS;
    return GYRE_STEP_WAITING;
}

void gyre_scheduler_create(gyre_scheduler *scheduler) {
    *scheduler = (gyre_scheduler){.stepper.step = step_scheduler};
}

void gyre_scheduler_add(gyre_scheduler *scheduler, gyre_stepper *member) {
    member->parent = scheduler;
    if (member->state == READY) {
        offer_to_parent(member);
        return;
    }
    list_append(&scheduler->waiting, &member->link);
    if (scheduler->cancelled) interrupt(member);
}

static int run_until_cancelled(gyre_scheduler *root, int *status) {
    int err = 0;
    while (!err && (*status = gyre_stepper_step(&root->stepper)) > GYRE_STEP_DONE)
        err = *status == GYRE_STEP_AGAIN
                  ? gyre_checkpoint()
                  : gyre_waitlist_park_named(&root->runner, NULL, "gyre_stepper_run");
    return err;
}

int gyre_stepper_run(void *stepper) {
    gyre_scheduler root;
    gyre_scheduler_create(&root);
    gyre_scheduler_add(&root, stepper);
    int status = 0, err = gyre_checkpoint() ?: run_until_cancelled(&root, &status);
    if (!err) return status;

    gyre_scope clean_up;
    gyre_scope_begin_shielded(&clean_up, GYRE_NEVER);
    gyre_scheduler_cancel(&root);
    run_until_cancelled(&root, &status);
    gyre_scope_end(&clean_up);
    return status ?: err;
}
