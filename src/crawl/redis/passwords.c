/* The passwords in a list's URLs never leave the worker that read them. One is kept for each user
 * of an origin, and any that differs from that for its whole URL. */
#include <gyre/error.h>
#include <gyre/memory.h>

#include "crawl/redis/frontier.h"

#define HIDDEN SLICE("***")

static gyre_slice after_password(const gyre_url *url) {
    return slice_between(slice_end(url->password), slice_end(url->href));
}

static uint64_t key_for(const struct redis_frontier *self, const gyre_url *url, bool whole) {
    uint64_t user = key_of(slice_between(url->href.data, url->password.data), self->salt);
    return key_of(whole ? after_password(url) : url->authority, user);
}

static void put_url(struct writer *out, const gyre_url *url, gyre_slice password) {
    gyre_slice rest = after_password(url);
    put_bytes(out, url->href.data, (size_t)(url->password.data - url->href.data));
    put_bytes(out, password.data, password.size);
    put_bytes(out, rest.data, rest.size);
}

static int remember(struct redis_frontier *self, const gyre_url *url) {
    uint64_t *value = gyre__table_add(&self->passwords, key_for(self, url, false));
    if (value && *value && !slice_equal(slice_of(pointer_in(*value)), url->password))
        value = gyre__table_add(&self->passwords, key_for(self, url, true));
    if (!value || *value) return value ? 0 : -ENOMEM;
    char *copy = gyre_alloc_zeroed(url->password.size + 1);
    if (!copy) return -ENOMEM;
    slice_copy(copy, url->password);
    *value = (uintptr_t)copy;
    return 0;
}

int gyre__password_hide(struct redis_frontier *self, const gyre_url *url, struct writer *out) {
    put_url(out, url, HIDDEN);
    return out->error ?: slice_equal(url->password, HIDDEN) ? 0 : remember(self, url);
}

int gyre__password_restore(struct redis_frontier *self, struct loan *loan) {
    gyre_url *hidden = loan->item.url, *url;
    if (!slice_equal(hidden->password, HIDDEN)) return 0;
    const uint64_t *value = gyre__table_find(&self->passwords, key_for(self, hidden, true))
                                ?: gyre__table_find(&self->passwords, key_for(self, hidden, false));
    if ((loan->lacks_secret = !value || !*value)) return 0;
    struct writer text = {0};
    put_url(&text, hidden, slice_of(pointer_in(*value)));
    gyre_slice whole = gyre_buffer_bytes(text.bytes);
    int err = text.error ?: gyre_url_parse(&url, whole.data, whole.size, NULL);
    gyre_buffer_free(text.bytes);
    if (err) return err;
    gyre_url_free(hidden);
    loan->item.url = url;
    return 0;
}
