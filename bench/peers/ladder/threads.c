/* The ladder with a thread for each page. */
#include "../../common/ladder_work.h"

#include <pthread.h>

static struct ladder ladder;
static pthread_t threads[MAX_WORKERS];

static void *fetch_page(void *number) {
    fetch_blocking(ladder.port, (uintptr_t)number);
    return NULL;
}

int main(int argc, char **argv) {
    ladder = ladder_begin(argc, argv, MAX_WORKERS);
    size_t started = 0, fetched = 0;
    for (; fetched < ladder.pages; fetched++) {
        for (; started < ladder.pages && started - fetched < ladder.at_once; started++) {
            pthread_t *thread = &threads[started % MAX_WORKERS];
            int err = pthread_create(thread, NULL, fetch_page, (void *)started);
            if (err) fail("pthread_create", strerror(err));
        }
        expect(pthread_join(threads[fetched % MAX_WORKERS], NULL) == 0, "to join a thread");
    }
    ladder_end(&ladder, fetched);
    return 0;
}
