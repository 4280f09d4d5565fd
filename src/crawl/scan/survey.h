/* The skimmer's inner loop, which is compiled once for each width of vector.
 *
 * Most markup is regular: each '<' has a '>' before the next '<', and each '=' in a tag opens a
 * value in double quotes that closes before that '>'. There bit masks can tell what is in a tag.
 * Anything else is a stop. Each tag is judged alone, so it does no harm to survey what turns out to
 * be a comment or a script. */
#ifndef GYRE_CRAWL_SCAN_SURVEY_H
#define GYRE_CRAWL_SCAN_SURVEY_H

#include "base/util.h"
#include "crawl/scan/skim.h"
#include "crawl/scan/vector.h"

enum {
    LOOKAHEAD = 4,
    READ_AHEAD = 32 * BLOCK,
};

/* Names that may matter are in eight groups. For each of the three bytes after a '<', this gives
 * by its low four bits the groups that it fits. A third byte that is no letter counts as 0. */
extern uint8_t gyre__name_groups[3][16];

/* A bit for each byte of a block. An '=' is marked at the third byte before it. */
struct marks {
    uint64_t bracket, quote_or_greater;
    uint64_t quoted; /* an '=' that a double quote follows */
    /* Any other '=', one that may be for style, background or a wanted id, and a '<' whose name may
     * matter. */
    uint64_t notable;
};

VECTOR_INLINE vector name_may_matter(vector first, vector second, vector third) {
#ifdef VECTOR_HAS_LOOKUP
    return (vector_lookup(gyre__name_groups[0], first) &
            vector_lookup(gyre__name_groups[1], second) &
            vector_lookup(gyre__name_groups[2], third & (third > '@'))) != 0;
#else
    return first != '/';
#endif
}

VECTOR_INLINE struct marks mark(const char *block, bool ids) {
    vector bracket[BLOCK_PARTS], quote_or_greater[BLOCK_PARTS];
    vector quoted[BLOCK_PARTS], notable[BLOCK_PARTS];
    for (size_t i = 0; i < BLOCK_PARTS; i++) {
        const char *at = block + i * VECTOR_SIZE;
        vector here = vector_at(at), first = vector_at(at + 1), second = vector_at(at + 2);
        vector third = vector_at(at + 3), equals = third == '=';
        vector less = here == '<', greater = here == '>';
        bracket[i] = less | greater;
        quote_or_greater[i] = greater | (here == '"');
        quoted[i] = equals & (vector_at(at + 4) == '"');
        /* One comparison finds the Y of style and the U of background, in either case. */
        vector dull = ~((here | 0x2c) == ('y' | 'u')) & (second > ' ');
        if (ids) dull &= ~(((first | 0x20) == 'i') & ((second | 0x20) == 'd'));
        notable[i] = (equals ^ (quoted[i] & dull)) | (less & name_may_matter(first, second, third));
    }
    return (struct marks){vector_bits(bracket), vector_bits(quote_or_greater), vector_bits(quoted),
                          vector_bits(notable)};
}

/* The first is written even if there is none, which costs less than a branch. */
VECTOR_INLINE uint16_t *list_stops(uint16_t *out, size_t distance, uint64_t stops, uint64_t odd) {
    do {
        size_t index = (size_t)__builtin_ctzll(stops | 1ULL << 63);
        *out = (uint16_t)((distance + index) * 2 + (odd >> index & 1));
        out += stops >> index & 1;
    } while (unlikely(stops &= stops - 1));
    return out;
}

/* Adding a bit to a run of ones carries it to the run's end: from a '<' to the next '<' or '>', and
 * from an opening quote to the next quote or '>'. */
VECTOR_INLINE void survey_for(struct skimmer *self, const char *end, bool ids) {
    const char *start = self->start;
    size_t size = (size_t)(end - start), distance = 0;
    if (size > SURVEY_SIZE + LOOKAHEAD) size = SURVEY_SIZE + LOOKAHEAD;
    uint16_t *out = self->stops;
    uint64_t tag_carry = 0, value_carry = 0;
    for (; distance + BLOCK + LOOKAHEAD <= size; distance += BLOCK) {
        __builtin_prefetch(start + distance + READ_AHEAD);
        struct marks marks = mark(start + distance, ids);
        uint64_t less = marks.bracket & ~marks.quote_or_greater, tag_ends, value_ends;
        tag_carry = __builtin_add_overflow(~marks.bracket, less << 1 | tag_carry, &tag_ends);
        tag_carry |= less >> 63;
        value_carry = __builtin_add_overflow(~marks.quote_or_greater,
                                             marks.quoted << 5 | value_carry, &value_ends);
        value_carry |= marks.quoted >> (BLOCK - 5);

        uint64_t in_tag = tag_ends ^ ~marks.bracket;
        uint64_t odd = in_tag & (less | marks.notable | (value_ends & marks.bracket));
        out = list_stops(out, distance, odd | (less & marks.notable), odd);
    }
    self->count = (size_t)(out - self->stops);
    self->limit = tag_carry ? memrchr(start, '<', distance) : start + distance;
}

/* Fills in `stops`, `count` and `limit`. */
VECTOR_INLINE void survey(struct skimmer *self, const char *end) {
    if (self->ids)
        survey_for(self, end, true);
    else
        survey_for(self, end, false);
}

#endif
