/* The floor for echo on io_uring: multishot recv into a buffer ring, and a send from that buffer.
 */
#include "../common/loopback.h"

#include <liburing.h>

enum {
    RING_ENTRIES = 4096,
    BUFFERS = 16384,
    BUFFER_SIZE = 64,
    BUFFER_GROUP = 0
};

/* A recv's user_data is its descriptor. */
enum {
    ACCEPT_TAG = 1 << 30,
    SEND_TAG
};

static struct io_uring ring;
static int listener;
static _Alignas(65536) struct io_uring_buf ring_slots[BUFFERS];
static struct io_uring_buf_ring *const buffer_ring = (struct io_uring_buf_ring *)ring_slots;
static char buffers[BUFFERS][BUFFER_SIZE];
static uint16_t spent[BUFFERS];
static int spent_count;

static void require_support(int result, const char *call) {
    if (result >= 0) return;
    fprintf(stderr, "%s: %s\n", call, strerror(-result));
    exit(EXIT_UNSUPPORTED);
}

static void recycle_buffers(void) {
    for (int i = 0; i < spent_count; i++)
        io_uring_buf_ring_add(buffer_ring, buffers[spent[i]], BUFFER_SIZE, spent[i], BUFFERS - 1,
                              i);
    io_uring_buf_ring_advance(buffer_ring, spent_count);
    spent_count = 0;
}

static void open_ring(void) {
    struct io_uring_params params = {
        .flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL |
                 IORING_SETUP_CQSIZE,
        .cq_entries = 2 * BUFFERS,
    };
    require_support(io_uring_queue_init_params(RING_ENTRIES, &ring, &params), "io_uring_setup");
    struct io_uring_buf_reg group = {
        .ring_addr = (uintptr_t)buffer_ring, .ring_entries = BUFFERS, .bgid = BUFFER_GROUP};
    require_support(io_uring_register_buf_ring(&ring, &group, 0), "io_uring_register_buf_ring");
    for (; spent_count < BUFFERS; spent_count++)
        spent[spent_count] = (uint16_t)spent_count;
    recycle_buffers();
}

static struct io_uring_sqe *next_sqe(void) {
    struct io_uring_sqe *sqe;
    while (!(sqe = io_uring_get_sqe(&ring)))
        expect(io_uring_submit(&ring) >= 0, "the ring to take submissions");
    return sqe;
}

static void start_accepting(void) {
    struct io_uring_sqe *sqe = next_sqe();
    io_uring_prep_multishot_accept(sqe, listener, NULL, NULL, 0);
    sqe->user_data = ACCEPT_TAG;
}

static void start_receiving(int fd) {
    struct io_uring_sqe *sqe = next_sqe();
    io_uring_prep_recv_multishot(sqe, fd, NULL, 0, 0);
    sqe->flags = IOSQE_BUFFER_SELECT;
    sqe->buf_group = BUFFER_GROUP;
    sqe->user_data = (unsigned)fd;
}

/* MSG_DONTWAIT ends the send within its submission, which frees the buffer without a CQE. */
static void send_back(int fd, uint16_t buffer, size_t size) {
    struct io_uring_sqe *sqe = next_sqe();
    io_uring_prep_send(sqe, fd, buffers[buffer], size, MSG_DONTWAIT | MSG_NOSIGNAL);
    sqe->flags = IOSQE_CQE_SKIP_SUCCESS;
    sqe->user_data = SEND_TAG;
    spent[spent_count++] = buffer;
}

static void complete(const struct io_uring_cqe *cqe) {
    bool armed = cqe->flags & IORING_CQE_F_MORE;
    if (cqe->user_data == ACCEPT_TAG) {
        if (cqe->res < 0) fail("accept", strerror(-cqe->res));
        start_receiving(cqe->res);
        if (!armed) start_accepting();
    } else if (cqe->user_data != SEND_TAG) {
        int fd = (int)cqe->user_data;
        if (cqe->res > 0)
            send_back(fd, (uint16_t)(cqe->flags >> IORING_CQE_BUFFER_SHIFT), (size_t)cqe->res);
        if (cqe->res <= 0 && cqe->res != -ENOBUFS)
            close(fd);
        else if (!armed)
            start_receiving(fd);
    }
}

int main(void) {
    open_ring();
    listener = listen_on_loopback();
    start_accepting();
    for (;;) {
        int result = io_uring_submit_and_wait(&ring, 1);
        if (result < 0 && result != -EINTR) fail("io_uring_enter", strerror(-result));
        recycle_buffers();
        unsigned head, count = 0;
        struct io_uring_cqe *cqe;
        io_uring_for_each_cqe(&ring, head, cqe) {
            complete(cqe);
            count++;
        }
        io_uring_cq_advance(&ring, count);
    }
}
