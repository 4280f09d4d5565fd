#include "support/test.h"

#include <dirent.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support/kernel_only.h"

enum {
    MAX_TESTS = 128,
    EXIT_SKIPPED = 77
};

static struct test {
    const char *name, *file;
    void (*body)(void);
    enum test_setting setting;
} tests[MAX_TESTS];
static size_t test_count;

static atomic_size_t allocated, until_failure;
static atomic_bool has_failed;
static bool on_simulator;
static char noted[256];
static uint64_t random_state;

void register_test(const char *name, const char *file, void (*body)(void),
                   enum test_setting setting) {
    require(test_count < MAX_TESTS);
    tests[test_count++] = (struct test){name, file, body, setting};
}

/* cmocka's own failure would longjmp out of a task and leave its loop half-run. */
void fail_at(const char *text, const char *file, int line) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    abort();
}

void expect_at(intmax_t actual, intmax_t expected, const char *text, const char *file, int line) {
    if (actual == expected) return;
    fprintf(stderr, "got %jd (%s), expected %jd (%s)\n", actual,
            actual < 0 ? gyre_strerror((int)actual) : "no error", expected,
            expected < 0 ? gyre_strerror((int)expected) : "no error");
    fail_at(text, file, line);
}

void expect_between_at(intmax_t actual, intmax_t least, intmax_t most, const char *text,
                       const char *file, int line) {
    if (actual >= least && actual <= most) return;
    fprintf(stderr, "got %jd, expected %jd to %jd\n", actual, least, most);
    fail_at(text, file, line);
}

static void *counting_allocator(void *memory, size_t size) {
    if (size && until_failure && --until_failure == 0) {
        has_failed = true;
        return NULL;
    }
    allocated -= malloc_usable_size(memory);
    if (!size) {
        free(memory);
        return NULL;
    }
    memory = realloc(memory, size);
    require(memory);
    allocated += malloc_usable_size(memory);
    return memory;
}

size_t bytes_allocated(void) {
    return allocated;
}

void fail_allocation(size_t nth) {
    until_failure = nth;
    if (nth) has_failed = false;
}

bool allocation_failed(void) {
    return has_failed;
}

int open_descriptors(void) {
    DIR *listing = opendir("/proc/self/fd");
    require(listing);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    gyre_sim_report simulated;
    return count + (gyre_sim_describe(&simulated) ? 0 : (int)simulated.sockets);
}

void run_loop(void) {
    expect_ok(gyre_loop_run(gyre_loop_current()));
}

void run_until(const int *flag) {
    while (!*flag)
        require(gyre_loop_run_once(gyre_loop_current(), GYRE_NEVER) > 0 || *flag);
}

void count_call(void *counter) {
    ++*(int *)counter;
}

void note(const char *event) {
    size_t used = strlen(noted);
    snprintf(noted + used, sizeof noted - used, "%s", event);
}

void note_call(void *event) {
    note(event);
}

const char *notes(void) {
    return noted;
}

int sleep_for_ever(void *unused) {
    return gyre_sleep_until(GYRE_NEVER);
}

void await_flag(const int *flag) {
    while (!*(const volatile int *)flag)
        expect_ok(gyre_sleep(GYRE_USEC(200)));
}

uint32_t random_below(uint32_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

void seed_random(uint64_t seed) {
    random_state = seed;
}

void cancel_scope(void *scope) {
    gyre_scope_cancel(scope);
}

void cancel_future(void *future) {
    gyre_future_cancel(future);
}

char pattern_at(size_t offset) {
    return (char)(offset * 2654435761U >> 13);
}

char *make_pattern(size_t size) {
    char *data = malloc(size);
    require(data);
    for (size_t i = 0; i < size; i++)
        data[i] = pattern_at(i);
    return data;
}

bool matches_pattern(const char *data, size_t size, size_t offset) {
    for (size_t i = 0; i < size; i++)
        if (data[i] != pattern_at(offset + i)) return false;
    return true;
}

void expect_death(gyre_task_fn fn, int signal_number, const char *message) {
    int errors[2];
    expect_ok(pipe(errors));
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(errors[1], STDERR_FILENO);
        gyre_run(fn, NULL);
        _exit(0);
    }
    close(errors[1]);
    char text[8192] = "";
    FILE *from_child = fdopen(errors[0], "r");
    text[fread(text, 1, sizeof text - 1, from_child)] = '\0';
    fclose(from_child);
    int status;
    expect(waitpid(child, &status, 0), child);
    if (!strstr(text, message)) fail_at(text, __FILE__, __LINE__);
    require(WIFSIGNALED(status));
    expect(WTERMSIG(status), signal_number);
}

static int run_body(void *test) {
    ((struct test *)test)->body();
    return 0;
}

static void run_and_check_leaks(void **state) {
    struct test *test = *state;
    const char *reason = on_simulator ? why_kernel_only(test->name, test->file) : NULL;
    if (reason) {
        print_message("skipped on the simulator: %s\n", reason);
        skip();
    }
    /* cmocka catches these for a longjmp; a crash should be a crash. */
    signal(SIGSEGV, SIG_DFL);
    int descriptors = open_descriptors();
    noted[0] = '\0';
    random_state = 1;
    if (test->setting == IN_TASK) {
        expect_ok(gyre_run(run_body, test));
    } else {
        gyre_loop *loop = NULL;
        if (test->setting == WITH_LOOP) expect_ok(gyre_loop_new(&loop, NULL));
        test->body();
        gyre_loop_free(loop);
    }
    expect(bytes_allocated(), 0);
    expect(open_descriptors(), descriptors);
}

/* An argument picks the tests whose names contain it. */
int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const char *proxy_variables[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                     "ALL_PROXY",  "no_proxy",    "NO_PROXY"};
    for (size_t i = 0; i < sizeof proxy_variables / sizeof *proxy_variables; i++)
        unsetenv(proxy_variables[i]);
    gyre_loop *loop;
    int err = gyre_loop_new(&loop, NULL);
    if (err == -EPERM || err == -ENOSYS || err == -EOPNOTSUPP) {
        printf("skipped: io_uring is not available here (%s)\n", gyre_strerror(err));
        return EXIT_SKIPPED;
    }
    expect_ok(err);
    on_simulator = gyre_simulated();
    gyre_loop_free(loop);
    gyre_set_allocator(counting_allocator);

    struct CMUnitTest chosen[MAX_TESTS];
    size_t count = 0;
    for (struct test *test = tests; test < tests + test_count; test++)
        if (argc < 2 || strstr(test->name, argv[1]))
            chosen[count++] = (struct CMUnitTest){
                .name = test->name, .test_func = run_and_check_leaks, .initial_state = test};
    return _cmocka_run_group_tests(argv[0], chosen, count, NULL, NULL);
}
