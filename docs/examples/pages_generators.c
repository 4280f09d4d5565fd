/* Ten pages, the third way: a generator yields each future that it needs, and is resumed with the
 * result. The steps read in order, and their state is in local variables. */
#include <string.h>

#include "pages.h"

/* Returns a connected socket. */
static int connect_to(gyre_generator *self, void *arg) {
    const struct page *page = arg;
    gyre_socket *socket;
    int err = gyre_socket_open(&socket, page->site->any.sa_family, SOCK_STREAM);
    if (err) return err;

    err = gyre_generator_yield(self, gyre_future_connect(socket, page->site), NULL);
    if (err) gyre_socket_close(socket);
    return err ? err : gyre_generator_return(self, socket);
}

struct reading {
    gyre_socket *from;
    struct page *into;
};

static int read_all(gyre_generator *self, void *arg) {
    struct reading *reading = arg;
    for (;;) {
        void *chunk;
        int err = gyre_generator_yield(self, gyre_future_recv(reading->from), &chunk);
        if (err || !chunk) return err;

        gyre_slice bytes = gyre_buffer_bytes(chunk);
        err = page_append(reading->into, bytes.data, bytes.size);
        gyre_buffer_free(chunk);
        if (err) return err;
    }
}

static int fetch_page(gyre_generator *self, void *arg) {
    struct page *page = arg;
    void *socket;
    int err = gyre_generator_yield_from(self, gyre_generator_new(connect_to, page), &socket);
    if (err) return err;

    gyre_future *sent = gyre_future_send(socket, page->request, strlen(page->request));
    err = gyre_generator_yield(self, sent, NULL);
    struct reading reading = {socket, page};
    if (!err) err = gyre_generator_yield_from(self, gyre_generator_new(read_all, &reading), NULL);
    gyre_socket_close(socket);
    return err;
}

static int await_pages(void *arg) {
    struct page *pages = arg;
    gyre_future *each[PAGES];
    for (int i = 0; i < PAGES; i++)
        each[i] = gyre_generator_drive(gyre_generator_new(fetch_page, &pages[i]), NULL);

    gyre_future *all = gyre_future_all(each, PAGES);
    int err = gyre_await(all, NULL);
    gyre_future_unref(all);
    for (int i = 0; i < PAGES; i++)
        gyre_future_unref(each[i]);
    return err;
}

int fetch_all(struct page pages[PAGES]) {
    return gyre_run(await_pages, pages);
}
