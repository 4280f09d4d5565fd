#include <gyre/cookies.h>

#include "support/test.h"

static gyre_cookies *jar;

static gyre_url *url_of(const char *text) {
    gyre_url *url;
    expect_ok(gyre_url_parse(&url, text, strlen(text), NULL));
    return url;
}

static void store(const char *from, const char *set_cookie) {
    gyre_url *url = url_of(from);
    expect_ok(gyre_cookies_store(jar, url, (gyre_slice){set_cookie, strlen(set_cookie)}));
    gyre_url_free(url);
}

static const char *header_for(const char *to) {
    static char text[(64 << 10) + 1];
    gyre_url *url = url_of(to);
    gyre_buffer *header = NULL;
    expect_ok(gyre_cookies_append(jar, url, &header));
    gyre_slice bytes = gyre_buffer_bytes(header);
    memcpy(text, bytes.data, bytes.size);
    text[bytes.size] = '\0';
    gyre_buffer_free(header);
    gyre_url_free(url);
    return text;
}

TEST(a_cookie_goes_only_where_it_may) {
    static const struct {
        const char *from, *set_cookie, *to, *sent;
    } cases[] = {
        {"http://a.test/", " n = v w ; x", "http://a.test:81/", "n=v w"},
        {"http://a.test/", "n=v", "http://b.a.test/", ""},
        {"http://a.test/", "n", "http://a.test/", ""},
        {"http://a.test/", "n=v\rX: y", "http://a.test/", ""},
        {"http://b.a.test/", "n=v; Domain=.A.test", "http://c.a.test/", "n=v"},
        {"http://ba.test/", "n=v; Domain=a.test", "http://a.test/", ""},
        {"http://a.test/", "n=v; Domain=b.a.test", "http://b.a.test/", ""},
        {"http://a.co.uk/", "n=v; Domain=co.uk", "http://a.co.uk/", ""},
        {"http://a.co.uk./", "n=v; Domain=co.uk.", "http://b.co.uk./", ""},
        {"http://co.uk/", "n=v; Domain=co.uk", "http://co.uk/", "n=v"},
        {"http://co.uk/", "n=v; Domain=co.uk", "http://a.co.uk/", ""},
        {"http://127.0.0.1/", "n=v; Domain=0.0.1", "http://127.0.0.1/", ""},
        {"http://127.0.0.1/", "n=v; Domain=127.0.0.1", "http://127.0.0.1/", "n=v"},
        {"http://[::1]/", "n=v", "http://[::1]/", "n=v"},
        {"http://a.test/p/q", "n=v", "http://a.test/p", "n=v"},
        {"http://a.test/p/q", "n=v; Path=x", "http://a.test/", ""},
        {"http://a.test/", "n=v; Path=/p", "http://a.test/pq", ""},
        {"http://a.test/", "n=v; Path=/p", "http://a.test/p/q", "n=v"},
        {"https://a.test/", "n=v; secure", "http://a.test/", ""},
        {"http://a.test/", "n=v; Secure", "https://a.test/", ""},
        {"https://a.test/", "__secure-n=v", "https://a.test/", ""},
        {"https://a.test/", "__Secure-n=v; Secure", "https://a.test/", "__Secure-n=v"},
        {"https://a.test/", "__Host-n=v; Secure", "https://a.test/", ""},
        {"https://a.test/", "__Host-n=v; Secure; Path=/; Domain=a.test", "https://a.test/", ""},
        {"https://a.test/", "__Host-n=v; Secure; Path=/", "https://a.test/", "__Host-n=v"},
        {"http://a.test/", "n=v; Max-Age=-1", "http://a.test/", ""},
        {"http://a.test/", "n=v; Max-Age=99999999999999999999999", "http://a.test/", "n=v"},
        {"http://a.test/", "n=v; Max-Age=999; Expires=1 Jan 1970 0:0:0", "http://a.test/", "n=v"},
        {"http://a.test/", "n=v; Expires=30 Feb 1994 08:49:37", "http://a.test/", "n=v"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_ok(gyre_cookies_new(&jar));
        store(cases[i].from, cases[i].set_cookie);
        if (strcmp(header_for(cases[i].to), cases[i].sent) != 0)
            fail_at(cases[i].set_cookie, __FILE__, __LINE__);
        gyre_cookies_free(jar);
    }
}

TEST(cookies_keep_their_place_when_replaced) {
    expect_ok(gyre_cookies_new(&jar));
    store("https://b.a.test/", "a=1; Domain=a.test");
    store("https://b.a.test/", "b=2; Secure");
    store("https://b.a.test/", "c=3; Path=/p");
    store("https://b.a.test/", "a=4; Domain=a.test");
    store("http://b.a.test/", "b=5");
    assert_string_equal(header_for("https://b.a.test/p"), "c=3; a=4; b=2");
    store("https://b.a.test/", "c=; Path=/p; Max-Age=0");
    assert_string_equal(header_for("https://b.a.test/p"), "a=4; b=2");
    gyre_cookies_free(jar);
}

static int64_t seconds;

static int64_t read_test_clock(void) {
    return GYRE_SEC(seconds);
}

static int watch_cookies_expire(void *unused) {
    expect_ok(gyre_cookies_new(&jar));
    seconds = 784111776;
    store("http://a.test/", "a=1; Expires=Sun, 06 Nov 1994 08:49:37 GMT");
    store("http://a.test/", "b=1; Expires=Sunday, 06-Nov-94 08:49:37 GMT");
    store("http://a.test/", "c=1; Expires=Sun Nov  6 08:49:37 1994");
    store("http://a.test/", "d=1; Max-Age=1");
    store("http://a.test/", "e=1");
    assert_string_equal(header_for("http://a.test/"), "a=1; b=1; c=1; d=1; e=1");
    seconds++;
    assert_string_equal(header_for("http://a.test/"), "e=1");
    gyre_cookies_free(jar);
    return 0;
}

TEST(cookies_expire_by_the_loop_s_clock) {
    gyre_system system = *gyre_system_real();
    system.wall_time = read_test_clock;
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &system}, watch_cookies_expire, NULL));
}

