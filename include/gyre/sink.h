/* A sink stores bodies. Each attempt at a URL goes: open; if a body comes, begin and writes; and
 * then one commit or one abort. */
#ifndef GYRE_SINK_H
#define GYRE_SINK_H

#include <gyre/http_client.h>

GYRE_BEGIN_DECLS

typedef struct gyre_sink gyre_sink;

/* What is about to be fetched. `url` and `name` last until the commit or the abort. */
typedef struct gyre_sink_target {
    const gyre_url *url;
    gyre_slice name;                  /* a clean relative path to store it under, or empty */
    bool tried_before, stored_before; /* in this run */
} gyre_sink_target;

/* Bytes that a sink holds from an earlier attempt or run, unchanged since. */
typedef struct gyre_sink_copy {
    const char *path; /* whose first `size` bytes they are; NULL if there are none */
    uint64_t size;
    gyre_slice notes; /* as given when they were stored */
} gyre_sink_copy;

/* Lasts until the begin, the commit or the abort. */
typedef struct gyre_sink_held {
    gyre_sink_copy whole, part;
} gyre_sink_held;

/* The body that has begun to arrive. All of this lasts only for the call. */
typedef struct gyre_sink_arrival {
    const gyre_http_response *response; /* NULL for a rewrite */
    gyre_slice notes;                   /* the engine's, to be kept with the bytes */
    int64_t modified;                   /* the server's date for it, in seconds since 1970, or 0 */
    bool resumable;                     /* a part of it is worth keeping */
    bool continues;                     /* it follows the part that is held */
    /* It is made from the whole copy that is held. It takes that one's name, and later opens still
     * show the copy. Only a `browsable` sink takes it. */
    bool rewrite;
} gyre_sink_arrival;

typedef struct gyre_sink_ops {
    /* Fills in `held`, which starts zeroed, if the sink can tell. May park. */
    int (*open)(gyre_sink *sink, const gyre_sink_target *target, gyre_sink_held *held, void **body);
    int (*begin)(gyre_sink *sink, void *body, const gyre_sink_arrival *arrival);
    /* Copies the bytes, without parking. */
    int (*write)(gyre_sink *sink, void *body, gyre_slice bytes);
    /* Parks while the sink is too far behind for more writes. Cancel point. */
    int (*wait_for_room)(gyre_sink *sink, void *body);
    /* The body is whole; or without a begin, the whole copy that is held is still good. Parks until
     * it is stored, even if cancelled. May set `*path` to where it is, for gyre_free. */
    int (*commit)(gyre_sink *sink, void *body, char **path);
    /* Drops the body; if it is `sound` as far as it goes, a part may be kept for the next open.
     * Returns false if some of it is beyond recall, so that a retry would repeat it. */
    bool (*abort)(gyre_sink *sink, void *body, bool sound);
    /* Completes what it was writing, frees the sink, and returns the error of that. */
    int (*destroy)(gyre_sink *sink);
} gyre_sink_ops;

/* To make a sink of your own, put one first in your struct. */
struct gyre_sink {
    const gyre_sink_ops *ops;
    bool browsable; /* it takes an arrival that is a `rewrite` */
};

typedef struct gyre_file_sink_options {
    const char *folder; /* made if missing; NULL means the working directory */
    const char *name;   /* save under this name in `folder`, not as host/path */
    bool overwrite;     /* replace files that Gyre did not write */
    bool flat;          /* save by base name, straight into `folder` */
    bool fsync;         /* a commit returns only once the file would survive a power cut */
    /* For a crawl that converts links: pages, styles, scripts and SVG get the endings by which a
     * browser knows them on a disk. */
    bool browsable;
} gyre_file_sink_options;

/* A sink that saves each URL as FOLDER/host[_port]/path, and keeps a record in FOLDER/.gyre/.
 * A file appears under its name only once it is whole. A name that is taken gets a hash added.
 * It holds whole copies from earlier runs, and parts of large bodies that were cut short.
 * Cancel point. Returns 0, a file error, -GYRE_ERECORD_*, or -GYRE_EFOREIGN_FILE for `name`. */
int gyre_file_sink_new(gyre_sink **sink, const gyre_file_sink_options *options);

/* Sinks that write one archive: POSIX tar; or WARC 1.1, each record gzipped if `path` ends in
 * ".gz". The archive is valid after every commit, even one that fails. Cancel points.
 * Return 0, a file error, -GYRE_EFOREIGN_FILE for a file that is not empty (unless `overwrite`),
 * -EBUSY while another sink writes it, or -ESPIPE for a pipe or a device. */
int gyre_tar_sink_new(gyre_sink **sink, const char *path, bool overwrite);
int gyre_warc_sink_new(gyre_sink **sink, const char *path, bool overwrite);

/* Needs a task, and no body to be open. Returns 0, or the error in completing an archive; the sink
 * is freed either way. Takes NULL. */
int gyre_sink_free(gyre_sink *sink);

GYRE_END_DECLS

#endif
