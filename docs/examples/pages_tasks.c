/* Ten pages, the fourth way: a task for each, whose calls park it until they can go on. */
#include <string.h>

#include "pages.h"

static int fetch_page(void *arg) {
    struct page *page = arg;
    gyre_stream *conn;
    int err = gyre_connect_address(&conn, page->site);
    if (err) return err;

    char data[4096];
    ssize_t size;
    err = gyre_write(conn, page->request, strlen(page->request));
    while (!err && (size = gyre_read(conn, data, sizeof data)) != 0)
        err = size < 0 ? (int)size : page_append(page, data, (size_t)size);
    gyre_close(conn);
    return err;
}

static int spawn_pages(void *arg) {
    struct page *pages = arg;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < PAGES; i++)
        gyre_spawn(&scope, fetch_page, &pages[i]);
    return gyre_scope_end(&scope); /* waits for all; the first error cancels the rest */
}

int fetch_all(struct page pages[PAGES]) {
    return gyre_run(spawn_pages, pages);
}