TEST(the_jar_is_bounded) {
    char text[5000];
    expect_ok(gyre_cookies_new(&jar));
    snprintf(text, sizeof text, "n=%04096d", 0);
    store("http://a.test/", text);
    assert_string_equal(header_for("http://a.test/"), "");
    for (int i = 0; i <= 150; i++) {
        snprintf(text, sizeof text, "n%d=%04000d", i, 0);
        store("http://a.test/", text);
    }
    expect(strncmp(header_for("http://a.test/"), "n1=", 3), 0);
    expect(strlen(header_for("http://a.test/")) / 4000, 16);
    for (int i = 0; i <= 10000; i++) {
        snprintf(text, sizeof text, "http://h%d.test/", i);
        store(text, "n=v");
        assert_string_equal(header_for("http://h0.test/"), "n=v");
    }
    assert_string_equal(header_for("http://h1.test/"), "");
    assert_string_equal(header_for("http://h2.test/"), "n=v");
    gyre_cookies_free(jar);
}

TEST(random_text_never_breaks_a_header) {
    static const char *const words[] = {
        "a", "=",       "=",    ";",     " ",        "\n", "\r",       ".",
        "/", "Domain=", "test", "Path=", "Max-Age=", "9",  "Expires=", "1:2:3 "};
    expect_ok(gyre_cookies_new(&jar));
    for (int round = 0; round < 5000; round++) {
        char text[256] = "", *end = text;
        for (uint32_t count = random_below(12); count; count--)
            end = stpcpy(end, words[random_below(sizeof words / sizeof *words)]);
        store("http://a.test/", text);
        gyre_cookies_load(jar, (gyre_slice){text, strlen(text)}, &(size_t){0});
        require(!strpbrk(header_for("http://a.test/"), "\r\n"));
        assert_string_equal(header_for("http://b.test/"), "");
    }
    gyre_cookies_free(jar);
}

TEST(a_cookie_file_loads_up_to_its_faulty_line) {
    static const char file[] = "# Netscape HTTP Cookie File\r\n\n"
                               ".A.test\tTRUE\t/\tFALSE\t0\ta\t1\r\n"
                               "#HttpOnly_b.a.test:81\tFALSE\t/\tTRUE\t99999999999\tb\t\n"
                               "b.a.test\tFALSE\t/\tFALSE\t1\tc\t3\n"
                               "b.a.test FALSE / FALSE 0 d 4";
    expect_ok(gyre_cookies_new(&jar));
    size_t line, nth = 1;
    int err;
    do {
        fail_allocation(nth++);
    } while ((err = gyre_cookies_load(jar, (gyre_slice){file, sizeof file - 1}, &line)) == -ENOMEM);
    fail_allocation(0);
    expect(err, -GYRE_ECOOKIE_FILE);
    expect(line, 6);
    assert_string_equal(header_for("https://b.a.test/"), "a=1; b=");
    assert_string_equal(header_for("http://b.a.test/"), "a=1");
    gyre_cookies_free(jar);
}
