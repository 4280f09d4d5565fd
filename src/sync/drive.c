/* Runs a generator of futures from the loop: the step from callbacks to code that reads in order.
 */
#include <errno.h>
#include <gyre/generator.h>
#include <gyre/memory.h>

struct driver {
    gyre_generator *generator;
    gyre_callback destroy;
    gyre_future *result, *awaited;
    bool started, cancelled;
    gyre_wait wait;
    gyre_waiter waiter;
};

static void cancel_driver(void *arg) {
    struct driver *self = arg;
    self->cancelled = true;
    gyre_future_cancel(self->awaited);
}

static int resume(struct driver *self, void **value) {
    gyre_future *settled = self->awaited;
    int error = self->started ? gyre_future_error(settled) : self->cancelled ? -ECANCELED : 0;
    void *sent = gyre_future_take(settled);
    self->started = true;
    self->awaited = NULL;
    gyre_future_unref(settled);
    return error ? gyre_generator_throw(self->generator, error, value)
                 : gyre_generator_send(self->generator, sent, value);
}

static void advance(void *arg);

static void await_next(struct driver *self) {
    gyre_wait_init_callback(&self->wait, advance, self);
    gyre_waitlist *waiters = gyre_future_waitlist(self->awaited);
    if (waiters)
        gyre_waitlist_add(waiters, &self->waiter, &self->wait, NULL);
    else
        gyre_wake(&self->wait, 0);
}

static void advance(void *arg) {
    struct driver *self = arg;
    void *value = NULL;
    int status = resume(self, &value);
    if (status == 1) {
        self->awaited = value;
        await_next(self);
        if (self->cancelled) gyre_future_cancel(self->awaited);
        return;
    }
    if (status)
        gyre_future_reject(self->result, status);
    else
        gyre_future_resolve(self->result, value, self->destroy);
    gyre_generator_close(self->generator);
    gyre_future_unref(self->result);
    gyre_free(self);
}

gyre_future *gyre_generator_drive(gyre_generator *generator, gyre_callback destroy) {
    struct driver *self = gyre_alloc(sizeof *self);
    gyre_future *result = self ? gyre_future_new(cancel_driver, self) : NULL;
    if (!result) {
        gyre_free(self);
        gyre_generator_close(generator);
        return NULL;
    }
    *self = (struct driver){
        .generator = generator, .destroy = destroy, .result = gyre_future_ref(result)};
    await_next(self);
    return result;
}
