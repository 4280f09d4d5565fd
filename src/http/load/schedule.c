/* Which connection gets which request, and when. At a fixed rate a request's number says when it is
 * due, so a backlog takes no memory. */
#include <gyre/error.h>

#include "base/list.h"
#include "base/util.h"
#include "http/load/load.h"

static int64_t due_at(const gyre_load *load, uint64_t number) {
    return load->results.started + (int64_t)((double)number * 1e9 / load->rate);
}

/* The first request not yet issued that is due after `time`. */
static uint64_t first_due_after(const gyre_load *load, int64_t time) {
    uint64_t low = load->issued, high = load->total;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (due_at(load, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void time_out(void *scope) {
    gyre_scope_fail(scope, -ETIMEDOUT);
}

/* Moving the scope's own deadline would read the clock once more for every request. */
static void set_deadline(struct load_connection *connection) {
    int64_t deadline = load_pending_at(connection, 0)->given + connection->load->timeout;
    gyre_timer_start(&connection->deadline, connection->count ? deadline : GYRE_NEVER, time_out,
                     &connection->scope);
}

static bool has_room(const struct load_connection *connection) {
    return connection->count < connection->load->pipeline;
}

static void give(struct load_connection *connection, int64_t due, int64_t now) {
    *load_pending_at(connection, connection->count++) = (struct load_pending){due, now};
    connection->unwritten++;
    connection->load->issued++;
    connection->load->unsettled++;
}

static void enlist(struct load_connection *connection) {
    if (connection->listed || !has_room(connection)) return;
    connection->listed = true;
    list_append(&connection->load->with_room, &connection->link);
}

void gyre__load_withdraw(struct load_connection *connection) {
    if (connection->listed) list_remove(&connection->load->with_room, &connection->link);
    connection->listed = false;
}

static void came_due(void *load);

/* Connections take turns, so that all of them are used. */
static void hand_out(gyre_load *load, int64_t now) {
    while (load->issued < load->total && !list_empty(&load->with_room)) {
        int64_t due = due_at(load, load->issued);
        if (due > now) {
            gyre_timer_start(&load->next_due, due, came_due, load);
            return;
        }
        struct load_connection *connection =
            container_of(load->with_room.first, struct load_connection, link);
        gyre__load_withdraw(connection);
        if (gyre_scope_cancelled(&connection->scope)) continue;
        give(connection, due, now);
        set_deadline(connection);
        enlist(connection);
        gyre_waitlist_wake(&connection->writer, 0);
    }
}

static void came_due(void *load) {
    hand_out(load, gyre_now());
}

void gyre__load_offer(struct load_connection *connection, int64_t now) {
    gyre_load *load = connection->load;
    if (load->rate > 0) {
        enlist(connection);
        hand_out(load, now);
    } else if (!connection->count) { /* topping up would spend a send on every response */
        while (has_room(connection) && load->issued < load->total)
            give(connection, now, now);
    }
    set_deadline(connection);
}

int64_t gyre__load_settle(struct load_connection *connection) {
    gyre_load *load = connection->load;
    int64_t due = load_pending_at(connection, 0)->due;
    if (++connection->first == load->pipeline) connection->first = 0;
    connection->count--;
    load->unsettled--;
    if (unlikely(load_is_done(load))) gyre_waitlist_wake(&load->runner, 0);
    return due;
}

/* There may be billions, so those that the histogram could hardly tell apart go in together. */
static void write_off_overdue(gyre_load *load, int64_t now) {
    while (load->issued < load->total && due_at(load, load->issued) <= now) {
        int64_t due = due_at(load, load->issued), waited = now - due;
        uint64_t count =
            first_due_after(load, due + waited / (8 * GYRE_HISTOGRAM_STEPS)) - load->issued;
        gyre_histogram_add(&load->results.latency, waited, count);
        gyre__load_count_failures(load, GYRE_LOAD_UNSENT, 0, count);
        load->issued += count;
    }
}

void gyre__load_schedule_stop(gyre_load *load) {
    gyre_timer_stop(&load->next_due);
    gyre_timer_stop(&load->last_call);
    if (load->rate > 0 && load->results.started) write_off_overdue(load, gyre_now());
    load->total = load->issued;
    if (load_is_done(load)) gyre_waitlist_wake(&load->runner, 0);
}

static void time_is_up(void *load) {
    gyre__load_schedule_stop(load);
}

void gyre__load_schedule_start(gyre_load *load) {
    load->results.started = gyre_now();
    if (!load->duration) return;
    int64_t end = load->results.started + load->duration;
    if (load->rate > 0) {
        load->total = (uint64_t)(load->rate * (double)load->duration / 1e9) + 1;
        load->total = first_due_after(load, end - 1);
        end += load->timeout;
    } else {
        load->total = UINT64_MAX;
    }
    gyre_timer_start(&load->last_call, end, time_is_up, load);
}
