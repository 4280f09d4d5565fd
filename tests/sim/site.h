/* A small web site on two origins, drawn from gyre_random, whose every body can be worked out. */
#ifndef GYRE_TESTS_SIM_SITE_H
#define GYRE_TESTS_SIM_SITE_H

#include <gyre/http_client.h>
#include <gyre/http_server.h>

#include "support/test.h"

enum {
    PAGES = 10,
    LINKS = 3,
    ORIGINS = 2,
    POSTS = 4,
    LARGEST_BODY = 80000,
};

#define ROBOTS_TXT "User-agent: *\nDisallow: /secret\n"

enum protocol {
    PLAIN,
    HTTPS,
    HTTP2,
    PROTOCOLS
};

enum manner {
    WHOLE,
    CHUNKED,
    DRIPPING,
    CLOSING,         /* its connection serves no other */
    BUSY_AT_FIRST,   /* a 503 */
    BREAKS_AT_FIRST, /* half-way through a chunked body */
    MOVED,           /* to its first link */
    MISSING,
    FORBIDDEN, /* by robots.txt */
    MANNERS
};

struct page {
    enum manner manner;
    size_t origin, filler;
    size_t links[LINKS];
    int requests;
};

extern struct site {
    char origins[ORIGINS][64]; /* for the caller to fill in: "http://a.test" */
    struct page pages[PAGES];
    int posts[POSTS]; /* how often each has reached its handler */
} site;

/* GET /page/N and /robots.txt, and POST /echo/N. */
extern const gyre_http_route site_routes[];

/* servers.c: as gyre_http_serve; and what a client needs for `site.origins`. */
int site_serve(gyre_listener *listener, enum protocol protocol, gyre_http_server_options options);
gyre_http_client_options site_client_options(void);

size_t draw(size_t limit);
void site_draw(void);

/* In a buffer that the next call uses again. */
const char *page_url(size_t number);
gyre_slice page_body(size_t number);

/* Aborts unless it is the URL of a page. */
size_t page_number(gyre_slice url);

void require_body(size_t number, gyre_slice body);

/* LARGEST_BODY bytes of text. */
const char *filler(void);

#endif
