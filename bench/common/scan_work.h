/* The scan case: find the links in every page of a site, read beforehand and fed in pieces. */
#ifndef BENCH_SCAN_WORK_H
#define BENCH_SCAN_WORK_H

#include "meter.h"

#include <ftw.h>

enum {
    PIECE_SIZE = 16 * 1024,
    KILOBYTE = 1000, /* the operation */
};

struct page {
    struct page *next;
    size_t size;
    char text[]; /* NUL-terminated */
};

static struct page *site_pages;

static inline size_t piece_at(const struct page *page, size_t offset) {
    return page->size - offset < PIECE_SIZE ? page->size - offset : PIECE_SIZE;
}

static inline int load_page(const char *path, const struct stat *status, int type, struct FTW *at) {
    const char *extension = strrchr(path, '.');
    if (type != FTW_F || !extension || strcmp(extension, ".html") != 0) return 0;
    size_t size = (size_t)status->st_size;
    struct page *page = allocate(1, sizeof *page + size + 1);
    FILE *file = fopen(path, "r");
    if (!file || fread(page->text, 1, size, file) != size) fail(path, "cannot be read");
    fclose(file);
    page->text[size] = '\0';
    page->size = size;
    page->next = site_pages;
    site_pages = page;
    return 0;
}

/* `count_links` gives the number of <a> and <link> tags in a page that lead to an https URL. */
static inline int scan_main(int argc, char **argv, size_t (*count_links)(const struct page *)) {
    usage_unless(argc == 4, "FOLDER PASSES LINKS");
    must(nftw(argv[1], load_page, 16, FTW_PHYS), argv[1]);
    size_t passes = parse_count(argv[2]), bytes = 0, links = 0;
    struct meter meter = meter_start();
    for (size_t pass = 0; pass < passes; pass++) {
        for (const struct page *page = site_pages; page; page = page->next) {
            links += count_links(page);
            bytes += page->size;
        }
    }
    meter_stop(&meter);
    expect(links == passes * parse_count(argv[3]), "as many links as the site has");
    meter_report(&meter, bytes / KILOBYTE, NULL);
    return 0;
}

#endif
