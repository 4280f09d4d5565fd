/* The ledger is written and read on the pool, one batch at a time. A page's links are noted before
 * the page is, so whatever part of them reaches the disk leads to the whole crawl. */
#include <gyre/error.h>

#include "base/list.h"
#include "base/waiting.h"
#include "crawl/state/sqlite_frontier.h"

enum {
    BATCH_BYTES = 1 << 20,
    UNWRITTEN_LIMIT = 8 << 20,
};

/* The most progress that a kill can cost. What was saved meanwhile is only revalidated. */
#define WRITE_INTERVAL GYRE_MSEC(100)

static int run_batch(void *arg) {
    struct sqlite_frontier *self = arg;
    return gyre__ledger_write(&self->ledger, &self->batch.to_write)
               ?: gyre__ledger_read(&self->ledger, self->batch.ids, self->batch.read_count,
                                    &self->batch.read);
}

static void end_batch(void *arg, int result) {
    struct sqlite_frontier *self = arg;
    int err = result ?: gyre__lanes_take_reads(self) ?: gyre__lanes_advance(self);
    gyre__rows_free(&self->batch.to_write);
    gyre__rows_free(&self->batch.read);
    self->batch.running = false;
    gyre_waitlist_wake_all(&self->batch_ended, 0);
    gyre__ledger_carry_on(self, err);
}

static int start_batch(struct sqlite_frontier *self) {
    gyre_timer_stop(&self->write_timer);
    self->batch.to_write = self->unwritten;
    self->unwritten = (gyre_list){0};
    self->unwritten_bytes = 0;
    int err = gyre_offload(&self->batch.job, run_batch, end_batch, self);
    self->batch.running = !err;
    if (err) gyre__rows_free(&self->batch.to_write);
    return err;
}

static void note_error(struct sqlite_frontier *self, int error) {
    if (!error || self->error) return;
    self->error = error;
    self->window->ops->seal(self->window); /* so that a lease does not wait for more */
}

static void write_now(void *arg) {
    struct sqlite_frontier *self = arg;
    if (self->batch.running || self->error) return;
    gyre__lanes_plan_reads(self);
    note_error(self, start_batch(self));
}

int gyre__ledger_carry_on(struct sqlite_frontier *self, int error) {
    note_error(self, error);
    if (self->batch.running || self->error) return self->error;
    gyre__lanes_plan_reads(self);
    if (self->batch.read_count || self->unwritten_bytes >= BATCH_BYTES)
        note_error(self, start_batch(self));
    else if (self->unwritten_bytes && !gyre_timer_running(&self->write_timer))
        gyre_timer_start(&self->write_timer, gyre_after(WRITE_INTERVAL), write_now, self);
    return self->error;
}

int gyre__ledger_note(struct sqlite_frontier *self, uint32_t id, bool fetched,
                      const gyre_frontier_memo *memo) {
    struct row *row = gyre__row_new(id, fetched, memo);
    if (!row) return -ENOMEM;
    list_append(&self->unwritten, &row->link);
    self->unwritten_bytes += row->size;
    return 0;
}

int gyre__ledger_wait_for_room(struct sqlite_frontier *self) {
    int err = refuse_if_cancelled();
    while (!err && self->batch.running && self->unwritten_bytes > UNWRITTEN_LIMIT)
        err = gyre_waitlist_park(&self->batch_ended, NULL);
    return err ?: self->error;
}

int gyre__ledger_drain(struct sqlite_frontier *self) {
    for (;;) {
        if (self->unwritten_bytes) write_now(self);
        if (!self->batch.running) break;
        park_regardless(&self->batch_ended, NULL);
    }
    gyre_timer_stop(&self->write_timer);
    return self->error;
}
