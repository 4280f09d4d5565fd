/* Default limits on the simulator, where waiting is free. Without latency, times are all but exact.
 */
#ifndef GYRE_TESTS_TORTURE_VIRTUAL_H
#define GYRE_TESTS_TORTURE_VIRTUAL_H

#include "sim/simulated.h"

/* How far to either side of a time limit a test goes. */
#define MARGIN GYRE_MSEC(20)

#define VIRTUAL_TEST(name)                                                                         \
    static void name##_checks(void);                                                               \
    SIM_TEST(name, 1) {                                                                            \
        set_conditions(.latency = 0);                                                              \
        name##_checks();                                                                           \
    }                                                                                              \
    static void name##_checks(void)

#endif
