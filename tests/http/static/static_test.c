/* What only a program can ask of the handler. tests/cli/test_serve_*.py have the rest. */
#include "support/sockets.h"

#include <fcntl.h>
#include <gyre/http_client.h>
#include <gyre/http_static.h>
#include <stdatomic.h>

enum {
    SMALL = 1000,
    LARGE = 100000,
    HUGE_SIZE = 5000000
};

static char folder[32], origin[GYRE_ADDRESS_TEXT_SIZE];
static gyre_http_static *site;

static const char *path_of(const char *name) {
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void put(const char *name, size_t size) {
    char *pattern = make_pattern(size);
    int fd = open(path_of(name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    expect(write(fd, pattern, size), size);
    close(fd);
    free(pattern);
}

/* Returns the status or an error. A 200 must bring `size` bytes of the pattern, unless that is 0.
 */
static int get(const char *target, size_t size) {
    char url[256];
    gyre_http_page *page;
    snprintf(url, sizeof url, "http://%s%s", origin, target);
    int err = gyre_http_get_page(NULL, url, HUGE_SIZE, &page);
    if (err) return err;
    int status = page->status;
    if (status == 200 && size)
        require(page->body.size == size && matches_pattern(page->body.data, size, 0));
    gyre_free(page);
    return status;
}

static size_t failing_allocation;
static bool ran_short;

static int serve_short_of_memory(gyre_http_exchange *exchange, void *unused) {
    fail_allocation(failing_allocation);
    int err = gyre_http_static_handler(exchange, site);
    ran_short = allocation_failed();
    fail_allocation(0);
    return err;
}

static int serve(void *listener) {
    const gyre_http_route routes[] = {{"GET", "/files/{path...}", gyre_http_static_handler, site},
                                      {"GET", "/short/{path...}", serve_short_of_memory, NULL},
                                      {0}};
    return gyre_http_serve(listener, routes, NULL);
}

static int serve_during(void *body) {
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    gyre_address_format(gyre_listener_address(listener), origin);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, serve, listener);
    (*(void (**)(void))body)();
    gyre_scope_cancel(&scope);
    return gyre_scope_end(&scope);
}

/* The site is made before the loop and freed after it, as a forking server would. */
static void with_site(size_t cache_size, const gyre_system *system, void (*body)(void)) {
    snprintf(folder, sizeof folder, "/tmp/gyre-test-XXXXXX");
    require(mkdtemp(folder));
    put("small", SMALL);
    put("large", LARGE);
    expect_ok(
        gyre_http_static_new(&site, folder, &(gyre_http_static_options){.cache_size = cache_size}));
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = system}, serve_during, (void *)&body));
    gyre_http_static_free(site);
    expect_ok(unlink(path_of("small")));
    expect_ok(unlink(path_of("large")));
    expect_ok(rmdir(folder));
}

static void get_each(void) {
    for (int round = 0; round < 3; round++) {
        expect(get("/files/large", LARGE), 200);
        expect(get("/files/small", SMALL), 200);
        expect(get("/files/", 0), 200);
        expect(get("/files/files/small", 0), 404);
    }
}

TEST(a_site_can_stand_under_a_prefix) {
    with_site(0, NULL, get_each);
}

TEST(files_that_do_not_fit_in_the_cache_are_served) {
    with_site(1, NULL, get_each);
}

/* Each name takes about 2 KB of the page, so that it is more than the kernel will hold. */
static const char *crowded_name(int number) {
    static char path[300];
    int size = snprintf(path, sizeof path, "%s/%d", folder, number);
    memset(path + size, '"', 240);
    path[size + 240] = '\0';
    return path;
}

static void leave_a_listing_unread(void) {
    for (int i = 0; i < 300; i++)
        expect_ok(link(path_of("small"), crowded_name(i)));
    expect(get("/files/", 0), 200);
    gyre_address address;
    expect_ok(gyre_address_parse(&address, origin));
    int slow = connect_plainly(&address);
    send_text(slow, "GET /files/ HTTP/1.0\r\n\r\n");
    for (char byte; recv(slow, &byte, 1, MSG_DONTWAIT) < 1;)
        expect_ok(gyre_sleep(GYRE_USEC(200)));
    expect(get("/files/", 0), 503);
    expect(get("/files/large", LARGE), 200);
    reset(slow);
    for (int status; (status = get("/files/", 0)) != 200;)
        expect(status, 503);
    for (int i = 0; i < 300; i++)
        expect_ok(unlink(crowded_name(i)));
}

TEST(listings_that_are_not_read_take_bounded_memory) {
    with_site(LARGE, NULL, leave_a_listing_unread);
}

static atomic_bool disk_broken;

static ssize_t read_unless_broken(int fd, void *data, size_t size, off_t offset) {
    if (!disk_broken) return pread(fd, data, size, offset);
    errno = EIO;
    return -1;
}

static void get_from_a_disk_that_recovers(void) {
    disk_broken = true;
    expect(get("/files/small", SMALL), 500);
    require(get("/files/large", LARGE) != 200);
    disk_broken = false;
    get_each();
}

TEST(a_read_error_never_passes_for_a_file) {
    gyre_system disk = *gyre_system_real();
    disk.pread = read_unless_broken;
    with_site(0, &disk, get_from_a_disk_that_recovers);
}

static atomic_size_t bytes_read;

static ssize_t read_and_count(int fd, void *data, size_t size, off_t offset) {
    bytes_read += size;
    return pread(fd, data, size, offset);
}

static void get_without_reading(void) {
    expect(get("/files/large", LARGE), 200);
    put("large", HUGE_SIZE);
    expect(get("/files/large", HUGE_SIZE), 200);
    require(bytes_read < SMALL);
}

TEST(large_files_are_not_copied) {
    gyre_system disk = *gyre_system_real();
    disk.pread = read_and_count;
    with_site(0, &disk, get_without_reading);
}

static void fail_each_allocation(const char *target, size_t size) {
    for (failing_allocation = 1;; failing_allocation++) {
        int status = get(target, size);
        require(status == 200 || (ran_short && (status < 0 || status >= 500)));
        if (!ran_short) break;
    }
    require(failing_allocation > 1);
}

static void get_short_of_memory(void) {
    fail_each_allocation("/short/small", SMALL);
    fail_each_allocation("/short/large", LARGE);
    fail_each_allocation("/short/", 0);
}

TEST(lack_of_memory_is_an_error_and_leaks_nothing) {
    with_site(1, NULL, get_short_of_memory);
}
