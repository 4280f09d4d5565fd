/* Fetches /0 to /9 with one of the four fetch_all functions. Usage: pages_WAY ADDRESS:PORT */
#include <libgen.h>
#include <stdio.h>

#include "pages.h"

int page_append(struct page *page, const void *data, size_t size) {
    if (gyre_buffer_bytes(page->response).size + size > 1 << 20) return -EMSGSIZE;
    return gyre_buffer_append(&page->response, data, size);
}

static void print_page(int number, gyre_slice response) {
    int line = 0;
    while ((size_t)line < response.size && response.data[line] != '\r')
        line++;
    printf("/%d: %.*s, %zu bytes\n", number, line, response.data, response.size);
}

int main(int argc, char **argv) {
    const char *name = basename(argv[0]);
    gyre_address site;
    if (argc != 2 || gyre_address_parse(&site, argv[1]) != 0) {
        fprintf(stderr, "usage: %s ADDRESS:PORT\n", name);
        return 2;
    }
    struct page pages[PAGES];
    for (int i = 0; i < PAGES; i++) {
        pages[i] = (struct page){.site = &site};
        snprintf(pages[i].request, sizeof pages[i].request, "GET /%d HTTP/1.0\r\n\r\n", i);
    }

    int err = fetch_all(pages);
    for (int i = 0; i < PAGES; i++) {
        if (!err) print_page(i, gyre_buffer_bytes(pages[i].response));
        gyre_buffer_free(pages[i].response);
    }
    if (err) fprintf(stderr, "%s: %s\n", name, gyre_strerror(err));
    return err != 0;
}
