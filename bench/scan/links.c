#include "../common/scan_work.h"

#include <gyre/links.h>

static int count_link(void *count, const gyre_reference *reference) {
    gyre_slice url = reference->text;
    *(size_t *)count +=
        reference->role == GYRE_ROLE_PAGE && url.size >= 6 && memcmp(url.data, "https:", 6) == 0;
    return 0;
}

static size_t count_links(const struct page *page) {
    size_t count = 0;
    gyre_links *links;
    int err = gyre_links_new(&links, GYRE_LINKS_HTML, (gyre_slice){0}, count_link, &count, 0);
    for (size_t at = 0; !err && at < page->size; at += PIECE_SIZE)
        err = gyre_links_feed(links, page->text + at, piece_at(page, at));
    expect(!err && !gyre_links_finish(links), "the page to be searched");
    gyre_links_free(links);
    return count;
}

int main(int argc, char **argv) {
    return scan_main(argc, argv, count_links);
}
