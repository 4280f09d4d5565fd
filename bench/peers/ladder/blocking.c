/* The ladder by blocking calls, one page after another. */
#include "../../common/ladder_work.h"

int main(int argc, char **argv) {
    struct ladder ladder = ladder_begin(argc, argv, 1);
    size_t fetched = 0;
    for (; fetched < ladder.pages; fetched++)
        fetch_blocking(ladder.port, fetched);
    ladder_end(&ladder, fetched);
    return 0;
}
