#include "crawl/scan/skim.h"

#include <pthread.h>

#include "crawl/scan/elements.h"
#include "crawl/scan/survey.h"
#include "crawl/scan/text.h"

#ifdef SKIM_WITH_AVX2
#include <sys/platform/x86.h>
#endif

enum {
    FIRST_BITS = 0x5f, /* of a name's first byte: they fold case, and keep '!' apart from 'a' */
    LATER_BITS = 0x1f,
};

uint8_t gyre__name_groups[3][16];

/* A finer sieve: by the first two bytes after '<', a bit for each third byte that may follow. */
static uint32_t thirds[FIRST_BITS + 1][LATER_BITS + 1];

static void survey_anywhere(struct skimmer *self, const char *end) {
    survey(self, end);
}

static void (*fastest_survey)(struct skimmer *self, const char *end) = survey_anywhere;

static void want_bytes(char first, char second, char third) {
    /* Any grouping is right. With this one, few common names fit a group by chance. */
    static const uint8_t group_of[16] = {0, 1, 2, 3, 0, 4, 4, 0, 2, 5, 0, 0, 6, 6, 5, 7};
    uint8_t group = (uint8_t)(1 << group_of[first & 15]);
    gyre__name_groups[0][first & 15] |= group;
    gyre__name_groups[1][second & 15] |= group;
    gyre__name_groups[2][third > '@' ? third & 15 : 0] |= group;
    thirds[first & FIRST_BITS][second & LATER_BITS] |= 1U << (third & LATER_BITS);
}

static void want(gyre_slice name) {
    for (const char *end = " \t\n\f\r/>"; *end; end++) {
        if (name.size > 1)
            want_bytes(name.data[0], name.data[1], *(name.size > 2 ? name.data + 2 : end));
        else
            for (int any = '@'; any <= '_'; any++)
                want_bytes(name.data[0], *end, (char)any);
    }
}

static void prepare(void) {
    for (size_t i = 0; i < gyre__element_count; i++) {
        const struct element *element = &gyre__elements[i];
        if ((element->in_html & ~HAS(BACKGROUND)) || (element->traits & HOLDS_TEXT) ||
            element->kind == ELEMENT_SVG || element->kind == ELEMENT_MATH)
            want(element->name);
    }
    want(SLICE("!--"));
#ifdef SKIM_WITH_AVX2
    if (CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2))
        fastest_survey = gyre__survey_avx2;
#endif
}

void gyre__skim_init(struct skimmer *self, bool ids) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    self->ids = ids;
}

static bool is_wanted(const char *name) {
    return thirds[name[0] & FIRST_BITS][name[1] & LATER_BITS] >> (name[2] & LATER_BITS) & 1;
}

const char *gyre__skim(struct skimmer *self, const char *at, const char *end) {
    if (at >= self->limit) {
        self->start = at;
        self->next = 0;
        fastest_survey(self, end);
    }
    for (; self->next < self->count; self->next++) {
        const char *stop = self->start + self->stops[self->next] / 2;
        if (stop < at) continue;
        if (self->stops[self->next] % 2) {
            const char *tag = memrchr(at, '<', (size_t)(stop - at));
            if (tag) return tag;
            at = stop; /* what looked like a tag has been passed */
        }
        if (*stop == '<' && is_wanted(stop + 1)) {
            self->next++;
            return stop;
        }
    }
    return at > self->limit ? at : self->limit;
}
