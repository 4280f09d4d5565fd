/* A stream of requests, or of responses, with their bodies. */
#include <gyre/error.h>
#include <gyre/http1.h>

#include "fuzz.h"

typedef ssize_t (*parse_fn)(gyre_http1_head *head, gyre_slice bytes, size_t seen);

static ssize_t parse_response(gyre_http1_head *head, gyre_slice bytes, size_t seen) {
    return gyre_http1_parse_response(head, bytes, seen, false);
}

static gyre_buffer *transcribe_head(const gyre_http1_head *head) {
    gyre_buffer *transcript = NULL;
    const gyre_slice texts[] = {head->method, head->target, head->reason, head->fields};
    const uint64_t numbers[] = {(uint64_t)head->status, (uint64_t)head->minor_version,
                                head->framing, head->length, head->keep_alive};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        record_text(&transcript, texts[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        record_number(&transcript, numbers[i]);
    return transcript;
}

/* A fault may be noticed later in a head that trickles in, but a good head is the same head. */
static void check_trickle(parse_fn parse, gyre_slice bytes, enum split split) {
    gyre_http1_head whole, trickled;
    ssize_t expected = parse(&whole, bytes, 0), size = 0;
    size_t seen = 0;
    while (!size && seen < bytes.size) {
        size_t arrived = seen + next_piece_size(split, bytes.size - seen);
        size = parse(&trickled, (gyre_slice){bytes.data, arrived}, seen);
        require(size <= 0 || (size_t)size > seen);
        seen = arrived;
    }
    require(size == expected || (expected < 0 && size == 0));
    if (size > 0) require(same_contents(transcribe_head(&whole), transcribe_head(&trickled)));
}

static bool is_number(gyre_slice text, uint64_t number) {
    for (; text.size && number; number /= 10)
        if (text.data[--text.size] != (char)('0' + number % 10)) return false;
    while (slice_take(&text, SLICE("0"))) {
    }
    return !text.size && !number;
}

/* Whoever reads a request's headers must come to the parser's view of where it ends. */
static void check_request_fields(const gyre_http1_head *head) {
    require(gyre_http_is_token(head->method) && head->target.size);
    for (size_t i = 0; i < head->target.size; i++)
        require(head->target.data[i] > ' ' && head->target.data[i] <= '~');
    int lengths = 0, codings = 0, hosts = 0, unread_lines = 0;
    for (size_t i = 0; i < head->fields.size; i++)
        unread_lines += head->fields.data[i] == '\n';
    gyre_http_header header;
    for (gyre_slice rest = head->fields; gyre_http1_next_header(&rest, &header); unread_lines--) {
        require(gyre_http_is_token(header.name) && gyre_http_is_value(header.value));
        hosts += slice_equal_any_case(header.name, SLICE("host"));
        codings += slice_equal_any_case(header.name, SLICE("transfer-encoding"));
        if (!slice_equal_any_case(header.name, SLICE("content-length"))) continue;
        require(is_number(header.value, head->length));
        lengths++;
    }
    require(!unread_lines && lengths + !!codings <= 1 && (lengths || !head->length));
    require(head->framing == (codings ? GYRE_HTTP1_CHUNKED : GYRE_HTTP1_LENGTH));
    require(hosts == 1 || (!hosts && !head->minor_version));
}

static void check_date(gyre_slice text) {
    int64_t seconds, again;
    char written[GYRE_HTTP_DATE_SIZE];
    if (!gyre_http_date_parse(&seconds, text)) return;
    require(gyre_http_date_parse(&again, slice_of(gyre_http_date_format(seconds, written))));
    require(again == seconds);
}

static void check_response_fields(const gyre_http1_head *head) {
    require(head->status >= 100 && head->status <= 999);
    require(head->framing != GYRE_HTTP1_UNTIL_CLOSE || !head->keep_alive);
    bool has_length = false;
    gyre_http_header header;
    for (gyre_slice rest = head->fields; gyre_http1_next_header(&rest, &header);) {
        require(header.name.size && lies_within(header.name, head->fields));
        require(lies_within(header.value, head->fields));
        has_length |= slice_equal_any_case(header.name, SLICE("content-length"));
        check_date(header.value);
    }
    require(has_length || !head->length);
}

struct body_reader {
    gyre_http1_body body;
    gyre_buffer *content;
    size_t used;
};

/* Returns 1 at the end of the message. */
static int read_body(void *arg, gyre_slice piece) {
    struct body_reader *self = arg;
    while (self->body.available || !self->body.done) {
        if (!piece.size) return 0;
        ssize_t used = (ssize_t)min_size(self->body.available, piece.size);
        append(&self->content, (gyre_slice){piece.data, (size_t)used});
        self->body.available -= (size_t)used;
        if (!used) used = gyre_http1_body_advance(&self->body, piece);
        if (used == -GYRE_EHTTP_CHUNK) return (int)used;
        require(used > 0 && (size_t)used <= piece.size);
        piece = slice_skip(piece, (size_t)used);
        self->used += (size_t)used;
    }
    return 1;
}

/* Takes the body off `*bytes`, if it is all there and good. What a strict reader accepts, a
 * tolerant one must read alike. */
static bool take_body(const gyre_http1_head *head, gyre_slice *bytes) {
    struct body_reader whole = {0}, split = {0};
    gyre_http1_body_init(&whole.body, head);
    int outcome = feed(*bytes, WHOLE, read_body, &whole);
    gyre_http1_head other = *head;
    if (outcome == 1) other.method.size = 0;
    gyre_http1_body_init(&split.body, &other);
    require(feed(*bytes, IN_PIECES, read_body, &split) == outcome);
    require(outcome < 0 || whole.used == split.used);
    if (outcome == 1 && head->framing == GYRE_HTTP1_LENGTH) require(whole.used == head->length);
    require(same_contents(whole.content, split.content));
    *bytes = slice_skip(*bytes, whole.used);
    return outcome == 1;
}

static void check_messages(parse_fn parse, gyre_slice bytes) {
    for (int count = 0; count < 4; count++) {
        gyre_http1_head head, unused;
        check_trickle(parse, bytes, IN_PIECES);
        if (!count) check_trickle(parse, bytes, BY_BYTE);
        ssize_t size = parse(&head, bytes, 0);
        if (size <= 0) return;
        require((size_t)size <= min_size(bytes.size, GYRE_HTTP_HEAD_MAX));
        require(parse(&unused, (gyre_slice){bytes.data, (size_t)size - 1}, 0) == 0);
        require(lies_within(head.fields, (gyre_slice){bytes.data, (size_t)size}));
        require(head.length <= INT64_MAX && (head.framing == GYRE_HTTP1_LENGTH || !head.length));
        (parse == parse_response ? check_response_fields : check_request_fields)(&head);
        bytes = slice_skip(bytes, (size_t)size);
        if (!take_body(&head, &bytes)) return;
    }
}

static void check_requests(gyre_slice input) {
    check_messages(gyre_http1_parse_request, input);
}

static void check_responses(gyre_slice input) {
    check_messages(parse_response, input);
}

static const char *const requests[] = {
    "GET /a?b=c HTTP/1.1\r\nHost: site.test:80\r\nConnection: keep-alive, upgrade\r\n\r\n",
    ("\r\nPUT * HTTP/1.0\r\nContent-Length: 03\r\nConnection: close\r\n\r\nabcGET / "
     "HTTP/1.0\r\n\r\n"),
    ("POST / HTTP/1.1\r\nhost: [::1]\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
     "2 ;a=\"b\\\"\";c = d\r\nhi\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n"),
    "GET / HTTP/1.1\r\nHost: a\r\n@@@@0Accept: text/plain\r\n@\r\n",
    NULL,
};

static const char *const responses[] = {
    "HTTP/1.1 200 OK\r\nContent-Length: 2, 2\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT\r\n\r\nhi",
    "\nHTTP/1.1 100\n\nHTTP/1.0  304 Same\nConnection : keep-alive,\n close\nodd line\n\n",
    ("HTTP/1.1 206 Part\r\nTransfer-Encoding: identity, chunked\r\n\r\n"
     "3 ;x\nabc\r\n0\r\nanything\r\n\r\n"),
    "HTTP/1.0 404 Gone\r\nExpires: Tuesday, 29-Feb-00 23:59:59 GMT\r\n@@@@0A: b\r\n@\r\nthe rest",
    NULL,
};

const struct target request_target = {"request", check_requests, requests};
const struct target response_target = {"response", check_responses, responses};
