/* The ladder with a task for each page. */
#include "ladder.h"

static int fetch_page(void *number) {
    struct page page;
    page_begin(&page, (uintptr_t)number);
    gyre_stream *stream;
    check(gyre_connect_address(&stream, &server), "gyre_connect_address");
    check(gyre_write(stream, page.request, page.request_size), "gyre_write");
    ssize_t count;
    do {
        count = gyre_read(stream, page_space(&page), page_room(&page));
        check(count, "gyre_read");
    } while (page_advance(&page, (size_t)count));
    check(gyre_close(stream), "gyre_close");
    fetched++;
    return 0;
}

static void start(size_t number) {
    check(gyre_spawn(gyre_loop_scope(), fetch_page, (void *)number), "gyre_spawn");
}

int main(int argc, char **argv) {
    run_ladder(argc, argv, start);
    return 0;
}
