/* Seeded runs in which every wait may be cancelled at any moment. Nothing may be lost or doubled.
 */
#include "support/test.h"

enum {
    SEEDS = 150,
    WORKERS = 6,
    ITEMS = 300,
    PERMITS = 3
};

static gyre_scope *exposed[4 * WORKERS]; /* the scopes that chaos may cancel */
static int fates[ITEMS + 1];             /* how often each item has met its end */
static int next_item, cancels, handovers;

static void dither(void) {
    for (uint32_t turns = random_below(3); turns; turns--)
        gyre_yield();
}

static int make_chaos(void *unused) {
    while (gyre_yield() == 0) {
        gyre_scope *victim = exposed[random_below(4 * WORKERS)];
        if (victim) gyre_scope_cancel(victim);
    }
    return 0;
}

/* Calls `attempt` in a scope that chaos may cancel. */
static int exposing(gyre_task_fn attempt, void *arg) {
    size_t slot = 0;
    while (exposed[slot])
        slot++;
    gyre_scope scope;
    gyre_scope_begin(exposed[slot] = &scope,
                     random_below(20) ? GYRE_NEVER : gyre_after(random_below(50000)));
    dither();
    int result = attempt(arg);
    cancels += result == -ECANCELED;
    handovers += result >= 0 && gyre_cancelled();
    exposed[slot] = NULL;
    gyre_scope_end(&scope);
    return result;
}

static void run_workers(gyre_task_fn fn) {
    gyre_scope workers;
    gyre_scope_begin(&workers, GYRE_NEVER);
    for (int i = 0; i < WORKERS; i++)
        gyre_spawn(&workers, fn, NULL);
    expect_ok(gyre_scope_end(&workers));
}

/* Both kinds of race must have occurred: the cancel first, and the cancel just too late. */
static void for_each_seed(void (*scenario)(void)) {
    cancels = handovers = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        seed_random(seed);
        memset(fates, 0, sizeof fates);
        next_item = 0;
        gyre_future *chaos = gyre_async(gyre_loop_scope(), make_chaos, NULL);
        scenario();
        gyre_future_cancel(chaos);
        expect_ok(gyre_await(chaos, NULL));
        gyre_future_unref(chaos);
        for (int item = 1; item <= next_item; item++)
            if (fates[item] != 1)
                fail_msg("seed %d: item %d ended %d times", (int)seed, item, fates[item]);
    }
    require(cancels > SEEDS && handovers > 0);
}

static gyre_channel *channels[2];

static int try_to_send(void *item) {
    if (random_below(2)) return gyre_channel_send(channels[random_below(2)], item);
    gyre_case cases[] = {gyre_case_send(channels[0], item), gyre_case_send(channels[1], item)};
    int chosen = gyre_select(cases, 2, random_below(4) ? GYRE_NEVER : gyre_after(1000));
    return chosen < 0 ? chosen : cases[chosen].result;
}

static int try_to_receive(void *unused) {
    int items[2] = {0}, which = (int)random_below(2), err;
    if (random_below(2)) {
        err = gyre_channel_recv(channels[which], &items[which]);
    } else {
        gyre_case cases[] = {gyre_case_recv(channels[0], &items[0]),
                             gyre_case_recv(channels[1], &items[1])};
        which = gyre_select(cases, 2, GYRE_NEVER);
        err = which < 0 ? which : cases[which].result;
    }
    expect((items[0] != 0) + (items[1] != 0), !err);
    if (err) return err;
    fates[items[which]]++;
    return gyre_channel_task_done(channels[which]);
}

static int send_items(void *unused) {
    while (next_item < ITEMS)
        for (int item = ++next_item; exposing(try_to_send, &item) != 0;)
            continue;
    return 0;
}

static int receive_items(void *unused) {
    while (exposing(try_to_receive, NULL) != -EPIPE)
        continue;
    return 0;
}

static void exchange_items(void) {
    const size_t capacities[] = {0, 0, 1, 5, GYRE_UNBOUNDED};
    for (size_t i = 0; i < 2; i++)
        expect_ok(gyre_channel_new(&channels[i], sizeof(int), capacities[random_below(5)]));
    gyre_scope receivers;
    gyre_scope_begin(&receivers, GYRE_NEVER);
    for (uint32_t count = 1 + random_below(WORKERS); count; count--)
        gyre_spawn(&receivers, receive_items, NULL);
    run_workers(send_items);
    expect_ok(gyre_channel_join(channels[0]) ?: gyre_channel_join(channels[1]));
    gyre_channel_close(channels[0]);
    gyre_channel_close(channels[1]);
    expect_ok(gyre_scope_end(&receivers));
    gyre_channel_free(channels[0]);
    gyre_channel_free(channels[1]);
}

