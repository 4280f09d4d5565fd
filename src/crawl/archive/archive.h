/* What tar and WARC share: one locked file, to which whole records are added in batches. */
#ifndef GYRE_CRAWL_ARCHIVE_ARCHIVE_H
#define GYRE_CRAWL_ARCHIVE_ARCHIVE_H

#include <gyre/buffer.h>
#include <gyre/sink.h>
#include <gyre/system.h>

enum {
    ARCHIVE_CHUNK_SIZE = 256 * 1024
};

enum archive_action {
    ARCHIVE_SPOOL,
    ARCHIVE_COMMIT,
    ARCHIVE_DISCARD
};

struct archive_entry {
    /* Given once; the last four by the format. */
    const gyre_url *url;
    gyre_slice name;     /* that the user chose, or empty */
    int64_t date;        /* seconds since 1970 */
    gyre_buffer *label;  /* text about the body; only the loop's thread may change or free it */
    gyre_buffer *head;   /* text that goes before the body; likewise */
    int64_t stated_size; /* of the body, if `head` has it; or -1 */

    /* Given for each batch. */
    struct archive_entry *next;
    enum archive_action action;
    gyre_buffer *data; /* follows what is in the spool */

    int error;

    /* The archive's own, between batches too; `spool` starts as -1 and the rest as 0. */
    int spool;
    uint64_t spooled, size;
    uint64_t end; /* of its record */
};

struct archive;

struct archive_format {
    size_t state_size;   /* of `archive->state`, which starts zeroed */
    size_t trailer_size; /* the zeros that end an archive */
    size_t head_room;    /* that a tenant leaves for its head, no less than that; 0: no tenants */

    /* On the loop's thread. */
    int (*describe)(struct archive_entry *entry, const gyre_sink_arrival *arrival);

    /* On the pool's. `close` follows an `open` that failed, too. A `write` that fails either has
     * put nothing, or has set `archive->error`. */
    int (*open)(struct archive *archive);
    int (*write)(struct archive *archive, const struct archive_entry *entry);
    void (*close)(struct archive *archive);
};

struct archive {
    /* Given; the rest starts zeroed. */
    const gyre_system *system;
    const struct archive_format *format;
    const char *path;
    bool overwrite;

    void *state;
    int error; /* once set, the rest of the batch is not written */

    int fd, folder;
    int damage;       /* the error that kept a partial record from being removed */
    uint64_t whole;   /* the end of the last whole record */
    uint64_t written; /* the end of what the file has taken */
    char *output, *input;
    size_t pending; /* bytes in `output` */

    /* An unfinished body that is written beyond the trailer, where its record will be unless
     * another ends first. That saves a copy, but moving it costs one, so it is risked only once. */
    struct archive_entry *tenant;
    bool has_evicted;
};

/* archive_sink.c */

int gyre__archive_sink_new(gyre_sink **sink, const struct archive_format *format, const char *path,
                           bool overwrite);

/* archive.c: these block. */

/* A failure leaves nothing to close. */
int gyre__archive_open(struct archive *archive);
int gyre__archive_close(struct archive *archive);

/* Sets each entry's `error`, and leaves the archive valid whatever happened. */
void gyre__archive_run(struct archive *archive, struct archive_entry *batch);

/* Moves `*offset` past what was written, on failure too. */
int gyre__archive_write_at(struct archive *archive, int fd, gyre_slice bytes, uint64_t *offset);

/* For formats. Each returns `archive->error`. */
typedef int (*archive_consumer)(struct archive *archive, gyre_slice bytes);
int gyre__archive_put(struct archive *archive, gyre_slice bytes);
int gyre__archive_put_zeros(struct archive *archive, size_t count);
/* Takes the tenant's body as written, once exactly `head_room` bytes have been put. */
int gyre__archive_adopt_tenant(struct archive *archive, const struct archive_entry *entry);

/* spool.c: these block too. */

int gyre__spool_add(struct archive *archive, struct archive_entry *entry);
void gyre__spool_drop(struct archive *archive, struct archive_entry *entry);

/* Moves the tenant to a file of its own. A failure becomes its `error`, and is returned. */
int gyre__spool_evict(struct archive *archive);

/* For formats, and not for the tenant. Returns `archive->error`. */
int gyre__archive_read_body(struct archive *archive, const struct archive_entry *entry,
                            archive_consumer consume);

#endif
