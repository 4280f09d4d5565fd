#include <sys/mman.h>

#include "http/server/site.h"

static int with_status(gyre_http_exchange *exchange, void *unused) {
    gyre_http_add_header(exchange, "Set-Cookie", "a=1");
    gyre_http_add_header(exchange, "Set-Cookie", "b=2");
    int status = (int)strtol(exchange->query, NULL, 10);
    expect_ok(gyre_http_respond(exchange, status, "a/b", "body", 4));
    expect(answer_hello(exchange, NULL), -EALREADY);
    expect(gyre_http_add_header(exchange, "Too", "late"), -EALREADY);
    return 0;
}

#define TYPE "Content-Type: a/b\r\n"
#define COOKIES "Set-Cookie: a=1\r\nSet-Cookie: b=2\r\n\r\n"

TASK_TEST(the_server_frames_each_status) {
    site_begin_with(with_status, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/?204"), "HTTP/1.1 204 No Content\r\n" TYPE COOKIES);
    converse(client, GET("/?304"), "HTTP/1.1 304 Not Modified\r\n" TYPE COOKIES);
    converse(client, GET("/?205"),
             "HTTP/1.1 205 Reset Content\r\n" TYPE "Content-Length: 0\r\n" COOKIES);
    converse(client, GET("/?599"), "HTTP/1.1 599 \r\n" TYPE "Content-Length: 4\r\n" COOKIES "body");
    site_end(client);
}

/* The query is the length to declare, and a '!' behind it asks for a failure. */
static int stream_words(gyre_http_exchange *exchange, void *unused) {
    gyre_stream *body;
    char *order;
    expect_ok(
        gyre_http_respond_stream(exchange, 200, NULL, strtol(exchange->query, &order, 10), &body));
    int err = gyre_write(body, "one", 3) ?: gyre_write(body, "", 0) ?: gyre_printf(body, "t%s", "wo");
    return err ?: *order == '!' ? -EDOM : 0;
}

#define WORD_CHUNKS OK CHUNKED "\r\n3\r\none\r\n3\r\ntwo\r\n"

TRANSPORT_TEST(a_streamed_body_has_a_length_or_chunks_or_an_end) {
    site_begin_with(stream_words, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/?6"), OK "Content-Length: 6\r\n\r\nonetwo");
    converse(client, GET("/?-1"), WORD_CHUNKS "0\r\n\r\n");
    converse(client, "GET /?-1 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", OK CLOSE "\r\nonetwo");
    hear_end(client);
    site_end(NULL);
}

static void expect_cut_short(const char *request, const char *response, int error) {
    gyre_stream *client = dial_saying(request);
    hear_http(client, response);
    hear_end(client);
    expect(serving.last_error, error);
}

TASK_TEST(a_response_that_goes_wrong_cannot_pass_for_whole) {
    site_begin_with(stream_words, DEFAULTS);
    expect_cut_short(GET("/?-1!") GET("/hello"), WORD_CHUNKS, -EDOM);
    expect_cut_short(GET("/?5") GET("/hello"), OK "Content-Length: 5\r\n\r\none", -EMSGSIZE);
    expect_cut_short(GET("/?7") GET("/hello"), OK "Content-Length: 7\r\n\r\nonetwo",
                     -GYRE_EHTTP_UNANSWERED);
    expect(hear_out(dial_saying("GET /?-1! HTTP/1.0\r\n\r\n")), -ECONNRESET);
    site_end(NULL);
}

TASK_TEST(head_gets_the_headers_and_no_body) {
    site_begin_with(stream_words, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, REQUEST("HEAD /hello") "\r\n", OK "Content-Length: 5\r\n\r\n");
    converse(client, REQUEST("HEAD /?6") "\r\n", OK "Content-Length: 6\r\n\r\n");
    converse(client, REQUEST("HEAD /?-1") "\r\n" GET("/hello"), OK CHUNKED "\r\n" HELLO);
    site_end(client);
}

static int neglect(gyre_http_exchange *exchange, void *unused) {
    gyre_http_add_header(exchange, "Cache-Control", "max-age=1000");
    return *exchange->query ? -EDOM : 0;
}

TASK_TEST(a_handler_that_does_not_answer_gets_500) {
    site_begin_with(neglect, DEFAULTS);
    gyre_stream *client = dial_saying(GET("/?fail"));
    hear_status(client, 500, "");
    expect(serving.last_error, -EDOM);
    say(client, GET("/"));
    hear_status(client, 500, "");
    expect(serving.last_error, -GYRE_EHTTP_UNANSWERED);
    site_end(client);
}

static int retype(gyre_http_exchange *exchange, void *unused) {
    gyre_http_add_header(exchange, "content-type", "c/d");
    return *exchange->query ? -EDOM : gyre_http_respond(exchange, 200, "a/b", "x", 1);
}

TASK_TEST(a_response_has_one_type) {
    site_begin_with(retype, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/"), OK "Content-Length: 1\r\ncontent-type: c/d\r\n\r\nx");
    say(client, GET("/?fail"));
    hear_status(client, 500, "");
    site_end(client);
}

static int reflect(gyre_http_exchange *exchange, void *unused) {
    gyre_http_add_header(exchange, gyre_http_query(exchange, "name") ?: "A",
                         gyre_http_query(exchange, "value") ?: "b");
    int status = (int)strtol(gyre_http_query(exchange, "status") ?: "200", NULL, 10);
    return gyre_http_respond(exchange, status, gyre_http_query(exchange, "type"), "", 0);
}

TASK_TEST(a_handlers_text_cannot_split_a_response) {
    const char *queries[] = {
        "value=a%0D%0AB:+c", "value=a%0Ab",         "value=a%0Db",
        "value=%7F",         "name=A:+b%0D%0AC",    "name=",
        "name=A+",           "name=content-LENGTH", "name=Transfer-Encoding",
        "name=Connection",   "name=Date",           "type=a%0D%0A%0D%0Abody",
        "status=100",        "status=1000",
    };
    site_begin_with(reflect, DEFAULTS);
    gyre_stream *client = dial();
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        expect_ok(gyre_printf(client, GET("/?%s"), queries[i]));
        hear_status(client, 500, "");
        expect(site.outcome.error, -EINVAL);
    }
    converse(client, GET("/?value=c%09d"), OK "Content-Length: 0\r\nA: c\td\r\n\r\n");
    converse(client, GET("/?name=Connection&value=close"), OK "Content-Length: 0\r\n" CLOSE "\r\n");
    hear_end(client);
    site_end(NULL);
}

enum {
    FILE_SIZE = 1000000,
    OFFSET = 7
};

static int file;
static char *contents;

/* The query is the size, and the method tells where it comes from. */
static int send_part(gyre_http_exchange *exchange, void *unused) {
    size_t size = strtoul(exchange->query, NULL, 10);
    return strcmp(exchange->method, "MEMORY") == 0
               ? gyre_http_respond(exchange, 200, NULL, contents + OFFSET, size)
               : gyre_http_respond_file(exchange, 200, NULL, file, OFFSET, size);
}

static void expect_part(gyre_stream *client, const char *method, size_t size) {
    char head[128];
    snprintf(head, sizeof head, HELLO OK "Content-Length: %zu\r\n\r\n", size);
    expect_ok(gyre_printf(client, GET("/hello") REQUEST("%s /?%zu") "\r\n", method, size));
    hear_http(client, head);
    const char *data;
    expect(gyre_peek(client, size, &data), size);
    require(matches_pattern(data, size, OFFSET));
    gyre_consume(client, size);
}

TRANSPORT_TEST(bodies_of_any_size_come_from_memory_or_a_file) {
    contents = make_pattern(FILE_SIZE);
    file = memfd_create("body", 0);
    expect(write(file, contents, FILE_SIZE), FILE_SIZE);
    site_begin_with(send_part, DEFAULTS);
    gyre_stream *client = dial();
    const size_t sizes[] = {0, 1, 4096, 32768, 32769, FILE_SIZE - OFFSET};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        expect_part(client, "MEMORY", sizes[i]);
        expect_part(client, "GET", sizes[i]);
    }
    converse(client, REQUEST("HEAD /?9") "\r\n" GET("/hello"),
             OK "Content-Length: 9\r\n\r\n" HELLO);
    say(client, GET("/?1000000"));
    hear_out(client);
    site_end(NULL);
    expect(site.outcome.error, -GYRE_EEOF);
    close(file);
    free(contents);
}

static int stream_file(gyre_http_exchange *exchange, void *unused) {
    gyre_stream *body;
    int64_t length = strtol(exchange->query, NULL, 10);
    expect_ok(gyre_http_respond_stream(exchange, 200, NULL, length, &body));
    return gyre_write_file(body, file, 1, 2) ?: gyre_write(body, "-", 1) ?: gyre_write_file(body, file, 0, 4);
}

TRANSPORT_TEST(a_streamed_body_takes_parts_of_files) {
    file = memfd_create("body", 0);
    expect(write(file, "abcd", 4), 4);
    site_begin_with(stream_file, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/?7"), OK "Content-Length: 7\r\n\r\nbc-abcd");
    converse(client, REQUEST("HEAD /?7") "\r\n", OK "Content-Length: 7\r\n\r\n");
    converse(client, GET("/?-1"), OK CHUNKED "\r\n2\r\nbc\r\n1\r\n-\r\n4\r\nabcd\r\n0\r\n\r\n");
    converse(client, GET("/?6"), OK "Content-Length: 6\r\n\r\nbc-");
    hear_end(client);
    site_end(NULL);
    expect(site.outcome.error, -EMSGSIZE);
    expect(site.outcome.bytes, 3);
    close(file);
}

static int stream_large_file(gyre_http_exchange *exchange, void *unused) {
    gyre_stream *body;
    site.waiting++;
    return gyre_http_respond_stream(exchange, 200, NULL, -1, &body)
               ?: gyre_write_file(body, file, 0, 1 << 30);
}

TASK_TEST(a_file_that_waits_for_its_reader_holds_no_buffer) {
    file = memfd_create("body", 0);
    expect_ok(ftruncate(file, 1 << 30));
    site_begin_with(stream_large_file, DEFAULTS);
    let_others_run();
    size_t before = bytes_allocated();
    int client = connect_plainly(&serving.address);
    send_text(client, GET("/"));
    await_count(&site.waiting, 1);
    let_others_run();
    require(bytes_allocated() < before + (64 << 10));
    reset(client);
    site_end(NULL);
    close(file);
}

static int send_events(gyre_http_exchange *exchange, void *unused) {
    const gyre_http_event first = {.data = "a\r\nb\rc\n\nid: 9", .name = "n", .id = "1"};
    expect(gyre_http_send_event(exchange, &first), -EINVAL);
    expect_ok(gyre_http_respond_events(exchange));
    expect(gyre_http_send_event(exchange, &(gyre_http_event){.name = "a\nb"}), -EINVAL);
    expect(gyre_http_send_event(exchange, &(gyre_http_event){.id = "a\rb"}), -EINVAL);
    return gyre_http_send_event(exchange, &first) ?: wait_at_gate() ?: gyre_http_send_event(
               exchange, &(gyre_http_event){.comment = "hi", .retry = GYRE_SEC(2)});
}

#define EVENTS_HEAD(more)                                                                          \
    OK "Content-Type: text/event-stream\r\n" CHUNKED more "Cache-Control: no-cache\r\n\r\n"
#define FIRST_EVENT "3b\r\nevent: n\nid: 1\ndata: a\ndata: b\ndata: c\ndata: \ndata: id: 9\n\n\r\n"

TRANSPORT_TEST(events_are_sent_as_they_happen) {
    site_begin_with(send_events, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/"), EVENTS_HEAD("") FIRST_EVENT);
    gyre_event_set(&site.gate);
    hear(client, "12\r\n: hi\nretry: 2000\n\n\r\n0\r\n\r\n");
    converse(client, REQUEST("HEAD /") "\r\n", EVENTS_HEAD(CLOSE));
    hear_end(client);
    site_end(NULL);
    expect(serving.errors, 0);
}

TRANSPORT_TEST(a_stop_ends_event_streams_in_good_order) {
    site_begin_with(send_events, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/"), EVENTS_HEAD("") FIRST_EVENT);
    gyre_event_set(&serving.stop);
    hear(client, "0\r\n\r\n");
    hear_end(client);
    site_end(NULL);
    expect(site.outcome.error, 0);
}

TEST(dates_are_written_as_http_has_them) {
    char text[GYRE_HTTP_DATE_SIZE];
    assert_string_equal(gyre_http_date_format(784111777, text), "Sun, 06 Nov 1994 08:49:37 GMT");
    assert_string_equal(gyre_http_date_format(INT64_MIN, text), "Mon, 01 Jan 1601 00:00:00 GMT");
    assert_string_equal(gyre_http_date_format(INT64_MAX, text), "Fri, 31 Dec 9999 23:59:59 GMT");
}
