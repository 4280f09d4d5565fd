#include "http/static/path.h"

#include <errno.h>

/* This also keeps out "." and "..". */
static bool is_hidden(gyre_slice name, bool in_root) {
    return name.data[0] == '.' && !(in_root && slice_equal(name, SLICE(".well-known")));
}

int gyre__path_extend(struct site_path *path, gyre_slice below) {
    if (below.size >= sizeof path->text - path->size) return -ENOENT;
    char *start = path->text + path->root->path.size, *end = path->text + path->size;
    while (below.size) {
        gyre_slice name = path_take_name(&below);
        if (!name.size) continue;
        if (name.size > NAME_MAX || is_hidden(name, end == start)) return -ENOENT;
        end = slice_copy(end, slice_between(name.data, below.data));
    }
    path_truncate(path, (size_t)(end - path->text));
    return end > start && slice_equal(path_below_root(path), path->root->withheld) ? -ENOENT : 0;
}

int gyre__path_init(struct site_path *path, const struct site_root *root, gyre_slice below) {
    if (root->path.size >= sizeof path->text) return -ENOENT;
    slice_copy(path->text, root->path);
    path->root = root;
    path->size = root->path.size;
    return gyre__path_extend(path, below);
}
