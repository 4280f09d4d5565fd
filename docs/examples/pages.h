/* What the four pages_*.c programs share. Each defines fetch_all; pages.c has the rest. */
#ifndef PAGES_H
#define PAGES_H

#include <gyre.h>

enum {
    PAGES = 10
};

struct page {
    const gyre_address *site;
    char request[32]; /* HTTP/1.0, so the response ends where the connection does */
    gyre_buffer *response;
};

/* Adds bytes to the response. Returns 0, -EMSGSIZE past a megabyte, or -ENOMEM. */
int page_append(struct page *page, const void *data, size_t size);

/* Fetches them all at once. Returns 0 or the first error. */
int fetch_all(struct page pages[PAGES]);

#endif
