/* The ladder with a process for each page. */
#include "../../common/ladder_work.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
    struct ladder ladder = ladder_begin(argc, argv, MAX_WORKERS);
    size_t started = 0, fetched = 0;
    for (; fetched < ladder.pages; fetched++) {
        for (; started < ladder.pages && started - fetched < ladder.at_once; started++) {
            if (must(fork(), "fork") > 0) continue;
            fetch_blocking(ladder.port, started);
            _exit(EXIT_SUCCESS);
        }
        int status;
        must(wait(&status), "wait");
        expect(status == 0, "every child to get its page");
    }
    ladder_end(&ladder, fetched);
    return 0;
}
