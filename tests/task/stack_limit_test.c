/* Running out of stacks. The process is brought near vm.max_map_count first, so few are needed. */
#include <sys/mman.h>

#include "support/test.h"
#include "torture/valgrind.h"

enum {
    TASKS = 3000,
    MAPPINGS_LEFT = 1000,
    LIMIT_WORTH_REACHING = 1100000
};

static int started, refused;

static int count_and_sleep(void *unused) {
    started++;
    return sleep_for_ever(NULL);
}

static int spawn_too_many(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < TASKS; i++)
        refused += gyre_spawn(&scope, count_and_sleep, NULL) != 0;
    return gyre_scope_end(&scope);
}

static size_t mapping_limit(void) {
    char text[32];
    FILE *file = fopen("/proc/sys/vm/max_map_count", "r");
    require(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtoul(text, NULL, 10);
}

TEST(running_out_of_mappings_is_an_error_that_names_the_sysctl) {
    if (skipped_under_valgrind("runs out of mappings first")) return;
#ifdef __SANITIZE_ADDRESS__
    print_message("skipped: ASan cannot work without mappings of its own\n");
    skip();
#endif
    size_t limit = mapping_limit(), page = (size_t)getpagesize();
    if (limit > LIMIT_WORTH_REACHING) {
        print_message("skipped: vm.max_map_count is too high to reach\n");
        skip();
    }
    size_t pages = limit - MAPPINGS_LEFT;
    char *ballast =
        mmap(NULL, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (size_t i = 0; i < pages; i += 2)
        expect_ok(mprotect(ballast + i * page, page, PROT_READ));

    int err = gyre_run_with(&(gyre_loop_options){.disable = GYRE_FEATURE_GUARD_ADVICE},
                            spawn_too_many, NULL);
    expect(err, -GYRE_ESTACKS);
    require(strstr(gyre_strerror(err), "vm.max_map_count"));
    expect(started + refused, TASKS);
    munmap(ballast, pages * page);
}
