/* Clients of the site. Each aborts at a wrong body, or at a URL that does not end exactly once. */
#ifndef GYRE_TESTS_SIM_VISITORS_H
#define GYRE_TESTS_SIM_VISITORS_H

#include <gyre/crawl.h>

#include "sim/site.h"

struct visit {
    bool to_disk;       /* through a file sink, in place of one in memory */
    bool checks_links;  /* a crawl that saves nothing */
    int64_t timeout;    /* of the engine */
    int endings[PAGES]; /* this and the rest are results */
    bool fetched[PAGES];
    int bodies, mishaps; /* the latter are failures that the site's manners do not explain */
};

/* From page 0; and the first `count` pages as a list. They return what stopped them early. */
int crawl_site(struct visit *visit);
int fetch_pages(struct visit *visit, size_t count);

/* Posts to /echo/NUMBER and checks the answer. */
int post_and_compare(gyre_http_client *client, size_t number, size_t size);

#endif
