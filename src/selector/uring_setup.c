/* Creates the ring, and finds what this kernel can do by trying it. */
#include <gyre/memory.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checkers.h"
#include "base/util.h"
#include "selector/uring.h"

enum {
    SUBMISSION_ENTRIES = 512,
    COMPLETIONS_PER_ENTRY = 16,
    BUFFER_RING_BYTES = RING_BUFFERS * sizeof(struct io_uring_buf),
    BUFFER_MAPPING_BYTES = BUFFER_RING_BYTES + RING_BUFFERS * RING_BUFFER_STRIDE,
};

/* Best first. A kernel answers flags that it does not know with EINVAL. */
static const struct {
    unsigned feature, flags;
} tiers[] = {
    {GYRE_FEATURE_DEFER_TASKRUN, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                                     IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL},
    {GYRE_FEATURE_COOP_TASKRUN,
     IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL},
    {0, 0},
};

/* liburing unmaps by a raw system call, so TSan has to be told that a new ring may lie where
 * another thread's did. */
static char ring_memory;

static int create_ring(struct io_uring *ring, unsigned flags) {
    int err = -ENOMEM;
    for (unsigned entries = SUBMISSION_ENTRIES; err == -ENOMEM && entries >= 32; entries /= 4) {
        struct io_uring_params params = {
            .flags = flags | IORING_SETUP_CQSIZE | IORING_SETUP_CLAMP,
            .cq_entries = entries * COMPLETIONS_PER_ENTRY,
        };
        err = io_uring_queue_init_params(entries, ring, &params);
    }
    TSAN_ACQUIRE(&ring_memory);
    return err;
}

static int create_best_ring(struct uring_selector *self, unsigned allowed) {
    int err = -EINVAL;
    for (size_t i = 0; err == -EINVAL && i < COUNT_OF(tiers); i++) {
        if (tiers[i].feature & ~allowed) continue;
        err = create_ring(&self->ring, tiers[i].flags);
        self->base.info.features = tiers[i].feature;
    }
    if (err) return err;
    if (self->ring.features & IORING_FEAT_EXT_ARG) return 0;
    io_uring_queue_exit(&self->ring);
    return -EOPNOTSUPP;
}

/* Receives one byte through a multishot request. Returns whether it arrived, and whether the
 * request would have gone on. */
static bool try_multishot(struct uring_selector *self, unsigned limit, bool *went_on) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) return false;
    bool arrived = false, running = write(pair[1], "?", 1) == 1;
    if (running) {
        struct io_uring_sqe *sqe = gyre__uring_sqe(self);
        gyre__uring_prepare_multishot(sqe, pair[0], limit);
        sqe->user_data = TAG_MULTISHOT;
    }
    *went_on = false;
    while (running) {
        struct io_uring_cqe *cqe;
        int err = io_uring_submit_and_wait(&self->ring, 1);
        if (err < 0 && err != -EINTR) break;
        if (io_uring_peek_cqe(&self->ring, &cqe) != 0) continue;
        if (cqe->flags & IORING_CQE_F_BUFFER) {
            arrived |= cqe->res == 1;
            uring_offer_buffer(self, cqe->flags >> IORING_CQE_BUFFER_SHIFT);
        }
        if (cqe->flags & IORING_CQE_F_MORE) {
            *went_on = true;
            gyre__uring_cancel(self, TAG_MULTISHOT);
        } else if (cqe->user_data == TAG_MULTISHOT) {
            running = false;
        }
        io_uring_cqe_seen(&self->ring, cqe);
    }
    close(pair[0]);
    close(pair[1]);
    return arrived && !running;
}

static unsigned probe_multishot(struct uring_selector *self, unsigned allowed) {
    bool went_on = false;
    if (!try_multishot(self, 0, &went_on) || !went_on) return 0;
    if ((allowed & GYRE_FEATURE_RECV_LIMIT) && try_multishot(self, 1, &went_on) && !went_on)
        return GYRE_FEATURE_MULTISHOT | GYRE_FEATURE_RECV_LIMIT;
    return GYRE_FEATURE_MULTISHOT;
}

static void set_up_multishot(struct uring_selector *self, unsigned allowed) {
    char *mapping = mmap(NULL, BUFFER_MAPPING_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return;
    struct io_uring_buf_reg registration = {.ring_addr = (uintptr_t)mapping,
                                            .ring_entries = RING_BUFFERS};
    if (io_uring_register_buf_ring(&self->ring, &registration, 0) == 0) {
        self->buffer_ring = (struct io_uring_buf_ring *)mapping;
        self->buffers = mapping + BUFFER_RING_BYTES;
        for (unsigned id = 0; id < RING_BUFFERS; id++)
            uring_offer_buffer(self, id);
        unsigned features = probe_multishot(self, allowed);
        self->base.info.features |= features;
        if (features) return;
        io_uring_unregister_buf_ring(&self->ring, 0);
        self->buffer_ring = NULL;
    }
    munmap(mapping, BUFFER_MAPPING_BYTES);
}

int gyre__uring_open(struct selector **selector, unsigned allowed) {
    struct uring_selector *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->base = (struct selector){.ops = &gyre__uring_ops, .info.backend = GYRE_BACKEND_URING};
    int err = create_best_ring(self, allowed);
    if (err) {
        gyre_free(self);
        return err;
    }
    self->base.fd = self->ring.ring_fd;
    io_uring_ring_dontfork(&self->ring);
    if (allowed & GYRE_FEATURE_MULTISHOT) set_up_multishot(self, allowed);
    /* Last, as it breaks later registrations on some kernels. It is only a saving, so may fail. */
    io_uring_register_ring_fd(&self->ring);
    *selector = &self->base;
    return 0;
}

void gyre__uring_destroy(struct selector *base) {
    struct uring_selector *self = (struct uring_selector *)base;
    TSAN_RELEASE(&ring_memory);
    io_uring_queue_exit(&self->ring);
    gyre_buffer_free(self->backlog);
    if (self->buffer_ring) munmap(self->buffer_ring, BUFFER_MAPPING_BYTES);
    gyre_free(self);
}
