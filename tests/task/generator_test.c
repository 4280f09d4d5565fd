#include <signal.h>

#include "support/sockets.h"

static void *number(intptr_t value) {
    return (void *)value;
}

static void expect_step(int status, void *value, int expected_status, intptr_t expected_value) {
    expect(status, expected_status);
    expect((intptr_t)value, expected_value);
}

#define expect_yield(call, expected) (status = (call), expect_step(status, value, 1, expected))
#define expect_return(call, expected) (status = (call), expect_step(status, value, 0, expected))

static int status;
static void *value;

static int count_to(gyre_generator *self, void *limit) {
    int err = 0;
    for (intptr_t i = 1; !err && i <= (intptr_t)limit; i++)
        err = gyre_generator_yield(self, number(i), NULL);
    note(err ? "stopped " : "ended ");
    return err ? err : gyre_generator_return(self, number(-7));
}

TEST(a_generator_yields_and_returns_without_a_loop) {
    gyre_generator *counter = gyre_generator_new(count_to, number(2));
    expect_yield(gyre_generator_next(counter, &value), 1);
    expect_yield(gyre_generator_next(counter, &value), 2);
    assert_string_equal(notes(), "");
    expect_return(gyre_generator_next(counter, &value), -7);
    expect_return(gyre_generator_next(counter, &value), -7);
    expect_ok(gyre_generator_close(counter));
    assert_string_equal(notes(), "ended ");
    expect(gyre_generator_next(NULL, &value), -ENOMEM);
}

/* Yields the total so far. EAGAIN starts it again, and sending 0 ends it. */
static int add_up(gyre_generator *self, void *unused) {
    for (intptr_t total = 0;;) {
        void *sent;
        int err = gyre_generator_yield(self, number(total), &sent);
        if (err && err != -EAGAIN) return err;
        if (!err && !sent) return gyre_generator_return(self, number(total));
        total = err ? 0 : total + (intptr_t)sent;
    }
}

static int delegate(gyre_generator *self, void *depth) {
    gyre_generator *inner = depth ? gyre_generator_new(delegate, number((intptr_t)depth - 1))
                                  : gyre_generator_new(add_up, NULL);
    void *result;
    int err = gyre_generator_yield_from(self, inner, &result);
    return err ? err : gyre_generator_return(self, number((intptr_t)result + 100));
}

TEST(values_and_errors_pass_both_ways_through_yield_from) {
    gyre_generator *outer = gyre_generator_new(delegate, number(2));
    expect_yield(gyre_generator_send(outer, number(99), &value), 0);
    expect_yield(gyre_generator_send(outer, number(5), &value), 5);
    expect_yield(gyre_generator_throw(outer, -EAGAIN, &value), 0);
    expect_yield(gyre_generator_send(outer, number(3), &value), 3);
    expect_return(gyre_generator_next(outer, &value), 303);
    expect_ok(gyre_generator_close(outer));

    outer = gyre_generator_new(delegate, number(2));
    expect_yield(gyre_generator_next(outer, &value), 0);
    expect(gyre_generator_throw(outer, -EIO, &value), -EIO);
    expect(gyre_generator_next(outer, &value), -EIO);
    expect_ok(gyre_generator_close(outer));

    outer = gyre_generator_new(delegate, number(2));
    expect_yield(gyre_generator_next(outer, &value), 0);
    expect_ok(gyre_generator_close(outer));
}

static int resist(gyre_generator *self, void *unused) {
    expect(gyre_generator_next(self, NULL), -EBUSY);
    expect(gyre_generator_close(self), -EBUSY);
    for (int i = 0; i < 3; i++)
        expect(gyre_generator_yield(self, NULL, NULL), -ECANCELED);
    return -EIO;
}

TEST(closing_resumes_a_generator_until_it_returns) {
    gyre_generator *generator = gyre_generator_new(resist, NULL);
    expect(gyre_generator_next(generator, NULL), 1);
    expect(gyre_generator_close(generator), -EIO);

    expect_ok(gyre_generator_close(gyre_generator_new(count_to, number(1))));
    generator = gyre_generator_new(count_to, number(1));
    expect(gyre_generator_throw(generator, -EPIPE, NULL), -EPIPE);
    expect_ok(gyre_generator_close(generator));
    assert_string_equal(notes(), "");
}

