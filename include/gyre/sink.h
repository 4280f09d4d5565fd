/* A sink stores bodies. Each begin that succeeds is followed by one commit or one abort. */
#ifndef GYRE_SINK_H
#define GYRE_SINK_H

#include <gyre/http_client.h>

GYRE_BEGIN_DECLS

typedef struct gyre_sink gyre_sink;

typedef struct gyre_sink_ops {
    /* `url` lasts until the commit or the abort; `response` only for this call. */
    int (*begin)(gyre_sink *sink, const gyre_url *url, const gyre_http_response *response,
                 void **body);
    /* Copies the bytes, without parking. */
    int (*write)(gyre_sink *sink, void *body, gyre_slice bytes);
    /* Parks while the sink is too far behind for more writes. Cancel point. */
    int (*wait_for_room)(gyre_sink *sink, void *body);
    /* The body is whole. Parks until it is stored, even if cancelled. May set `*path` to where it
     * went, for the caller to free with gyre_free. */
    int (*commit)(gyre_sink *sink, void *body, char **path);
    /* Drops the body. Returns false if part of it is beyond recall, so that a retry would repeat.
     */
    bool (*abort)(gyre_sink *sink, void *body);
    /* Completes what it was writing, frees the sink, and returns the error of that. */
    int (*destroy)(gyre_sink *sink);
} gyre_sink_ops;

struct gyre_sink {
    const gyre_sink_ops *ops;
};

typedef struct gyre_file_sink_options {
    const char *folder; /* made if missing; NULL means the working directory */
    const char *name;   /* save under this name in `folder`, not as host/path */
    bool overwrite;     /* replace files that Gyre did not write */
    bool flat;          /* save by base name, straight into `folder` */
    bool fsync;         /* a commit returns only once the file would survive a power cut */
} gyre_file_sink_options;

/* A sink that saves each URL as FOLDER/host[_port]/path, and keeps a record in FOLDER/.gyre/.
 * A file appears under its name only once it is whole. A name that is taken gets a hash added.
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
