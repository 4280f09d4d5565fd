/* The one way into a loop from another thread. */
#include <gyre/memory.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "loop/loop.h"

struct post {
    gyre_call call;
    gyre_callback fn;
    void *arg;
};

void gyre__mailbox_collect(gyre_loop *loop) {
    eventfd_t rings;
    atomic_store(&loop->mailbox.rung, false);
    eventfd_read(loop->mailbox.bell, &rings);
    pthread_mutex_lock(&loop->mailbox.lock);
    queue_splice(&loop->ready, &loop->mailbox.calls);
    pthread_mutex_unlock(&loop->mailbox.lock);
    if (!loop->closing) gyre__signals_dispatch(loop);
}

static void bell_rang(void *loop, int fd, unsigned events) {
    gyre__mailbox_collect(loop);
}

int gyre__mailbox_open(gyre_loop *loop) {
    struct mailbox *mailbox = &loop->mailbox;
    mailbox->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (mailbox->bell < 0) return last_error();
    int err = loop->simulated ? 0
                              : gyre_watcher_start(&mailbox->watcher, mailbox->bell, GYRE_READABLE,
                                                   bell_rang, loop);
    if (err) {
        close(mailbox->bell);
        return err;
    }
    if (mailbox->watcher) gyre_watcher_unref(mailbox->watcher);
    pthread_mutex_init(&mailbox->lock, NULL);
    return 0;
}

void gyre__mailbox_close(gyre_loop *loop) {
    pthread_mutex_destroy(&loop->mailbox.lock);
    close(loop->mailbox.bell);
}

void gyre__mailbox_ring(struct mailbox *mailbox) {
    atomic_store_explicit(&mailbox->rung, true, memory_order_release);
    eventfd_write(mailbox->bell, 1);
}

/* The bell rings under the lock: once the call can be seen, it may end and free the loop. */
void gyre__mailbox_send(gyre_loop *loop, gyre_call *call) {
    struct mailbox *mailbox = &loop->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    if (!mailbox->calls.first) gyre__mailbox_ring(mailbox);
    queue_push(&mailbox->calls, call);
    pthread_mutex_unlock(&mailbox->lock);
}

static void run_post(void *record) {
    struct post post = *(struct post *)record;
    gyre_free(record);
    atomic_fetch_sub(&gyre__loop->mailbox.posts, 1);
    CALLEE(post.fn)(post.arg);
}

int gyre_post(gyre_loop *loop, gyre_callback fn, void *arg) {
    if (atomic_load(&loop->mailbox.closed)) return -ECANCELED;
    if (atomic_load(&loop->mailbox.posts) >= GYRE_QUEUED_MAX) return -EAGAIN;
    struct post *post = gyre_alloc(sizeof *post);
    if (!post) return -ENOMEM;
    *post = (struct post){.call = {.fn = run_post, .arg = post}, .fn = fn, .arg = arg};
    atomic_fetch_add(&loop->mailbox.posts, 1);
    gyre__mailbox_send(loop, &post->call);
    return 0;
}
