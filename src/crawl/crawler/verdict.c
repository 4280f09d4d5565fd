/* The end of a check: its findings, grouped and in order. */
#include <stdlib.h>

#include "base/util.h"
#include "crawl/crawler/check.h"

struct finding {
    const struct target *target;
    const char *fragment;   /* that is missing, or "" */
    gyre_referrer referrer; /* empty for the target's own failure, which so comes first */
};

static int compare_text(gyre_slice a, gyre_slice b) {
    return memcmp(a.data, b.data, min_size(a.size, b.size))
               ?: (a.size > b.size) - (a.size < b.size);
}

static int compare_subjects(const struct finding *a, const struct finding *b) {
    return compare_text(a->target->url, b->target->url) ?: strcmp(a->fragment, b->fragment);
}

static int compare_findings(const void *one, const void *other) {
    const gyre_referrer *a = &((const struct finding *)one)->referrer;
    const gyre_referrer *b = &((const struct finding *)other)->referrer;
    int order = compare_subjects(one, other) ?: compare_text(a->page, b->page);
    return order ?: (a->line > b->line) - (a->line < b->line) ?: compare_text(a->link, b->link);
}

static int collect(gyre_buffer **findings, const struct target *target) {
    bool broken = target->fate == FATE_BROKEN;
    struct finding finding = {target, "", {SLICE(""), 0, SLICE("")}};
    int err = broken ? gyre_buffer_append(findings, &finding, sizeof finding) : 0;
    if (!broken && target->fate != FATE_GOOD) return 0;
    for (const struct mention *each = target->mentions; each && !err; each = each->next) {
        finding.fragment = broken ? "" : each->fragment;
        finding.referrer = (gyre_referrer){each->page->url, each->line, each->link->url};
        err = gyre_buffer_append(findings, &finding, sizeof finding);
    }
    return err;
}

static int tell_fragment(gyre_crawl *crawl, const struct finding *first, gyre_fetch_result result) {
    gyre_buffer *url = NULL;
    int err = gyre_buffer_append(&url, first->target->url.data, first->target->url.size)
                  ?: gyre_buffer_append(&url, first->fragment, strlen(first->fragment));
    result.error = -GYRE_EFRAGMENT;
    crawl->progress->failed++;
    crawl->frontier->added++;
    if (!err) err = gyre__crawl_tell(crawl, gyre_buffer_bytes(url), NULL, 0, result);
    gyre_buffer_free(url);
    return err;
}

static int tell_group(gyre_crawl *crawl, const struct finding *first, const struct finding *end) {
    gyre_buffer *referrers = NULL;
    int err = 0;
    for (const struct finding *each = first; each < end && !err; each++)
        if (each->referrer.page.size && (each == first || compare_findings(each - 1, each) != 0))
            err = gyre_buffer_append(&referrers, &each->referrer, sizeof each->referrer);
    const struct failure *failure = *first->fragment ? NULL : first->target->failure;
    gyre_fetch_result result = failure ? failure->result : (gyre_fetch_result){0};
    result.referrers = referrers ? (const gyre_referrer *)referrers->data : NULL;
    result.referrer_count = gyre_buffer_bytes(referrers).size / sizeof(gyre_referrer);
    if (!err)
        err = failure ? gyre__crawl_tell(crawl, first->target->url, &failure->trail,
                                         failure->attempts, result)
                      : tell_fragment(crawl, first, result);
    gyre_buffer_free(referrers);
    return err;
}

int gyre__check_tell(struct check *self) {
    gyre_buffer *findings = NULL;
    int err = 0;
    for (size_t i = 0; !err && i < self->targets.capacity; i++)
        if (self->targets.slots[i].value)
            err = collect(&findings, pointer_in(self->targets.slots[i].value));
    if (findings && !err) {
        struct finding *first = (struct finding *)findings->data;
        struct finding *end = first + findings->end / sizeof *first;
        qsort(first, (size_t)(end - first), sizeof *first, compare_findings);
        for (struct finding *next = first; !err && first < end; first = next) {
            while (next < end && compare_subjects(first, next) == 0)
                next++;
            err = tell_group(self->crawl, first, next);
        }
    }
    gyre_buffer_free(findings);
    return err;
}
