/* Ten pages, the second way: each step returns a future, and `then` says what follows it. */
#include <string.h>

#include "pages.h"

static struct fetch {
    struct page *page;
    gyre_socket *socket;
} fetches[PAGES];

static gyre_future *send_request(void *arg, void *unused) {
    struct fetch *fetch = arg;
    return gyre_future_send(fetch->socket, fetch->page->request, strlen(fetch->page->request));
}

/* This and read_all call each other, a chunk at a time, until the stream ends. */
static gyre_future *keep_chunk(void *arg, void *chunk);

static gyre_future *read_all(void *arg, void *unused) {
    struct fetch *fetch = arg;
    return gyre_future_then(gyre_future_recv(fetch->socket), keep_chunk, fetch);
}

static gyre_future *keep_chunk(void *arg, void *chunk) {
    struct fetch *fetch = arg;
    if (!chunk) return gyre_future_resolved(NULL, NULL);
    gyre_slice bytes = gyre_buffer_bytes(chunk);
    int err = page_append(fetch->page, bytes.data, bytes.size);
    return err ? gyre_future_rejected(err) : read_all(fetch, NULL);
}

static gyre_future *hang_up(void *socket, gyre_future *done) {
    gyre_socket_close(socket);
    return gyre_future_ref(done);
}

static gyre_future *fetch_page(struct fetch *fetch, struct page *page) {
    fetch->page = page;
    int err = gyre_socket_open(&fetch->socket, page->site->any.sa_family, SOCK_STREAM);
    if (err) return gyre_future_rejected(err);

    gyre_future *connected = gyre_future_connect(fetch->socket, page->site);
    gyre_future *sent = gyre_future_then(connected, send_request, fetch);
    gyre_future *received = gyre_future_then(sent, read_all, fetch);
    return gyre_future_always(received, hang_up, fetch->socket);
}

static int await_pages(void *arg) {
    struct page *pages = arg;
    gyre_future *each[PAGES];
    for (int i = 0; i < PAGES; i++)
        each[i] = fetch_page(&fetches[i], &pages[i]);

    gyre_future *all = gyre_future_all(each, PAGES); /* the first error cancels the rest */
    int err = gyre_await(all, NULL);
    gyre_future_unref(all);
    for (int i = 0; i < PAGES; i++)
        gyre_future_unref(each[i]);
    return err;
}

int fetch_all(struct page pages[PAGES]) {
    return gyre_run(await_pages, pages);
}
