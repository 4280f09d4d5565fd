/* Passes the numbers from 1 through stages that each add one. Some items yield in a stage, so that
 * others overtake them. */
#include "../common/meter.h"
#include "check.h"

enum {
    STAGES = 3,
    WORKERS = 4,
    CAPACITY = 16,
    YIELD_EVERY = 4
};

static bool ordered;
static size_t items, taken, sum;

static int add_one(void *unused, void *item, void **out) {
    uintptr_t number = (uintptr_t)item;
    *out = (void *)(number + 1);
    return number % YIELD_EVERY == 0 ? gyre_yield() : 0;
}

static int collect(void *output) {
    for (void *item; gyre_channel_recv(output, &item) == 0;) {
        taken++;
        sum += (uintptr_t)item;
        expect(!ordered || (uintptr_t)item == taken + STAGES, "the items in order");
    }
    return 0;
}

static int feed(void *unused) {
    struct meter meter = meter_start();
    gyre_stage stages[STAGES];
    for (int i = 0; i < STAGES; i++)
        stages[i] = (gyre_stage){.fn = add_one, .workers = WORKERS, .capacity = CAPACITY};
    gyre_pipeline_options options = {.ordered = ordered};
    check(gyre_channel_new(&options.output, sizeof(void *), CAPACITY), "gyre_channel_new");

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_pipeline *pipeline;
    check(gyre_pipeline_new(&pipeline, &scope, stages, STAGES, &options), "gyre_pipeline_new");
    gyre_spawn(&scope, collect, options.output);
    for (uintptr_t number = 1; number <= items; number++)
        check(gyre_pipeline_send(pipeline, (void *)number), "gyre_pipeline_send");
    check(gyre_pipeline_end(pipeline), "gyre_pipeline_end");
    check(gyre_scope_end(&scope), "gyre_scope_end");
    gyre_channel_free(options.output);
    meter_stop(&meter);
    expect(sum == items * (items + 1) / 2 + items * STAGES, "every item to pass every stage");
    meter_report(&meter, taken, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_pipeline (unordered | ordered) ITEMS");
    ordered = parse_choice(argv[1], "unordered", "ordered");
    items = parse_count(argv[2]);
    check(gyre_run(feed, NULL), "gyre_run");
    return 0;
}
