/* Default limits on counts and sizes, each at its value and one past it. */
#include <gyre/cookies.h>
#include <gyre/frontier.h>
#include <semaphore.h>

#include "support/test.h"

enum {
    QUEUED_JOBS = 65536,
    OFFLOAD_THREADS = 4,
};

static int count_job(void *count) {
    count_call(count);
    return 0;
}

static struct {
    gyre_executor *executor;
    gyre_completions *service;
    int accepted, done;
} jobs;

/* From a callback, which is refused where a task would park. */
static void submit_until_refused(void *unused) {
    int err;
    while (!(err = jobs.service ? gyre_completions_submit(jobs.service, count_job, &jobs.done)
                                : gyre_execute(jobs.executor, count_job, &jobs.done)))
        require(++jobs.accepted < 2 * QUEUED_JOBS);
    expect(err, -EAGAIN);
}

static int count_accepted(bool by_service) {
    gyre_scope scope;
    memset(&jobs, 0, sizeof jobs);
    gyre_scope_begin(&scope, GYRE_NEVER);
    expect_ok(gyre_executor_new(&jobs.executor, &scope, &(gyre_executor_options){0}));
    if (by_service) expect_ok(gyre_completions_new(&jobs.service, jobs.executor, 0));
    gyre_invoke(submit_until_refused, NULL);
    expect_ok(gyre_executor_end(jobs.executor));
    gyre_completions_free(jobs.service);
    expect_ok(gyre_scope_end(&scope));
    expect(jobs.done, jobs.accepted);
    return jobs.accepted;
}

TASK_TEST(an_executor_queues_65536_jobs_behind_its_worker) {
    expect(count_accepted(false), QUEUED_JOBS + 1);
}

TASK_TEST(a_completion_service_holds_65536_jobs) {
    expect(count_accepted(true), QUEUED_JOBS);
}

static sem_t started, may_end;

static int hold_thread(void *unused) {
    return sem_post(&started) ?: sem_wait(&may_end);
}

static void keep_result(void *slot, int result) {
    *(int *)slot = result;
}

static int thread_count(void) {
    struct stat status;
    expect_ok(stat("/proc/self/task", &status));
    return (int)status.st_nlink;
}

LOOP_TEST(four_offloaded_jobs_run_at_once_and_a_fifth_waits) {
    gyre_job job[OFFLOAD_THREADS + 1];
    int results[OFFLOAD_THREADS + 1], threads = 0;
    expect_ok(sem_init(&started, 0, 0) ?: sem_init(&may_end, 0, 0));
    for (int i = 0; i <= OFFLOAD_THREADS; i++) {
        threads = thread_count();
        expect_ok(gyre_offload(&job[i], hold_thread, keep_result, &results[i]));
        if (i < OFFLOAD_THREADS) expect_ok(sem_wait(&started));
    }
    require(thread_count() <= threads);
    for (int i = 0; i <= OFFLOAD_THREADS; i++)
        gyre_job_cancel(&job[i]);
    for (int i = 0; i < OFFLOAD_THREADS; i++)
        sem_post(&may_end);
    run_loop();
    for (int i = 0; i <= OFFLOAD_THREADS; i++)
        expect(results[i], i < OFFLOAD_THREADS ? 0 : -ECANCELED);
}

/* The size of the Cookie header after `count` cookies, each of `size` bytes without its '='. */
static size_t header_size(int count, int size) {
    gyre_cookies *jar;
    gyre_url *url;
    gyre_buffer *header = NULL;
    expect_ok(gyre_cookies_new(&jar));
    expect_ok(gyre_url_parse(&url, "http://a.test/", strlen("http://a.test/"), NULL));
    for (int i = 0; i < count; i++) {
        char text[5000];
        int length = snprintf(text, sizeof text, "%03d=%0*d", i, size - 3, 0);
        expect_ok(gyre_cookies_store(jar, url, (gyre_slice){text, (size_t)length}));
    }
    expect_ok(gyre_cookies_append(jar, url, &header));
    size_t result = gyre_buffer_bytes(header).size;
    gyre_buffer_free(header);
    gyre_url_free(url);
    gyre_cookies_free(jar);
    return result;
}

TEST(a_cookie_may_have_4096_bytes_and_a_domain_150_cookies) {
    expect(header_size(1, 4096), 4097);
    expect(header_size(1, 4097), 0);
    expect(header_size(150, 7), 150 * 10 - 2);
    expect(header_size(151, 7), 150 * 10 - 2);
}

/* 66 cookies, their '=' and the "; " between them make 64 KiB exactly. */
TEST(a_cookie_header_may_have_64_kib) {
    expect(header_size(66, 990), 64 << 10);
    expect(header_size(66, 991), 65 * 994 - 2);
}

static int note_entries(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        note(entries[i].error == -GYRE_EURL_TOO_LONG ? "long " : entries[i].error ? "bad " : "ok ");
    return 0;
}

TASK_TEST(a_url_in_a_list_may_have_64_kib) {
    FILE *list = tmpfile();
    require(list);
    const int sizes[] = {GYRE_URL_MAX, GYRE_URL_MAX + 1, 100 * GYRE_URL_MAX, 10};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        fprintf(list, "http://a/%0*d\n", sizes[i] - (int)strlen("http://a/"), 0);
    fprintf(list, "%*s\n#%0*d\n", 100 * GYRE_URL_MAX, "http://a/", 100 * GYRE_URL_MAX, 0);
    rewind(list);
    gyre_frontier frontier = {.ops = &(gyre_frontier_ops){.add = note_entries}};
    expect_ok(gyre_frontier_add_list(&frontier, fileno(list), NULL));
    assert_string_equal(notes(), "ok long long ok long ");
    fclose(list);
}
