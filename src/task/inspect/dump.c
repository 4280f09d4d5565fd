/* The tree of scopes and tasks, as text. A task is listed in its innermost scope, but shown where
 * it was spawned, above the scopes that it has opened. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/sync.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "task/inspect/inspect.h"

enum {
    INDENT_MAX = 40,
    PAGES_ASKED = 256
};

struct dump {
    FILE *out;
    int64_t now;
    size_t depth;
    struct backtrace trace, last_trace;
    uintptr_t last_traced; /* the task's id */
    struct known_places known;
};

static void indent(const struct dump *self, size_t more) {
    fprintf(self->out, "%*s", (int)(min_size(2 * self->depth, INDENT_MAX) + more), "");
}

static double in_seconds(int64_t duration) {
    return (double)duration / (double)GYRE_SEC(1);
}

/* A task that called this from a hook is still on its stack, with no registers saved. */
static bool is_running(const struct gyre_task *task) {
    return task == gyre__scheduler.current || task == gyre__scheduler.hidden;
}

static void print_state(const struct dump *self, const struct gyre_task *task) {
    char name[NAME_SIZE];
    if (is_running(task) || !task->wait) {
        fputs(is_running(task) ? "running" : task->stack ? "ready" : "not started", self->out);
        return;
    }
    fprintf(self->out, "has waited %.3f s in %s", in_seconds(self->now - task->waits_since),
            printable_name(name, task->waits_in));
    if (task->wait != &task->own.wait) return;
    fprintf(self->out, " on %p", task->arg);
    if (strcmp(task->waits_in, "gyre_mutex_lock") == 0)
        fprintf(self->out, ", which task %" PRIuPTR " holds",
                container_of(task->arg, gyre_mutex, waiters)->owner);
}

/* The pages that the kernel has had to supply, for this task or an earlier one. */
static size_t touched_size(const struct stack_pool *pool, char *top) {
    unsigned char resident[PAGES_ASKED];
    size_t touched = 0;
    for (size_t done = 0, size; done < pool->size; done += size) {
        size = min_size(pool->size - done, PAGES_ASKED * pool->page_size);
        if (mincore(stack_bottom(pool, top) + done, size, resident) != 0) break;
        for (size_t page = 0; page < size / pool->page_size; page++)
            touched += (resident[page] & 1U) * pool->page_size;
    }
    return touched;
}

static void print_stack_use(const struct dump *self, const struct gyre_task *task) {
    const struct stack_pool *pool = gyre__scheduler.stacks;
    const char *at = is_running(task) ? __builtin_frame_address(0) : context_sp(&task->context);
    indent(self, 4);
    fputs("stack: ", self->out);
    if (at && at <= task->stack && at >= stack_bottom(pool, task->stack))
        fprintf(self->out, "%td bytes in use, ", task->stack - at);
    else if (at)
        fputs("now in a generator, ", self->out);
    fprintf(self->out, "%zu of %zu KiB touched\n", touched_size(pool, task->stack) >> 10,
            pool->size >> 10);
}

static void print_backtrace(struct dump *self, const struct gyre_task *task) {
    const struct backtrace *trace = &self->trace;
    gyre__backtrace(&self->trace, is_running(task) ? NULL : task);
    gyre__trim_backtrace(&self->trace, &self->known);
    if (trace->count && trace->count == self->last_trace.count &&
        memcmp(trace->calls, self->last_trace.calls, trace->count * sizeof *trace->calls) == 0) {
        indent(self, 4);
        fprintf(self->out, "at the same place as task %" PRIuPTR "\n", self->last_traced);
        return;
    }
    self->last_trace = *trace;
    self->last_traced = task->id;
    for (size_t i = 0; i < trace->count; i++) {
        const struct place *place = gyre__place_of(&self->known, trace->calls[i]);
        indent(self, 4);
        fprintf(self->out, PLACE_FORMAT, place->function, place->file, place->offset);
    }
}

static void print_task(struct dump *self, const struct gyre_task *task) {
    char name[NAME_SIZE];
    indent(self, 0);
    fprintf(self->out, "task %" PRIuPTR " '%s': ", task->id, printable_name(name, task->name));
    print_state(self, task);
    fputc('\n', self->out);
    if (!task->stack) return;
    print_stack_use(self, task);
    print_backtrace(self, task);
}

static void print_scope(const struct dump *self, const gyre_scope *scope) {
    indent(self, 0);
    fprintf(self->out, "scope with %zu %s", scope->children,
            scope->children == 1 ? "child" : "children");
    if (gyre_timer_running(&scope->timer))
        fprintf(self->out, ", deadline in %.3f s", in_seconds(scope->timer.deadline - self->now));
    if (scope->shielded) fputs(", shielded", self->out);
    if (scope->cancelled) fputs(scope->timed_out ? ", timed out" : ", cancelled", self->out);
    if (scope->error) fprintf(self->out, ", failed: %s", gyre_strerror(scope->error));
    fputc('\n', self->out);
}

static bool is_owners_first(const gyre_scope *scope) {
    return scope->parent && scope->owner != scope->parent->owner;
}

static void enter(struct dump *self, const gyre_scope *scope) {
    if (is_owners_first(scope)) print_task(self, scope->owner);
    self->depth += is_owners_first(scope);
    if (scope->parent) print_scope(self, scope);
    self->depth += !!scope->parent;
    list_for_each (link, &scope->tasks) {
        const struct gyre_task *task = container_of(link, struct gyre_task, link);
        if (task != scope->owner) print_task(self, task);
    }
}

/* Without recursion, as the tree may be as deep as there are tasks. */
static void print_tree(struct dump *self) {
    for (const gyre_scope *scope = &gyre__scheduler.root;;) {
        enter(self, scope);
        const gyre_link *next = scope->scopes.first;
        for (; !next; scope = scope->parent) {
            if (!scope->parent) return;
            self->depth -= 1U + is_owners_first(scope);
            next = scope->sibling.next;
        }
        scope = container_of(next, gyre_scope, sibling);
    }
}

int gyre_dump(FILE *out) {
    gyre_counters counters = gyre_loop_counters();
    struct dump *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->out = out;
    self->now = gyre_now();
    fprintf(out,
            "loop on %s: %" PRIu64 " of %" PRIu64 " tasks left, %" PRIu64 " turns, %" PRIu64
            " system calls, busy for %.3f s, longest turn %.3f s\n",
            gyre_backend_name(gyre_loop_describe(gyre__loop).backend), counters.tasks,
            counters.spawned, counters.turns, counters.system_calls, in_seconds(counters.busy),
            in_seconds(counters.max_lag));
    print_tree(self);
    gyre_free(self);
    return flush_stream(out);
}

char *gyre__dump_text(void) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    int err = gyre_dump(out);
    if (fclose(out) == 0 && !err) return text;
    free(text);
    return NULL;
}
