/* The name of a file under the root, and the rule for which names are public. */
#ifndef GYRE_HTTP_STATIC_PATH_H
#define GYRE_HTTP_STATIC_PATH_H

#include <limits.h>

#include "base/slice.h"

struct site_root {
    gyre_slice path;     /* with a slash at its end */
    gyre_slice withheld; /* a name below it, or empty */
};

/* "ROOT/", then public names joined by slashes, then a NUL. A folder's may end in a slash. */
struct site_path {
    const struct site_root *root;
    size_t size;
    char text[PATH_MAX];
};

static inline gyre_slice path_below_root(const struct site_path *path) {
    return slice_between(path->text + path->root->path.size, path->text + path->size);
}

static inline void path_truncate(struct site_path *path, size_t size) {
    path->text[path->size = size] = '\0';
}

/* Takes the text before the first slash, and that slash. */
static inline gyre_slice path_take_name(gyre_slice *rest) {
    const char *slash = memchr(rest->data, '/', rest->size);
    gyre_slice name = slice_between(rest->data, slash ?: slice_end(*rest));
    *rest = slice_skip(*rest, name.size + (slash != NULL));
    return name;
}

/* Starts at `root` and follows a decoded path without NULs. Returns 0, or -ENOENT if the result is
 * hidden, withheld or too long. */
int gyre__path_init(struct site_path *path, const struct site_root *root, gyre_slice below);

/* The same from where `path` stands, which is at a slash. */
int gyre__path_extend(struct site_path *path, gyre_slice below);

#endif
