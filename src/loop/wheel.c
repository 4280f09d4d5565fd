#include "loop/wheel.h"

#include <gyre/clock.h>

static uint64_t slot_bit(unsigned slot) {
    return (uint64_t)1 << slot % LEVEL_SLOTS;
}

static void push(struct wheel *wheel, gyre_timer *timer, unsigned slot) {
    gyre_timer **head = &wheel->slots[slot];
    timer->slot = (uint16_t)slot;
    timer->referrer = head;
    timer->next = *head;
    if (*head) (*head)->referrer = &timer->next;
    *head = timer;
    wheel->occupied[slot / LEVEL_SLOTS] |= slot_bit(slot);
}

static void place(struct wheel *wheel, gyre_timer *timer) {
    uint64_t tick = wheel_tick_of(timer->deadline);
    if (tick <= wheel->tick) {
        push(wheel, timer, SLOT_DUE);
        return;
    }
    unsigned level = (unsigned)(63 - __builtin_clzll(tick ^ wheel->tick)) / LEVEL_BITS;
    push(wheel, timer, level * LEVEL_SLOTS + (unsigned)(tick >> level * LEVEL_BITS) % LEVEL_SLOTS);
}

void gyre__wheel_insert(struct wheel *wheel, gyre_timer *timer) {
    wheel->count++;
    place(wheel, timer);
}

void gyre__wheel_remove(struct wheel *wheel, gyre_timer *timer) {
    *timer->referrer = timer->next;
    if (timer->next) timer->next->referrer = timer->referrer;
    if (!wheel->slots[timer->slot])
        wheel->occupied[timer->slot / LEVEL_SLOTS] &= ~slot_bit(timer->slot);
    timer->referrer = NULL;
    wheel->count--;
}

static gyre_timer *take_slot(struct wheel *wheel, unsigned slot) {
    gyre_timer *timers = wheel->slots[slot];
    wheel->slots[slot] = NULL;
    wheel->occupied[slot / LEVEL_SLOTS] &= ~slot_bit(slot);
    return timers;
}

/* SLOT_DUE if the wheel proper is empty. */
static unsigned earliest_slot(const struct wheel *wheel) {
    for (unsigned level = 0; level < LEVELS; level++)
        if (wheel->occupied[level])
            return level * LEVEL_SLOTS + (unsigned)__builtin_ctzll(wheel->occupied[level]);
    return SLOT_DUE;
}

int64_t gyre__wheel_next(const struct wheel *wheel) {
    if (wheel->slots[SLOT_DUE]) return 0;
    unsigned slot = earliest_slot(wheel);
    if (slot == SLOT_DUE) return GYRE_NEVER;
    uint64_t start = wheel_slot_start(wheel, slot) << TICK_SHIFT;
    return start < GYRE_NEVER ? (int64_t)start : GYRE_NEVER;
}

static bool fires_before(const gyre_timer *a, const gyre_timer *b) {
    if (a->deadline != b->deadline) return a->deadline < b->deadline;
    return (int32_t)(a->order - b->order) < 0;
}

static gyre_timer *merge_latest_first(gyre_timer *a, gyre_timer *b) {
    gyre_timer *merged, **end = &merged;
    while (a && b) {
        gyre_timer **later = fires_before(a, b) ? &b : &a;
        *end = *later;
        end = &(*later)->next;
        *later = *end;
    }
    *end = a ? a : b;
    return merged;
}

/* A bottom-up merge sort: runs[i] holds 2^i timers or none. */
static gyre_timer *sort_latest_first(gyre_timer *timers) {
    gyre_timer *runs[64];
    unsigned used = 0;
    while (timers) {
        gyre_timer *run = timers;
        timers = run->next;
        run->next = NULL;
        unsigned i = 0;
        for (; i < used && runs[i]; i++) {
            run = merge_latest_first(runs[i], run);
            runs[i] = NULL;
        }
        runs[i] = run;
        if (i == used) used++;
    }
    for (unsigned i = 0; i < used; i++)
        timers = merge_latest_first(runs[i], timers);
    return timers;
}

void gyre__wheel_advance(struct wheel *wheel, int64_t now) {
    uint64_t target = (uint64_t)now >> TICK_SHIFT;
    for (unsigned slot;
         (slot = earliest_slot(wheel)) != SLOT_DUE && wheel_slot_start(wheel, slot) <= target;) {
        wheel->tick = wheel_slot_start(wheel, slot);
        for (gyre_timer *timer = take_slot(wheel, slot), *next; timer; timer = next) {
            next = timer->next;
            if (wheel_tick_of(timer->deadline) <= target)
                push(wheel, timer, SLOT_DUE);
            else
                place(wheel, timer);
        }
    }
    if (target > wheel->tick) wheel->tick = target;
    for (gyre_timer *timer = sort_latest_first(take_slot(wheel, SLOT_DUE)), *next; timer;
         timer = next) {
        next = timer->next;
        push(wheel, timer, SLOT_FIRING);
    }
}
