/* The file sink, as the loop sees it. */
#ifndef GYRE_CRAWL_FILES_FILE_SINK_H
#define GYRE_CRAWL_FILES_FILE_SINK_H

#include <gyre/timer.h>

#include "crawl/files/batcher.h"
#include "crawl/files/store.h"
#include "crawl/gathering.h"

struct download {
    struct stored_file stored; /* the pool's while it is in a batch */
    gyre_buffer *home;         /* the pooled memory that this lives in */
    gyre_buffer *notes;
    gyre_buffer *recalled;  /* holds what `open` showed */
    const char *whole_path; /* as it is reported, if a whole copy is held */
    gyre_link link;
    struct gathering gathered;
    gyre_buffer *batched;
    enum store_action action;
    bool begun, queued;
    bool in_store; /* the store has something open for it */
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
    gyre_timer spacing_timer, writers_timer;
    gyre_job job;
    gyre_waitlist batch_ended;
    gyre_slice prefix; /* of the paths that are reported */
    bool kept_a_part;
    struct batcher lookups;
    struct store store, view;
    char text[];
};

/* file_batches.c */

int gyre__file_sink_write(gyre_sink *sink, void *body, gyre_slice bytes);
int gyre__file_sink_wait_for_room(gyre_sink *sink, void *body);

/* Has the store do the last action for a download, and parks until it has, even if cancelled. */
void gyre__file_sink_conclude(struct file_sink *sink, struct download *download,
                              enum store_action action);

/* file_recall.c */

/* Finds what is held for a download, and whether it could have its chosen name. Cancel point. */
int gyre__file_sink_recall(struct file_sink *sink, struct download *download, gyre_sink_held *held);

#endif
