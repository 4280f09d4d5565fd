#include "sim/visitors.h"

#include <ftw.h>

/* A sink that keeps nothing, and checks each body as it is committed. */
struct checking_sink {
    gyre_sink base;
    int open, commits[PAGES];
};

struct body {
    size_t number, size;
    char data[LARGEST_BODY + 512];
};

struct tour {
    struct visit *visit;
    bool is_crawl;
    gyre_sink *sink;
    struct checking_sink memory;
    char folder[32];
};

/* In a list, a redirect is followed, and its target's body is the result. */
static size_t destination(size_t number) {
    while (site.pages[number].manner == MOVED)
        number = site.pages[number].links[0];
    return number;
}

static int open_body(gyre_sink *sink, const gyre_sink_target *target, gyre_sink_held *held,
                     void **body) {
    struct body *self = *body = malloc(sizeof *self);
    require(self);
    self->number = page_number(target->url->href);
    self->size = 0;
    ((struct checking_sink *)sink)->open++;
    return 0;
}

static int begin_body(gyre_sink *sink, void *body, const gyre_sink_arrival *arrival) {
    expect(((struct body *)body)->size, 0);
    return 0;
}

static int write_body(gyre_sink *sink, void *body, gyre_slice bytes) {
    struct body *self = body;
    require(bytes.size <= sizeof self->data - self->size);
    memcpy(self->data + self->size, bytes.data, bytes.size);
    self->size += bytes.size;
    return 0;
}

static int wait_for_room(gyre_sink *sink, void *body) {
    return draw(8) ? gyre_checkpoint() : gyre_sleep(GYRE_USEC((int64_t)draw(200)));
}

static bool drop_body(gyre_sink *sink, void *body, bool sound) {
    ((struct checking_sink *)sink)->open--;
    free(body);
    return true;
}

static int commit_body(gyre_sink *sink, void *body, char **path) {
    const struct body *self = body;
    require_body(destination(self->number), (gyre_slice){self->data, self->size});
    expect(++((struct checking_sink *)sink)->commits[self->number], 1);
    drop_body(sink, body, true);
    return 0;
}

static int end_sink(gyre_sink *sink) {
    expect(((struct checking_sink *)sink)->open, 0);
    return 0;
}

static void require_file(size_t number, const char *path) {
    static char data[LARGEST_BODY + 512];
    FILE *file = fopen(path, "r");
    require(file);
    require_body(destination(number), (gyre_slice){data, fread(data, 1, sizeof data, file)});
    fclose(file);
}

static int take_result(void *arg, const gyre_fetch_result *result) {
    struct tour *self = arg;
    struct visit *visit = self->visit;
    size_t number = page_number(result->item->entry.text);
    enum manner manner = site.pages[self->is_crawl ? number : destination(number)].manner;
    expect(++visit->endings[number], 1);
    if (result->error) {
        require(result->kind);
        expect(self->memory.commits[number], 0);
        visit->mishaps += manner != MISSING || result->status != 404;
        return 0;
    }
    expect(result->skip, manner == FORBIDDEN ? GYRE_SKIP_ROBOTS : GYRE_SKIP_NONE);
    if (result->skip) return 0;
    expect(result->status, manner == MOVED ? 302 : 200);
    visit->fetched[number] = true;
    if (manner == MOVED || !self->sink) return 0;
    visit->bodies++;
    if (visit->to_disk)
        require_file(number, result->path);
    else
        expect(self->memory.commits[number], 1);
    return 0;
}

