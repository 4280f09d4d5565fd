/* Reading a head's lines. Nothing is kept between calls: a head that arrives whole is read in one
 * pass, and one that does not is read again once its end has come. */
#include "base/util.h"
#include "http/http1_framing.h"
#include "http/http1_text.h"

#include <gyre/error.h>

/* What a step returns, unless it returns an error. */
enum {
    INCOMPLETE,
    TAKEN
};

enum {
    STRAY_LINE_BYTES_MAX = 128,
    /* Up to this size a head is read again on every call, so another protocol fails at once. */
    ALWAYS_REREAD_SIZE = 2 * STRAY_LINE_BYTES_MAX,
};

/* Takes `literal`. Gives `error` as soon as the text cannot turn out to start with it. */
static inline int expect(gyre_slice *text, gyre_slice literal, int error) {
    if (likely(slice_take(text, literal))) return TAKEN;
    return slice_starts_with(literal, *text) ? INCOMPLETE : error;
}

static inline int take_version(gyre_http1_head *head, gyre_slice *text) {
    int step = expect(text, SLICE("HTTP/1."), -GYRE_EHTTP_START_LINE);
    if (step != TAKEN) return step;
    if (!text->size) return INCOMPLETE;
    if (!http_starts_with(*text, HTTP_DIGIT)) return -GYRE_EHTTP_START_LINE;
    head->minor_version = text->data[0] - '0';
    *text = slice_skip(*text, 1);
    return TAKEN;
}

static int take_status_line(gyre_http1_head *head, gyre_slice *text) {
    if (http_take_all(text, HTTP_LINE_BREAK).size > STRAY_LINE_BYTES_MAX)
        return -GYRE_EHTTP_START_LINE;
    int step = take_version(head, text);
    if (step != TAKEN) return step;
    const char *newline = memchr(text->data, '\n', text->size);
    if (!newline) return INCOMPLETE;
    gyre_slice line = slice_between(text->data, newline);
    *text = slice_skip(*text, line.size + 1);

    gyre_slice gap = http_take_all(&line, HTTP_BLANK);
    gyre_slice code = http_take_all(&line, HTTP_DIGIT);
    if (!gap.size || code.size != 3 || code.data[0] == '0') return -GYRE_EHTTP_START_LINE;
    head->status = (code.data[0] - '0') * 100 + (code.data[1] - '0') * 10 + (code.data[2] - '0');
    head->reason = slice_trim(line);
    head->method = head->target = SLICE("");
    return TAKEN;
}

/* Takes one or more bytes of a class, and the delimiter that must follow them. */
static inline int take_word(gyre_slice *text, gyre_slice *word, unsigned wanted,
                            gyre_slice delimiter, int error) {
    *word = http_take_all(text, wanted);
    return !word->size && text->size ? error : expect(text, delimiter, error);
}

static int take_request_line(gyre_http1_head *head, gyre_slice *text) {
    const int error = -GYRE_EHTTP_START_LINE;
    for (size_t stray = 0; http_starts_with(*text, HTTP_LINE_BREAK); stray += 2) {
        int step = stray < STRAY_LINE_BYTES_MAX ? expect(text, SLICE("\r\n"), error) : error;
        if (step != TAKEN) return step;
    }
    head->status = 0;
    head->reason = SLICE("");
    int step = take_word(text, &head->method, HTTP_TOKEN, SLICE(" "), error);
    if (step == TAKEN) step = take_word(text, &head->target, HTTP_TARGET, SLICE(" "), error);
    if (step == TAKEN) step = take_version(head, text);
    return step == TAKEN ? expect(text, SLICE("\r\n"), error) : step;
}

static int take_tolerant_fields(gyre_http1_head *head, gyre_slice *text, http1_claims *claims) {
    for (gyre_slice rest = *text; rest.size;) {
        const char *start = rest.data;
        if (slice_take(&rest, SLICE("\r\n")) || slice_take(&rest, SLICE("\n"))) {
            head->fields = slice_between(text->data, start);
            *text = rest;
            return TAKEN;
        }
        gyre_slice line = http_take_folded_line(&rest);
        if (http1_may_claim(line)) gyre__http1_note_claims(claims, line);
    }
    return INCOMPLETE;
}

static int take_strict_fields(gyre_http1_head *head, gyre_slice *text, http1_claims *claims) {
    const int error = -GYRE_EHTTP_HEADER;
    gyre_slice rest = *text;
    while (!http_starts_with(rest, HTTP_LINE_BREAK)) {
        gyre_slice name;
        int step = take_word(&rest, &name, HTTP_TOKEN, SLICE(":"), error);
        if (step != TAKEN) return step;
        gyre_slice line = slice_between(name.data, slice_end(http_take_all(&rest, HTTP_VALUE)));
        step = expect(&rest, SLICE("\r\n"), error);
        if (step != TAKEN) return step;
        if (http1_may_claim(line)) gyre__http1_note_claims(claims, line);
    }
    head->fields = slice_between(text->data, rest.data);
    *text = rest;
    return expect(text, SLICE("\r\n"), error);
}

static bool has_blank_line(gyre_slice text) {
    for (const char *newline; (newline = memchr(text.data, '\n', text.size));) {
        text = slice_between(newline + 1, slice_end(text));
        if (slice_starts_with(text, SLICE("\n")) || slice_starts_with(text, SLICE("\r\n")))
            return true;
    }
    return false;
}

static bool worth_reading(gyre_slice bytes, size_t seen) {
    if (bytes.size <= seen) return false;
    if (seen <= ALWAYS_REREAD_SIZE || bytes.size >= GYRE_HTTP_HEAD_MAX) return true;
    /* A blank line may have begun in the last two bytes that were seen. */
    return has_blank_line(slice_skip(bytes, seen - 2));
}

static gyre_slice within_cap(gyre_slice bytes) {
    return (gyre_slice){bytes.data, min_size(bytes.size, GYRE_HTTP_HEAD_MAX)};
}

static int unfinished(int step, gyre_slice bytes) {
    bool full = bytes.size >= GYRE_HTTP_HEAD_MAX;
    return step == INCOMPLETE && full ? -GYRE_EHTTP_HEAD_TOO_LARGE : step;
}

ssize_t gyre_http1_parse_response(gyre_http1_head *head, gyre_slice bytes, size_t seen,
                                  bool answers_head) {
    if (!worth_reading(bytes, seen)) return INCOMPLETE;
    gyre_slice rest = within_cap(bytes);
    http1_claims claims = {0};
    int step = take_status_line(head, &rest);
    if (step == TAKEN) step = take_tolerant_fields(head, &rest, &claims);
    if (step != TAKEN) return unfinished(step, bytes);
    return gyre__http1_frame_response(head, &claims, answers_head) ?: rest.data - bytes.data;
}

ssize_t gyre_http1_parse_request(gyre_http1_head *head, gyre_slice bytes, size_t seen) {
    if (!worth_reading(bytes, seen)) return INCOMPLETE;
    gyre_slice rest = within_cap(bytes);
    http1_claims claims = {0};
    int step = take_request_line(head, &rest);
    if (step == TAKEN) step = take_strict_fields(head, &rest, &claims);
    if (step != TAKEN) return unfinished(step, bytes);
    return gyre__http1_frame_request(head, &claims) ?: rest.data - bytes.data;
}