static int keep_even(gyre_generator *self, void *source) {
    void *item;
    int result;
    while ((result = gyre_generator_next(source, &item)) == 1)
        if ((intptr_t)item % 2 == 0 && (result = gyre_generator_yield(self, item, NULL))) break;
    gyre_generator_close(source);
    return result;
}

TEST(filters_are_lazy) {
    gyre_generator *evens =
        gyre_generator_new(keep_even, gyre_generator_new(count_to, number(INTPTR_MAX)));
    expect_yield(gyre_generator_next(evens, &value), 2);
    expect_yield(gyre_generator_next(evens, &value), 4);
    expect_ok(gyre_generator_close(evens));
    assert_string_equal(notes(), "stopped ");
}

static int read_lines(gyre_generator *self, void *stream) {
    char line[16];
    ssize_t size;
    int err = 0;
    while (!err && (size = gyre_read_line(stream, line, sizeof line)) > 0)
        err = gyre_generator_yield(self, line, NULL);
    return err ? err : (int)size;
}

static int note_next_line(void *lines) {
    void *line;
    int result = gyre_generator_next(lines, &line);
    if (result == 1) note(line);
    return result;
}

TASK_TEST(a_generator_awaits_io_as_the_task_that_resumes_it) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    gyre_generator *lines = gyre_generator_new(read_lines, stream);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, note_next_line, lines);
    expect_ok(gyre_yield());
    expect(gyre_generator_next(lines, NULL), -EBUSY);
    send_text(peer, "a\nb\n");
    expect_ok(gyre_scope_end(&scope));
    expect(note_next_line(lines), 1);
    assert_string_equal(notes(), "a\nb\n");

    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(2)));
    expect(note_next_line(lines), -ECANCELED);
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
    expect_ok(gyre_generator_close(lines));
    gyre_close(stream);
    close(peer);
}

static int take_one(void *generator) {
    return gyre_generator_next(generator, NULL);
}

TEST(a_generator_may_outlive_a_loop) {
    gyre_generator *counter = gyre_generator_new(count_to, number(9));
    expect(gyre_run(take_one, counter), 1);
    expect(gyre_run(take_one, counter), 1);
    expect_yield(gyre_generator_next(counter, &value), 3);
    expect_ok(gyre_generator_close(counter));
}

static int yield_futures(gyre_generator *self, void *last_deadline) {
    void *got;
    expect_ok(gyre_generator_yield(self, gyre_future_resolved("taken", note_call), &got));
    assert_string_equal(got, "taken");
    expect(gyre_generator_yield(self, gyre_future_rejected(-EIO), NULL), -EIO);
    return gyre_generator_yield(self, gyre_future_at((intptr_t)last_deadline), NULL)
               ?: gyre_generator_return(self, "result");
}

TASK_TEST(a_generator_of_futures_is_driven_from_the_loop) {
    gyre_future *driven =
        gyre_generator_drive(gyre_generator_new(yield_futures, number(1)), note_call);
    expect_ok(gyre_await(driven, NULL));
    gyre_future_unref(driven);
    assert_string_equal(notes(), "result");

    for (int started = 0; started < 2; started++) {
        driven = gyre_generator_drive(gyre_generator_new(yield_futures, number(INTPTR_MAX)), NULL);
        if (started) expect_ok(gyre_sleep(GYRE_MSEC(1)));
        gyre_future_cancel(driven);
        expect(gyre_await(driven, NULL), -ECANCELED);
        gyre_future_unref(driven);
    }
}

static int yield_in_scope(gyre_generator *self, void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_generator_yield(self, NULL, NULL);
    return gyre_scope_end(&scope);
}

static int use_too_much_stack(gyre_generator *self, void *unused) {
    char frame[1 << 20];
    return gyre_generator_yield(self, frame, NULL);
}

static int run_yield_in_scope(void *unused) {
    return take_one(gyre_generator_new(yield_in_scope, NULL));
}

static int run_use_too_much_stack(void *unused) {
    return take_one(gyre_generator_new(use_too_much_stack, NULL));
}

TEST(a_generators_misuse_aborts_with_its_name) {
    expect_death(run_yield_in_scope, SIGABRT,
                 "generator 'yield_in_scope' yielded with a scope still open");
    expect_death(run_use_too_much_stack, SIGABRT,
                 "stack overflow in generator 'use_too_much_stack'");
}
