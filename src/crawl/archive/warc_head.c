#include "crawl/archive/warc_head.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"

/* Text being built; the first error stays. */
struct draft {
    gyre_buffer **buffer;
    int error;
};

static void add(struct draft *draft, gyre_slice text) {
    if (!draft->error && text.size)
        draft->error = gyre_buffer_append(draft->buffer, text.data, text.size);
}

/* Unfolds the text, so that readers cannot disagree on where a line ends. */
static void end_line_with(struct draft *draft, gyre_slice text) {
    add(draft, text);
    if (draft->error) return;
    char *end = (*draft->buffer)->data + (*draft->buffer)->end;
    for (char *c = end - text.size; c < end; c++)
        if (*c == '\r' || *c == '\n' || *c == '\0') *c = ' ';
    add(draft, SLICE("\r\n"));
}

static bool describes_coded_bytes(gyre_slice name) {
    static const char *const names[] = {"content-encoding", "content-md5", "content-digest",
                                        "repr-digest", "digest"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_equal_any_case(name, slice_of(names[i]))) return true;
    return false;
}

static bool keep_length(struct archive_entry *entry, const gyre_http_response *response,
                        gyre_slice value) {
    if (entry->stated_size >= 0 || response->length < 0) return false;
    char length[24];
    snprintf(length, sizeof length, "%" PRId64, response->length);
    if (!slice_equal(value, slice_of(length))) return false;
    entry->stated_size = response->length;
    return true;
}

static bool keep_header(struct archive_entry *entry, const gyre_http_response *response,
                        gyre_http_header header) {
    if (slice_equal_any_case(header.name, SLICE("content-length")))
        return keep_length(entry, response, header.value);
    if (slice_equal_any_case(header.name, SLICE("transfer-encoding"))) return false;
    return !response->decoded || !describes_coded_bytes(header.name);
}

/* WARC readers know only HTTP/1 messages, so HTTP/2 is stored as HTTP/1.1. */
static int write_head(struct archive_entry *entry, const gyre_http_response *response) {
    struct draft head = {.buffer = &entry->head};
    char start[32];
    snprintf(start, sizeof start, "HTTP/1.%d %03d ", response->version != 10, response->status);
    add(&head, slice_of(start));
    end_line_with(&head, response->reason);
    gyre_slice fields = response->fields;
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);) {
        if (!keep_header(entry, response, header)) add(&head, SLICE("X-Archive-Orig-"));
        add(&head, header.name);
        add(&head, SLICE(": "));
        end_line_with(&head, header.value);
    }
    return head.error;
}

int gyre__warc_describe(struct archive_entry *entry, const gyre_sink_arrival *arrival) {
    const gyre_http_response *response = arrival->response;
    struct draft label = {.buffer = &entry->label};
    add(&label, SLICE("WARC-Target-URI: "));
    add(&label, response->url->secure ? SLICE("https://") : SLICE("http://"));
    add(&label, response->url->authority);
    end_line_with(&label, response->url->target);
    if (response->version == 20) add(&label, SLICE("WARC-Protocol: h2\r\n"));
    return label.error ?: write_head(entry, response);
}
