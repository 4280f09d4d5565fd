#include "support/test.h"

static gyre_channel *channel;

static int send_text(void *text) {
    int err = gyre_channel_send(channel, text);
    note(err == -EPIPE ? "!" : err == -EBADF ? "?" : "+");
    return 0;
}

static int receive_text(void *label) {
    char text[2] = "";
    int err = gyre_channel_recv(channel, text);
    note(label);
    note(err == -EPIPE ? "!" : err == -EBADF ? "?" : text);
    return 0;
}

static void spawn_each(gyre_scope *scope, gyre_task_fn fn) {
    gyre_scope_begin(scope, GYRE_NEVER);
    gyre_spawn(scope, fn, "a");
    gyre_spawn(scope, fn, "b");
    gyre_spawn(scope, fn, "c");
    expect_ok(gyre_yield());
}

TASK_TEST(a_rendezvous_serves_receivers_in_order) {
    expect_ok(gyre_channel_new(&channel, 1, 0));
    expect(gyre_channel_try_send(channel, "0"), -EAGAIN);
    gyre_scope scope;
    spawn_each(&scope, receive_text);
    expect_ok(gyre_channel_try_send(channel, "1"));
    expect_ok(gyre_channel_send(channel, "2"));
    gyre_channel_close(channel);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "a1b2c!");
    gyre_channel_free(channel);
}

TASK_TEST(closing_fails_senders_and_lets_receivers_drain) {
    expect_ok(gyre_channel_new(&channel, 1, 1));
    gyre_scope scope;
    spawn_each(&scope, send_text);
    assert_string_equal(notes(), "+");
    receive_text("=");
    gyre_channel_close(channel);
    expect_ok(gyre_scope_end(&scope));
    expect(gyre_channel_try_send(channel, "d"), -EPIPE);
    expect(gyre_channel_count(channel), 1);
    receive_text("=");
    receive_text("=");
    assert_string_equal(notes(), "+=a+!=b=!");
    gyre_channel_free(channel);
}

TASK_TEST(freeing_wakes_those_who_wait) {
    expect_ok(gyre_channel_new(&channel, 1, 0));
    gyre_scope scope;
    spawn_each(&scope, send_text);
    gyre_channel_free(channel);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "???");
}

TEST(items_of_any_size_keep_their_order_as_the_channel_grows_and_shrinks) {
    const size_t sizes[] = {0, 1, 4, 8, 1000};
    char *source = make_pattern(60000), item[1000];
    for (size_t i = 0; i < 5; i++) {
        expect_ok(gyre_channel_new(&channel, sizes[i], GYRE_UNBOUNDED));
        size_t sent = 0, received = 0;
        while (received < 50000) {
            if (sent < 50000 && (sent == received || random_below(3))) {
                expect_ok(gyre_channel_try_send(channel, source + sent++));
            } else {
                expect_ok(gyre_channel_try_recv(channel, item));
                assert_memory_equal(item, source + received++, sizes[i]);
            }
        }
        expect(gyre_channel_try_recv(channel, item), -EAGAIN);
        require(bytes_allocated() < 200000);
        gyre_channel_free(channel);
    }
    free(source);
}

static int finish_slowly(void *unused) {
    for (char item; gyre_channel_recv(channel, &item) == 0;
         expect_ok(gyre_channel_task_done(channel))) {
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
        note("done ");
    }
    return 0;
}

TASK_TEST(join_waits_for_the_work_and_not_only_the_receive) {
    expect_ok(gyre_channel_new(&channel, 1, 1));
    expect_ok(gyre_channel_join(channel));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, finish_slowly, NULL);
    for (int i = 0; i < 3; i++)
        expect_ok(gyre_channel_send(channel, "x"));
    expect_ok(gyre_channel_join(channel));
    assert_string_equal(notes(), "done done done ");
    expect(gyre_channel_task_done(channel), -EINVAL);
    gyre_channel_close(channel);
    expect_ok(gyre_scope_end(&scope));
    gyre_channel_free(channel);
}

TASK_TEST(select_carries_out_exactly_one_case) {
    gyre_channel *other;
    expect_ok(gyre_channel_new(&channel, 1, 0));
    expect_ok(gyre_channel_new(&other, 1, 0));
    gyre_future *future = gyre_future_new(NULL, NULL);
    char item = 0;
    gyre_case cases[] = {gyre_case_send(other, "s"), gyre_case_recv(NULL, &item),
                         gyre_case_recv(channel, &item), gyre_case_future(future)};
    expect(gyre_select(cases, 4, 0), -ETIMEDOUT);
    expect(gyre_select(cases, 4, gyre_after(GYRE_MSEC(1))), -ETIMEDOUT);

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, send_text, "r");
    expect(gyre_select(cases, 4, GYRE_NEVER), 2);
    expect(item, 'r');
    expect(gyre_channel_try_recv(other, &item), -EAGAIN);
    expect_ok(gyre_scope_end(&scope));

    expect_ok(gyre_defer(cancel_future, future));
    expect(gyre_select(cases, 4, GYRE_NEVER), 3);
    expect(cases[3].result, -ECANCELED);
    gyre_channel_close(other);
    expect(gyre_select(cases, 3, GYRE_NEVER), 0);
    expect(cases[0].result, -EPIPE);
    gyre_future_unref(future);
    gyre_channel_free(channel);
    gyre_channel_free(other);
}

TASK_TEST(select_starves_no_ready_case) {
    expect_ok(gyre_channel_new(&channel, 0, GYRE_UNBOUNDED));
    gyre_case cases[] = {gyre_case_send(channel, ""), gyre_case_send(channel, ""),
                         gyre_case_send(channel, "")};
    int chosen[3] = {0};
    for (int i = 0; i < 3000; i++)
        chosen[gyre_select(cases, 3, 0)]++;
    require(chosen[0] > 500 && chosen[1] > 500 && chosen[2] > 500);
    expect(gyre_channel_count(channel), 3000);
    gyre_channel_free(channel);
}

TASK_TEST(a_task_that_never_waits_on_a_channel_still_yields) {
    int fired = 0;
    gyre_timer timer = {0};
    gyre_timer_start(&timer, 0, count_call, &fired);
    expect_ok(gyre_channel_new(&channel, 0, GYRE_UNBOUNDED));
    for (int i = 0; i < 1000; i++)
        expect_ok(gyre_channel_send(channel, ""));
    expect(fired, 1);
    gyre_channel_free(channel);
}