TASK_TEST(channels_and_select_deliver_each_item_once) {
    for_each_seed(exchange_items);
}

static gyre_semaphore semaphore;
static gyre_mutex mutex;
static gyre_condition condition;
static int holders, lockers;

static int hold_a_permit(void *unused) {
    int err = gyre_semaphore_acquire(&semaphore);
    if (err) return err;
    require(++holders <= PERMITS);
    dither();
    holders--;
    gyre_semaphore_release(&semaphore);
    return 0;
}

static int hold_the_mutex(void *unused) {
    int err = gyre_mutex_lock(&mutex);
    if (err) return err;
    if (random_below(2))
        gyre_condition_signal(&condition);
    else
        err = gyre_condition_wait(&condition, &mutex);
    expect(++lockers, 1);
    dither();
    lockers--;
    expect_ok(gyre_mutex_unlock(&mutex));
    return err;
}

static int contend(void *unused) {
    for (int round = 0; round < 50; round++)
        exposing(random_below(3) ? hold_a_permit : hold_the_mutex, NULL);
    return 0;
}

static void share_locks(void) {
    gyre_semaphore_init(&semaphore, PERMITS);
    run_workers(contend);
    expect(gyre_semaphore_permits(&semaphore), PERMITS);
    expect_ok(gyre_mutex_try_lock(&mutex) ?: gyre_mutex_unlock(&mutex));
}

TASK_TEST(no_permit_or_lock_is_lost_or_doubled) {
    for_each_seed(share_locks);
}

static gyre_executor *executor;
static gyre_completions *service;

static void end_item(void *item) {
    fates[(intptr_t)item]++;
}

/* The item ends here, or else with the result's destructor. */
static int run_job(void *item) {
    require(++holders <= PERMITS);
    dither();
    holders--;
    return random_below(2) ? gyre_result(item, end_item) : (end_item(item), gyre_checkpoint());
}

static int try_to_submit(void *item) {
    gyre_future *future = NULL;
    int err;
    if (random_below(2)) {
        err = gyre_completions_submit(service, run_job, item);
        if (gyre_completions_take(service, &future, NULL) != 0) return err;
    } else {
        future = gyre_submit(executor, run_job, item);
        if (random_below(4) == 0) gyre_future_cancel(future);
        err = gyre_await(future, NULL);
    }
    gyre_future_unref(future);
    return err;
}

static int submit_items(void *unused) {
    while (next_item < ITEMS) {
        exposing(try_to_submit, (void *)(intptr_t)++next_item);
        if (random_below(1000) == 0) gyre_executor_cancel(executor);
    }
    return 0;
}

static void run_jobs(void) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    const gyre_executor_options options = {
        .workers = PERMITS, .queue = 1 + random_below(3), .discard = end_item};
    expect_ok(gyre_executor_new(&executor, &scope, &options));
    expect_ok(gyre_completions_new(&service, executor, 100 + random_below(300)));
    run_workers(submit_items);
    gyre_completions_free(service);
    expect_ok(gyre_executor_end(executor));
    expect_ok(gyre_scope_end(&scope));
}

TASK_TEST(each_job_runs_or_is_discarded_once) {
    for_each_seed(run_jobs);
}

static gyre_pipeline *pipeline;

static int process(void *unused, void *item, void **out) {
    dither();
    uint32_t chance = random_below(1500);
    if (chance < 100)
        end_item(item);
    else
        *out = item;
    return chance % 750 == 0 ? -EIO : 0;
}

static int try_to_feed(void *item) {
    return gyre_pipeline_send(pipeline, item);
}

static int feed_items(void *unused) {
    while (next_item < ITEMS) {
        void *item = (void *)(intptr_t)++next_item;
        if (exposing(try_to_feed, item) != 0) end_item(item);
        if (random_below(1000) == 0) gyre_pipeline_cancel(pipeline);
    }
    return 0;
}

static int join_pipeline(void *unused) {
    return gyre_pipeline_end(pipeline);
}

static void run_pipeline(void) {
    gyre_stage stages[3];
    for (size_t i = 0; i < 3; i++)
        stages[i] = (gyre_stage){process, .workers = random_below(5), .capacity = random_below(4),
                                 .drop = end_item};
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    const gyre_pipeline_options options = {.ordered = random_below(2), .drop = end_item};
    expect_ok(gyre_pipeline_new(&pipeline, &scope, stages, 3, &options));
    run_workers(feed_items);
    int err = exposing(join_pipeline, NULL);
    require(!err || err == -EIO || err == -ECANCELED);
    expect_ok(gyre_scope_end(&scope));
}

TASK_TEST(a_pipeline_delivers_or_drops_each_item_once) {
    for_each_seed(run_pipeline);
}
