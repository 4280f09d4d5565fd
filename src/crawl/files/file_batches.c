/* Bodies gather in memory, within a bound, and go to the store in batches, one batch at a time. So
 * the sockets go on while the disk works. */
#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "base/waiting.h"
#include "crawl/files/file_sink.h"

enum {
    HELD_LIMIT = 4 << 20,    /* beyond this, writers wait */
    SPILL_SIZE = 256 * 1024, /* a smaller body reaches the disk in one piece, at its commit */
    WRITERS_AT_ONCE = 32,
    BATCH_FILES = 256,
    BATCH_BYTES = 1 << 20,
};

/* A transaction and a change of thread cost as much as ten small files, so batches are spaced. */
#define BATCH_SPACING GYRE_MSEC(5)

static void consider_batch(void *arg);

static int run_batch(void *arg) {
    struct file_sink *self = arg;
    gyre__store_run(&self->store, self->batch);
    return 0;
}

/* Each writer that is let go takes a buffer's worth before it looks again, so few go at once. */
static void let_writers_go(void *arg) {
    struct file_sink *self = arg;
    for (int i = 0; i < WRITERS_AT_ONCE; i++)
        gyre_waitlist_wake(&self->batch_ended, 0);
    if (gyre_waitlist_first(&self->batch_ended))
        gyre_timer_start(&self->writers_timer, gyre_after(GYRE_MSEC(1)), let_writers_go, self);
}

static void end_batch(struct file_sink *self, int result) {
    for (struct stored_file *file = self->batch; file; file = file->next) {
        struct download *download = (struct download *)file;
        download->error = file->error = file->error ?: result;
        gyre__chain_free(download->batched, &self->held_bytes);
        if (file->action != STORE_APPEND) gyre_wake(download->ended, 0);
    }
    self->batch = NULL;
    let_writers_go(self);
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
        download->in_store = true;
        download->stored.action = download->action;
        download->stored.data = download->batched = gyre__gathering_take(&download->gathered);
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
        self->queued_bytes += download->gathered.size;
        list_append(&self->queue, &download->link);
    }
    consider_batch(self);
}

int gyre__file_sink_write(gyre_sink *sink, void *body, gyre_slice bytes) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    int err = download->error ?: gyre__gathering_add(&download->gathered, bytes, &self->held_bytes);
    if (err) return err;
    if (download->queued) self->queued_bytes += bytes.size;
    if (download->gathered.size >= SPILL_SIZE) enqueue(self, download);
    return download->error;
}

/* Memory that stalled transfers hold is no reason to wait, as no batch would free it. */
int gyre__file_sink_wait_for_room(gyre_sink *sink, void *body) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    int err = 0;
    while (!err && !download->error && self->held_bytes > HELD_LIMIT &&
           (download->gathered.first || self->batch || self->queued_files)) {
        self->urgent = true;
        if (download->gathered.first) enqueue(self, download);
        consider_batch(self);
        if (self->batch) err = gyre_waitlist_park(&self->batch_ended, NULL);
    }
    return err ? err : download->error;
}

void gyre__file_sink_conclude(struct file_sink *self, struct download *download,
                              enum store_action action) {
    if (action == STORE_DISCARD)
        gyre__chain_free(gyre__gathering_take(&download->gathered), &self->held_bytes);
    if (action == STORE_DISCARD && !download->in_store && !download->queued) return;
    gyre_wait ended;
    gyre_wait_init(&ended);
    download->ended = &ended;
    download->action = action;
    enqueue(self, download);
    gyre_park(&ended, keep_waiting, NULL);
    download->ended = NULL;
}
