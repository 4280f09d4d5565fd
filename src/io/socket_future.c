#include <gyre/memory.h>
#include <gyre/socket_future.h>

struct pending_op {
    gyre_op op;
    gyre_future *future;
    gyre_socket *accepted;
    gyre_buffer *received;
    gyre_address address;
};

static void close_socket(void *socket) {
    gyre_socket_close(socket);
}

static void free_buffer(void *buffer) {
    gyre_buffer_free(buffer);
}

static void cancel_op(void *pending) {
    gyre_op_cancel(&((struct pending_op *)pending)->op);
}

static void op_ended(void *arg, ssize_t result) {
    struct pending_op *self = arg;
    if (result < 0)
        gyre_future_reject(self->future, (int)result);
    else if (self->accepted)
        gyre_future_resolve(self->future, self->accepted, close_socket);
    else
        gyre_future_resolve(self->future, self->received, free_buffer);
    gyre_future_unref(self->future);
    gyre_free(self);
}

static struct pending_op *prepare(void) {
    struct pending_op *self = gyre_alloc_zeroed(sizeof *self);
    if (self && (self->future = gyre_future_new(cancel_op, self))) return self;
    gyre_free(self);
    return NULL;
}

static gyre_future *started(struct pending_op *self, int error) {
    gyre_future *future = gyre_future_ref(self->future);
    if (error) op_ended(self, error);
    return future;
}

gyre_future *gyre_future_connect(gyre_socket *socket, const gyre_address *address) {
    struct pending_op *self = prepare();
    if (!self) return NULL;
    self->address = *address;
    return started(self, gyre_socket_connect(socket, &self->op, &self->address, op_ended, self));
}

gyre_future *gyre_future_accept(gyre_socket *listener) {
    struct pending_op *self = prepare();
    return self ? started(self,
                          gyre_socket_accept(listener, &self->op, &self->accepted, op_ended, self))
                : NULL;
}

gyre_future *gyre_future_recv(gyre_socket *socket) {
    struct pending_op *self = prepare();
    return self ? started(self, gyre_socket_recv_buffer(socket, &self->op, &self->received,
                                                        op_ended, self))
                : NULL;
}

gyre_future *gyre_future_send(gyre_socket *socket, const void *data, size_t size) {
    struct pending_op *self = prepare();
    return self ? started(self, gyre_socket_send(socket, &self->op, data, size, op_ended, self))
                : NULL;
}
