/* Passes over text, and over tags that cannot matter to the link finder. It surveys a stretch at a
 * time for places to stop at, in a loop that has next to no branches. */
#ifndef GYRE_CRAWL_SCAN_SKIM_H
#define GYRE_CRAWL_SCAN_SKIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SURVEY_SIZE = 4096
};

struct skimmer {
    bool ids;
    const char *start, *limit; /* every tag that begins between them has been surveyed */
    size_t next, count;
    /* Twice the distance from `start`. An even one is a '<' whose name may matter, and an odd one
     * is inside a tag that needs the tokenizer. */
    uint16_t stops[SURVEY_SIZE + 1];
};

void gyre__skim_init(struct skimmer *self, bool ids);

/* Call it with the start of each piece. */
static inline void skim_restart(struct skimmer *self, const char *piece) {
    self->limit = piece;
}

/* The tokenizer is in its data state at `at`, outside SVG and MathML, and so it is at the result,
 * which is before `end`. No tag in between holds a URL, changes how the rest is read or, with
 * `ids`, has an id. `at` never goes back. */
const char *gyre__skim(struct skimmer *self, const char *at, const char *end);

/* glibc is asked for AVX2, rather than the processor, so that GLIBC_TUNABLES can turn it off. */
#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#define SKIM_WITH_AVX2
void gyre__survey_avx2(struct skimmer *self, const char *end);
#endif

#endif
