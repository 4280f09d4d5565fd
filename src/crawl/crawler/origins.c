/* What is known of each origin: its robots.txt, and how long it takes. */
#include <gyre/memory.h>

#include "base/util.h"
#include "crawl/crawler/crawler.h"

#define ROBOTS_LIFETIME GYRE_SEC(24 * 3600)
#define ROBOTS_TIME_LIMIT GYRE_SEC(60) /* beyond the longest silence */
/* Less than the shortest pause before a retry, so that each one asks anew. */
#define FAILURE_LIFETIME GYRE_MSEC(100)

enum {
    TIMES_AVERAGED = 8
};

static uint64_t key_for(const gyre_crawl *crawl, const gyre_url *url) {
    return key_of(url->authority, crawl->salt + url->secure);
}

struct origin *gyre__origin_find(const gyre_crawl *crawl, const gyre_url *url) {
    const uint64_t *value = gyre__table_find(&crawl->origins, key_for(crawl, url));
    return value ? pointer_in(*value) : NULL;
}

struct origin *gyre__origin_add(gyre_crawl *crawl, const gyre_url *url) {
    uint64_t *value = gyre__table_add(&crawl->origins, key_for(crawl, url));
    if (!value || *value) return value ? pointer_in(*value) : NULL;
    struct origin *origin = gyre_alloc_zeroed(sizeof *origin + url->authority.size + 1);
    if (origin) slice_copy(origin->name, url->authority);
    *value = (uintptr_t)origin;
    return origin;
}

static void free_origin(void *arg) {
    struct origin *origin = arg;
    gyre_robots_free(origin->robots);
    gyre_buffer_free(origin->credentials);
    gyre_free(origin);
}

void gyre__origins_free(gyre_crawl *crawl) {
    gyre__table_free_with(&crawl->origins, free_origin);
}

void gyre__origin_address(const gyre_crawl *crawl, const struct origin *origin,
                          gyre_http_request *request) {
    const gyre_fetch_options *given = &crawl->options.fetch;
    request->headers = origin->is_seeds ? given->headers : NULL;
    request->credentials = origin->credentials ? origin->credentials->data
                           : origin->is_seeds  ? given->credentials
                                               : NULL;
}

static int note_redirect(void *redirected, const gyre_url *next) {
    return *(bool *)redirected = true;
}

static int read_rules(gyre_crawl *crawl, gyre_http_response *response, gyre_robots **robots) {
    if (response->status == 407) return -GYRE_EPROXY_AUTH;
    if (response->status >= 500 || gyre__is_passing_status(response->status))
        return -GYRE_EROBOTS_UNAVAILABLE;
    const char *text = "";
    ssize_t size =
        response->status / 100 == 2 ? gyre_peek(response->body, GYRE_ROBOTS_MAX + 1, &text) : 0;
    return size < 0 ? (int)size
                    : gyre_robots_parse(robots, size ? text : "", (size_t)size, crawl->agent);
}

/* RFC 9309: a file that is unavailable allows everything, and one that is unreachable nothing. */
static int fetch_rules(gyre_crawl *crawl, struct origin *origin, const gyre_url *url,
                       gyre_robots **robots) {
    gyre_url *address;
    int err = gyre_url_parse(&address, "/robots.txt", strlen("/robots.txt"), url);
    if (err) return err;
    bool redirected = false;
    gyre_http_request request = {
        .url = address, .on_redirect = note_redirect, .on_redirect_arg = &redirected};
    gyre__origin_address(crawl, origin, &request);
    gyre_http_response *response = NULL;
    err = gyre_http_send(crawl->client, &request, &response);
    if (err == -GYRE_EHTTP_REDIRECTS || err == -GYRE_EHTTP_LOCATION ||
        (err == -GYRE_EPRIVATE_ADDRESS && redirected))
        err = gyre_robots_parse(robots, "", 0, crawl->agent);
    else if (!err)
        err = read_rules(crawl, response, robots);
    gyre_http_response_close(response);
    gyre_url_free(address);
    return err;
}

static void adopt_rules(gyre_crawl *crawl, struct origin *origin, gyre_robots *robots) {
    gyre_robots_free(origin->robots);
    origin->robots = robots;
    int64_t delay = crawl->options.ignore_robots ? 0 : gyre_robots_delay(robots);
    if (delay != origin->delay && delay >= GYRE_SEC(1))
        gyre__crawl_notice(crawl, "robots.txt of %s asks for %g s between requests", origin->name,
                           (double)delay / 1e9);
    origin->delay = delay;
    delay = delay > crawl->options.fetch.delay ? delay : crawl->options.fetch.delay;
    origin->next_request_at = delay ? gyre_after(delay) : 0;
}

int gyre__origin_ask_robots(gyre_crawl *crawl, struct origin *origin, const gyre_url *url) {
    if (origin->asking) return gyre_waitlist_park(&origin->answered, NULL);
    if (gyre_now() < origin->robots_expire) return origin->robots_error;
    origin->asking = true;
    gyre_robots *robots = NULL;
    const gyre_fetch_options *given = &crawl->options.fetch;
    gyre_scope limit;
    gyre_scope_begin(
        &limit,
        later_by(gyre_now(), given->max_time ?: later_by(given->timeout, ROBOTS_TIME_LIMIT)));
    int err = fetch_rules(crawl, origin, url, &robots);
    err = gyre_scope_end(&limit) ?: err;
    if (robots) adopt_rules(crawl, origin, robots);
    origin->asking = false;
    origin->robots_error = err;
    origin->robots_expire = gyre_after(err ? FAILURE_LIFETIME : ROBOTS_LIFETIME);
    gyre_waitlist_wake_all(&origin->answered, err);
    return err;
}

void gyre__origin_note_time(gyre_crawl *crawl, struct origin *origin, int64_t time) {
    origin->mean_time += origin->mean_time ? (time - origin->mean_time) / TIMES_AVERAGED : time;
    struct origin **fastest = &crawl->slowest[0];
    for (size_t i = 0; i < GYRE_CRAWL_SLOWEST; i++) {
        struct origin **each = &crawl->slowest[i];
        if (*each == origin) return;
        if (*fastest && (!*each || (*each)->mean_time < (*fastest)->mean_time)) fastest = each;
    }
    if (!*fastest || (*fastest)->mean_time < origin->mean_time) *fastest = origin;
}

size_t gyre_crawl_slowest(const gyre_crawl *crawl, gyre_crawl_host hosts[GYRE_CRAWL_SLOWEST]) {
    size_t count = 0;
    for (; count < GYRE_CRAWL_SLOWEST && crawl->slowest[count]; count++) {
        const struct origin *origin = crawl->slowest[count];
        size_t place = count;
        for (; place && hosts[place - 1].time < origin->mean_time; place--)
            hosts[place] = hosts[place - 1];
        hosts[place] = (gyre_crawl_host){origin->name, origin->mean_time};
    }
    return count;
}
