/* Knowing a body again: what to note of it, the headers that ask whether that still holds, and
 * whether the answer can be believed. */
#ifndef GYRE_CRAWL_FETCH_VALIDATORS_H
#define GYRE_CRAWL_FETCH_VALIDATORS_H

#include <gyre/sink.h>

#include "crawl/notes.h"

enum {
    VARIANT_SIZE = 17
};

/* Describes a response to a GET of `url`. `arrival->notes` will lie in `notes`. */
void gyre__describe_arrival(gyre_sink_arrival *arrival, char notes[NOTES_SIZE], const gyre_url *url,
                            const char *variant, const gyre_http_response *response);

/* Names the form of a body that these header lines ask for; "" is the usual one. */
void gyre__name_variant(char variant[VARIANT_SIZE], const char *const *lines);

/* Header lines, as gyre_http_request takes them. */
struct conditions {
    const char *lines[3];
    char text[2][NOTE_MAX + 32];
};

/* Each returns false if the copy's notes give nothing to ask with. */
bool gyre__ask_if_changed(struct conditions *conditions, const gyre_sink_copy *whole);
bool gyre__ask_for_rest(struct conditions *conditions, const gyre_sink_copy *part);

/* Whether a 304 is about this copy; whether a 206 is all the rest of this part, and of no other
 * version. The second sets `*total` to the size of the whole. */
bool gyre__confirms(const gyre_sink_copy *whole, const gyre_url *url,
                    const gyre_http_response *response);
bool gyre__continues(const gyre_sink_copy *part, const gyre_url *url,
                     const gyre_http_response *response, uint64_t *total);

/* Whether an answer to a Range that does not say 206 looks like a range all the same. */
bool gyre__looks_like_a_range(const gyre_sink_copy *part, const gyre_http_response *response);

/* Whether these lines hold a Range or a condition, beside which ours would mislead. */
bool gyre__has_own_conditions(const char *const *lines);

#endif
