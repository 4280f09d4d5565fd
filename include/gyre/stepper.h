/* A stepper, or microthread, is a task without a stack: a function that is called again and again,
 * does a little, and says what comes next. Put the gyre_stepper first in a struct with its state.
 */
#ifndef GYRE_STEPPER_H
#define GYRE_STEPPER_H

#include <gyre/future.h>
#include <gyre/park.h>

GYRE_BEGIN_DECLS

typedef struct gyre_stepper gyre_stepper;

/* What a step returns, unless an error. After GYRE_STEP_DONE or an error nothing touches the
 * stepper again, so that step may free it. */
enum {
    GYRE_STEP_DONE,
    GYRE_STEP_AGAIN,
    GYRE_STEP_WAITING, /* only as returned by one of the waits below */
};

/* `error` is 0, or -ECANCELED from the time that its scheduler is cancelled. It should then clean
 * up and return the error. A step must not park. */
typedef int (*gyre_step_fn)(gyre_stepper *self, int error);

/* Part of a stepper. The fields are private. */
struct gyre_stepper_wait {
    gyre_wait wait;
    gyre_waiter waiter;
};

/* The fields are private. */
struct gyre_stepper {
    gyre_step_fn step;
    struct gyre_scheduler *parent;
    gyre_link link;
    uint8_t state;
    union {
        gyre_timer timer;
        struct gyre_stepper_wait on_future;
    };
};

/* Prepares a stepper, in the caller's memory. It takes no step yet. */
void gyre_stepper_create(gyre_stepper *stepper, gyre_step_fn step);

/* For a step to return: its next step comes once the future is settled; once the deadline has
 * passed; or once it is cancelled. These need a loop. Keep a reference to a future that the next
 * step reads. Only a scheduler's members can be cancelled. */
int gyre_stepper_await(gyre_stepper *self, gyre_future *future);
int gyre_stepper_sleep_until(gyre_stepper *self, int64_t deadline);

/* Takes one step by hand, and returns what it did. While the stepper is waiting it only returns
 * GYRE_STEP_WAITING. It is not for a member of a scheduler. */
int gyre_stepper_step(gyre_stepper *stepper);

/* Steps a stepper or a scheduler to its end, sharing the loop and parking while it waits. If the
 * task is cancelled, so is the stepper. Returns 0 or its error. It is a gyre_task_fn too. */
int gyre_stepper_run(void *stepper);

/* A stepper whose each step is one step of its next ready member, so schedulers nest. It is done
 * when it has no member left. A member's error cancels the others, and becomes its own. */
typedef struct gyre_scheduler {
    gyre_stepper stepper; /* the rest is private */
    gyre_list ready, waiting;
    gyre_waitlist runner;
    int error;
    bool cancelled;
} gyre_scheduler;

/* Prepares a scheduler with no members, in the caller's memory. */
void gyre_scheduler_create(gyre_scheduler *scheduler);

/* Adds a member after those that are ready, at any time before the scheduler is done. */
void gyre_scheduler_add(gyre_scheduler *scheduler, gyre_stepper *member);

/* Its members' steps get -ECANCELED from now on, those that wait included. */
void gyre_scheduler_cancel(gyre_scheduler *scheduler);

GYRE_END_DECLS

#endif
