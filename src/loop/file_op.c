/* A regular file is always "ready" and may block all the same, so its operations go to the pool,
 * but for reads that the page cache can answer. */
#include <gyre/memory.h>

#include "base/page_cache.h"
#include "loop/loop.h"
#include "selector/attempt.h"

/* Each read on the pool costs two changes of thread, so reads grow while they come back full. */
enum {
    FIRST_READ = 64 * 1024,
    LARGEST_READ = 1024 * 1024
};

/* A cancel takes effect only between writes. */
enum {
    TERMINAL_WRITE = 4096
};

struct file_job {
    gyre_job job;
    const gyre_system *system;
    gyre_op *op;
    int fd;
    enum side side;
    struct iovec bytes;
};

struct file_socket {
    gyre_socket socket;
    size_t next_read;
    bool cached;
    struct file_job jobs[2]; /* by side */
};

gyre_socket *gyre__file_socket_new(int fd) {
    struct file_socket *self = gyre_alloc_zeroed(sizeof *self);
    if (self) self->cached = uses_page_cache(fd);
    return (gyre_socket *)self;
}

static struct file_job *job_of(const gyre_op *op) {
    return &((struct file_socket *)op->socket)->jobs[op_side(op)];
}

/* The kernel moves less than 2 GiB a call, so the count fits. */
static int transfer(void *arg) {
    const struct file_job *job = arg;
    struct iovec bytes = job->bytes;
    return or_error((int)(job->side == SIDE_IN
                              ? job->system->read(job->fd, bytes.iov_base, bytes.iov_len)
                              : job->system->write(job->fd, bytes.iov_base, bytes.iov_len)));
}

static void transferred(void *arg, int result) {
    const struct file_job *job = arg;
    if (job->side == SIDE_IN) {
        bool was_full = !gyre__receive_end(job->op, result) && result > 0;
        ((struct file_socket *)job->op->socket)->next_read =
            was_full ? min_size(2 * (size_t)result, LARGEST_READ) : 0;
    }
    selector_finish(gyre__loop->selector, job->op, result);
}

static int find_bytes(gyre_op *op, struct iovec *bytes) {
    if (op->kind == OP_RECV) {
        *bytes = (struct iovec){op->target, op->size};
    } else if (op->kind == OP_RECV_BUFFER) {
        size_t size = ((struct file_socket *)op->socket)->next_read;
        gyre_buffer *buffer = op->spare = gyre_buffer_new(size ?: FIRST_READ);
        if (!buffer) return -ENOMEM;
        *bytes = (struct iovec){buffer->data, buffer->capacity};
    } else if (op->kind == OP_SEND || op->kind == OP_WRITEV) {
        *bytes = op_first_part(op);
        if (op->socket->terminal) bytes->iov_len = min_size(bytes->iov_len, TERMINAL_WRITE);
    } else {
        return -ENOTSOCK;
    }
    return 0;
}

/* Returns whether that finished the operation. */
static bool read_on_loop(struct file_job *job) {
    struct file_socket *file = (struct file_socket *)job->op->socket;
    if (job->side != SIDE_IN || !file->cached) return false;
    size_t count = read_cached(job->fd, job->bytes.iov_base, job->bytes.iov_len, -1);
    if (!count) return false;
    transferred(job, (int)count);
    file->next_read = 0; /* a small buffer stays in the processor's cache */
    return true;
}

void gyre__file_op_submit(gyre_op *op) {
    struct file_job *job = job_of(op);
    *job = (struct file_job){
        .system = gyre__loop->system, .op = op, .fd = op->socket->fd, .side = op_side(op)};
    op->state = OP_IN_KERNEL;
    int err = find_bytes(op, &job->bytes);
    if (err)
        selector_finish(gyre__loop->selector, op, err);
    else if (!read_on_loop(job) && (err = gyre_offload(&job->job, transfer, transferred, job)))
        transferred(job, err);
}

void gyre__file_op_cancel(gyre_op *op) {
    gyre_job_cancel(&job_of(op)->job);
}
