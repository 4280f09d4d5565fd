/* Reads a list of URLs as people save and type them. */
#include <gyre/error.h>
#include <gyre/frontier.h>
#include <gyre/memory.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/watcher.h>
#include <jansson.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    LINE_MAX_SIZE = 4 * GYRE_URL_MAX, /* a report's line has two URLs, with escapes */
    BLOCK_SIZE = 64 * 1024,
    ENTRY_BATCH = 128,
    LONG_LINE_SHOWN = 100,
};

struct list_reader {
    gyre_frontier *frontier;
    const gyre_system *system;
    int fd;
    uint64_t line;
    uint64_t *offset;
    bool after_return; /* a '\n' that comes next ends the same line */
    bool skipping;     /* the rest of a line that was too long */
    size_t entry_count;
    gyre_url_entry entries[ENTRY_BATCH];
    json_t *objects[ENTRY_BATCH]; /* that hold their text, or NULL */
    size_t size;
    size_t searched; /* so many bytes at the front hold no line end */
    char text[LINE_MAX_SIZE + BLOCK_SIZE];
};

static gyre_slice trim(gyre_slice text) {
    /* Also a byte order mark, which joined files have in the middle, and what web pages paste. */
    static const gyre_slice blanks[] = {
        {" ", 1},        {"\t", 1},           {"\f", 1},           {"\x1a", 1}, {"\xef\xbb\xbf", 3},
        {"\xc2\xa0", 2}, {"\xe2\x80\x8b", 3}, {"\xe3\x80\x80", 3},
    };
    for (size_t i = 0; i < COUNT_OF(blanks) && text.size;) {
        if ((signed char)text.data[0] > ' ' && (signed char)text.data[text.size - 1] > ' ') break;
        size_t before = text.size;
        if (slice_starts_with(text, blanks[i])) text = slice_skip(text, blanks[i].size);
        if (slice_ends_with(text, blanks[i])) text.size -= blanks[i].size;
        i = text.size == before ? i + 1 : 0;
    }
    return text;
}

static bool starts_like_url(gyre_slice text) {
    return slice_equal_any_case((gyre_slice){text.data, min_size(text.size, 7)},
                                SLICE("http://")) ||
           slice_equal_any_case((gyre_slice){text.data, min_size(text.size, 8)}, SLICE("https://"));
}

/* A space may be part of a path. But the URL parser would drop a tab, and would take a second URL
 * for more path, and either way the wrong thing would be fetched. */
static gyre_url_entry entry_of(gyre_slice line) {
    gyre_url_entry entry = {.text = trim(line)};
    if (entry.text.size && entry.text.data[0] == '#') return (gyre_url_entry){0};
    if (memchr(entry.text.data, ' ', entry.text.size) ||
        memchr(entry.text.data, '\t', entry.text.size)) {
        for (size_t i = 1; i < entry.text.size; i++) {
            gyre_slice rest = slice_skip(entry.text, i);
            if (rest.data[-1] != ' ' && rest.data[-1] != '\t') continue;
            if (rest.data[0] == '#' &&
                (rest.size == 1 || rest.data[1] == ' ' || rest.data[1] == '#'))
                entry.text = trim((gyre_slice){entry.text.data, i});
            else if (starts_like_url(rest))
                entry.error = -GYRE_ELIST_COLUMNS;
        }
        if (memchr(entry.text.data, '\t', entry.text.size)) entry.error = -GYRE_ELIST_COLUMNS;
    }
    if (entry.text.size >= 2 && entry.text.data[0] == '"' &&
        memchr(entry.text.data + 1, '"', entry.text.size - 1) == slice_end(entry.text) - 1)
        entry.text = trim((gyre_slice){entry.text.data + 1, entry.text.size - 2});
    return entry;
}

static gyre_slice text_of(const json_t *string) {
    return (gyre_slice){json_string_value(string) ?: "", json_string_length(string)};
}

static bool is_given(const json_t *value) {
    return value && !json_is_null(value);
}

