/* A list of URLs. The three calls by which its reader waits are stood in for. */
#include <gyre/error.h>
#include <gyre/frontier.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/watcher.h>

#include "fuzz.h"

static struct reading {
    gyre_slice unread;
    enum split split;
    uint64_t last_line;
    gyre_buffer *transcript;
} reading;

static ssize_t read_piece(int fd, void *data, size_t room) {
    size_t size = min_size(room, next_piece_size(reading.split, reading.unread.size));
    memcpy(data, reading.unread.data, size);
    reading.unread = slice_skip(reading.unread, size);
    return (ssize_t)size;
}

const gyre_system *gyre_system_current(void) {
    static const gyre_system system = {.read = read_piece};
    return &system;
}

int gyre_wait_ready(int fd, unsigned events) {
    return (int)events;
}

int gyre_blocking(gyre_work_fn fn, void *arg) {
    return fn(arg);
}

static int record_entries(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    for (const gyre_url_entry *entry = entries; entry < entries + count; entry++) {
        require(entry->text.size && entry->text.size <= GYRE_URL_MAX);
        require(entry->line > reading.last_line && entry->error <= 0);
        require(entry->error || !memchr(entry->text.data, '\t', entry->text.size));
        record_number(&reading.transcript, reading.last_line = entry->line);
        record_number(&reading.transcript, (uint64_t)entry->error);
        if (entry->error == -GYRE_EURL_TOO_LONG) continue;
        record_text(&reading.transcript, entry->text);
        record_text(&reading.transcript, entry->out);
        record_text(&reading.transcript, entry->sha256);
    }
    return 0;
}

static gyre_buffer *transcribe(gyre_slice list, enum split split) {
    static const gyre_frontier_ops ops = {.add = record_entries};
    gyre_frontier frontier = {.ops = &ops};
    uint64_t offset = 0;
    reading = (struct reading){.unread = list, .split = split};
    int err = gyre_frontier_add_list(&frontier, 0, &offset);
    require(err == (memchr(list.data, '\0', list.size) ? -GYRE_ELIST_ENCODING : 0));
    require(err || offset == list.size);
    if (!err) return reading.transcript;
    gyre_buffer_free(reading.transcript);
    return NULL;
}

static void check(gyre_slice input) {
    require_same_for_any_split(transcribe, input);
}

static const char *const seeds[] = {
    "\xef\xbb\xbfhttp://site.test/a b # why\r\n# note\r\r \"https://site.test/c\"\xc2\xa0\n\x1a",
    "http://site.test/a\t200\nhttp://site.test/ HTTPS://site.test/\n@@@@0a\n@",
    "{\"url\": \" http://site.test/\\u00e9\", \"out\": \"o\", \"sha256\": \"ab\"}\n{\"out\": 1}",
    "http://site.test/@@@@9a@\nb",
    "@@@@9 @          http://site.test/\n",
    NULL,
};

const struct target list_target = {"list", check, seeds};
