#include <fnmatch.h>
#include <signal.h>

#include "support/sockets.h"

#ifdef GYRE_UCONTEXT
#define PARKED(frames) "*"
#else
#define PARKED(frames) frames
#endif

static char *dump(void) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out);
    expect_ok(gyre_dump(out));
    expect_ok(fclose(out));
    return text;
}

static void expect_match(const char *text, const char *pattern) {
    if (fnmatch(pattern, text, 0) != 0) fail_at(text, pattern, 0);
}

static void expect_dump(const char *pattern) {
    char *text = dump();
    expect_match(text, pattern);
    free(text);
}

static gyre_event never;

static int wait_for_nothing(void *unused) {
    return gyre_event_wait(&never) ?: 1;
}

static int open_two_scopes(void *unused) {
    gyre_scope outer, inner;
    gyre_scope_begin(&outer, gyre_after(GYRE_SEC(5000)));
    gyre_spawn_named(&outer, "first", wait_for_nothing, NULL);
    gyre_scope_begin(&inner, GYRE_NEVER);
    gyre_spawn_named(&inner, "second", wait_for_nothing, NULL);
    gyre_scope_end(&inner);
    return gyre_scope_end(&outer);
}

TASK_TEST(a_dump_shows_each_task_where_it_was_spawned) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, open_two_scopes, NULL);
    gyre_yield();
    gyre_yield();
    gyre_spawn_named(&scope, "new\n\x1b", sleep_for_ever, NULL);
    expect_dump(
        "loop on *: 5 of 5 tasks left, *\n"
        "task 1 'main': running\n*at a_dump_shows_each_task_where_it_was_spawned (*\n"
        "  scope with 2 children\n"
        "    task 5 'new[?][?]': not started\n"
        "    task 2 'open_two_scopes': has waited * s in gyre_scope_end\n"
        "        stack: " PARKED(
            "* bytes in use, * of 256 KiB touched\n"
            "*at gyre_scope_end (*at open_two_scopes (*") "\n"
                                                          "      scope with 1 child, deadline in "
                                                          "[45]???.??? s\n"
                                                          "        task 3 'first': has waited * s "
                                                          "in gyre_event_wait on 0x*\n"
                                                          "        scope with 1 child\n"
                                                          "          task 4 'second': has "
                                                          "waited " PARKED(
                                                              "*at the same place as task 3\n"));
    gyre_scope_cancel(&scope);
    expect_dump("*scope with 2 children, cancelled\n*in gyre_scope_end\n*task 3 'first': ready\n*");
    expect_ok(gyre_scope_end(&scope));
}

static int wait_with_a_large_frame(void *unused) {
    volatile char frame[100000];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 1;
    return gyre_event_wait(&never) ?: frame[0];
}

static int wait_in_generator(gyre_generator *self, void *unused) {
    return gyre_event_wait(&never) ?: 1;
}

static int resume_a_generator(void *unused) {
    gyre_generator *generator = gyre_generator_new(wait_in_generator, NULL);
    gyre_generator_next(generator, NULL);
    return gyre_generator_close(generator);
}

LOOP_TEST(a_dump_between_runs_shows_stack_use) {
    expect_dump("loop on *: 0 of 0 tasks left, 0 turns, * s\n");
    gyre_spawn(gyre_loop_scope(), wait_with_a_large_frame, NULL);
    gyre_spawn(gyre_loop_scope(), resume_a_generator, NULL);
    run_loop();
    expect_dump("*stack: " PARKED(
        "10[0-3]??? bytes in use, ") "1?? of 256 KiB touched\n"
                                     "*" PARKED(
                                         "stack: now in a generator, *at wait_in_generator (*"));
}

/* The frames of a task, without their addresses. */
static void expect_frames(const char *text, const char *task, const char *frames) {
    char seen[400] = "", name[100];
    const char *line = strstr(text, task);
    require(line && (line = strstr(line, " at ")));
    for (; line && sscanf(line, " at %99s", name) == 1; line = strchr(line + 1, '\n'))
        snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%s ", name);
    expect_match(seen, frames);
}

static int read_a_line(void *stream) {
    char line[100];
    return gyre_read_line(stream, line, sizeof line) == -ECANCELED ? 0 : -EIO;
}

