/* The file sink, as the loop sees it: bodies gather in memory, within a bound, and go to the store
 * in batches, one batch at a time. So the sockets go on while the disk works. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/park.h>
#include <gyre/task.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "base/waiting.h"
#include "crawl/store.h"

enum {
    HELD_LIMIT = 4 << 20,    /* beyond this, writers wait */
    SPILL_SIZE = 256 * 1024, /* a smaller body reaches the disk in one piece, at its commit */
    BUFFER_SIZE = 64 * 1024,
    BATCH_FILES = 256,
    BATCH_BYTES = 1 << 20,
    VALIDATOR_MAX = 256,
};

/* A transaction and a change of thread cost as much as ten small files, so batches are spaced. */
#define BATCH_SPACING GYRE_MSEC(5)

struct download {
    struct stored_file stored; /* the pool's while it is in a batch */
    gyre_buffer *home;         /* the pooled memory that this lives in */
    gyre_link link;
    gyre_buffer *gathered, *last_gathered;
    gyre_buffer *batched;
    size_t gathered_size, total_size;
    enum store_action action;
    bool queued, spilled;
    int error;
    gyre_wait *ended;
    char text[];
};

struct file_sink {
    gyre_sink base;
    gyre_list queue;
    size_t queued_files, queued_bytes, held_bytes;
    bool urgent;
    struct stored_file *batch; /* with the pool */
    int64_t next_batch_at;
    gyre_timer spacing_timer;
    gyre_job job;
    gyre_waitlist batch_ended;
    gyre_slice prefix; /* of the paths that are reported */
    struct store store;
    char text[];
};

static void free_buffers(struct file_sink *self, gyre_buffer **buffers) {
    for (gyre_buffer *buffer; (buffer = *buffers);) {
        *buffers = buffer->next;
        self->held_bytes -= buffer->capacity;
        gyre_buffer_free(buffer);
    }
}

static void consider_batch(void *arg);

static int run_batch(void *arg) {
    struct file_sink *self = arg;
    gyre__store_run(&self->store, self->batch);
    return 0;
}

static void end_batch(struct file_sink *self, int result) {
    for (struct stored_file *file = self->batch; file; file = file->next) {
        struct download *download = (struct download *)file;
        download->error = file->error = file->error ?: result;
        free_buffers(self, &download->batched);
        if (file->action != STORE_APPEND) gyre_wake(download->ended, 0);
    }
    self->batch = NULL;
    gyre_waitlist_wake_all(&self->batch_ended, 0);
}

static void batch_done(void *arg, int result) {
    end_batch(arg, result);
    consider_batch(arg);
}

static void start_batch(struct file_sink *self) {
    struct stored_file **end = &self->batch;
    for (gyre_link *link; (link = list_shift(&self->queue));) {
        struct download *download = container_of(link, struct download, link);
        download->queued = false;
        download->spilled = true;
        download->stored.action = download->action;
        download->stored.data = download->batched = download->gathered;
        download->gathered = NULL;
        download->gathered_size = 0;
        *end = &download->stored;
        end = &download->stored.next;
    }
    *end = NULL;
    self->queued_files = self->queued_bytes = 0;
    self->urgent = false;
    self->next_batch_at = gyre_after(BATCH_SPACING);
    gyre_timer_stop(&self->spacing_timer);
    if (gyre_offload(&self->job, run_batch, batch_done, self) == 0) return;
    run_batch(self); /* a stalled loop is better than a lost file */
    end_batch(self, 0);
}

static void spacing_passed(void *arg) {
    ((struct file_sink *)arg)->urgent = true;
    consider_batch(arg);
}

static void consider_batch(void *arg) {
    struct file_sink *self = arg;
    if (self->batch || list_empty(&self->queue)) return;
    if (self->urgent || self->queued_files >= BATCH_FILES || self->queued_bytes >= BATCH_BYTES)
        start_batch(self);
    else if (!gyre_timer_running(&self->spacing_timer))
        gyre_timer_start(&self->spacing_timer, self->next_batch_at, spacing_passed, self);
}

static void enqueue(struct file_sink *self, struct download *download) {
    if (!download->queued) {
        download->queued = true;
        self->queued_files++;
        self->queued_bytes += download->gathered_size;
        list_append(&self->queue, &download->link);
    }
    consider_batch(self);
}

static char *keep(char *out, gyre_slice *kept, gyre_slice text) {
    if (!text.size) return out;
    *kept = (gyre_slice){out, text.size};
    return slice_copy(out, text);
}

static int begin(gyre_sink *sink, const gyre_url *url, const gyre_http_response *response,
                 void **body) {
    gyre_slice etag = {0}, modified = {0}, fields = response->fields;
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);) {
        if (header.value.size > VALIDATOR_MAX) continue;
        if (slice_equal_any_case(header.name, SLICE("etag"))) etag = header.value;
        if (slice_equal_any_case(header.name, SLICE("last-modified"))) modified = header.value;
    }
    gyre_buffer *home =
        gyre_buffer_new(sizeof(struct download) + url->href.size + etag.size + modified.size);
    if (!home) return -ENOMEM;
    struct download *download = *body = home->data;
    *download = (struct download){.stored = {.url = url, .staged.fd = -1}, .home = home};
    /* Neither a password nor a fragment is part of what was fetched. */
    char *out = slice_copy(download->text, url->secure ? SLICE("https://") : SLICE("http://"));
    out = slice_copy(slice_copy(out, url->authority), url->target);
    download->stored.key = slice_between(download->text, out);
    keep(keep(out, &download->stored.etag, etag), &download->stored.modified, modified);
    return 0;
}