static int begin_tour(struct tour *self, gyre_fetch_options *options) {
    static const gyre_sink_ops ops = {open_body,   begin_body, write_body, wait_for_room,
                                      commit_body, drop_body,  end_sink};
    *options = (gyre_fetch_options){.concurrency = 1 + draw(8),
                                    .timeout = self->visit->timeout,
                                    .http = site_client_options(),
                                    .on_result = take_result,
                                    .on_result_arg = self};
    if (self->visit->checks_links) return 0;
    if (!self->visit->to_disk) {
        self->memory.base.ops = &ops;
        self->sink = &self->memory.base;
        return 0;
    }
    snprintf(self->folder, sizeof self->folder, "%s/gyre-sim-XXXXXX",
             access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    require(mkdtemp(self->folder));
    return gyre_file_sink_new(&self->sink, &(gyre_file_sink_options){.folder = self->folder});
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

static int end_tour(struct tour *self, int err) {
    int sink_err = gyre_sink_free(self->sink);
    if (*self->folder) expect_ok(nftw(self->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    return err ?: sink_err;
}

static void require_every_link_ended(const struct visit *visit) {
    expect(visit->endings[0], 1);
    for (size_t number = 0; number < PAGES; number++) {
        const struct page *page = &site.pages[number];
        size_t links = !visit->fetched[number] ? 0 : page->manner == MOVED ? 1 : LINKS;
        for (size_t link = 0; link < links; link++)
            expect(visit->endings[page->links[link]], 1);
    }
}

int crawl_site(struct visit *visit) {
    struct tour tour = {.visit = visit, .is_crawl = true};
    char hosts[sizeof site.origins];
    snprintf(hosts, sizeof hosts, "%.60s,%.60s", strrchr(site.origins[0], '/') + 1,
             strrchr(site.origins[1], '/') + 1);
    gyre_crawl_options options = {.per_host = 1 + draw(4),
                                  .hosts = hosts,
                                  .parents = true,
                                  .limits_depth = !draw(4),
                                  .depth = PAGES,
                                  .check = visit->checks_links};
    gyre_crawl *crawl = NULL;
    int err = begin_tour(&tour, &options.fetch) ?: gyre_crawl_new(&crawl, &options);
    if (!err)
        err = gyre_crawl_add_seed(crawl, page_url(0)) ?: gyre_crawl_run(crawl, NULL, tour.sink);
    gyre_crawl_free(crawl);
    if (!err) require_every_link_ended(visit);
    return end_tour(&tour, err);
}

int fetch_pages(struct visit *visit, size_t count) {
    struct tour tour = {.visit = visit};
    gyre_fetch_options options;
    gyre_frontier *frontier = NULL;
    bool listed[PAGES] = {0};
    int err = begin_tour(&tour, &options) ?: gyre_memory_frontier_new(&frontier, 2);
    for (size_t i = 0; !err && i < count; i++) {
        if (!(listed[i] = site.pages[destination(i)].manner != FORBIDDEN)) continue;
        char *url = strdup(page_url(i));
        require(url);
        err = frontier->ops->add(frontier, &(gyre_url_entry){.text = {url, strlen(url)}}, 1);
        free(url);
    }
    if (!err) {
        frontier->ops->seal(frontier);
        options.sink = tour.sink;
        err = gyre_fetch(frontier, &options);
    }
    gyre_frontier_free(frontier);
    for (size_t i = 0; !err && i < count; i++)
        expect(visit->endings[i], listed[i]);
    return end_tour(&tour, err);
}

int post_and_compare(gyre_http_client *client, size_t number, size_t size) {
    char text[100], *body = NULL;
    snprintf(text, sizeof text, "%s/echo/%zu", site.origins[draw(ORIGINS)], number);
    gyre_url *url;
    int err = gyre_url_parse(&url, text, strlen(text), NULL);
    if (err) return err;
    gyre_http_request request = {"POST", url, .body = {filler() + number, size}};
    gyre_http_response *response = NULL;
    err = gyre_http_send(client, &request, &response);
    if (!err && response->status != 200) err = -GYRE_EHTTP_STATUS;
    ssize_t count = err ?: gyre_read_all(response->body, &body, LARGEST_BODY);
    if (count >= 0) {
        expect(count, size);
        require(body && !memcmp(body, filler() + number, size));
    }
    gyre_free(body);
    gyre_http_response_close(response);
    gyre_url_free(url);
    return count < 0 ? (int)count : 0;
}
