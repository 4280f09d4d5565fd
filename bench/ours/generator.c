/* Takes numbers from a generator, directly or through filters that each add one. */
#include "../common/meter.h"
#include "check.h"

enum {
    CHAINED_FILTERS = 3
};

static size_t values, filters;

static int count_up(gyre_generator *self, void *unused) {
    for (uintptr_t number = 0; number < values; number++)
        check(gyre_generator_yield(self, (void *)number, NULL), "gyre_generator_yield");
    return 0;
}

static int add_one(gyre_generator *self, void *source) {
    for (void *number; gyre_generator_next(source, &number) == 1;)
        check(gyre_generator_yield(self, (void *)((uintptr_t)number + 1), NULL),
              "gyre_generator_yield");
    return gyre_generator_close(source);
}

static int take_all(void *unused) {
    struct meter meter = meter_start();
    gyre_generator *generator = gyre_generator_new(count_up, NULL);
    for (size_t i = 0; i < filters; i++)
        generator = gyre_generator_new(add_one, generator);
    size_t taken = 0;
    for (void *number; gyre_generator_next(generator, &number) == 1; taken++)
        expect((uintptr_t)number == taken + filters, "the numbers in order");
    check(gyre_generator_close(generator), "gyre_generator_close");
    meter_stop(&meter);
    meter_report(&meter, taken, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_generator (single | chain) VALUES");
    filters = parse_choice(argv[1], "single", "chain") ? CHAINED_FILTERS : 0;
    values = parse_count(argv[2]);
    check(gyre_run(take_all, NULL), "gyre_run");
    return 0;
}