static int write_bytes(gyre_sink *sink, void *body, gyre_slice bytes) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    while (bytes.size && !download->error) {
        gyre_buffer *last = download->gathered ? download->last_gathered : NULL;
        if (!last || last->end == last->capacity) {
            gyre_buffer *added =
                gyre_buffer_new(min_size(max_size(bytes.size, download->total_size), BUFFER_SIZE));
            if (!added) return -ENOMEM;
            self->held_bytes += added->capacity;
            *(last ? &last->next : &download->gathered) = added;
            last = download->last_gathered = added;
        }
        size_t size = min_size(bytes.size, last->capacity - last->end);
        memcpy(last->data + last->end, bytes.data, size);
        last->end += size;
        download->gathered_size += size;
        download->total_size += size;
        if (download->queued) self->queued_bytes += size;
        bytes = slice_skip(bytes, size);
    }
    if (download->gathered_size >= SPILL_SIZE) enqueue(self, download);
    return download->error;
}

/* Memory that stalled transfers hold is no reason to wait, as no batch would free it. */
static int wait_for_room(gyre_sink *sink, void *body) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    int err = 0;
    while (!err && !download->error && self->held_bytes > HELD_LIMIT &&
           (download->gathered || self->batch || self->queued_files)) {
        self->urgent = true;
        if (download->gathered) enqueue(self, download);
        consider_batch(self);
        if (self->batch) err = gyre_waitlist_park(&self->batch_ended, NULL);
    }
    return err ? err : download->error;
}

static void conclude(struct file_sink *self, struct download *download, enum store_action action) {
    gyre_wait ended;
    gyre_wait_init(&ended);
    download->ended = &ended;
    download->action = action;
    enqueue(self, download);
    gyre_park(&ended, keep_waiting, NULL);
    download->ended = NULL;
}

static int commit(gyre_sink *sink, void *body, char **path) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    conclude(self, download, STORE_COMMIT);
    int err = download->error;
    if (!err) {
        gyre_slice within = slice_of(download->stored.path);
        if ((*path = gyre_alloc(self->prefix.size + within.size + 1)))
            *slice_copy(slice_copy(*path, self->prefix), within) = '\0';
        else
            err = -ENOMEM;
    }
    gyre_free(download->stored.path);
    gyre_buffer_free(download->home);
    return err;
}

static bool abort_download(gyre_sink *sink, void *body) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    free_buffers(self, &download->gathered);
    if (download->spilled || download->queued) conclude(self, download, STORE_DISCARD);
    gyre_buffer_free(download->home);
    return true;
}

static int open_store(void *store) {
    int err = gyre__store_open(store);
    if (err) gyre__store_close(store);
    return err;
}

static int close_store(void *store) {
    gyre__store_close(store);
    return 0;
}

static int destroy(gyre_sink *sink) {
    struct file_sink *self = (struct file_sink *)sink;
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    if (gyre_blocking(close_store, &self->store) != 0) close_store(&self->store);
    gyre_scope_end(&shield);
    gyre_free(self);
    return 0;
}

static bool is_plain_name(const char *name) {
    return *name && !strchr(name, '/') && strlen(name) <= NAME_MAX && strcmp(name, ".") != 0 &&
           strcmp(name, "..") != 0 && strcmp(name, ".gyre") != 0;
}

int gyre_file_sink_new(gyre_sink **sink, const gyre_file_sink_options *options) {
    static const gyre_sink_ops ops = {begin,  write_bytes,    wait_for_room,
                                      commit, abort_download, destroy};
    gyre_file_sink_options settled = options ? *options : (gyre_file_sink_options){0};
    if (settled.name && !is_plain_name(settled.name)) return -EINVAL;
    gyre_slice folder = slice_of(settled.folder ?: "."), name = slice_of(settled.name ?: "");
    if (!folder.size) return -ENOENT;
    struct file_sink *self = gyre_alloc_zeroed(sizeof *self + folder.size + name.size + 3);
    if (!self) return -ENOMEM;

    char *end = slice_copy(self->text, folder);
    if (end[-1] != '/') *end++ = '/';
    self->prefix = slice_between(self->text, strcmp(self->text, "./") == 0 ? self->text : end);
    settled.folder = self->text;
    if (settled.name) settled.name = memcpy(end + 1, name.data, name.size);
    self->base.ops = &ops;
    self->store.system = gyre_system_current();
    self->store.options = settled;
    int err = gyre_blocking(open_store, &self->store);
    if (err)
        gyre_free(self);
    else
        *sink = &self->base;
    return err;
}
