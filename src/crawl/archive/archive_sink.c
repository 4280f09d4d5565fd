/* An archive, as the loop sees it: bodies gather in memory, within a bound, and go to the pool in
 * batches, one batch at a time. */
#include <gyre/memory.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "base/waiting.h"
#include "crawl/archive/archive.h"
#include "crawl/gathering.h"

enum {
    HELD_LIMIT = 8 << 20, /* beyond this, writers wait */
    SPOOL_SIZE = 1 << 20, /* a smaller body goes straight to the archive, if memory allows */
};

/* A change of thread costs more than a small record, so batches are spaced. */
#define BATCH_SPACING GYRE_MSEC(1)

struct body {
    struct archive_entry entry; /* the pool's while it is in a batch */
    gyre_link link;
    gyre_list *list; /* that `link` is in, or NULL */
    struct gathering gathered;
    enum archive_action action;
    bool spooled;
    int error;
    gyre_wait *ended;
};

struct archive_sink {
    gyre_sink base;
    gyre_list gathering, queue; /* bodies that hold memory, and those due for the next batch */
    size_t held_bytes;
    struct archive_entry *batch; /* with the pool */
    int64_t next_batch_at;
    gyre_timer spacing_timer;
    gyre_job job;
    gyre_waitlist batch_ended;
    struct archive archive;
    char path[];
};

static void move_to(struct body *body, gyre_list *list) {
    if (body->list == list) return;
    if (body->list) list_remove(body->list, &body->link);
    if ((body->list = list)) list_append(list, &body->link);
}

static int run_batch(void *arg) {
    struct archive_sink *self = arg;
    gyre__archive_run(&self->archive, self->batch);
    return 0;
}

static void start_batch(void *arg);

static void plan_batch(struct archive_sink *self) {
    if (!self->batch && !list_empty(&self->queue) && !gyre_timer_running(&self->spacing_timer))
        gyre_timer_start(&self->spacing_timer, self->next_batch_at, start_batch, self);
}

static void end_batch(void *arg, int result) {
    struct archive_sink *self = arg;
    for (struct archive_entry *entry = self->batch; entry; entry = entry->next) {
        struct body *body = (struct body *)entry;
        body->error = entry->error = entry->error ?: result;
        gyre__chain_free(entry->data, &self->held_bytes);
        entry->data = NULL;
        if (entry->action != ARCHIVE_SPOOL) gyre_wake(body->ended, 0);
    }
    self->batch = NULL;
    gyre_waitlist_wake_all(&self->batch_ended, 0);
    plan_batch(self);
}

/* Returns the memory that the batch has gained. */
static size_t add_to_batch(gyre_list *list, struct archive_entry ***end) {
    size_t bytes = 0;
    for (gyre_link *link; (link = list_shift(list));) {
        struct body *body = container_of(link, struct body, link);
        bytes += body->gathered.capacity;
        body->entry.action = body->action;
        body->entry.data = gyre__gathering_take(&body->gathered);
        body->entry.next = NULL;
        body->list = NULL;
        body->spooled = true;
        **end = &body->entry;
        *end = &body->entry.next;
    }
    return bytes;
}

/* When unfinished bodies crowd the memory, all are spooled, as some may have stalled. */
static void start_batch(void *arg) {
    struct archive_sink *self = arg;
    struct archive_entry **end = &self->batch;
    if (self->held_bytes - add_to_batch(&self->queue, &end) > HELD_LIMIT / 2)
        add_to_batch(&self->gathering, &end);
    self->next_batch_at = gyre_after(BATCH_SPACING);
    gyre_timer_stop(&self->spacing_timer);
    if (!self->batch || gyre_offload(&self->job, run_batch, end_batch, self) == 0) return;
    end_batch(self, run_batch(self)); /* a stalled loop is better than a lost record */
}

static void free_body(struct body *body) {
    gyre_buffer_free(body->entry.label);
    gyre_buffer_free(body->entry.head);
    gyre_free(body);
}

static int open_body(gyre_sink *sink, const gyre_sink_target *target, gyre_sink_held *held,
                     void **handle) {
    struct body *body = *handle = gyre_alloc(sizeof *body);
    if (!body) return -ENOMEM;
    *body = (struct body){
        .entry = {.url = target->url, .name = target->name, .stated_size = -1, .spool = -1}};
    return 0;
}

