#include "http/static/cache.h"

#include <gyre/clock.h>
#include <sys/resource.h>

#include "base/util.h"
#include "http/static/lookup.h"

#define LIFETIME GYRE_SEC(1)

enum {
    MAX_DESCRIPTORS = 1024,
    SHARE_OF_DESCRIPTORS = 16, /* half of what a server's connections leave */
};

/* A place in one of the loop's queues, at which the checks made so far stop counting. */
struct fence {
    gyre_call call;
    struct file_cache *cache;
    bool queued;
};

struct file_cache {
    struct file_version *versions;
    size_t bytes, max_bytes, descriptors, max_descriptors;
    gyre_timer expiry;
    uint64_t turn;
    struct fence behind_the_ready, before_poll;
    bool freed;
};

static size_t cost_of(const struct file_version *version) {
    return (size_t)(slice_end(version->name) - (const char *)version);
}

static void drop(struct file_cache *self, struct file_version *version) {
    HASH_DEL(self->versions, version);
    self->bytes -= cost_of(version);
    self->descriptors -= version->fd >= 0;
    gyre__version_release(version);
}

static void drop_all(void *arg) {
    struct file_cache *self = arg;
    struct file_version *version = self->versions, *next;
    HASH_CLEAR(hh, self->versions);
    for (; version; version = next) {
        next = version->hh.next;
        gyre__version_release(version);
    }
    self->bytes = self->descriptors = 0;
}

static struct file_version *find(struct file_cache *self, gyre_slice name) {
    struct file_version *version;
    HASH_FIND(hh, self->versions, name.data, (unsigned)name.size, version);
    return version;
}

static void keep(struct file_cache *self, struct file_version *version) {
    if (!version->lasting || cost_of(version) > self->max_bytes - self->bytes ||
        (version->fd >= 0 && self->descriptors == self->max_descriptors) ||
        find(self, version->name))
        return;
    HASH_ADD_KEYPTR(hh, self->versions, version->name.data, (unsigned)version->name.size, version);
    if (!version->hh.tbl) return;
    version->references++;
    self->bytes += cost_of(version);
    self->descriptors += version->fd >= 0;
    if (!gyre_timer_running(&self->expiry))
        gyre_timer_start(&self->expiry, gyre_after(LIFETIME), drop_all, self);
}

static void free_if_unused(struct file_cache *self) {
    if (self->freed && !self->behind_the_ready.queued && !self->before_poll.queued) gyre_free(self);
}

static void end_turn(void *arg) {
    struct fence *fence = arg;
    fence->queued = false;
    fence->cache->turn++;
    free_if_unused(fence->cache);
}

static void raise_fence(struct file_cache *self, struct fence *fence,
                        void (*schedule)(gyre_call *call, gyre_callback fn, void *arg)) {
    if (fence->queued) return;
    *fence = (struct fence){.cache = self, .queued = true};
    schedule(&fence->call, end_turn, fence);
}

/* A check serves the tasks that are ready already, whose requests came before it. A request that is
 * received later queues behind them, unless a busy loop polls first and hands it to one of them. */
static bool is_current(struct file_cache *self, struct site_path *path,
                       struct file_version *version) {
    if (version->confirmed_in_turn == self->turn) return true;
    if (!gyre__lookup_confirms(path, &version->status)) return false;
    version->confirmed_in_turn = self->turn;
    raise_fence(self, &self->behind_the_ready, gyre_schedule);
    raise_fence(self, &self->before_poll, gyre_schedule_before_poll);
    return true;
}

int gyre__file_cache_get(struct file_cache *self, struct site_path *path,
                         struct file_version **version) {
    struct file_version *held = find(self, path_below_root(path));
    if (likely(held && is_current(self, path, held))) {
        held->references++;
        *version = held;
        return 0;
    }
    if (held) drop(self, held);
    int err = gyre__version_load(version, path);
    if ((err == -EMFILE || err == -ENFILE) && self->descriptors) {
        drop_all(self);
        err = gyre__version_load(version, path);
    }
    if (!err) keep(self, *version);
    return err;
}

struct file_cache *gyre__file_cache_new(size_t max_bytes) {
    struct file_cache *self = gyre_alloc(sizeof *self);
    if (!self) return NULL;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    *self = (struct file_cache){
        .max_bytes = max_bytes,
        .max_descriptors = min_size(limit.rlim_cur / SHARE_OF_DESCRIPTORS, MAX_DESCRIPTORS),
        .turn = 1,
    };
    gyre_timer_unref(&self->expiry);
    return self;
}

void gyre__file_cache_free(struct file_cache *self) {
    drop_all(self);
    if (gyre_timer_running(&self->expiry)) gyre_timer_stop(&self->expiry);
    self->freed = true;
    free_if_unused(self);
}
