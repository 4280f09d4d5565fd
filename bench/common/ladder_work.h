/* The work of every way in the ladder: for each page connect, ask, read to the end of the stream,
 * and check every byte. A way prints how many pages it has in flight at most, then its report, and
 * then pauses for the driver. */
#ifndef BENCH_LADDER_WORK_H
#define BENCH_LADDER_WORK_H

#include "loopback.h"
#include "meter.h"
#include "page.h"

enum {
    MAX_WORKERS = 1000 /* processes or threads at once */
};

struct ladder {
    uint16_t port;
    size_t pages, at_once;
    struct meter meter;
};

struct page {
    size_t number, request_size, received;
    char request[80];
    char response[RESPONSE_SIZE + 1]; /* the spare byte shows a response that is too long */
};

static inline struct ladder ladder_begin(int argc, char **argv, size_t limit) {
    usage_unless(argc == 3, "PROGRAM PORT PAGES");
    size_t pages = parse_count(argv[2]), at_once = pages < limit ? pages : limit;
    printf("%zu\n", at_once);
    fflush(stdout);
    return (struct ladder){(uint16_t)parse_count(argv[1]), pages, at_once, meter_start()};
}

static inline void ladder_end(struct ladder *ladder, size_t fetched) {
    meter_stop(&ladder->meter);
    meter_add_children(&ladder->meter);
    meter_report(&ladder->meter, fetched, NULL);
    pause_for_driver();
}

static inline void page_begin(struct page *page, size_t number) {
    page->number = number;
    page->received = 0;
    page->request_size = (size_t)snprintf(
        page->request, sizeof page->request,
        "GET /%zu HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n", number);
}

/* Where the next bytes go, and how many fit. */
static inline char *page_space(struct page *page) {
    return page->response + page->received;
}

static inline size_t page_room(const struct page *page) {
    return sizeof page->response - page->received;
}

/* Takes note of a receive. Returns false at the end of the stream, having checked the page. */
static inline bool page_advance(struct page *page, size_t count) {
    page->received += count;
    expect(page->received <= RESPONSE_SIZE, "no more than a page");
    if (count > 0) return true;
    char wanted[RESPONSE_SIZE];
    write_response(wanted, page->number);
    expect(page->received == RESPONSE_SIZE && memcmp(page->response, wanted, RESPONSE_SIZE) == 0,
           "the page that was asked for");
    return false;
}

static inline void fetch_blocking(uint16_t port, size_t number) {
    struct page page;
    page_begin(&page, number);
    int fd = connect_to_loopback(port);
    send_whole(fd, page.request, page.request_size);
    while (page_advance(&page, (size_t)must(read(fd, page_space(&page), page_room(&page)), "read")))
        continue;
    close(fd);
}

#endif
