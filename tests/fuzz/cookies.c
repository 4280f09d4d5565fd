/* A URL on the first line, and then Set-Cookie values. The whole is also read as a cookie file. */
#include <gyre/clock.h>
#include <gyre/cookies.h>
#include <gyre/error.h>
#include <gyre/http1.h>

#include "fuzz.h"

/* Stands in for the loop's, so that an input always does the same. */
int64_t gyre_wall_time(void) {
    return GYRE_SEC(1700000000);
}

static gyre_buffer *header_for(gyre_cookies *jar, gyre_slice address) {
    gyre_url *url;
    gyre_buffer *header = NULL;
    if (gyre_url_parse(&url, address.data, address.size, NULL)) return NULL;
    require(gyre_cookies_append(jar, url, &header) == 0);
    gyre_url_free(url);
    gyre_slice value = gyre_buffer_bytes(header);
    require(value.size <= 64 << 10 && gyre_http_is_value(value));
    return header;
}

/* Stores each line so many times, with `suffix` after it. */
static gyre_cookies *jar_of(const gyre_url *url, gyre_slice lines, gyre_slice suffix, int times) {
    gyre_cookies *jar;
    require(gyre_cookies_new(&jar) == 0);
    while (lines.size) {
        gyre_buffer *line = NULL;
        append(&line, take_line(&lines));
        append(&line, suffix);
        gyre_slice value = exact_copy(gyre_buffer_bytes(line));
        for (int i = 0; i < times; i++)
            require(gyre_cookies_store(jar, url, value) == 0);
        free_copy(value);
        gyre_buffer_free(line);
    }
    return jar;
}

static void check_headers(const gyre_url *url, gyre_slice lines) {
    gyre_cookies *once = jar_of(url, lines, SLICE(""), 1),
                 *twice = jar_of(url, lines, SLICE(""), 2);
    require(same_contents(header_for(once, url->href), header_for(twice, url->href)));
    if (!memmem(url->host.data, url->host.size, "stranger", 8)) {
        require(!header_for(once, SLICE("https://stranger.test/")));
        require(!header_for(once, SLICE("https://stranger.co.uk/")));
    }
    gyre_cookies_free(once);
    gyre_cookies_free(twice);

    gyre_cookies *secure = jar_of(url, lines, SLICE("; Secure"), 1);
    gyre_buffer *plain = NULL;
    append(&plain, SLICE("http://"));
    append(&plain, url->authority);
    append(&plain, url->path);
    require(!header_for(secure, gyre_buffer_bytes(plain)));
    gyre_buffer_free(plain);
    gyre_cookies_free(secure);
}

static void check_file(gyre_slice file, gyre_slice address) {
    gyre_cookies *jar;
    size_t line = 0;
    require(gyre_cookies_new(&jar) == 0);
    int err = gyre_cookies_load(jar, file, &line);
    require(!err || (err == -GYRE_ECOOKIE_FILE && line && line <= file.size));
    gyre_buffer_free(header_for(jar, address));
    gyre_cookies_free(jar);
}

static void check(gyre_slice input) {
    gyre_slice address = take_line(&input);
    gyre_url *url;
    check_file(input, address);
    if (gyre_url_parse(&url, address.data, address.size, NULL)) return;
    check_headers(url, input);
    gyre_url_free(url);
}

static const char *const seeds[] = {
    ("https://www.site.test/a/b\na=1; Domain=.Site.test; Path=/a\nb = \"2\"; Max-Age=60\na=; "
     "max-age=-1"),
    "https://a.co.uk/\n__Host-c=3; Secure; Path=/\nd=4; domain=co.uk\n__secure-e=5",
    "http://[::1]:81/\nf=6; Expires=Wed, 09 Jun 2038 10:18:14 GMT\ng=@@@@2x@",
    ("http://site.test/p\n# Netscape\n.site.test\tTRUE\t/\tFALSE\t0\th\t7\r\n"
     "#HttpOnly_site.test:80\tfalse\t/p\tTRUE\t1900000000.5\ti\t\n"),
    NULL,
};

const struct target cookies_target = {"cookies", check, seeds};
