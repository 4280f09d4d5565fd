/* A scope bounds tasks and time. It covers the code between its begin and its end, the tasks
 * spawned into it, and the scopes inside those.
 *
 * Once it is cancelled, by its deadline, by a child's error, by a call or by an outer scope, every
 * cancel point that it covers returns -ECANCELED, and keeps doing so. */
#ifndef GYRE_SCOPE_H
#define GYRE_SCOPE_H

#include <gyre/clock.h>
#include <gyre/timer.h>

GYRE_BEGIN_DECLS

/* Hears of a child that failed, for gyre_scope_collect. */
typedef void (*gyre_error_fn)(void *arg, const char *task_name, int error);

/* Usually a local variable. The fields are private. */
typedef struct gyre_scope {
    struct gyre_scope *parent;
    struct gyre_task *owner;
    gyre_link sibling;
    gyre_list scopes, tasks, unclaimed;
    size_t children;
    struct gyre_wait *ending;
    gyre_error_fn on_error;
    void *on_error_arg;
    gyre_timer timer;
    int error;
    bool open, cancelled, timed_out, interrupted, shielded, collecting;
} gyre_scope;

/* Opens a scope inside the calling task's current one. GYRE_NEVER sets no deadline. */
void gyre_scope_begin(gyre_scope *scope, int64_t deadline);

/* The same, but outer scopes cannot cancel it: for clean-up. Give it a deadline. */
void gyre_scope_begin_shielded(gyre_scope *scope, int64_t deadline);

/* Waits for every child, then closes the scope, which must be the task's innermost. Returns the
 * first of these that applies: a child's first error; -ECANCELED if an outer scope cancelled it;
 * -ETIMEDOUT if its deadline interrupted work; else 0, after gyre_scope_cancel too. */
int gyre_scope_end(gyre_scope *scope);

/* Cancels the scope for good. Any task or callback of the loop may call it. */
void gyre_scope_cancel(gyre_scope *scope);

/* Whether it has been cancelled, for any reason. */
bool gyre_scope_cancelled(const gyre_scope *scope);

/* Cancels the scope as a child that returned `error` would. */
void gyre_scope_fail(gyre_scope *scope, int error);

/* Moves the deadline either way. A scope that is cancelled stays so. */
void gyre_scope_set_deadline(gyre_scope *scope, int64_t deadline);

/* From now on a child's error goes to `fn`, if given, and no further: siblings carry on, as a
 * server's connections should. `fn` must not park. */
void gyre_scope_collect(gyre_scope *scope, gyre_error_fn fn, void *arg);

/* The scope that the loop owns, for tasks started from callbacks. It collects errors, and
 * gyre_loop_free cancels it and waits for it. */
gyre_scope *gyre_loop_scope(void);

GYRE_END_DECLS

#endif
