/* The crawler as a library. tests/cli has what the command shows of it. */
#include <ftw.h>
#include <gyre/crawl.h>

#include "support/http_server.h"

enum {
    PAGES = 7
};

/* Page N links to 2N and 2N + 1, the second through a redirect; and to a fragment that is missing.
 */
static bool serve_tree(struct http_server *server, gyre_stream *conn, const char *path) {
    unsigned long n = strtoul(path + 1 + (path[1] == 'r'), NULL, 10);
    char body[256] = "", text[512];
    int status = !n ? 404 : path[1] == 'r' ? 301 : 200;
    if (status == 200 && 2 * n < PAGES)
        sprintf(body, "<a href=/%lu></a><a href=/r%lu></a><a href=/1#gone></a>", 2 * n, 2 * n + 1);
    int size = sprintf(text,
                       "HTTP/1.1 %d X\r\nContent-Type: text/html\r\nLocation: /%lu\r\n"
                       "Content-Length: %zu\r\n\r\n%s",
                       status, n, strlen(body), body);
    return gyre_write(conn, text, (size_t)size) == 0;
}

struct findings {
    unsigned pages; /* a bit for each */
    int excluded, referrers, stop_at;
};

static int note_page(void *arg, const gyre_crawl_page *page) {
    struct findings *findings = arg;
    int n = (int)strtol(page->url->path.data + 1, NULL, 10);
    expect(page->trail->depth, n < 2 ? 0 : n < 4 ? 1 : 2);
    expect(page->body.size > 0, 2 * n < PAGES);
    findings->pages |= 1U << n;
    return n == findings->stop_at ? -EDOM : gyre_yield();
}

static int note_result(void *arg, const gyre_fetch_result *result) {
    struct findings *findings = arg;
    findings->excluded += result->skip == GYRE_SKIP_EXCLUDED;
    if (result->error == -GYRE_EFRAGMENT) findings->referrers += (int)result->referrer_count;
    return 0;
}

static bool avoid_three(void *unused, const gyre_crawl_link *link) {
    return strcmp(link->url->path.data, "/3") != 0;
}

static int remove_entry(const char *path, const struct stat *status, int type,
                        struct FTW *position) {
    return remove(path);
}

static int crawl_tree(const char *seed, gyre_crawl_options options, struct findings *findings) {
    options.on_page = note_page;
    options.fetch.on_result = note_result;
    options.arg = options.fetch.on_result_arg = findings;
    options.fetch.attempts = 1;
    char folder[] = "/tmp/gyre-crawl-XXXXXX";
    require(mkdtemp(folder));
    gyre_crawl *crawl = NULL;
    gyre_sink *sink = NULL;
    gyre_frontier *frontier = NULL;
    int err = gyre_crawl_new(&crawl, &options) ?: gyre_crawl_add_seed(crawl, seed);
    if (!err && options.convert_links) {
        const gyre_frontier_plan plan = gyre_crawl_plan(crawl);
        err = gyre_file_sink_new(&sink,
                                 &(gyre_file_sink_options){.folder = folder, .browsable = true})
                  ?: gyre_sqlite_frontier_new(&frontier, folder, &plan);
    }
    if (!err) err = gyre_crawl_run(crawl, frontier, sink);
    gyre_frontier_free(frontier);
    gyre_sink_free(sink);
    gyre_crawl_free(crawl);
    expect_ok(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    return err;
}

static struct findings crawl_served_tree(gyre_crawl_options options, int stop_at, int expected) {
    struct http_server server = {0};
    struct findings findings = {.stop_at = stop_at};
    start_http_server(&server, serve_tree);
    expect(crawl_tree(url_for(&server, "/1"), options, &findings), expected);
    stop_http_server(&server);
    return findings;
}

TASK_TEST(each_page_goes_to_the_callback) {
    expect(crawl_served_tree((gyre_crawl_options){0}, 0, 0).pages, 0xfe);
}

TASK_TEST(the_filter_decides_on_links_and_redirects) {
    struct findings findings = crawl_served_tree((gyre_crawl_options){.filter = avoid_three}, 0, 0);
    expect(findings.pages, 1 << 1 | 1 << 2 | 1 << 4 | 1 << 5);
    expect(findings.excluded, 1);
}

TASK_TEST(the_callback_can_stop_the_crawl) {
    expect(crawl_served_tree((gyre_crawl_options){0}, 1, -EDOM).pages, 1 << 1);
}

TASK_TEST(a_check_gives_the_referrers) {
    expect(crawl_served_tree((gyre_crawl_options){.check = true}, 0, 0).referrers, 3);
}

TASK_TEST(a_list_frontier_cannot_serve_a_crawl) {
    gyre_crawl *crawl;
    gyre_frontier *frontier;
    expect_ok(gyre_crawl_new(&crawl, NULL));
    expect_ok(gyre_memory_frontier_new(&frontier, 0));
    expect(gyre_crawl_run(crawl, frontier, NULL), -EINVAL);
    gyre_frontier_free(frontier);
    gyre_crawl_free(crawl);
}

TASK_TEST(converting_refuses_a_sink_that_is_not_browsable_at_once) {
    struct http_server server = {0};
    start_http_server(&server, serve_tree);
    char folder[] = "/tmp/gyre-crawl-XXXXXX";
    require(mkdtemp(folder));
    gyre_crawl *crawl;
    gyre_sink *sink;
    expect_ok(gyre_crawl_new(&crawl, &(gyre_crawl_options){.convert_links = true}));
    expect_ok(gyre_crawl_add_seed(crawl, url_for(&server, "/1")));
    expect_ok(gyre_file_sink_new(&sink, &(gyre_file_sink_options){.folder = folder}));
    expect(gyre_crawl_run(crawl, NULL, sink), -EINVAL);
    expect(server.requests, 0);
    gyre_sink_free(sink);
    gyre_crawl_free(crawl);
    stop_http_server(&server);
    expect_ok(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

/* The server shares the allocator, so it may be the one to fail, and the client then retries. */
TASK_TEST(a_crawl_that_lacks_memory_says_so_or_is_whole) {
    const gyre_crawl_options kinds[] = {{.check = true},
                                        {.convert_links = true, .limits_depth = true, .depth = 2}};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        bool failed = true;
        for (size_t nth = 1; failed; nth += 1 + nth / 100) {
            struct http_server server = {0};
            start_http_server(&server, serve_tree);
            struct findings findings = {0};
            gyre_fetch_progress progress = {0};
            gyre_crawl_options options = kinds[kind];
            options.fetch.progress = &progress;
            options.fetch.timeout = GYRE_MSEC(40);
            fail_allocation(nth);
            int err = crawl_tree(url_for(&server, "/1"), options, &findings);
            failed = allocation_failed();
            fail_allocation(0);
            stop_http_server(&server);
            if (err) expect(err, -ENOMEM);
            if (!err && progress.failed == options.check && findings.referrers == 3 * options.check)
                expect(findings.pages, 0xfe);
        }
    }
}
