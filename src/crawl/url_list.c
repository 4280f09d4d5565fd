/* Reads a list of URLs as people save and type them. */
#include <gyre/error.h>
#include <gyre/frontier.h>
#include <gyre/memory.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/watcher.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    LINE_MAX_SIZE = GYRE_URL_MAX + 1024,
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
    size_t size;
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

static int add_entries(struct list_reader *self) {
    size_t count = self->entry_count;
    self->entry_count = 0;
    return self->frontier->ops->add(self->frontier, self->entries, count);
}

static int take_line(struct list_reader *self, gyre_slice line) {
    gyre_url_entry entry = entry_of(line);
    entry.line = ++self->line;
    if (!entry.text.size) return 0;
    if (line.size > LINE_MAX_SIZE || entry.text.size > GYRE_URL_MAX) {
        entry.text.size = min_size(entry.text.size, LONG_LINE_SHOWN);
        entry.error = -GYRE_EURL_TOO_LONG;
    }
    self->entries[self->entry_count++] = entry;
    return self->entry_count == ENTRY_BATCH ? add_entries(self) : 0;
}

/* Takes the whole lines, and leaves the start of the next one at the front. */
static int take_lines(struct list_reader *self, bool at_end) {
    gyre_slice rest = {self->text, self->size};
    self->text[self->size] = '\0';
    int err = 0;
    while (!err && rest.size) {
        gyre_slice line = {rest.data, strcspn(rest.data, "\r\n")};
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
    memmove(self->text, rest.data, rest.size);
    self->size = rest.size;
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
    gyre_free(self);
    return err;
}
