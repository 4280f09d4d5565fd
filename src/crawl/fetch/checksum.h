/* The SHA-256 that a list asks of a body. */
#ifndef GYRE_CRAWL_FETCH_CHECKSUM_H
#define GYRE_CRAWL_FETCH_CHECKSUM_H

#include <gyre/base.h>

/* Zeroed, it asks nothing. */
struct checksum {
    unsigned char wanted[32];
    struct evp_md_ctx_st *state; /* or NULL */
};

/* Takes hexadecimal, or nothing. Returns 0, -GYRE_ELIST_SHA256 or -ENOMEM. */
int gyre__checksum_init(struct checksum *checksum, gyre_slice wanted);
void gyre__checksum_free(struct checksum *checksum);

void gyre__checksum_restart(struct checksum *checksum);
void gyre__checksum_add(struct checksum *checksum, gyre_slice bytes);

/* Of what was added since the restart. */
bool gyre__checksum_matches(struct checksum *checksum);

#endif
