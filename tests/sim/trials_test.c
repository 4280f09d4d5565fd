/* The checks can fail: each kind of planted fault is caught, and what is printed replays it. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "sim/simulated.h"

struct series {
    gyre_fault_kind kind;
    gyre_task_fn fn;
    gyre_trial_options options;
};

/* In a child, as it may leak or die. Returns its standard error, which ends with the result. */
static const char *run_apart(struct series series, const char *seed, const char *fault) {
    static char text[16384];
    FILE *errors = tmpfile();
    require(errors);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(fileno(errors), STDERR_FILENO);
        setenv("GYRE_SEED", seed, 1);
        setenv("GYRE_FAULT", fault, 1);
        gyre_trial_report report;
        int err = series.kind ? gyre_sweep(series.kind, &series.options, series.fn, NULL, &report)
                              : gyre_explore(&series.options, series.fn, NULL, &report);
        fprintf(stderr, "%s after %d\n", gyre_strerror(err), (int)report.trials);
        _exit(0);
    }
    expect(waitpid(child, &(int){0}, 0), child);
    rewind(errors);
    text[fread(text, 1, sizeof text - 1, errors)] = '\0';
    fclose(errors);
    return text;
}

static void require_text(const char *text, const char *part) {
    if (!strstr(text, part)) fail_at(text, __FILE__, __LINE__);
}

/* Returns what the replay printed. */
static const char *catch_and_replay(struct series series, const char *verdict) {
    char seed[24], fault[32] = "";
    const char *text = run_apart(series, "", ""), *settings = strstr(text, "GYRE_SEED=");
    require_text(text, verdict);
    require(settings && sscanf(settings, "GYRE_SEED=%23s GYRE_FAULT=%31s", seed, fault) >= 1);
    expect(*fault != '\0', series.kind != GYRE_FAULT_NONE);
    require_text(text = run_apart(series, seed, fault), verdict);
    return text;
}

static bool is_unlucky(void) {
    return gyre_random() % 20 == 0;
}

static int fails(void *unused) {
    return is_unlucky() ? -EDOM : 0;
}

static int aborts(void *unused) {
    if (is_unlucky()) abort();
    return 0;
}

static int exits(void *unused) {
    if (is_unlucky()) exit(1);
    return 0;
}

static int deadlocks(void *unused) {
    return is_unlucky() ? gyre_event_wait(&(gyre_event){0}) : 0;
}

static int retries_for_ever(void *unused) {
    for (bool stuck = is_unlucky(); stuck && gyre_sleep(GYRE_SEC(60)) == 0;)
        continue;
    return 0;
}

static int leaks_a_socket(void *unused) {
    return is_unlucky() ? gyre_socket_open(&(gyre_socket *){0}, AF_INET, SOCK_STREAM) : 0;
}

static int leaks_a_file(void *unused) {
    return is_unlucky() ? gyre_file_open("/dev/null", O_RDONLY, 0) : 0;
}

TEST(a_rare_failure_is_found_and_replayed) {
    require_text(catch_and_replay((struct series){.fn = fails}, "out of domain"), "after 1\n");
    catch_and_replay((struct series){.fn = aborts}, "crashed");
    catch_and_replay((struct series){.fn = exits}, "ended the process");
    require_text(catch_and_replay((struct series){.fn = deadlocks}, "deadlock"), "gyre_event_wait");
    catch_and_replay((struct series){.fn = retries_for_ever}, "Still running");
    catch_and_replay((struct series){.fn = leaks_a_socket}, "sockets 1");
    catch_and_replay((struct series){.fn = leaks_a_file}, "descriptors 1");
}

static int accepts_nobody(void *unused) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, "127.0.0.1:0");
    if (err) return err;
    err = gyre_accept(listener, &(gyre_stream *){0});
    gyre_listener_close(listener);
    return err;
}

static int accepts_nobody_shielded(void *unused) {
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    gyre_scope_fail(&shield, accepts_nobody(NULL));
    return gyre_scope_end(&shield);
}

TEST(waiting_for_ever_on_a_socket_is_a_deadlock) {
    catch_and_replay((struct series){.fn = accepts_nobody}, "deadlock avoided after 1\n");
    catch_and_replay((struct series){.fn = accepts_nobody_shielded}, "deadlock avoided after 1\n");
}