static int begin(gyre_sink *sink, void *handle, const gyre_sink_arrival *arrival) {
    struct body *body = handle;
    body->entry.date = gyre_wall_time() / GYRE_SEC(1);
    return ((struct archive_sink *)sink)->archive.format->describe(&body->entry, arrival);
}

static int write_bytes(gyre_sink *sink, void *handle, gyre_slice bytes) {
    struct archive_sink *self = (struct archive_sink *)sink;
    struct body *body = handle;
    int err = body->error ?: gyre__gathering_add(&body->gathered, bytes, &self->held_bytes);
    if (body->gathered.first)
        move_to(body, body->gathered.capacity > SPOOL_SIZE ? &self->queue : &self->gathering);
    if (body->list == &self->queue && !self->batch) start_batch(self);
    return err ?: body->error;
}

static int wait_for_room(gyre_sink *sink, void *handle) {
    struct archive_sink *self = (struct archive_sink *)sink;
    struct body *body = handle;
    int err = refuse_if_cancelled();
    while (!err && !body->error && self->held_bytes > HELD_LIMIT) {
        if (!self->batch) start_batch(self);
        if (self->batch) err = gyre_waitlist_park(&self->batch_ended, NULL);
    }
    return err ?: body->error;
}

static void conclude(struct archive_sink *self, struct body *body, enum archive_action action) {
    gyre_wait ended;
    gyre_wait_init(&ended);
    body->ended = &ended;
    body->action = action;
    move_to(body, &self->queue);
    plan_batch(self);
    gyre_park(&ended, keep_waiting, NULL);
    body->ended = NULL;
}

static bool abort_body(gyre_sink *sink, void *handle, bool sound) {
    struct archive_sink *self = (struct archive_sink *)sink;
    struct body *body = handle;
    gyre__chain_free(gyre__gathering_take(&body->gathered), &self->held_bytes);
    move_to(body, NULL);
    if (body->spooled) conclude(self, body, ARCHIVE_DISCARD);
    free_body(body);
    return true;
}

/* The path is copied first, so that a record that was written is never reported as failed. */
static int commit(gyre_sink *sink, void *handle, char **path) {
    struct archive_sink *self = (struct archive_sink *)sink;
    struct body *body = handle;
    size_t size = strlen(self->path) + 1;
    char *copy = gyre_alloc(size);
    if (!copy) {
        abort_body(sink, body, false);
        return -ENOMEM;
    }
    conclude(self, body, ARCHIVE_COMMIT);
    int err = body->error;
    free_body(body);
    if (err)
        gyre_free(copy);
    else
        *path = memcpy(copy, self->path, size);
    return err;
}

static int open_archive(void *archive) {
    return gyre__archive_open(archive);
}

static int close_archive(void *arg) {
    struct archive *archive = arg;
    archive->error = gyre__archive_close(archive);
    return 0;
}

static int destroy(gyre_sink *sink) {
    struct archive_sink *self = (struct archive_sink *)sink;
    gyre_timer_stop(&self->spacing_timer);
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    if (gyre_blocking(close_archive, &self->archive) != 0) close_archive(&self->archive);
    gyre_scope_end(&shield);
    int err = self->archive.error;
    gyre_free(self);
    return err;
}

int gyre__archive_sink_new(gyre_sink **sink, const struct archive_format *format, const char *path,
                           bool overwrite) {
    static const gyre_sink_ops ops = {.open = open_body,
                                      .begin = begin,
                                      .write = write_bytes,
                                      .wait_for_room = wait_for_room,
                                      .commit = commit,
                                      .abort = abort_body,
                                      .destroy = destroy};
    size_t size = strlen(path) + 1;
    struct archive_sink *self = gyre_alloc_zeroed(sizeof *self + size);
    if (!self) return -ENOMEM;
    self->base.ops = &ops;
    self->archive = (struct archive){.system = gyre_system_current(),
                                     .format = format,
                                     .path = memcpy(self->path, path, size),
                                     .overwrite = overwrite};
    int err = gyre_blocking(open_archive, &self->archive);
    if (err)
        gyre_free(self);
    else
        *sink = &self->base;
    return err;
}
