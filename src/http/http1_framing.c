#include "http/http1_framing.h"

#include "http/http1_text.h"

#include <gyre/error.h>

static inline void skip_space(gyre_slice *text) {
    while (http_starts_with(*text, HTTP_BLANK | HTTP_LINE_BREAK))
        *text = slice_skip(*text, 1);
}

/* Takes `name` and its colon, leaving the value, if the line is that field. */
static inline __attribute__((always_inline)) bool take_name(gyre_slice *line, gyre_slice name) {
    gyre_slice rest = *line;
    if (!slice_take_any_case(&rest, name)) return false;
    while (http_starts_with(rest, HTTP_BLANK))
        rest = slice_skip(rest, 1);
    if (!slice_take(&rest, SLICE(":"))) return false;
    *line = rest;
    return true;
}

/* Takes `word` if it is the whole of the list's first item. */
static inline __attribute__((always_inline)) bool take_item(gyre_slice *list, gyre_slice word) {
    gyre_slice rest = *list;
    if (!slice_take_any_case(&rest, word)) return false;
    skip_space(&rest);
    if (rest.size && rest.data[0] != ',') return false;
    *list = rest;
    return true;
}

static void skip_item(gyre_slice *list) {
    const char *comma = memchr(list->data, ',', list->size), *end = slice_end(*list);
    *list = slice_between(comma ?: end, end);
}

/* Passes over commas and empty items. Returns false at the end of the list. */
static inline bool find_item(gyre_slice *list) {
    do
        skip_space(list);
    while (slice_take(list, SLICE(",")));
    return list->size;
}

static void note_connection(http1_claims *claims, gyre_slice list) {
    while (find_item(&list)) {
        if (take_item(&list, SLICE("keep-alive")))
            claims->keep_alive = true;
        else if (take_item(&list, SLICE("close")))
            claims->close = true;
        else if (take_item(&list, SLICE("upgrade")))
            claims->upgrade = true;
        else
            skip_item(&list);
    }
}

static void note_expectations(http1_claims *claims, gyre_slice list) {
    while (find_item(&list) && take_item(&list, SLICE("100-continue")))
        claims->expects_continue = true;
    if (list.size) claims->expects_other = true;
}

static void note_codings(http1_claims *claims, gyre_slice list) {
    claims->has_codings = true;
    while (find_item(&list)) {
        if (take_item(&list, SLICE("chunked"))) {
            claims->chunked_codings++;
        } else if (take_item(&list, SLICE("identity"))) {
            claims->identity_coding = true;
        } else {
            claims->unknown_coding = true;
            return;
        }
    }
}

/* Takes a decimal number that fits an off_t. Returns -1 if there is none. */
static int64_t take_length(gyre_slice *text) {
    if (!http_starts_with(*text, HTTP_DIGIT)) return -1;
    int64_t length = 0;
    for (; http_starts_with(*text, HTTP_DIGIT); *text = slice_skip(*text, 1))
        if (__builtin_mul_overflow(length, 10, &length) ||
            __builtin_add_overflow(length, text->data[0] - '0', &length))
            return -1;
    return length;
}

static void note_lengths(http1_claims *claims, gyre_slice list) {
    do {
        skip_space(&list);
        int64_t length = take_length(&list);
        if (length < 0 || (claims->lengths && claims->length != (uint64_t)length))
            claims->bad_length = true;
        claims->length = (uint64_t)length;
        claims->lengths++;
        skip_space(&list);
    } while (slice_take(&list, SLICE(",")));
    if (list.size) claims->bad_length = true;
}

static void note_host(http1_claims *claims, gyre_slice value) {
    claims->hosts++;
    skip_space(&value);
    http_take_all(&value, HTTP_HOST);
    skip_space(&value);
    if (value.size) claims->bad_host = true;
}

void gyre__http1_note_claims(http1_claims *claims, gyre_slice line) {
    if (take_name(&line, SLICE("content-length")))
        note_lengths(claims, line);
    else if (take_name(&line, SLICE("connection")))
        note_connection(claims, line);
    else if (take_name(&line, SLICE("transfer-encoding")))
        note_codings(claims, line);
    else if (take_name(&line, SLICE("host")))
        note_host(claims, line);
    else if (take_name(&line, SLICE("expect")))
        note_expectations(claims, line);
}

static bool wants_keep_alive(const gyre_http1_head *head, const http1_claims *claims) {
    return !claims->close && (head->minor_version > 0 || claims->keep_alive);
}

int gyre__http1_frame_response(gyre_http1_head *head, const http1_claims *claims,
                               bool answers_head) {
    if (claims->bad_length) return -GYRE_EHTTP_LENGTH;
    /* Something on the way may have framed such a message otherwise, so trust nothing after it. */
    bool ambiguous = claims->has_codings && (claims->lengths || head->minor_version == 0);
    bool switches_protocol = head->status == 101;
    head->keep_alive = wants_keep_alive(head, claims) && !ambiguous && !switches_protocol;
    head->framing = GYRE_HTTP1_LENGTH;
    head->length = 0;

    if (answers_head || head->status < 200 || head->status == 204 || head->status == 304) return 0;
    if (claims->unknown_coding) return -GYRE_EHTTP_CODING;
    if (claims->chunked_codings) {
        head->framing = GYRE_HTTP1_CHUNKED;
    } else if (claims->lengths) {
        head->length = claims->length;
    } else {
        head->framing = GYRE_HTTP1_UNTIL_CLOSE;
        head->keep_alive = false;
    }
    return 0;
}

int gyre__http1_frame_request(gyre_http1_head *head, const http1_claims *claims) {
    if (claims->bad_length || claims->lengths > 1 || (claims->lengths && claims->has_codings))
        return -GYRE_EHTTP_LENGTH;
    bool only_chunked =
        claims->chunked_codings == 1 && !claims->identity_coding && !claims->unknown_coding;
    if (claims->has_codings && (!only_chunked || head->minor_version == 0))
        return -GYRE_EHTTP_CODING;
    if (claims->bad_host || claims->hosts > 1 || (!claims->hosts && head->minor_version > 0))
        return -GYRE_EHTTP_HEADER;

    head->keep_alive = wants_keep_alive(head, claims);
    head->framing = claims->has_codings ? GYRE_HTTP1_CHUNKED : GYRE_HTTP1_LENGTH;
    head->length = claims->length;
    head->upgrade = head->minor_version && claims->upgrade;
    head->expects_continue = head->minor_version && claims->expects_continue;
    head->expects_other = head->minor_version && claims->expects_other;
    return 0;
}