static int sees_something_wrong(void *unused) {
    return -GYRE_ECHECK;
}

static int checks_in_the_background(void *unused) {
    return gyre_spawn(gyre_loop_scope(), sees_something_wrong, NULL);
}

TEST(a_failed_check_in_the_loops_scope_fails_the_trial) {
    catch_and_replay((struct series){.fn = checks_in_the_background}, "A check failed after 1\n");
}

TEST(a_series_that_a_replay_skips_says_so) {
    require_text(run_apart((struct series){.fn = fails}, "", "cancel:1"), "was skipped");
}

static int blocks_the_loop(void *unused) {
    return pause();
}

TEST(a_trial_that_holds_the_loop_meets_its_real_limit) {
    const struct series series = {.fn = blocks_the_loop, .options.real_limit = GYRE_MSEC(20)};
    require_text(run_apart(series, "", ""), "real limit; replay it on sim with GYRE_SEED=1\n");
}

static int leaks_if_memory_is_short(void *unused) {
    void *first = gyre_alloc(1), *second = gyre_alloc(1);
    if (!first || !second) return -ENOMEM;
    gyre_free(first);
    gyre_free(second);
    return 0;
}

static int ignores_a_failed_write(void *unused) {
    char path[] = "/tmp/gyre-sim-XXXXXX";
    int fd = mkstemp(path);
    unlink(path);
    gyre_file_write(fd, "x", 1, 0);
    bool saved = lseek(fd, 0, SEEK_END) == 1;
    close(fd);
    return saved ? 0 : -GYRE_ECHECK;
}

static int leaks_if_cancelled(void *unused) {
    int err = gyre_yield();
    void *memory = gyre_alloc(1);
    if (!err && (err = gyre_yield())) return err;
    gyre_free(memory);
    return err;
}

TEST(each_sweep_finds_a_fault_of_its_kind_on_any_back_end) {
    const gyre_backend backends[] = {GYRE_BACKEND_SIM, GYRE_BACKEND_EPOLL};
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++) {
        const gyre_trial_options on = {.loop.backend = backends[i]};
        const char *replay = catch_and_replay(
            (struct series){GYRE_FAULT_ALLOCATION, leaks_if_memory_is_short, on}, "blocks 1");
        require_text(replay, "after 1\n");
        catch_and_replay((struct series){GYRE_FAULT_OPERATION, ignores_a_failed_write, on},
                         "A check failed");
        catch_and_replay((struct series){GYRE_FAULT_CANCEL, leaks_if_cancelled, on}, "blocks 1");
    }
}

static int note_where_cancelled(void *reached) {
    int steps = 0;
    while (steps < 5 && (steps % 2 ? gyre_yield() : gyre_sleep(1)) == 0)
        steps++;
    require(steps == 5 || gyre_fault_struck());
    *(unsigned *)reached |= 1U << steps;
    return 0;
}

TEST(a_cancel_sweep_stops_at_every_suspension) {
    unsigned reached = 0;
    expect_ok(gyre_sweep(GYRE_FAULT_CANCEL, NULL, note_where_cancelled, &reached, NULL));
    expect(reached, 0x3f);
    expect(gyre_sweep(GYRE_FAULT_NONE, NULL, note_where_cancelled, &reached, NULL), -EINVAL);
}

TEST(a_series_ends_at_once_if_no_loop_can_be_made) {
    const gyre_trial_options huge = {.loop.stack_size = SIZE_MAX};
    gyre_trial_report report;
    unsigned reached = 0;
    for (gyre_fault_kind kind = GYRE_FAULT_ALLOCATION; kind <= GYRE_FAULT_CANCEL; kind++) {
        /* What an earlier fault leaves behind must not pass for this one's. */
        const gyre_loop_options struck = {.fault = {GYRE_FAULT_ALLOCATION, 1}};
        expect(gyre_run_with(&struck, note_where_cancelled, &reached), -ENOMEM);
        expect(gyre_sweep(kind, &huge, note_where_cancelled, &reached, &report), -EINVAL);
        expect(report.trials, 1);
    }
}
