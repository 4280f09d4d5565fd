/* Measures another process, whose CPU clock is exact only while it sleeps. */
#ifndef BENCH_SERVER_METER_H
#define BENCH_SERVER_METER_H

#include "meter.h"

#include <unistd.h>

enum {
    SETTLE_US = 1000
};

static inline struct meter server_meter_start(clockid_t server_clock) {
    usleep(SETTLE_US);
    return meter_start_on(server_clock);
}

static inline void server_meter_stop(struct meter *meter) {
    int64_t ended_at = now_ns();
    usleep(SETTLE_US);
    meter->wall += now_ns() - ended_at; /* the pause is not part of the window */
    meter_stop(meter);
}

#endif
