/* The table of a server's connections, and the sweep that ends idle ones. */
#include <gyre/error.h>
#include <gyre/memory.h>

#include "io/serve.h"

enum {
    SLOTS_PER_PAGE = 256
};

/* Sweeps are this far apart for each slot, which keeps them to a thousandth of the time. */
#define SWEEP_GAP_PER_SLOT GYRE_USEC(10)

struct slot_page {
    struct slot_page *next;
    struct slot slots[SLOTS_PER_PAGE];
};

static void put_free(struct server *self, struct slot *slot) {
    *slot = (struct slot){.next_free = self->free_slots};
    self->free_slots = slot;
}

int gyre__slots_reserve(struct server *self) {
    if (self->free_slots) return 0;
    struct slot_page *page = gyre_alloc(sizeof *page);
    if (!page) return -ENOMEM;
    page->next = self->pages;
    self->pages = page;
    self->capacity += SLOTS_PER_PAGE;
    for (size_t i = SLOTS_PER_PAGE; i--;)
        put_free(self, &page->slots[i]);
    return 0;
}

static int64_t idle_limit(const struct server *self) {
    bool crowded = self->connections >= self->options.max_connections;
    return crowded ? self->options.crowded_idle_limit : self->options.idle_limit;
}

static void plan_sweep(struct server *self, int64_t due);

struct slot *gyre__slot_take(struct server *self) {
    struct slot *slot = self->free_slots;
    self->free_slots = slot->next_free;
    self->connections++;
    slot->server = self;
    /* Those that rest were given the longer limit, so some may be overdue now. */
    if (idle_limit(self) < self->options.idle_limit && self->next_sweep) plan_sweep(self, 0);
    return slot;
}

void gyre__slot_give_back(struct slot *slot) {
    struct server *self = slot->server;
    put_free(self, slot);
    self->connections--;
    gyre_waitlist_wake_all(&self->departures, 0);
}

static int64_t due_at(const struct slot *slot, int64_t new_limit, int64_t served_limit) {
    int64_t due, since = GYRE_MSEC((int64_t)slot->since_ms);
    return __builtin_add_overflow(since, slot->served ? served_limit : new_limit, &due) ? GYRE_NEVER
                                                                                        : due;
}

int64_t gyre__slots_sweep(struct server *self, int64_t new_limit, int64_t served_limit,
                          void (*end)(struct slot *slot)) {
    int64_t now = gyre_now(), next = GYRE_NEVER;
    for (struct slot_page *page = self->pages; page; page = page->next) {
        for (struct slot *slot = page->slots; slot < page->slots + SLOTS_PER_PAGE; slot++) {
            if (!slot->resting) continue;
            int64_t due = due_at(slot, new_limit, served_limit);
            if (due <= now)
                end(slot);
            else if (due < next)
                next = due;
        }
    }
    return next;
}

static void sweep(void *arg);

static void plan_sweep(struct server *self, int64_t due) {
    int64_t earliest = gyre_after((int64_t)self->capacity * SWEEP_GAP_PER_SLOT);
    self->next_sweep = due;
    gyre_timer_start(&self->sweep_timer, due > earliest ? due : earliest, sweep, self);
}

static void sweep(void *arg) {
    struct server *self = arg;
    plan_sweep(self, gyre__slots_sweep(self, self->options.first_byte_limit, idle_limit(self),
                                       gyre__connection_expire));
}

void gyre__slot_rest(struct slot *slot) {
    struct server *self = slot->server;
    slot->resting = true;
    /* Rounded up, so that no limit is cut short. The mask shows the compiler that it fits. */
    slot->since_ms = (uint64_t)(gyre_now() / GYRE_MSEC(1) + 1) & (UINT64_MAX >> 8);
    int64_t due = due_at(slot, self->options.first_byte_limit, idle_limit(self));
    if (due < self->next_sweep) plan_sweep(self, due);
}

void gyre__slots_free(struct server *self) {
    gyre_timer_stop(&self->sweep_timer);
    for (struct slot_page *page; (page = self->pages); gyre_free(page))
        self->pages = page->next;
}
