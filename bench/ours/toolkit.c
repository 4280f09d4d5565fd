/* The other ways in which tasks wait for each other. Each adds one to `done` for an operation. */
#include "../common/meter.h"
#include "check.h"

enum {
    TASKS = 16,
    CAPACITY = 256,
    PERMITS = 4,
    BATCH = 1000,
};

static size_t total, done, inside;
static gyre_channel *channels[2];
static gyre_mutex mutex;
static gyre_semaphore semaphore;

struct message {
    size_t words[8];
};

static int send_share(void *channel) {
    for (size_t i = 0; i < total / TASKS; i++)
        check(gyre_channel_send(channel, &(struct message){{1}}), "gyre_channel_send");
    return 0;
}

static void start_senders(gyre_scope *scope, size_t channel_count) {
    for (size_t i = 0; i < TASKS; i++)
        gyre_spawn(scope, send_share, channels[i % channel_count]);
}

static void buffered(gyre_scope *scope) {
    start_senders(scope, 1);
    for (struct message message; done < total; done += message.words[0])
        check(gyre_channel_recv(channels[0], &message), "gyre_channel_recv");
}

static void selected(gyre_scope *scope) {
    start_senders(scope, 2);
    for (struct message message; done < total; done += message.words[0]) {
        gyre_case cases[] = {gyre_case_recv(channels[0], &message),
                             gyre_case_recv(channels[1], &message)};
        check(gyre_select(cases, 2, GYRE_NEVER), "gyre_select");
    }
}

static void yield_inside(size_t limit) {
    expect(++inside <= limit, "the lock to keep others out");
    check(gyre_yield(), "gyre_yield");
    inside--;
    done++;
}

static int take_mutex(void *unused) {
    for (size_t i = 0; i < total / TASKS; i++) {
        check(gyre_mutex_lock(&mutex), "gyre_mutex_lock");
        yield_inside(1);
        gyre_mutex_unlock(&mutex);
    }
    return 0;
}

static int take_permit(void *unused) {
    for (size_t i = 0; i < total / TASKS; i++) {
        check(gyre_semaphore_acquire(&semaphore), "gyre_semaphore_acquire");
        yield_inside(PERMITS);
        gyre_semaphore_release(&semaphore);
    }
    return 0;
}

static void locked(gyre_scope *scope) {
    for (size_t i = 0; i < TASKS; i++)
        gyre_spawn(scope, take_mutex, NULL);
}

static void limited(gyre_scope *scope) {
    gyre_semaphore_init(&semaphore, PERMITS);
    for (size_t i = 0; i < TASKS; i++)
        gyre_spawn(scope, take_permit, NULL);
}

static int yield_once(void *unused) {
    return gyre_yield();
}

static void awaited(gyre_scope *scope) {
    static gyre_future *futures[BATCH];
    while (done < total) {
        for (size_t i = 0; i < BATCH; i++)
            futures[i] = gyre_async(scope, yield_once, NULL);
        for (size_t i = 0; i < BATCH; i++, done++) {
            check(gyre_await(futures[i], NULL), "gyre_await");
            gyre_future_unref(futures[i]);
        }
    }
}

static void under_deadlines(gyre_scope *unused) {
    for (; done < total; done++) {
        gyre_scope scope;
        gyre_scope_begin(&scope, gyre_after(GYRE_SEC(10)));
        check(gyre_yield(), "gyre_yield");
        check(gyre_scope_end(&scope), "gyre_scope_end");
    }
}

static int sleep_repeatedly(void *unused) {
    for (size_t i = 0; i < total / BATCH; i++, done++)
        check(gyre_sleep(GYRE_MSEC(1)), "gyre_sleep");
    return 0;
}

static void asleep(gyre_scope *scope) {
    for (size_t i = 0; i < BATCH; i++)
        gyre_spawn(scope, sleep_repeatedly, NULL);
}

static struct way {
    const char *name;
    void (*start)(gyre_scope *scope);
} ways[] = {
    {"buffered", buffered}, {"select", selected}, {"mutex", locked},
    {"semaphore", limited}, {"await", awaited},   {"deadline", under_deadlines},
    {"sleep", asleep},      {NULL, NULL},
};

static int run_way(void *way) {
    for (size_t i = 0; i < 2; i++)
        check(gyre_channel_new(&channels[i], sizeof(struct message), CAPACITY), "gyre_channel_new");
    struct meter meter = meter_start();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    ((struct way *)way)->start(&scope);
    check(gyre_scope_end(&scope), "gyre_scope_end");
    meter_stop(&meter);
    gyre_channel_free(channels[0]);
    gyre_channel_free(channels[1]);
    meter_report(&meter, done, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_toolkit WAY OPERATIONS");
    struct way *way = ways;
    while (way->name && strcmp(way->name, argv[1]) != 0)
        way++;
    if (!way->name) fail(argv[1], "not a choice");
    total = parse_count(argv[2]);
    check(gyre_run(run_way, way), "gyre_run");
    return 0;
}
