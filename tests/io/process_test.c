#include <signal.h>
#include <sys/wait.h>

#include "support/test.h"
#include "torture/valgrind.h"

#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})

static void expect_no_child(void) {
    expect(waitpid(-1, NULL, WNOHANG), -1);
}

static void expect_text(gyre_stream *stream, const char *expected) {
    char *text;
    require(gyre_read_all(stream, &text, 1000) >= 0);
    assert_string_equal(text, expected);
    gyre_free(text);
}

TASK_TEST(a_child_gets_its_pipes_folder_and_environment) {
    gyre_process *process;
    const gyre_process_options options = {
        .argv = SHELL("echo $(cat) $GREETING $PWD; echo oops >&2; exit 3"),
        .environment = (const char *const[]){"GREETING=hello", NULL},
        .folder = "/",
        .input = GYRE_STDIO_PIPE,
        .output = GYRE_STDIO_PIPE,
        .errors = GYRE_STDIO_PIPE,
    };
    expect_ok(gyre_process_start(&process, &options));
    expect_ok(gyre_printf(process->input, "well\n"));
    expect_ok(gyre_process_close_input(process));
    expect_text(process->output, "well hello /\n");
    expect_text(process->errors, "oops\n");
    expect(gyre_process_wait(process), 3);
    expect(gyre_process_wait(process), 3);
    expect(gyre_process_kill(process, SIGTERM), -ESRCH);
    gyre_process_close(process);
    expect_no_child();
}

TASK_TEST(run_collects_output_and_arguments_stay_text) {
    if (skipped_under_valgrind("hides why a spawn failed")) return;
    char *output;
    expect_ok(gyre_process_run((const char *const[]){"echo", "$HOME; `id`", NULL}, &output, 100));
    assert_string_equal(output, "$HOME; `id`\n");
    gyre_free(output);
    expect(gyre_process_run((const char *const[]){"yes", NULL}, &output, 100000), -EMSGSIZE);
    expect(gyre_process_run((const char *const[]){"no-such-program", NULL}, &output, 1), -ENOENT);
    expect(gyre_process_run(SHELL("kill -TERM $$"), &output, 1), 128 + SIGTERM);
    gyre_free(output);
    expect_no_child();
}

static gyre_process *start_and_await_ready(gyre_process_options options) {
    gyre_process *process;
    char line[16];
    options.output = GYRE_STDIO_PIPE;
    options.errors = GYRE_STDIO_OUTPUT;
    expect_ok(gyre_process_start(&process, &options));
    expect(gyre_read_line(process->output, line, sizeof line), 6);
    return process;
}

static void cancel_a_wait(gyre_process *process) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(2)));
    expect(gyre_process_wait(process), -ECANCELED);
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
    expect(gyre_process_kill(process, 0), -ESRCH);
}

TASK_TEST(a_cancelled_wait_kills_the_child_and_its_group) {
    gyre_process *process = start_and_await_ready(
        (gyre_process_options){SHELL("sleep 1000 & echo ready >&2; wait"), .own_group = true});
    cancel_a_wait(process);
    expect(process->signal, SIGKILL);
    expect_text(process->output, ""); /* the pipe ends only once the grandchild is gone too */
    gyre_process_close(process);
}

TASK_TEST(a_grace_period_lets_the_child_clean_up_but_not_stay) {
    gyre_process *process = start_and_await_ready((gyre_process_options){
        SHELL("trap 'echo bye; exit 4' TERM; echo ready; while :; do sleep 0.01; done"),
        .grace = GYRE_SEC(100)});
    cancel_a_wait(process);
    expect(gyre_process_wait(process), 4);
    expect_text(process->output, "bye\n");
    gyre_process_close(process);

    process = start_and_await_ready((gyre_process_options){
        SHELL("trap '' TERM; echo ready; exec sleep 1000"), .grace = GYRE_MSEC(10)});
    cancel_a_wait(process);
    expect(process->signal, SIGKILL);
    gyre_process_close(process);
}

static int wait_until_closed(void *process) {
    expect(gyre_process_wait(process), -EBADF);
    return 0;
}

TASK_TEST(closing_ends_the_child_and_wakes_its_waiter) {
    gyre_process *process =
        start_and_await_ready((gyre_process_options){.argv = SHELL("echo ready; exec sleep 1000")});
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, wait_until_closed, process);
    expect_ok(gyre_yield());
    expect(gyre_process_wait(process), -EBUSY);
    gyre_process_close(process);
    expect_no_child();
    expect_ok(gyre_scope_end(&scope));
}

static int echo_own_number(void *arg) {
    char number[16], *output;
    snprintf(number, sizeof number, "%d", (int)(intptr_t)arg);
    expect_ok(gyre_process_run((const char *const[]){"printf", "%s", number, NULL}, &output, 16));
    assert_string_equal(output, number);
    gyre_free(output);
    return 0;
}

TASK_TEST(children_that_start_together_keep_their_pipes_apart) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (intptr_t i = 0; i < 50; i++)
        gyre_spawn(&scope, echo_own_number, (void *)i);
    expect_ok(gyre_scope_end(&scope));
    expect_no_child();
}

static void raise_usr1(void *unused) {
    raise(SIGUSR1);
}

TASK_TEST(a_task_awaits_signals_and_misses_none_between_waits) {
    gyre_timer timer = {0};
    gyre_timer_start(&timer, gyre_after(GYRE_MSEC(1)), raise_usr1, NULL);
    expect_ok(gyre_wait_signal(SIGUSR1));

    gyre_signal_queue *queue;
    expect(gyre_signal_queue_open(&queue, (int[]){SIGUSR1, SIGKILL}, 2), -EINVAL);
    expect_ok(gyre_signal_queue_open(&queue, (int[]){SIGUSR1, SIGUSR2}, 2));
    const int arrivals[] = {SIGUSR2, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < 3; i++)
        raise(arrivals[i]);
    expect(gyre_signal_queue_next(queue), SIGUSR2);
    expect(gyre_signal_queue_next(queue), SIGUSR1);
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(2)));
    expect(gyre_signal_queue_next(queue), -ECANCELED);
    gyre_scope_end(&scope);
    gyre_signal_queue_close(queue);
}

TASK_TEST(shutting_a_pipe_down_ends_the_childs_input) {
    gyre_process *process;
    expect_ok(gyre_process_start(&process, &(gyre_process_options){.argv = SHELL("sort"),
                                                                   .input = GYRE_STDIO_PIPE,
                                                                   .output = GYRE_STDIO_PIPE}));
    expect_ok(gyre_printf(process->input, "b\na\n") ?: gyre_shutdown(process->input));
    expect_text(process->output, "a\nb\n");
    gyre_process_close(process);
}

TASK_TEST(a_cancelled_run_leaves_the_output_unset) {
    char *output = NULL;
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(100)));
    expect(gyre_process_run(SHELL("exec sleep 1000 >&-"), &output, 10), -ECANCELED);
    gyre_scope_end(&scope);
    assert_null(output);
}

TASK_TEST(closing_ends_a_group_whose_leader_has_exited) {
    gyre_process *process = start_and_await_ready(
        (gyre_process_options){SHELL("sleep 1000 & echo ready"), .own_group = true});
    gyre_stream *output = process->output;
    process->output = NULL;
    expect(gyre_process_wait(process), 0);
    gyre_process_close(process);
    expect_text(output, "");
    gyre_close(output);
    expect_no_child();
}
