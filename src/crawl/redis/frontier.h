/* One worker's side of a job. Its calls only write news into an outbox. A task sends that in
 * batches, one at a time and in order, so a page's links never reach the server after its end. */
#ifndef GYRE_CRAWL_REDIS_FRONTIER_H
#define GYRE_CRAWL_REDIS_FRONTIER_H

#include <gyre/park.h>
#include <gyre/scope.h>

#include "crawl/redis/client.h"
#include "crawl/table.h"

enum {
    TICKET_SIZE = 8,
    RECENT_LINKS = 1 << 17,
};

/* A URL that this worker holds. */
struct loan {
    gyre_fetch_item item;
    gyre_trail trail;
    gyre_link link;
    bool is_local;     /* it is no URL, and the server does not know of it */
    bool lacks_secret; /* its password is hidden, and this worker has not read it */
    gyre_slice stored; /* the URL as the server has it */
    char ticket[TICKET_SIZE];
    char record[];
};

struct redis_frontier {
    gyre_frontier base;
    struct client client;
    bool by_level;
    char id[24];
    uint64_t salt;      /* of URLs' keys; it also tells this job from a later one of its name */
    int64_t clock_lead; /* the server's clock, less ours */
    int error;          /* the first; it ends the work */

    struct writer outbox;
    bool outbox_has_input; /* seeds or a list's URLs, which no page would bring again */
    bool sealed, fills, reviewing, leaving;
    size_t wanted;

    gyre_list ready; /* loans that are not yet lent */
    size_t held, on_network, local_count;
    bool done;             /* the job, or else the review */
    gyre_waitlist changed; /* woken after each answer */

    uint64_t ended, ended_unheard, open_in_job, counted; /* for base.added */
    struct table passwords;
    uint64_t *recent; /* hashes of links that were sent, as most pages repeat most of them */

    struct {
        uint64_t heard;
        gyre_buffer *unread, *unsettled_hosts; /* texts, as on the wire */
    } roots;

    struct { /* the task's */
        bool running, due;
        gyre_scope scope;
        gyre_waitlist idle;
        gyre_timer timer;
        uint64_t calls, answered, fed;
        int64_t poll_pause;
    } sync;
};

/* add.c */
int gyre__redis_add(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count);

/* sync.c */

/* Joins the job and starts the task. Cancel point. */
int gyre__sync_start(struct redis_frontier *frontier, const gyre_frontier_plan *plan);

/* Has the task call the server soon. */
void gyre__sync_soon(void *frontier);

/* Sends what is left and leaves the job, or soon gives that up. Parks even if cancelled. */
void gyre__sync_stop(struct redis_frontier *frontier);

/* Keeps base.added at what this worker has ended, and all that the job has left. */
void gyre__sync_count(struct redis_frontier *frontier);

/* roots.c */

extern const gyre_frontier_roots gyre__redis_roots;

/* Keeps the part of an answer that is about the scope. */
int gyre__roots_take(struct redis_frontier *frontier, struct reader *reply);

/* record.c */

/* Writes the entry as a text, with `url` for its own. `tried` may be NULL. */
void gyre__put_record(struct redis_frontier *frontier, struct writer *out,
                      const gyre_url_entry *entry, gyre_slice url, const gyre_fetch_item *tried);

/* Makes a loan of a record, and puts it in `ready`. Its entry has `error`, if that is not 0. */
int gyre__loan_new(struct redis_frontier *frontier, gyre_slice record, int error,
                   struct loan **loan);
void gyre__loan_free(struct loan *loan);

/* passwords.c */

/* Writes the URL with "***" for its password, which this worker then remembers. */
int gyre__password_hide(struct redis_frontier *frontier, const gyre_url *url, struct writer *out);

/* Gives the loan's URL its password back, if it has one and that is known. */
int gyre__password_restore(struct redis_frontier *frontier, struct loan *loan);

#endif
