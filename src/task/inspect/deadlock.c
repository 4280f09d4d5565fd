/* After a deadlock: the dump, and the way out for shielded tasks. The dump outlasts gyre_run's
 * loop, so it is libc's memory, as Gyre must hold none by then. */
#include <stdlib.h>

#include "task/inspect/inspect.h"

static pthread_key_t key;
static bool has_key;

static void make_key(void) {
    has_key = pthread_key_create(&key, free) == 0;
}

static char *kept_dump(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    return has_key ? pthread_getspecific(key) : NULL;
}

void gyre__note_deadlock(void) {
    char *earlier = kept_dump(), *text = gyre__dump_text();
    free(has_key && pthread_setspecific(key, text) == 0 ? earlier : text);
}

const char *gyre_deadlock_dump(void) {
    return kept_dump() ?: "";
}

bool gyre__cancel_shielded(void) {
    bool any = false;
    for (gyre_scope *scope = &gyre__scheduler.root;;) {
        any |= !scope->cancelled;
        gyre_scope_cancel(scope);
        gyre_link *next = scope->scopes.first;
        for (; !next; scope = scope->parent) {
            if (!scope->parent) return any;
            next = scope->sibling.next;
        }
        scope = container_of(next, gyre_scope, sibling);
    }
}
