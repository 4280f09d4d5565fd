/* The ladder by trying every non-blocking socket in turn, without ever sleeping. */
#include "../../common/ladder_work.h"

struct fetch {
    int fd; /* -1 once it is done */
    bool asked;
    struct page page;
};

static void start(struct fetch *fetch, uint16_t port, size_t number) {
    page_begin(&fetch->page, number);
    fetch->fd = open_tcp(SOCK_NONBLOCK);
    struct sockaddr_in address = loopback_address(port);
    if (connect(fetch->fd, (struct sockaddr *)&address, sizeof address) < 0 && errno != EINPROGRESS)
        fail("connect", strerror(errno));
}

/* Returns true if that finished the page. */
static bool try_once(struct fetch *fetch) {
    struct page *page = &fetch->page;
    ssize_t count = fetch->asked ? recv(fetch->fd, page_space(page), page_room(page), 0)
                                 : send(fetch->fd, page->request, page->request_size, MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) return false;
    must(count, fetch->asked ? "recv" : "send");
    if (!fetch->asked) {
        expect((size_t)count == page->request_size, "a whole send");
        fetch->asked = true;
        return false;
    }
    if (page_advance(page, (size_t)count)) return false;
    close(fetch->fd);
    fetch->fd = -1;
    return true;
}

int main(int argc, char **argv) {
    struct ladder ladder = ladder_begin(argc, argv, SIZE_MAX);
    struct fetch *fetches = allocate(ladder.pages, sizeof *fetches);
    for (size_t i = 0; i < ladder.pages; i++)
        start(&fetches[i], ladder.port, i);
    size_t fetched = 0;
    while (fetched < ladder.pages)
        for (size_t i = 0; i < ladder.pages; i++)
            fetched += fetches[i].fd >= 0 && try_once(&fetches[i]);
    ladder_end(&ladder, fetched);
    free(fetches);
    return 0;
}
