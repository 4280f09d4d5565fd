#include "sim/site.h"

struct site site;

size_t draw(size_t limit) {
    require(limit);
    return (size_t)(gyre_random() % limit);
}

const char *filler(void) {
    static char text[LARGEST_BODY + PAGES];
    for (size_t i = text[0] ? sizeof text : 0; i < sizeof text; i++)
        text[i] = (char)('a' + (unsigned char)pattern_at(i) % 26);
    return text;
}

void site_draw(void) {
    site = (struct site){0};
    for (size_t i = 0; i < PAGES; i++) {
        struct page *page = &site.pages[i];
        page->manner = (enum manner)draw(i ? MANNERS : MOVED);
        page->origin = draw(ORIGINS);
        page->filler = draw(draw(16) ? 2000 : LARGEST_BODY);
        for (size_t link = 0; link < LINKS; link++)
            page->links[link] = draw(PAGES);
        if (page->manner == MOVED) page->links[0] = draw(i); /* so there is no circle */
    }
}

const char *page_url(size_t number) {
    static char url[100];
    snprintf(url, sizeof url, "%s/%s/%zu", site.origins[site.pages[number].origin],
             site.pages[number].manner == FORBIDDEN ? "secret" : "page", number);
    return url;
}

size_t page_number(gyre_slice url) {
    require(url.size);
    size_t number = (size_t)(url.data[url.size - 1] - '0');
    require(number < PAGES && strlen(page_url(number)) == url.size &&
            !memcmp(page_url(number), url.data, url.size));
    return number;
}

gyre_slice page_body(size_t number) {
    static char body[LARGEST_BODY + 512];
    const struct page *page = &site.pages[number];
    char *end = body;
    for (size_t link = 0; link < LINKS; link++) {
        size_t size = page->filler / LINKS;
        end += sprintf(end, "<a href='%s'>", page_url(page->links[link]));
        end = mempcpy(end, filler() + number + link * size, size);
    }
    return (gyre_slice){body, (size_t)(end - body)};
}

void require_body(size_t number, gyre_slice body) {
    gyre_slice right = page_body(number);
    expect(body.size, right.size);
    require(!memcmp(body.data, right.data, right.size));
}

static int send_in_pieces(gyre_http_exchange *exchange, const struct page *page, gyre_slice body) {
    bool breaks = page->manner == BREAKS_AT_FIRST && page->requests == 1;
    gyre_stream *out;
    int err = gyre_http_respond_stream(exchange, 200, GYRE_HTTP_HTML,
                                       page->manner == DRIPPING ? (int64_t)body.size : -1, &out);
    for (size_t sent = 0, size; !err && sent < body.size; sent += size) {
        if (breaks && sent) return gyre_flush(out) ?: -EIO;
        size = 1 + draw(body.size - (sent ?: 1));
        err = gyre_write(out, body.data + sent, size);
        if (!err && page->manner == DRIPPING) err = gyre_sleep(GYRE_MSEC((int64_t)draw(100)));
    }
    return err;
}

static int serve_page(gyre_http_exchange *exchange, void *unused) {
    size_t number = strtoul(gyre_http_param(exchange, "number"), NULL, 10);
    require(number < PAGES);
    struct page *page = &site.pages[number];
    page->requests++;
    if (page->manner == MISSING) return gyre_http_respond_status(exchange, 404);
    if (page->manner == BUSY_AT_FIRST && page->requests == 1) {
        gyre_http_add_header(exchange, "Retry-After", "2");
        return gyre_http_respond_status(exchange, 503);
    }
    if (page->manner == MOVED) {
        gyre_http_add_header(exchange, "Location", page_url(page->links[0]));
        return gyre_http_respond_status(exchange, 302);
    }
    if (page->manner == CLOSING) gyre_http_add_header(exchange, "Connection", "close");
    gyre_slice body = page_body(number);
    char *copy = malloc(body.size);
    require(copy);
    body.data = memcpy(copy, body.data, body.size);
    int err = page->manner == CHUNKED || page->manner == DRIPPING || page->manner == BREAKS_AT_FIRST
                  ? send_in_pieces(exchange, page, body)
                  : gyre_http_respond(exchange, 200, GYRE_HTTP_HTML, body.data, body.size);
    free(copy);
    return err;
}

static int serve_robots(gyre_http_exchange *exchange, void *unused) {
    return gyre_http_respondf(exchange, 200, GYRE_HTTP_TEXT, ROBOTS_TXT);
}

/* A body that the server takes for whole must be. */
static int echo(gyre_http_exchange *exchange, void *unused) {
    size_t number = strtoul(gyre_http_param(exchange, "number"), NULL, 10);
    require(number < POSTS);
    expect(++site.posts[number], 1);
    char *body;
    ssize_t size = gyre_read_all(exchange->body, &body, LARGEST_BODY);
    if (size < 0) return (int)size;
    expect(size, exchange->length);
    require(!memcmp(body, filler() + number, (size_t)size));
    int err = gyre_http_respond(exchange, 200, NULL, body, (size_t)size);
    gyre_free(body);
    return err;
}

static int never_asked(gyre_http_exchange *exchange, void *unused) {
    fail_at(exchange->target, __FILE__, __LINE__);
}

const gyre_http_route site_routes[] = {
    {"GET", "/page/{number}", serve_page, NULL},
    {"GET", "/robots.txt", serve_robots, NULL},
    {"POST", "/echo/{number}", echo, NULL},
    {NULL, NULL, never_asked, NULL},
    {0},
};
