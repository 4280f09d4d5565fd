/* What the engine has a sink keep with a body, to know it again. */
#ifndef GYRE_CRAWL_NOTES_H
#define GYRE_CRAWL_NOTES_H

#include <gyre/base.h>

enum {
    NOTE_MAX = 256, /* a longer header is not noted */
    NOTES_SIZE = 3 * NOTE_MAX + 96,
};

/* What is absent is empty. */
struct validators {
    gyre_slice etag, modified, type;
    gyre_slice source;  /* where redirects led, as two hashes: of the path, and of the query */
    gyre_slice variant; /* a hash of the user's Accept headers */
    gyre_slice shape;   /* of a resumable body: its length or "*", and "c" if it is coded */
};

/* No field may be over NOTE_MAX bytes. The result lies in `notes`. */
gyre_slice gyre__write_notes(char notes[NOTES_SIZE], const struct validators *known);

struct validators gyre__parse_notes(gyre_slice notes);

#endif
