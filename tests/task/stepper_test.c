#include "support/test.h"

struct printer {
    gyre_stepper stepper;
    const char *text;
    int left;
    int result; /* of its last step */
};

static int print(gyre_stepper *stepper, int error) {
    struct printer *self = (struct printer *)stepper;
    note(error ? "x" : self->text);
    return error ? error : --self->left ? GYRE_STEP_AGAIN : self->result;
}

static gyre_stepper *printer(struct printer *self, const char *text, int steps) {
    *self = (struct printer){.text = text, .left = steps};
    gyre_stepper_create(&self->stepper, print);
    return &self->stepper;
}

static int step_to_the_end(gyre_scheduler *scheduler) {
    int status;
    while ((status = gyre_stepper_step(&scheduler->stepper)) == GYRE_STEP_AGAIN)
        continue;
    return status;
}

TEST(a_stepper_is_small) {
    require(sizeof(gyre_stepper) <= 120);
}

TEST(a_nested_scheduler_runs_one_member_a_step_without_a_loop) {
    struct printer printers[3];
    gyre_scheduler outer, inner;
    gyre_scheduler_create(&outer);
    gyre_scheduler_create(&inner);
    gyre_scheduler_add(&outer, printer(&printers[0], "1", 5));
    gyre_scheduler_add(&outer, &inner.stepper);
    gyre_scheduler_add(&inner, printer(&printers[1], "a", 2));
    gyre_scheduler_add(&inner, printer(&printers[2], "b", 1));
    expect(gyre_stepper_step(&inner.stepper), -EINVAL);
    expect(step_to_the_end(&outer), GYRE_STEP_DONE);
    assert_string_equal(notes(), "1a1b1a11");
}

static gyre_scheduler root;

static int add_a_sibling(gyre_stepper *self, int error) {
    static struct printer late;
    gyre_scheduler_add(&root, printer(&late, "L", 2));
    free(self);
    return GYRE_STEP_DONE;
}

TEST(members_join_while_it_runs_and_may_free_themselves) {
    struct printer first;
    gyre_stepper *adder = malloc(sizeof *adder);
    gyre_stepper_create(adder, add_a_sibling);
    gyre_scheduler_create(&root);
    gyre_scheduler_add(&root, printer(&first, "1", 3));
    gyre_scheduler_add(&root, adder);
    expect(step_to_the_end(&root), GYRE_STEP_DONE);
    assert_string_equal(notes(), "11L1L");
}

struct waiter {
    gyre_stepper stepper;
    gyre_future *future; /* or else it sleeps */
    int64_t deadline;
    const char *text;
    bool waited;
};

static int wait_once(gyre_stepper *stepper, int error) {
    struct waiter *self = (struct waiter *)stepper;
    if (error || self->waited) {
        require(error ||
                (self->future ? gyre_future_done(self->future) : gyre_now() >= self->deadline));
        note(error ? "x" : self->text);
        return error;
    }
    self->waited = true;
    return self->future ? gyre_stepper_await(stepper, self->future)
                        : gyre_stepper_sleep_until(stepper, self->deadline);
}

static void add_waiter(gyre_scheduler *scheduler, struct waiter *waiter) {
    gyre_stepper_create(&waiter->stepper, wait_once);
    gyre_scheduler_add(scheduler, &waiter->stepper);
}

TASK_TEST(members_wait_for_futures_and_timers_and_wake_their_schedulers) {
    gyre_scheduler inner;
    struct printer late;
    struct waiter on_future = {.future = gyre_future_new(NULL, NULL), .text = "F"};
    struct waiter on_timer = {.deadline = gyre_after(GYRE_MSEC(2)), .text = "T"};
    gyre_scheduler_create(&root);
    gyre_scheduler_create(&inner);
    gyre_scheduler_add(&root, &inner.stepper);
    add_waiter(&inner, &on_future);
    add_waiter(&inner, &on_timer);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, gyre_stepper_run, &root);
    while (strlen(notes()) < 1)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    gyre_scheduler_add(&inner, printer(&late, "L", 1));
    while (strlen(notes()) < 2)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    gyre_future_resolve(on_future.future, NULL, NULL);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "TLF");
    gyre_future_unref(on_future.future);
}

static int run_with_two_waiters(gyre_stepper *third) {
    gyre_scheduler inner;
    struct waiter on_future = {.future = gyre_future_new(NULL, NULL)},
                  on_timer = {.deadline = gyre_after(GYRE_SEC(1000))};
    gyre_scheduler_create(&root);
    gyre_scheduler_create(&inner);
    gyre_scheduler_add(&root, &inner.stepper);
    add_waiter(&inner, &on_future);
    add_waiter(&root, &on_timer);
    gyre_scheduler_add(&root, third);
    int err = gyre_stepper_run(&root);
    gyre_future_unref(on_future.future);
    return err;
}

TASK_TEST(a_members_error_cancels_the_others) {
    struct printer failing;
    printer(&failing, "f", 2);
    failing.result = -EIO;
    expect(run_with_two_waiters(&failing.stepper), -EIO);
    assert_string_equal(notes(), "ffxx");
}

TASK_TEST(a_busy_stepper_shares_the_loop_and_is_cancelled_with_its_task) {
    struct printer endless;
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(2)));
    expect(run_with_two_waiters(printer(&endless, "", INT32_MAX)), -ECANCELED);
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
    assert_string_equal(notes(), "xxx");
}

static int cancel_and_sleep(gyre_stepper *self, int error) {
    if (error) return error;
    gyre_scheduler_cancel(&root);
    return gyre_stepper_sleep_until(self, GYRE_NEVER);
}

TASK_TEST(a_cancel_reaches_the_member_that_is_stepping) {
    gyre_stepper stepper;
    gyre_stepper_create(&stepper, cancel_and_sleep);
    expect_ok(run_with_two_waiters(&stepper));
    assert_string_equal(notes(), "xx");
}

static int fail_later(void *unused) {
    return gyre_yield() ?: -EIO;
}

TASK_TEST(waiting_for_a_future_does_not_claim_its_error) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    struct waiter waiter = {.future = gyre_async(&scope, fail_later, NULL), .text = "woken"};
    gyre_stepper_create(&waiter.stepper, wait_once);
    expect_ok(gyre_stepper_run(&waiter));
    expect(gyre_scope_end(&scope), -EIO);
    gyre_future_unref(waiter.future);
}

LOOP_TEST(a_waiting_stepper_that_joins_a_cancelled_scheduler_is_cancelled) {
    struct waiter sleeper = {.deadline = GYRE_NEVER};
    gyre_stepper_create(&sleeper.stepper, wait_once);
    expect(gyre_stepper_step(&sleeper.stepper), GYRE_STEP_WAITING);
    gyre_scheduler_create(&root);
    gyre_scheduler_cancel(&root);
    gyre_scheduler_add(&root, &sleeper.stepper);
    expect(step_to_the_end(&root), GYRE_STEP_DONE);
    assert_string_equal(notes(), "x");
}