/* Other keys are passed over, so that a report is a list too. */
static gyre_url_entry json_entry_of(gyre_slice line, json_t **object) {
    *object =
        json_loadb(line.data, line.size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *out = json_object_get(*object, "out"), *sum = json_object_get(*object, "sha256");
    gyre_slice url = trim(text_of(json_object_get(*object, "url")));
    if (!url.size) return (gyre_url_entry){.text = line, .error = -GYRE_ELIST_JSON};
    gyre_url_entry entry = entry_of(url);
    if (entry.error || !entry.text.size) entry.text = url;
    entry.out = text_of(out);
    entry.sha256 = trim(text_of(sum));
    if (json_is_string(json_object_get(*object, "skipped"))) entry.error = -GYRE_ELIST_SKIPPED;
    if (is_given(out) && !entry.out.size) entry.error = -GYRE_ELIST_OUT;
    if (is_given(sum) && !entry.sha256.size) entry.error = -GYRE_ELIST_SHA256;
    return entry;
}

static void forget_entries(struct list_reader *self) {
    while (self->entry_count)
        json_decref(self->objects[--self->entry_count]);
}

static int add_entries(struct list_reader *self) {
    int err = self->frontier->ops->add(self->frontier, self->entries, self->entry_count);
    forget_entries(self);
    return err;
}

/* Only its start counts, as the rest may have yet to come. */
static gyre_url_entry long_entry_of(gyre_slice line) {
    gyre_slice start = trim((gyre_slice){line.data, LINE_MAX_SIZE});
    if (slice_starts_with(start, SLICE("#"))) return (gyre_url_entry){0};
    return (gyre_url_entry){.text = start.size ? start : line, .error = -GYRE_EURL_TOO_LONG};
}

static int take_line(struct list_reader *self, gyre_slice line) {
    json_t **object = &self->objects[self->entry_count];
    gyre_slice text = trim(line);
    *object = NULL;
    gyre_url_entry entry = line.size > LINE_MAX_SIZE             ? long_entry_of(line)
                           : slice_starts_with(text, SLICE("{")) ? json_entry_of(text, object)
                                                                 : entry_of(text);
    entry.line = ++self->line;
    if (!entry.text.size) return 0;
    if (entry.text.size > GYRE_URL_MAX) entry.error = -GYRE_EURL_TOO_LONG;
    if (entry.error == -GYRE_EURL_TOO_LONG)
        entry.text.size = min_size(entry.text.size, LONG_LINE_SHOWN);
    self->entries[self->entry_count++] = entry;
    return self->entry_count == ENTRY_BATCH ? add_entries(self) : 0;
}

/* Takes the whole lines, and leaves the start of the next one at the front. */
static int take_lines(struct list_reader *self, bool at_end) {
    gyre_slice rest = {self->text, self->size};
    self->text[self->size] = '\0';
    int err = 0;
    for (size_t searched = self->searched; !err && rest.size; searched = 0) {
        gyre_slice line = {rest.data, searched + strcspn(rest.data + searched, "\r\n")};
        bool whole = line.size < rest.size;
        if (whole && !rest.data[line.size]) return -GYRE_ELIST_ENCODING;
        if (!whole && !at_end && !self->skipping && line.size <= LINE_MAX_SIZE) break;
        bool second_half_of_crlf = self->after_return && rest.data[0] == '\n';
        if (!self->skipping && !second_half_of_crlf) err = take_line(self, line);
        self->skipping = !whole;
        self->after_return = rest.data[line.size] == '\r';
        rest = slice_skip(rest, line.size + whole);
        *self->offset += line.size + whole;
    }
    if (!err) err = add_entries(self);
    if (rest.data != self->text) memmove(self->text, rest.data, rest.size);
    self->searched = self->size = rest.size;
    return err;
}

static int read_block(void *arg) {
    struct list_reader *self = arg;
    return or_error((int)self->system->read(self->fd, self->text + self->size, BLOCK_SIZE - 1));
}

/* The wait comes first because a read that blocks on a pipe could not be cancelled. */
static int read_more(struct list_reader *self) {
    int count;
    do {
        count = gyre_wait_ready(self->fd, GYRE_READABLE);
        if (count >= 0) count = gyre_blocking(read_block, self);
    } while (count == -EAGAIN);
    if (count > 0) self->size += (size_t)count;
    return count;
}

int gyre_frontier_add_list(gyre_frontier *frontier, int fd, uint64_t *offset) {
    struct list_reader *self = gyre_alloc(sizeof *self);
    if (!self) return -ENOMEM;
    memset(self, 0, offsetof(struct list_reader, text));
    uint64_t unwatched = 0;
    self->frontier = frontier;
    self->system = gyre_system_current();
    self->fd = fd;
    self->offset = offset ?: &unwatched;
    int count, err;
    do
        err = (count = read_more(self)) < 0 ? count : take_lines(self, count == 0);
    while (!err && count);
    forget_entries(self);
    gyre_free(self);
    return err;
}
