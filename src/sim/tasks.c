/* The simulator's calls that need tasks: running on a host, and waiting for a name. */
#include <gyre/error.h>
#include <gyre/memory.h>

#include "selector/sim/sim.h"
#include "task/scheduler.h"

/* A scope whose tasks run on a host. */
struct residence {
    gyre_scope scope;
    gyre_link link;
    struct host *host;
    gyre_task_fn fn;
    void *arg;
};

static THREAD_LOCAL gyre_list residences;

static struct host *running_host(void) {
    const struct gyre_task *task = gyre__scheduler.current;
    for (const gyre_scope *scope = task ? task->scope : NULL; scope; scope = scope->parent) {
        list_for_each (link, &residences) {
            const struct residence *each = container_of(link, struct residence, link);
            if (&each->scope == scope) return each->host;
        }
    }
    return NULL;
}

static int reside(void *arg) {
    struct residence *self = arg;
    gyre_scope_begin(&self->scope, GYRE_NEVER);
    list_append(&residences, &self->link);
    int result = self->fn(self->arg);
    gyre_scope_end(&self->scope);
    list_remove(&residences, &self->link);
    gyre_free(self);
    return result;
}

int gyre_sim_spawn(gyre_scope *scope, const char *host, gyre_task_fn fn, void *arg) {
    struct host *home = gyre__sim ? gyre__host_named(host) : NULL;
    struct residence *self = home ? gyre_alloc(sizeof *self) : NULL;
    if (!self) {
        int err = home ? -ENOMEM : gyre__sim ? -ENOENT : -ENOTSUP;
        gyre__scope_take_error(scope, host, err);
        return err;
    }
    *self = (struct residence){.host = home, .fn = fn, .arg = arg};
    gyre__sim->running_host = running_host;
    int err = gyre_spawn_named(scope, home->name, reside, self);
    if (err) gyre_free(self);
    return err;
}

int gyre_sim_resolve(const char *name, uint16_t port, gyre_address *addresses, size_t capacity) {
    if (!gyre__sim) return -ENOTSUP;
    int err = capacity ? gyre_sleep(gyre__sim_latency()) : -EINVAL;
    if (!err && gyre__loop->fault && gyre__fault_due(GYRE_FAULT_OPERATION)) err = -GYRE_EDNS_FAILED;
    return err ?: gyre__sim_look_up(name, port, addresses, capacity);
}
