/* Everything that crosses threads, all at once, for TSan to watch. The memory that is handed over
 * is plain, so a missing lock or barrier is a race that it reports. */
#include <pthread.h>
#include <signal.h>

#include "support/test.h"

enum {
    POSTERS = 4,
    POSTS = 2000,
    JOBS = 200,
    ROUNDS = 30,
};

struct poster {
    pthread_t thread;
    gyre_loop *loop;
    int received;
    struct letter {
        struct poster *from;
        int number;
    } letters[POSTS];
};

static void receive(void *arg) {
    const struct letter *letter = arg;
    expect(letter->number, letter->from->received++);
    if (letter->number == POSTS - 1) gyre_loop_unref(gyre_loop_current());
}

static void *post_letters(void *arg) {
    struct poster *self = arg;
    for (int i = 0; i < POSTS; i++) {
        self->letters[i] = (struct letter){self, i};
        expect_ok(gyre_post(self->loop, receive, &self->letters[i]));
    }
    return NULL;
}

/* The loop is freed as soon as the last post has run, while its sender may be in gyre_post. */
TEST(posts_hand_memory_over_up_to_the_loops_end) {
    static struct poster posters[POSTERS];
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, NULL));
    for (struct poster *each = posters; each < posters + POSTERS; each++) {
        each->loop = loop;
        gyre_loop_ref(loop);
        expect_ok(pthread_create(&each->thread, NULL, post_letters, each));
    }
    run_loop();
    gyre_loop_free(loop);
    for (struct poster *each = posters; each < posters + POSTERS; each++) {
        expect_ok(pthread_join(each->thread, NULL));
        expect(each->received, POSTS);
    }
}

struct errand {
    gyre_job job;
    gyre_loop *loop;
    int runs, ends, posted, heard;
};

static int work_and_post(void *arg) {
    struct errand *self = arg;
    self->posted = gyre_post(self->loop, count_call, &self->heard) == 0;
    return ++self->runs;
}

static void check_end(void *arg, int result) {
    struct errand *self = arg;
    expect(result, self->runs ?: -ECANCELED);
    self->ends++;
}

static void *offload_cancel_and_free(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        struct errand errands[JOBS] = {0};
        gyre_loop *loop;
        expect_ok(gyre_loop_new(&loop, NULL));
        for (int i = 0; i < JOBS; i++) {
            errands[i].loop = loop;
            expect_ok(gyre_offload(&errands[i].job, work_and_post, check_end, &errands[i]));
            if (i % 3 == 0) gyre_job_cancel(&errands[i].job);
            if (i % 50 == round) require(gyre_loop_step(loop) >= 0);
        }
        if (round % 2) run_loop();
        gyre_loop_free(loop);
        for (const struct errand *each = errands; each < errands + JOBS; each++)
            require(each->ends == 1 && each->runs <= 1 && each->heard == each->posted);
    }
    return NULL;
}

static void on_three_threads(void *(*fn)(void *)) {
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        expect_ok(pthread_create(&threads[i], NULL, fn, NULL));
    for (size_t i = 0; i < 3; i++)
        expect_ok(pthread_join(threads[i], NULL));
}

TEST(each_job_ends_once_whether_run_withdrawn_or_left_to_the_loops_end) {
    on_three_threads(offload_cancel_and_free);
}

static int add_one(void *number) {
    return ++*(int *)number;
}

static int block_until_cancelled(void *scope) {
    for (int on_my_stack = 0;;) {
        int before = on_my_stack, result = gyre_blocking(add_one, &on_my_stack);
        expect(on_my_stack, before + (result > 0));
        if (result < 0) return result;
        if (on_my_stack == 5) gyre_scope_cancel(scope);
    }
}

static int block_in_many_tasks(void *unused) {
    for (int round = 0; round < ROUNDS / 3; round++) {
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        for (int i = 0; i < 10; i++)
            gyre_spawn(&scope, block_until_cancelled, &scope);
        expect_ok(gyre_scope_end(&scope));
    }
    return gyre_event_wait(&(gyre_event){0});
}

static void *run_into_deadlock(void *unused) {
    expect(gyre_run(block_in_many_tasks, NULL), -EDEADLK);
    require(strstr(gyre_deadlock_dump(), "1 of 101 tasks"));
    return NULL;
}

TEST(loops_on_several_threads_lend_their_stacks_to_their_pools) {
    on_three_threads(run_into_deadlock);
}

static void *raise_often(void *unused) {
    for (int i = 0; i < POSTS; i++)
        raise(SIGURG);
    return NULL;
}

static void count_signal(void *count, int number) {
    count_call(count);
}

static void *watch_briefly(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        gyre_loop *loop;
        gyre_signal *watcher;
        int count = 0;
        expect_ok(gyre_loop_new(&loop, NULL));
        int err = gyre_signal_start(&watcher, SIGURG, count_signal, &count);
        require(!err || err == -EBUSY);
        gyre_loop_ref(loop);
        if (!err) {
            raise(SIGURG);
            run_until(&count);
        }
        gyre_loop_free(loop);
    }
    return NULL;
}

TEST(a_signal_may_come_on_any_thread_while_loops_take_and_drop_it) {
    pthread_t raiser;
    expect_ok(pthread_create(&raiser, NULL, raise_often, NULL));
    on_three_threads(watch_briefly);
    expect_ok(pthread_join(raiser, NULL));
}
