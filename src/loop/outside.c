/* Whether a loop that has nothing left to do could still be woken. */
#include <gyre/clock.h>

#include "loop/loop.h"

/* Linux gives this folder a link for each thread, and two more. */
static bool has_foreign_threads(const gyre_loop *loop) {
    struct stat status;
    return stat("/proc/self/task", &status) != 0 || status.st_nlink != 3 + gyre__pool_size(loop);
}

/* The mailbox comes last, as a thread may post and end. */
bool gyre__may_hear_from_outside(const gyre_loop *loop) {
    return !list_empty(&loop->signals) || has_foreign_threads(loop) ||
           atomic_load(&loop->mailbox.posts);
}

/* The one operation that is always under way is the mailbox's. A thread ends without a word, and
 * is listed for a moment even after it is joined, so the loop has to look again. */
bool gyre__only_sleepers_are_left(const gyre_loop *loop, int64_t *timeout) {
    if (loop->references != loop->endless_sleeps || loop->owed > 1 || !list_empty(&loop->signals))
        return false;
    *timeout = GYRE_MSEC(250);
    return !gyre__may_hear_from_outside(loop);
}
