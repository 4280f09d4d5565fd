/* Ten pages, the first way: our own system calls, made when a watcher says that they can go on. */
#include <string.h>
#include <unistd.h>

#include "pages.h"

/* All that must last from one callback to the next. */
static struct fetch {
    struct page *page;
    const char *unsent;
    int fd;
    gyre_watcher *watcher;
} fetches[PAGES];

static int first_error;

static void hang_up(struct fetch *fetch) {
    if (!fetch->watcher) return;
    gyre_watcher_stop(fetch->watcher);
    fetch->watcher = NULL;
    close(fetch->fd);
}

static void fail(int err) {
    first_error = err;
    for (int i = 0; i < PAGES; i++)
        hang_up(&fetches[i]);
}

/* A connect that failed shows here too, as the error of the first send. */
static int send_some(struct fetch *fetch) {
    ssize_t size = send(fetch->fd, fetch->unsent, strlen(fetch->unsent), MSG_NOSIGNAL);
    if (size < 0) return -errno;
    fetch->unsent += size;
    return *fetch->unsent ? 0 : gyre_watcher_modify(fetch->watcher, GYRE_READABLE);
}

static int receive_some(struct fetch *fetch) {
    char data[4096];
    ssize_t size = recv(fetch->fd, data, sizeof data, 0);
    if (size < 0) return -errno;
    if (size > 0) return page_append(fetch->page, data, (size_t)size);
    hang_up(fetch);
    return 0;
}

static void on_ready(void *fetch, int fd, unsigned events) {
    int err = events & GYRE_WRITABLE ? send_some(fetch) : receive_some(fetch);
    if (err && err != -EAGAIN) fail(err);
}

static int start(struct fetch *fetch, struct page *page) {
    int fd = socket(page->site->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return -errno;
    *fetch = (struct fetch){.page = page, .unsent = page->request, .fd = fd};

    bool begun = connect(fd, &page->site->any, page->site->size) == 0 || errno == EINPROGRESS;
    int err =
        begun ? gyre_watcher_start(&fetch->watcher, fd, GYRE_WRITABLE, on_ready, fetch) : -errno;
    if (err) close(fd);
    return err;
}

int fetch_all(struct page pages[PAGES]) {
    gyre_loop *loop;
    int err = gyre_loop_new(&loop, NULL);
    if (err) return err;

    for (int i = 0; i < PAGES && !err; i++)
        err = start(&fetches[i], &pages[i]);
    if (!err) err = gyre_loop_run(loop); /* returns once no watcher is left */
    if (err) fail(err);
    gyre_loop_free(loop);
    return first_error;
}
