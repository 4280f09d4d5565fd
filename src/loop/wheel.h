/* A hierarchical timing wheel. Level L has 64 slots, each 64^L ticks wide. A timer stands at the
 * level of the highest digit in which its tick differs from the wheel's, and falls as time passes.
 *
 * Moving a timer to any time at or after its slot's start only changes its deadline: it is placed
 * anew when that slot comes up, if it has not been stopped by then. */
#ifndef GYRE_LOOP_WHEEL_H
#define GYRE_LOOP_WHEEL_H

#include <gyre/timer.h>

enum {
    TICK_SHIFT = 16, /* 66 µs, about the kernel's own timer slack */
    LEVEL_BITS = 6,
    LEVEL_SLOTS = 1 << LEVEL_BITS,
    LEVELS = 8,
    SLOT_DUE = LEVELS * LEVEL_SLOTS, /* past their deadline */
    SLOT_FIRING,                     /* due when this turn began, and sorted */
    SLOTS,
};

struct wheel {
    uint64_t tick;
    uint32_t next_order;
    size_t count;
    uint64_t occupied[LEVELS + 1]; /* a bit for each slot */
    gyre_timer *slots[SLOTS];
};

/* The first tick at which `deadline` has passed. */
static inline uint64_t wheel_tick_of(int64_t deadline) {
    return deadline <= 0 ? 0 : ((uint64_t)deadline + (1U << TICK_SHIFT) - 1) >> TICK_SHIFT;
}

static inline uint64_t wheel_slot_start(const struct wheel *wheel, unsigned slot) {
    unsigned shift = slot / LEVEL_SLOTS * LEVEL_BITS;
    return ((wheel->tick >> shift & ~(uint64_t)(LEVEL_SLOTS - 1)) | slot % LEVEL_SLOTS) << shift;
}

/* Whether a running timer may stay where it is with this deadline. */
static inline bool wheel_slot_serves(const struct wheel *wheel, const gyre_timer *timer,
                                     int64_t deadline) {
    return timer->slot < SLOT_DUE &&
           wheel_tick_of(deadline) >= wheel_slot_start(wheel, timer->slot);
}

void gyre__wheel_insert(struct wheel *wheel, gyre_timer *timer);
void gyre__wheel_remove(struct wheel *wheel, gyre_timer *timer);

/* When the wheel next needs advancing, or GYRE_NEVER. */
int64_t gyre__wheel_next(const struct wheel *wheel);

/* Moves every timer that is due at `now` to SLOT_FIRING, in order. */
void gyre__wheel_advance(struct wheel *wheel, int64_t now);

#endif
