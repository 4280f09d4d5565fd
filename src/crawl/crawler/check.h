/* Link checking: who refers to what, until it is known to be there. URLs come without fragments.
 * These return 0 or -ENOMEM. */
#ifndef GYRE_CRAWL_CRAWLER_CHECK_H
#define GYRE_CRAWL_CRAWLER_CHECK_H

#include "crawl/crawler/crawler.h"

enum fate {
    FATE_UNKNOWN,
    FATE_GOOD,
    FATE_MOVED,
    FATE_BROKEN
};

struct failure {
    gyre_fetch_result result; /* without its text */
    unsigned attempts;
    gyre_trail trail;
};

struct target {
    gyre_slice url;
    enum fate fate;
    bool has_anchors; /* it is HTML, and was read to its end */
    union {
        struct target *moved_to;
        struct failure *failure;
    };
    struct mention *mentions; /* if it is good, only those whose fragment it lacks */
    char text[];
};

struct mention {
    struct mention *next;
    const struct target *page, *link;
    uint64_t line;
    char fragment[]; /* with its '#', or "" */
};

struct check {
    gyre_crawl *crawl;
    struct table targets, anchors;
};

int gyre__check_link(struct check *check, gyre_slice page, const gyre_url *url,
                     const gyre_reference *reference);
int gyre__check_faulty_link(struct check *check, const gyre_reference *reference,
                            const gyre_trail *trail, int error);

int gyre__check_anchor(struct check *check, gyre_slice page, gyre_slice name);
int gyre__check_page_read(struct check *check, gyre_slice page);

/* Takes in how a URL ended. Returns 1 if it keeps the result for gyre__check_tell. */
int gyre__check_result(struct check *check, const gyre_fetch_result *result);

void gyre__check_free(struct check *check);

/* verdict.c: gives the user every broken link and missing fragment, in order. May park. */
int gyre__check_tell(struct check *check);

#endif
