/* Tests whose body is a task on the simulator, under each of a number of seeds. */
#ifndef GYRE_TESTS_SIM_SIMULATED_H
#define GYRE_TESTS_SIM_SIMULATED_H

#include "support/test.h"

#define SIM_TEST(name, count)                                                                      \
    static void name##_body(void);                                                                 \
    static int name##_task(void *unused) {                                                         \
        name##_body();                                                                             \
        return 0;                                                                                  \
    }                                                                                              \
    TEST(name) {                                                                                   \
        expect_ok(gyre_explore(&(gyre_trial_options){.seeds = (count)}, name##_task, NULL, NULL)); \
    }                                                                                              \
    static void name##_body(void)

#define set_conditions(...) expect_ok(gyre_sim_set_conditions(&(gyre_sim_conditions){__VA_ARGS__}))

#endif
