/* Notes are stored data. They are the fields of struct validators in order, a line each. */
#include "crawl/notes.h"

#include <gyre/http1.h>

#include "base/slice.h"
#include "base/util.h"

gyre_slice gyre__write_notes(char notes[NOTES_SIZE], const struct validators *known) {
    const gyre_slice lines[] = {known->etag,   known->modified, known->type,
                                known->source, known->variant,  known->shape};
    char *out = notes;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        out = slice_copy(out, lines[i]);
        *out++ = '\n';
    }
    return slice_between(notes, out);
}

/* Notes come from a disk, where anyone may have edited them. */
static gyre_slice take_note(gyre_slice *notes) {
    const char *end = notes->size ? memchr(notes->data, '\n', notes->size) : NULL;
    if (!end) return SLICE("");
    gyre_slice line = slice_between(notes->data, end);
    *notes = slice_skip(*notes, line.size + 1);
    return line.size <= NOTE_MAX && gyre_http_is_value(line) ? line : SLICE("");
}

struct validators gyre__parse_notes(gyre_slice notes) {
    struct validators known;
    known.etag = take_note(&notes);
    known.modified = take_note(&notes);
    known.type = take_note(&notes);
    known.source = take_note(&notes);
    known.variant = take_note(&notes);
    known.shape = take_note(&notes);
    return known;
}
