#include "http/static/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <gyre/memory.h>
#include <gyre/task.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/utf8.h"
#include "base/util.h"
#include "http/static/lookup.h"
#include "http/url_text.h"

enum {
    MAX_ENTRIES = 100000
};

struct entry {
    off_t size;
    time_t modified;
    bool is_folder;
    char name[];
};

struct listing {
    const gyre_system *system;
    struct site_path *path;
    gyre_slice title;
    struct entry **entries;
    size_t count, capacity;
    bool cut_short;
    gyre_buffer *page;
    int error;
};

/* Whether a request for this name would be served. */
static bool is_public(struct listing *self, int folder, const char *name, struct found *found) {
    size_t size = self->path->size;
    int err = gyre__path_extend(self->path, slice_of(name))
                  ?: self->system->fstatat(folder, name, &found->status, AT_SYMLINK_NOFOLLOW);
    if (!err && S_ISLNK(found->status.st_mode))
        err = gyre__lookup(self->system, self->path, WANT_STATUS, found);
    path_truncate(self->path, size);
    return !err && (S_ISREG(found->status.st_mode) || S_ISDIR(found->status.st_mode));
}

static int add_entry(struct listing *self, const char *name, const struct stat *status) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 64;
        void *grown = gyre_realloc(self->entries, self->capacity * sizeof(struct entry *));
        if (!grown) return -ENOMEM;
        self->entries = grown;
    }
    size_t name_size = strlen(name) + 1;
    struct entry *entry = gyre_alloc(sizeof *entry + name_size);
    if (!entry) return -ENOMEM;
    *entry = (struct entry){status->st_size, status->st_mtime, S_ISDIR(status->st_mode)};
    memcpy(entry->name, name, name_size);
    self->entries[self->count++] = entry;
    return 0;
}

static int read_entries(struct listing *self, DIR *folder) {
    for (int err = 0;;) {
        errno = 0;
        const struct dirent *item = readdir(folder);
        if (!item) return -errno;
        struct found found;
        if (!is_public(self, dirfd(folder), item->d_name, &found)) continue;
        self->cut_short = self->count == MAX_ENTRIES;
        if (self->cut_short || (err = add_entry(self, item->d_name, &found.status))) return err;
    }
}

static int folders_first_by_name(const void *left, const void *right) {
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    return b->is_folder - a->is_folder ?: strcmp(a->name, b->name);
}

static void put(struct listing *self, gyre_slice markup) {
    if (!self->error) self->error = gyre_buffer_append(&self->page, markup.data, markup.size);
}

static void put_text(struct listing *self, gyre_slice text) {
    while (text.size) {
        size_t size = utf8_printable_size(text);
        if (!size)
            put(self, SLICE("&#xfffd;"));
        else if (!strchr("&<>\"'", text.data[0]))
            put(self, (gyre_slice){text.data, size});
        else
            put(self, text.data[0] == '&'   ? SLICE("&amp;")
                      : text.data[0] == '<' ? SLICE("&lt;")
                      : text.data[0] == '>' ? SLICE("&gt;")
                      : text.data[0] == '"' ? SLICE("&quot;")
                                            : SLICE("&#39;"));
        text = slice_skip(text, size ?: 1);
    }
}

/* With its colons encoded too, a name cannot pass for a scheme. */
static void put_link(struct listing *self, gyre_slice name) {
    char link[3 * NAME_MAX];
    unsigned escaped = URL_ESCAPE_IN_USERINFO | URL_ENDS_SEGMENT | URL_AT | URL_COLON | URL_PERCENT;
    put_text(self, slice_between(link, url_encode_until(link, &name, escaped, 0)));
}

static void put_entry(struct listing *self, const struct entry *entry) {
    gyre_slice name = slice_of(entry->name), slash = entry->is_folder ? SLICE("/") : SLICE("");
    char date[64] = "", size[24] = "";
    struct tm parts;
    if (gmtime_r(&entry->modified, &parts)) strftime(date, sizeof date, "%Y-%m-%d %H:%M", &parts);
    if (!entry->is_folder) snprintf(size, sizeof size, "%jd", (intmax_t)entry->size);
    put(self, SLICE("<tr><td><a href=\""));
    put_link(self, name);
    put(self, slash);
    put(self, SLICE("\">"));
    put_text(self, name);
    put(self, slash);
    put(self, SLICE("</a><td>"));
    put(self, slice_of(size));
    put(self, SLICE("<td>"));
    put(self, slice_of(date));
    put(self, SLICE("\n"));
}

static int write_page(struct listing *self) {
    if (self->count)
        qsort(self->entries, self->count, sizeof(struct entry *), folders_first_by_name);
    put(self, SLICE("<!doctype html>\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width\">\n"
                    "<style>:root{color-scheme:light dark;font-family:sans-serif}"
                    "td,th{padding:.1em 2em .1em 0;text-align:left}"
                    "tr>:nth-child(2){text-align:right}</style>\n<title>"));
    put_text(self, self->title);
    put(self, SLICE("</title>\n<h1>"));
    put_text(self, self->title);
    put(self, SLICE("</h1>\n"));
    if (self->cut_short) put(self, SLICE("<p>This folder is too large to list in full.\n"));
    put(self, SLICE("<table>\n<tr><th>Name<th>Bytes<th>Modified (UTC)\n"));
    if (path_below_root(self->path).size)
        put(self, SLICE("<tr><td><a href=\"../\">../</a><td><td>\n"));
    for (size_t i = 0; i < self->count; i++)
        put_entry(self, self->entries[i]);
    put(self, SLICE("</table>\n"));
    return self->error;
}

static int list(void *arg) {
    struct listing *self = arg;
    struct found found;
    int err = gyre__lookup(self->system, self->path, WANT_FOLDER, &found);
    if (err) return err;
    DIR *folder = fdopendir(found.fd);
    if (!folder) {
        err = last_error();
        self->system->close(found.fd);
        return err;
    }
    err = read_entries(self, folder) ?: write_page(self);
    closedir(folder);
    for (size_t i = 0; i < self->count; i++)
        gyre_free(self->entries[i]);
    gyre_free(self->entries);
    return err;
}

int gyre__make_listing(struct site_path *path, gyre_slice title, gyre_buffer **page) {
    struct listing self = {.system = gyre_system_current(), .path = path, .title = title};
    int err = gyre_blocking(list, &self);
    *page = self.page;
    return err;
}
