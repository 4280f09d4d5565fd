/* Most markup is regular: each '<' has a '>' before the next '<', and each '=' in a tag opens a
 * value in double quotes that closes before that '>'. There every '<' is met in the data state, so
 * bit masks can tell what is in a tag. At anything else, the tokenizer takes the tag over. */
#include "crawl/scan/skim.h"

#include <pthread.h>

#include "crawl/scan/elements.h"
#include "crawl/scan/vector.h"

enum {
    BLOCK = 64,
    LOOKAHEAD = 4,
    FIRST_BITS = 0x5f, /* of a name's first byte: they fold case, and keep '!' apart from 'a' */
    LATER_BITS = 0x1f,
    USUAL_TAGS = 3, /* in a block */
};

/* By the first two bytes after '<', a bit for each third byte with which the tag may matter. */
static uint32_t wanted[LATER_BITS + 1][256];

static void want(gyre_slice name) {
    const char *name_ends = " \t\n\f\r/>";
    for (const char *end = name_ends; *end; end++) {
        int second = name.size > 1 ? name.data[1] : *end;
        int third = name.size > 2 ? name.data[2] : *end;
        wanted[second & LATER_BITS][name.data[0] & FIRST_BITS] |=
            name.size > 1 ? 1U << (third & LATER_BITS) : UINT32_MAX;
    }
}

static void fill_wanted(void) {
    for (size_t i = 0; i < gyre__element_count; i++) {
        const struct element *element = &gyre__elements[i];
        if ((element->in_html & ~HAS(BACKGROUND)) || (element->traits & HOLDS_TEXT) ||
            element->kind == ELEMENT_SVG || element->kind == ELEMENT_MATH)
            want(element->name);
    }
    want((gyre_slice){"!--", 3});
}

void gyre__skim_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_wanted);
}

/* A bit for each byte of a block. The last two mark the third byte before an '='. */
struct marks {
    uint64_t less, greater, quote_or_greater, start_tag;
    uint64_t quoted;  /* a double quote follows the '=' */
    uint64_t notable; /* none does, or the attribute may be style, background or a wanted id */
};

static inline __attribute__((always_inline)) struct marks mark(const char *block, bool ids) {
    vector less[4], greater[4], quote_or_greater[4], start_tag[4], quoted[4], notable[4];
    for (int i = 0; i < 4; i++) {
        const char *at = block + 16 * i;
        vector here = vector_at(at), next = vector_at(at + 1), last = vector_at(at + 2);
        vector equals = vector_at(at + 3) == '=', quote = vector_at(at + 4) == '"';
        less[i] = here == '<';
        greater[i] = here == '>';
        quote_or_greater[i] = greater[i] | (here == '"');
        start_tag[i] = less[i] & ~(next == '/');
        quoted[i] = equals & quote;
        vector name = ((here | 0x20) == 'y') | ((here | 0x20) == 'u') | (last < '!');
        if (ids) name |= ((next | 0x20) == 'i') & ((last | 0x20) == 'd');
        notable[i] = equals & (name | ~quote);
    }
    return (struct marks){
        vector_bits(less),      vector_bits(greater), vector_bits(quote_or_greater),
        vector_bits(start_tag), vector_bits(quoted),  vector_bits(notable)};
}

/* The lowest bit of `tags` if that tag is wanted. With no bit, the block's last byte stands in. */
static inline uint64_t first_if_wanted(const char *block, uint64_t tags) {
    int index = __builtin_ctzll(tags | 1ULL << 63);
    const unsigned char *name = (const unsigned char *)block + index + 1;
    uint32_t thirds = wanted[name[1] & LATER_BITS][name[0] & FIRST_BITS];
    return (uint64_t)(thirds >> (name[2] & LATER_BITS) & 1) << index;
}

/* A fixed count of looks costs less than a loop whose end cannot be predicted. */
static inline uint64_t wanted_among(const char *block, uint64_t tags) {
    uint64_t found = 0, rest = tags;
    do {
        for (int i = 0; i < USUAL_TAGS; i++, rest &= rest - 1)
            found |= first_if_wanted(block, rest);
    } while (rest);
    return found & tags;
}

static const char *last_tag(const char *start, const char *end) {
    return memrchr(start, '<', (size_t)(end - start));
}

/* Adding a bit to a run of ones carries it to the run's end: from a '<' to the next '<' or '>', and
 * from an opening quote to the next quote or '>'. */
static inline __attribute__((always_inline)) const char *skim(const char *start, const char *end,
                                                              bool ids) {
    const char *block = start;
    uint64_t tag_carry = 0, value_carry = 0;
    for (; end - block >= BLOCK + LOOKAHEAD; block += BLOCK) {
        struct marks marks = mark(block, ids);
        uint64_t between = ~(marks.less | marks.greater), tag_ends, value_ends;
        tag_carry = __builtin_add_overflow(between, marks.less << 1 | tag_carry, &tag_ends);
        tag_carry |= marks.less >> 63;
        value_carry = __builtin_add_overflow(~marks.quote_or_greater,
                                             marks.quoted << 5 | value_carry, &value_ends);
        value_carry |= marks.quoted >> (BLOCK - 5);

        uint64_t in_tag = tag_ends ^ between;
        uint64_t irregular = in_tag & (marks.less | marks.notable | (value_ends & marks.greater));
        uint64_t stops = irregular | wanted_among(block, marks.start_tag);
        if (!stops) continue;
        int first = __builtin_ctzll(stops);
        return irregular >> first & 1 ? last_tag(start, block + first) : block + first;
    }
    return tag_carry ? last_tag(start, block) : block;
}

const char *gyre__skim(const char *at, const char *end, bool ids) {
    return ids ? skim(at, end, true) : skim(at, end, false);
}
