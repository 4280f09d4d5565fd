/* A mention of a good URL is forgotten at once, so memory grows with the URLs and not the links. */
#include "crawl/crawler/check.h"

#include <gyre/memory.h>

static struct target *target_for(struct check *self, gyre_slice url) {
    uint64_t *value = gyre__table_add(&self->targets, key_of(url, self->crawl->salt));
    if (!value || *value) return value ? pointer_in(*value) : NULL;
    struct target *target = gyre_alloc_zeroed(sizeof *target + url.size);
    if (target) target->url = slice_between(target->text, slice_copy(target->text, url));
    *value = (uintptr_t)target;
    return target;
}

static uint64_t anchor_key(const struct check *self, gyre_slice page, gyre_slice name) {
    return key_of(name, key_of(page, self->crawl->salt));
}

int gyre__check_anchor(struct check *self, gyre_slice page, gyre_slice name) {
    return gyre__table_add(&self->anchors, anchor_key(self, page, name)) ? 0 : -ENOMEM;
}

int gyre__check_page_read(struct check *self, gyre_slice page) {
    struct target *target = target_for(self, page);
    if (target) target->has_anchors = true;
    return target ? 0 : -ENOMEM;
}

/* The part of a fragment that must name an element. Browsers know "top" and text directives, and
 * "#!" and "#/" are for scripts. */
static gyre_slice checkable_part(gyre_slice fragment) {
    const char *directive = memmem(fragment.data, fragment.size, ":~:", 3);
    if (directive) fragment = slice_between(fragment.data, directive);
    bool is_free = fragment.size <= 1 || fragment.data[1] == '!' || fragment.data[1] == '/' ||
                   slice_equal_any_case(fragment, SLICE("#top"));
    return is_free ? SLICE("") : fragment;
}

static bool lacks(const struct check *self, const struct target *target, gyre_slice fragment) {
    if (!fragment.size || !target->has_anchors) return false;
    gyre_slice name = slice_skip(fragment, 1);
    if (gyre__table_find(&self->anchors, anchor_key(self, target->url, name))) return false;
    char decoded[GYRE_CRAWL_URL_MAX];
    if (name.size <= sizeof decoded)
        name = (gyre_slice){decoded, gyre_percent_decode(decoded, name)};
    return !gyre__table_find(&self->anchors, anchor_key(self, target->url, name));
}

static struct target *end_of(struct target *target) {
    for (int hops = 0; target->fate == FATE_MOVED && hops < 2 * HOPS_MAX; hops++)
        target = target->moved_to;
    return target;
}

static bool is_settled(const struct check *self, const struct target *end, gyre_slice fragment) {
    return end->fate == FATE_GOOD && !lacks(self, end, fragment);
}

static int mention(struct check *self, gyre_slice page, struct target *link, gyre_slice fragment,
                   uint64_t line) {
    if (!link) return -ENOMEM;
    struct target *end = end_of(link);
    if (is_settled(self, end, fragment)) return 0;
    const struct target *source = target_for(self, page);
    struct mention *added = source ? gyre_alloc(sizeof *added + fragment.size + 1) : NULL;
    if (!added) return -ENOMEM;
    *added = (struct mention){.next = end->mentions, .page = source, .link = link, .line = line};
    *slice_copy(added->fragment, fragment) = '\0';
    end->mentions = added;
    return 0;
}

int gyre__check_link(struct check *self, gyre_slice page, const gyre_url *url,
                     const gyre_reference *reference) {
    bool is_page = reference->role == GYRE_ROLE_PAGE || reference->role == GYRE_ROLE_FRAME;
    gyre_slice fragment = is_page && url->fragment.size ? checkable_part(url->fragment) : SLICE("");
    return mention(self, page, target_for(self, without_fragment(url)), fragment, reference->line);
}

static int set_broken(struct check *self, struct target *target, const gyre_fetch_result *result,
                      const gyre_trail *trail) {
    const struct target *referrer = target_for(self, trail->referrer);
    if (!referrer || !(target->failure = gyre_alloc(sizeof *target->failure))) return -ENOMEM;
    *target->failure = (struct failure){
        .result = {.error = result->error,
                   .kind = result->kind,
                   .status = result->status,
                   .elapsed = result->elapsed,
                   .skip = result->skip},
        .attempts = result->item ? result->item->attempts : 0,
        .trail = {.referrer = referrer->url, .depth = trail->depth},
    };
    target->fate = FATE_BROKEN;
    return 0;
}

int gyre__check_faulty_link(struct check *self, const gyre_reference *reference,
                            const gyre_trail *trail, int error) {
    struct target *target = target_for(self, reference->text);
    int err = mention(self, trail->referrer, target, SLICE(""), reference->line);
    if (err || target->fate != FATE_UNKNOWN) return err;
    self->crawl->progress->failed++;
    self->crawl->frontier->added++;
    return set_broken(self, target, &(gyre_fetch_result){.error = error}, trail);
}

int gyre__check_result(struct check *self, const gyre_fetch_result *result) {
    if (!result->item->url || result->error == -ECANCELED || (result->skip && !result->error))
        return 0;
    gyre_slice text = result->item->entry.text;
    if (slice_ends_with(text, ONCE_MORE)) text.size -= ONCE_MORE.size;
    struct target *target = target_for(self, text);
    if (!target) return -ENOMEM;
    if (result->error) return set_broken(self, target, result, result->item->entry.trail) ?: 1;
    if (result->redirects && !(target->moved_to = target_for(self, result->final_url)))
        return -ENOMEM;
    target->fate = result->redirects ? FATE_MOVED : FATE_GOOD;

    struct target *end = end_of(target);
    struct mention *each = target->mentions;
    target->mentions = NULL;
    for (struct mention *next; each; each = next) {
        next = each->next;
        if (is_settled(self, end, slice_of(each->fragment))) {
            gyre_free(each);
        } else {
            each->next = end->mentions;
            end->mentions = each;
        }
    }
    return 0;
}

static void free_target(void *arg) {
    struct target *target = arg;
    for (struct mention *next; target->mentions; target->mentions = next) {
        next = target->mentions->next;
        gyre_free(target->mentions);
    }
    if (target->fate == FATE_BROKEN) gyre_free(target->failure);
    gyre_free(target);
}

void gyre__check_free(struct check *self) {
    gyre__table_free_with(&self->targets, free_target);
    gyre__table_free(&self->anchors);
}
