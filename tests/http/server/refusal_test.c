/* RFC 9112, strictly: a request that could be read in two ways is the connection's last. */
#include "http/server/site.h"

#define POST REQUEST("POST /echo")

/* The request before it is answered, and the one behind it is not. */
static void expect_refused(const char *request, int status, int error) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    expect_ok(gyre_printf(client, GET("/hello") "%s" GET("/hello"), request));
    hear_http(client, HELLO);
    hear_refusal(client, status);
    site_end(NULL);
    expect(site.logged, 2);
    expect(site.outcome.error, error);
}

static void expect_400(int error, const char *const *requests) {
    for (; *requests; requests++)
        expect_refused(*requests, 400, error);
}

#define EXPECT_400(error, ...) expect_400(error, (const char *[]){__VA_ARGS__, NULL})
#define WITH_LENGTH(value) POST "Content-Length:" value "\r\n\r\nabc"

TASK_TEST(conflicting_lengths_get_400) {
    EXPECT_400(-GYRE_EHTTP_LENGTH, WITH_LENGTH(" 3\r\nContent-Length: 0"), WITH_LENGTH(" 3, 0"),
               WITH_LENGTH(" 3\r\ncontent-length: 3"), WITH_LENGTH(" 3, 3"));
}

TASK_TEST(malformed_lengths_get_400) {
    EXPECT_400(-GYRE_EHTTP_LENGTH, WITH_LENGTH(""), WITH_LENGTH(" +3"), WITH_LENGTH(" -3"),
               WITH_LENGTH(" 0x3"), WITH_LENGTH(" 3.0"), WITH_LENGTH(" 3 3"), WITH_LENGTH(" 3,"),
               WITH_LENGTH(" ,3"), WITH_LENGTH(" 9223372036854775808"),
               WITH_LENGTH(" 18446744073709551619"));
}

TASK_TEST(a_length_with_chunked_gets_400) {
    EXPECT_400(-GYRE_EHTTP_LENGTH, POST "Content-Length: 5\r\n" CHUNKED "\r\n0\r\n\r\n",
               POST CHUNKED "Content-Length: 0\r\n\r\n0\r\n\r\n");
}

#define WITH_CODING(value) POST "Transfer-Encoding:" value "\r\n\r\n0\r\n\r\n"

TASK_TEST(any_coding_but_one_chunked_gets_400) {
    EXPECT_400(-GYRE_EHTTP_CODING, WITH_CODING(""), WITH_CODING(" identity"),
               WITH_CODING(" gzip, chunked"), WITH_CODING(" chunked, chunked"),
               WITH_CODING(" chunkedx"), WITH_CODING(" chunked;q=1"),
               "POST /echo HTTP/1.0\r\n" CHUNKED "\r\n0\r\n\r\n");
}

#define WITH_CHUNKS(text) POST CHUNKED "\r\n" text

TASK_TEST(bad_chunks_get_400) {
    EXPECT_400(-GYRE_EHTTP_CHUNK, WITH_CHUNKS("\r\n"), WITH_CHUNKS("x\r\n"),
               WITH_CHUNKS("0x1\r\na\r\n0\r\n\r\n"), WITH_CHUNKS("+1\r\na\r\n0\r\n\r\n"),
               WITH_CHUNKS(" 1\r\na\r\n0\r\n\r\n"), WITH_CHUNKS("1\na\r\n0\r\n\r\n"),
               WITH_CHUNKS("1\r\na\n0\r\n\r\n"), WITH_CHUNKS("1\r\nab\r\n0\r\n\r\n"),
               WITH_CHUNKS("1;a\nb\r\na\r\n0\r\n\r\n"), WITH_CHUNKS("10000000000000001\r\na\r\n"),
               WITH_CHUNKS("0\r\n\n"), WITH_CHUNKS("0\r\nno colon\r\n\r\n"),
               WITH_CHUNKS("0\r\nA: b\r\n c\r\n\r\n"));
}

TASK_TEST(a_bad_chunk_that_comes_late_gets_400) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial_saying(WITH_CHUNKS("1\r\na\r\n"));
    let_others_run();
    say(client, "x\r\n");
    hear_refusal(client, 400);
    site_end(NULL);
}

#define WITH_LINE(line) REQUEST("GET /hello") line "\r\n\r\n"

TASK_TEST(folded_lines_get_400) {
    EXPECT_400(-GYRE_EHTTP_HEADER, WITH_LINE("A: b\r\n c"), WITH_LINE("A: b\r\n\tC: d"),
               "GET /hello HTTP/1.1\r\n Host: test\r\n\r\n");
}

TASK_TEST(a_space_before_the_colon_gets_400) {
    EXPECT_400(-GYRE_EHTTP_HEADER, WITH_LINE("A : b"), WITH_LINE("Content-Length\t: 0"));
}

TASK_TEST(other_malformed_headers_get_400) {
    EXPECT_400(-GYRE_EHTTP_HEADER, WITH_LINE(": b"), WITH_LINE("A"), WITH_LINE("A: b\nC: d"),
               WITH_LINE("A: b\rC: d"), WITH_LINE("A: \x01"), WITH_LINE("\xc3\xa9: b"));
}

TASK_TEST(a_missing_or_doubtful_host_gets_400) {
    EXPECT_400(-GYRE_EHTTP_HEADER, "GET /hello HTTP/1.1\r\n\r\n", (WITH_LINE("Host: test")),
               "GET /hello HTTP/1.1\r\nHost: a b\r\n\r\n",
               "GET /hello HTTP/1.1\r\nHost: a/b\r\n\r\n");
}

TASK_TEST(a_malformed_request_line_gets_400) {
    EXPECT_400(-GYRE_EHTTP_START_LINE, GET(" /hello"), GET("/a b"), GET("/\xff"), GET("/hello\t"),
               "GET /hello\r\n\r\n", "GET /hello HTTP/1.1\nHost: test\n\n",
               "GET /hello http/1.1\r\n\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\x16\x03\x01");
    EXPECT_400(-GYRE_EHTTP_TARGET, GET("hello"), GET("*"), GET("/hello#top"), GET("/a%00"),
               GET("/?a=%00"), GET("ftp://test/"), GET("http:///hello"), GET("http://me@test/"));
}

TASK_TEST(an_unknown_expectation_gets_417) {
    expect_refused(WITH_LINE("Expect: miracles"), 417, -GYRE_EHTTP_EXPECTATION);
}

TRANSPORT_TEST(a_request_that_is_cut_short_gets_400) {
    const char *requests[] = {"GET /hel", POST "Content-Length: 4\r\n\r\nabc",
                              WITH_CHUNKS("0\r\n")};
    site_begin_with(NULL, DEFAULTS);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        gyre_stream *client = dial();
        say(client, requests[i]);
        expect_ok(gyre_shutdown(client));
        hear_refusal(client, 400);
    }
    site_end(NULL);
}
