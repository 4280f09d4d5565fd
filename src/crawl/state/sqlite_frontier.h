/* A crawl's frontier. Every URL is in the ledger, and its hash in `seen`. The next few of each host
 * are also in `window`, a memory frontier that schedules them; the others wait as row numbers. */
#ifndef GYRE_CRAWL_STATE_SQLITE_FRONTIER_H
#define GYRE_CRAWL_STATE_SQLITE_FRONTIER_H

#include <gyre/buffer.h>
#include <gyre/offload.h>
#include <gyre/park.h>
#include <gyre/timer.h>

#include "crawl/state/ledger.h"
#include "crawl/table.h"

enum standing {
    UNSEEN,
    SKIPPED,
    DEFERRED, /* to a later level */
    ADMITTED,
    FETCHED_EARLIER
};

/* A value of `seen`. */
union sighting {
    uint64_t value;
    struct {
        uint32_t row; /* the one that counts */
        unsigned depth : 24;
        unsigned standing : 8;
    };
};

/* One host's URLs. */
struct lane {
    gyre_buffer *waiting; /* row numbers, oldest first */
    size_t in_window, being_read;
    bool hungry;
    gyre_link link;
};

struct deferred_row {
    struct lane *lane;
    uint32_t row, depth;
};

enum {
    READS_PER_BATCH = 2048
};

struct sqlite_frontier {
    gyre_frontier base;
    gyre_frontier_plan plan;
    int error; /* the first; it ends the crawl */
    bool sealed;

    uint64_t seed;
    struct table seen, lanes;
    uint32_t last_row;
    uint64_t pages, skipped, fetched_earlier;

    gyre_frontier *window;
    gyre_list in_window; /* of rows */
    size_t window_bytes;
    gyre_list hungry; /* lanes with rows waiting, and room in the window */
    size_t open;      /* rows in the window or waiting for it */
    uint32_t level;
    gyre_buffer *deferred; /* of deferred_row */

    gyre_list unwritten;
    size_t unwritten_bytes;
    gyre_timer write_timer;
    gyre_waitlist batch_ended;
    struct { /* the pool's while `running` */
        bool running;
        gyre_job job;
        gyre_list to_write, read;
        size_t read_count;
        uint32_t ids[READS_PER_BATCH];
        struct lane *lanes[READS_PER_BATCH];
    } batch;
    struct database ledger;

    const char *folder; /* or NULL */
    gyre_slice
        prefix; /* that the sink puts before a path; it is not stored, so the folder can move */
    char text[];
};

static inline union sighting sighting_of(const struct sqlite_frontier *self, gyre_slice url) {
    const uint64_t *value = gyre__table_find(&self->seen, key_of(url, self->seed));
    return (union sighting){value ? *value : 0};
}

/* lanes.c */

/* Finds a row its place: in the window, or waiting for that, or for its level. */
int gyre__lanes_add(struct sqlite_frontier *frontier, uint32_t id, const gyre_frontier_memo *memo,
                    enum standing standing);

/* Lends an entry that is no URL, and so has no row. */
int gyre__lanes_add_faulty(struct sqlite_frontier *frontier, const gyre_url_entry *entry);

/* The row has left the window for good. */
void gyre__lanes_remove(struct sqlite_frontier *frontier, struct row *row);

/* Chooses the rows that the next batch should read, and takes them once it has. */
void gyre__lanes_plan_reads(struct sqlite_frontier *frontier);
int gyre__lanes_take_reads(struct sqlite_frontier *frontier);

/* If nothing is open, opens the next level, or else ends the lending. */
int gyre__lanes_advance(struct sqlite_frontier *frontier);

void gyre__lanes_free(struct sqlite_frontier *frontier);

/* batches.c */

/* Has the row written soon, after those before it. */
int gyre__ledger_note(struct sqlite_frontier *frontier, uint32_t id, bool fetched,
                      const gyre_frontier_memo *memo);

/* Starts a batch if one is due. An `error` ends the crawl. Returns the frontier's error. */
int gyre__ledger_carry_on(struct sqlite_frontier *frontier, int error);

/* Parks while much is unwritten. Cancel point. */
int gyre__ledger_wait_for_room(struct sqlite_frontier *frontier);

/* Parks until all is written and the pool has let go, even if cancelled. */
int gyre__ledger_drain(struct sqlite_frontier *frontier);

/* review.c */

/* Takes up what the ledger holds. Cancel point. */
int gyre__sqlite_frontier_load(struct sqlite_frontier *frontier);
int gyre__sqlite_frontier_review(gyre_frontier *frontier, gyre_review which, gyre_review_fn fn,
                                 void *arg);

#endif
