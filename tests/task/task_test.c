#include <execinfo.h>
#include <sys/mman.h>

#include "support/test.h"

static int check_name(void *expected) {
    assert_string_equal(gyre_task_name(), expected);
    return 0;
}

TASK_TEST(tasks_are_named_after_their_functions) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    expect_ok(gyre_spawn(&scope, check_name, "check_name"));
    expect_ok(gyre_spawn_named(&scope, "other", check_name, "other"));
    expect_ok(gyre_scope_end(&scope));
    check_name("main");
}

static int keep_locals(void *arg) {
    uintptr_t seed = (uintptr_t)arg, sum = 0;
    double fraction = 0;
    _Alignas(16) char aligned[16];
    volatile uintptr_t address = (uintptr_t)aligned;
    expect(address % 16, 0);
    for (uintptr_t i = 0; i < 100; i++) {
        sum += seed * i;
        fraction += (double)seed / 4;
        expect_ok(gyre_yield());
    }
    expect(sum, seed * 4950);
    expect(fraction, seed * 25);
    return 0;
}

TASK_TEST(a_switch_keeps_registers_and_alignment) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (uintptr_t i = 0; i < 50; i++)
        gyre_spawn(&scope, keep_locals, (void *)i);
    expect_ok(gyre_scope_end(&scope));
}

TASK_TEST(a_backtrace_ends_at_the_task) {
    void *frames[64];
    int depth = backtrace(frames, 64);
    require(depth >= 2 && depth < 10);
}

static gyre_waitlist first_list, second_list;

static int take_item(void *unused) {
    const char *item = NULL;
    int err = gyre_waitlist_park(&first_list, (void *)&item);
    if (!err) note(item);
    return err;
}

TASK_TEST(waiters_are_served_in_order_and_handed_their_item) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 3; i++)
        gyre_spawn(&scope, take_item, NULL);
    expect_ok(gyre_yield());
    *(const char **)gyre_waitlist_wake(&first_list, 0)->item = "a";
    *(const char **)gyre_waitlist_wake(&first_list, 0)->item = "b";
    gyre_scope_cancel(&scope);
    assert_null(gyre_waitlist_wake(&first_list, 0));
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "ab");
}

LOOP_TEST(a_wait_in_two_lists_is_claimed_once) {
    gyre_wait wait;
    gyre_waiter waiters[2];
    gyre_wait_init_callback(&wait, note_call, "woken");
    gyre_waitlist_add(&first_list, &waiters[0], &wait, NULL);
    gyre_waitlist_add(&second_list, &waiters[1], &wait, NULL);
    assert_ptr_equal(gyre_waitlist_wake(&second_list, 5), &waiters[1]);
    assert_null(gyre_waitlist_wake(&first_list, 6));
    require(!gyre_wake(&wait, 7));
    assert_string_equal(notes(), "");
    run_loop();
    assert_string_equal(notes(), "woken");
    assert_ptr_equal(wait.winner, &waiters[1]);
    expect(wait.result, 5);
}

static void wake_with_success(void *wait) {
    note("woken ");
    gyre_wake(wait, 3);
}

static gyre_abort wake_later(void *wait) {
    note("asked ");
    expect_ok(gyre_defer(wake_with_success, wait));
    return GYRE_WAKE_LATER;
}

TASK_TEST(an_abort_hook_can_put_the_wake_off) {
    gyre_scope scope;
    gyre_scope_begin(&scope, 0);
    gyre_wait wait;
    gyre_wait_init(&wait);
    expect(gyre_park(&wait, wake_later, &wait), 3);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "asked woken ");
}

static int write_byte(void *fd) {
    return (int)write(*(int *)fd, "x", 1);
}

TASK_TEST(a_task_waits_for_a_descriptor_and_for_the_pool) {
    int ends[2];
    expect_ok(pipe(ends));
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(2)));
    expect(gyre_wait_ready(ends[0], GYRE_READABLE), -ECANCELED);
    gyre_scope_end(&scope);
    expect(gyre_blocking(write_byte, &ends[1]), 1);
    expect(gyre_wait_ready(ends[0], GYRE_READABLE), GYRE_READABLE);
    close(ends[0]);
    close(ends[1]);
}

static int park_alone(void *unused) {
    return gyre_waitlist_park(&first_list, NULL);
}

static int stop_and_sleep(void *unused) {
    gyre_loop_stop(gyre_loop_current());
    return sleep_for_ever(NULL);
}

TEST(gyre_run_tells_a_deadlock_from_a_stop) {
    expect(gyre_run(park_alone, NULL), -EDEADLK);
    expect(gyre_run(stop_and_sleep, NULL), -ECANCELED);
}

static int nest(void *depth) {
    if (!depth) return gyre_scope_cancel(gyre_loop_scope()), sleep_for_ever(NULL);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, nest, (void *)((uintptr_t)depth - 1));
    return gyre_scope_end(&scope);
}

TEST(a_deep_tree_of_scopes_is_cancelled_on_a_small_stack) {
    expect(gyre_run_with(&(gyre_loop_options){.stack_size = 32 * 1024}, nest, (void *)5000),
           -ECANCELED);
}

static int note_own_frame(void *frame) {
    *(void **)frame = __builtin_frame_address(0);
    return gyre_yield();
}

static bool is_resident(void *address) {
    uintptr_t page_size = (uintptr_t)getpagesize();
    unsigned char state;
    expect_ok(mincore((void *)((uintptr_t)address & ~(page_size - 1)), page_size, &state));
    return state & 1;
}

TASK_TEST(stacks_give_their_memory_back_after_a_spike) {
    static void *frames[1500];
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (size_t i = 0; i < 1500; i++)
        gyre_spawn(&scope, note_own_frame, &frames[i]);
    expect_ok(gyre_scope_end(&scope));
    require(is_resident(frames[0]));
    for (size_t i = 0; i < 1500; i++)
        while (is_resident(frames[i]))
            expect_ok(gyre_sleep(GYRE_MSEC(20)));
}
