#include "crawl/scan/skim.h"

#ifdef SKIM_WITH_AVX2
#define VECTOR_AVX2
#include "crawl/scan/survey.h"

VECTOR_CODE void gyre__survey_avx2(struct skimmer *self, const char *end) {
    survey(self, end);
}
#endif
