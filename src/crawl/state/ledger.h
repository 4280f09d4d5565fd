/* A crawl's state on disk: a row for each URL as it is found, and one as it is fetched. Rows are
 * only ever added; of two for one URL, the later counts. The calls that take a database block. */
#ifndef GYRE_CRAWL_STATE_LEDGER_H
#define GYRE_CRAWL_STATE_LEDGER_H

#include <gyre/frontier.h>

#include "crawl/database.h"

struct row {
    gyre_link link;
    uint32_t id; /* from 1, in the order of finding */
    bool fetched;
    gyre_frontier_memo memo;
    struct lane *lane; /* the frontier's own */
    size_t size;       /* in memory */
    char text[];
};

/* Copies the memo's text. Returns NULL without memory; free it with gyre_free. */
struct row *gyre__row_new(uint32_t id, bool fetched, const gyre_frontier_memo *memo);
void gyre__rows_free(gyre_list *rows);

/* `folder` may be NULL. Close the database after a failure too. */
int gyre__ledger_open(struct database *ledger, const char *folder, uint64_t identity);

/* Writes the rows, all or none. A `fetched` one adds its outcome to the row that has its id. */
int gyre__ledger_write(struct database *ledger, const gyre_list *rows);

/* Appends copies of the rows with these ids to `rows`. */
int gyre__ledger_read(struct database *ledger, const uint32_t *ids, size_t count, gyre_list *rows);

enum selection {
    SELECT_ALL,
    SELECT_SKIPPED,
    SELECT_FETCHED
};

/* The same for the next thousand or so after `after`, in order. There are none at the end. */
int gyre__ledger_scan(struct database *ledger, enum selection selection, uint32_t after,
                      gyre_list *rows);

int gyre__ledger_clear(struct database *ledger);

#endif
