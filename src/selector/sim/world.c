/* Chance, time and the record of what happened. */
#include <gyre/error.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fatal.h"
#include "base/random.h"
#include "selector/sim/sim.h"

THREAD_LOCAL struct sim *gyre__sim;

bool gyre_simulated(void) {
    return gyre__sim;
}

int gyre_sim_describe(gyre_sim_report *report) {
    if (!gyre__sim) return -ENOTSUP;
    *report = gyre__sim->report;
    return 0;
}

/* To go on with an error would be to run something other than what the seed says. */
void *gyre__sim_realloc(void *memory, size_t size) {
    if (!(memory = realloc(memory, size))) gyre__fatal("the simulator is out of memory", NULL);
    return memory;
}

void *gyre__sim_alloc(size_t size) {
    return memset(gyre__sim_realloc(NULL, size), 0, size);
}

void gyre__pointers_add(struct pointers *self, void *item) {
    if (self->count == self->capacity) {
        self->capacity = max_size(2 * self->capacity, 32);
        self->items = gyre__sim_realloc(self->items, self->capacity * sizeof *self->items);
    }
    self->items[self->count++] = item;
}

uint64_t gyre__sim_below(uint64_t limit) {
    return limit > 1 ? next_random(&gyre__sim->random_state) % limit : 0;
}

bool gyre__sim_chance(double chance) {
    return chance > 0 && (double)(next_random(&gyre__sim->random_state) >> 11) * 0x1p-53 < chance;
}

uint64_t gyre__sim_any_scale(uint64_t most) {
    uint64_t bits = (uint64_t)(64 - __builtin_clzll(most | 1));
    return 1 + gyre__sim_below(most >> gyre__sim_below(bits));
}

/* Some are far shorter than the rest, so that events also fall together in one turn. */
int64_t gyre__sim_latency(void) {
    uint64_t most = (uint64_t)gyre__sim->conditions.latency;
    if (!most) return 0;
    return (int64_t)(gyre__sim_below(4) ? 1 + gyre__sim_below(most) : gyre__sim_any_scale(most));
}

static bool comes_before(const struct event *a, const struct event *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

int64_t gyre__sim_time_after(int64_t duration) {
    int64_t left = GYRE_NEVER - 1 - gyre__sim->now;
    return gyre__sim->now + (duration < left ? duration : left);
}

void gyre__sim_after(int64_t delay, gyre_callback fn, void *arg) {
    struct sim *sim = gyre__sim;
    if (sim->event_count == sim->event_capacity) {
        sim->event_capacity = max_size(2 * sim->event_capacity, 32);
        sim->events = gyre__sim_realloc(sim->events, sim->event_capacity * sizeof *sim->events);
    }
    struct event event = {gyre__sim_time_after(delay), sim->next_order++, fn, arg};
    size_t place = sim->event_count++;
    for (; place && comes_before(&event, &sim->events[(place - 1) / 2]); place = (place - 1) / 2)
        sim->events[place] = sim->events[(place - 1) / 2];
    sim->events[place] = event;
}

static struct event take_first_event(struct sim *sim) {
    struct event *events = sim->events, first = events[0], last = events[--sim->event_count];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < sim->event_count; place = child) {
        if (child + 1 < sim->event_count && comes_before(&events[child + 1], &events[child]))
            child++;
        if (!comes_before(&events[child], &last)) break;
        events[place] = events[child];
    }
    events[place] = last;
    return first;
}

bool gyre__sim_advance(int64_t deadline) {
    struct sim *sim = gyre__sim;
    if (!sim->event_count || sim->events[0].time > deadline) return false;
    struct event event = take_first_event(sim);
    if (event.time > sim->now) sim->now = event.time;
    event.fn(event.arg);
    return true;
}

void gyre__sim_spend(int64_t duration) {
    gyre__sim->now = gyre__sim_time_after(duration);
    gyre__sim->clock_reads = 0;
}

static void make_ready(void *call) {
    queue_push(gyre__sim->base.ready, call);
}

void gyre__sim_call_later(gyre_call *call) {
    gyre__sim_after(gyre__sim_latency(), make_ready, call);
}

void gyre__sim_note(const char *what, int fd, int64_t value) {
    struct sim *sim = gyre__sim;
    const int64_t parts[] = {sim->now, what[0] << 8 | what[1], fd, value};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        sim->report.digest = next_random(&(uint64_t){sim->report.digest ^ (uint64_t)parts[i]});
    sim->report.events++;
    if (!sim->tracing) return;
    char socket[24] = "", number[24];
    if (fd >= 0) snprintf(socket, sizeof socket, " #%d", fd - SIM_FIRST_FD);
    snprintf(number, sizeof number, "%" PRId64, value);
    fprintf(stderr, "sim %" PRId64 ".%06" PRId64 " %s%s: %s\n", sim->now / GYRE_SEC(1),
            sim->now % GYRE_SEC(1) / 1000, what, socket,
            value < 0 ? gyre_strerror((int)value) : number);
}