TASK_TEST(a_backtrace_starts_at_the_programs_own_call) {
    gyre_stream *near, *far;
    gyre_scope scope;
    stream_pair(&near, &far);
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, read_a_line, near);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    char *text = dump();
    expect_frames(text, "'main'", "gyre_dump *a_backtrace_starts_at_the_programs_own_call *");
#ifndef GYRE_UCONTEXT
    expect_frames(text, "'read_a_line'", "gyre_read_line read_a_line ");
#endif
    free(text);
    gyre_scope_cancel(&scope);
    expect_ok(gyre_scope_end(&scope));
    gyre_close(near);
    gyre_close(far);
}

static void dump_from_hook(void *unused) {
    expect_dump("*task 1 'main': running\n*at dump_from_hook (*");
    note("dumped");
}

TASK_TEST(a_dump_from_a_hook_knows_whose_stack_it_is_on) {
    gyre_invoke(dump_from_hook, NULL);
    assert_string_equal(notes(), "dumped");
}

static int nest(void *left) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    if (left) gyre_spawn(&scope, nest, (void *)((uintptr_t)left - 1));
    char *text = left ? NULL : dump();
    if (text) require(strstr(text, "task 1001 'nest': running") && strlen(text) < 1000 * 500);
    free(text);
    return gyre_scope_end(&scope);
}

TEST(a_deep_tree_is_dumped_from_a_small_stack) {
    expect_ok(gyre_run_with(&(gyre_loop_options){.stack_size = 32 << 10}, nest, (void *)1000));
}

TASK_TEST(a_dump_reports_its_failures) {
    FILE *full = fopen("/dev/full", "w");
    require(full);
    expect(gyre_dump(full), -ENOSPC);
    fail_allocation(1);
    expect(gyre_dump(full), -ENOMEM);
    fclose(full);
}

static gyre_mutex locks[2];

static int lock_both(void *first) {
    return gyre_mutex_lock(first) ?: gyre_yield() ?: gyre_mutex_lock(&locks[first == locks]);
}

static int lock_in_both_orders(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, lock_both, &locks[0]);
    gyre_spawn(&scope, lock_both, &locks[1]);
    return gyre_scope_end(&scope);
}

TEST(a_deadlock_leaves_its_dump) {
    expect(gyre_run(lock_in_both_orders, NULL), -EDEADLK);
    expect_match(gyre_deadlock_dump(), "*task 2 *gyre_mutex_lock on *, which task 3 holds\n"
                                       "*task 3 *gyre_mutex_lock on *, which task 2 holds\n*");
    expect(gyre_run(wait_for_nothing, NULL), -EDEADLK);
    expect_match(gyre_deadlock_dump(), "*1 of 1 tasks*'main': has waited * in gyre_event_wait*");
}

static void stop_waiting(void *arrived, int number) {
    gyre_event_set(arrived);
}

static int signal_twice_and_abort(void *unused) {
    gyre_event arrived = {0};
    gyre_signal *watcher;
    expect_ok(gyre_dump_on_signal(SIGUSR1));
    expect_ok(gyre_signal_start(&watcher, SIGUSR1, stop_waiting, &arrived));
    gyre_loop_ref(gyre_loop_current());
    raise(SIGUSR1);
    raise(SIGUSR1);
    gyre_event_wait(&arrived);
    abort();
}

TEST(a_signal_dumps_and_a_second_names_what_holds_the_loop) {
    expect_death(signal_twice_and_abort, SIGABRT, "loop held by task 1 'main'\n");
    expect_death(signal_twice_and_abort, SIGABRT, "    at signal_twice_and_abort");
    expect_death(signal_twice_and_abort, SIGABRT, "task 1 'main': has waited ");
}

static int take_signal(void *unused) {
    expect(gyre_dump_on_signal(SIGKILL), -EINVAL);
    expect_ok(gyre_dump_on_signal(SIGUSR1));
    expect(gyre_dump_on_signal(SIGUSR2), -EBUSY);
    return 0;
}

TEST(the_signal_is_given_back_with_the_loop) {
    signal(SIGUSR1, SIG_IGN);
    expect_ok(gyre_run(take_signal, NULL));
    expect_ok(gyre_run(take_signal, NULL));
    require(signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}
