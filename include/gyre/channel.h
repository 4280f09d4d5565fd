/* Channels carry items of a fixed size between tasks, by copy. Waiters are served in order. */
#ifndef GYRE_CHANNEL_H
#define GYRE_CHANNEL_H

#include <gyre/future.h>
#include <gyre/park.h>

GYRE_BEGIN_DECLS

typedef struct gyre_channel gyre_channel;

/* The capacity of a channel that is never full. */
#define GYRE_UNBOUNDED SIZE_MAX

/* `capacity` is how many items may wait in it. With 0, a send waits for its receive.
 * Returns 0 or -ENOMEM. */
int gyre_channel_new(gyre_channel **channel, size_t item_size, size_t capacity);

/* Tasks parked on it wake with -EBADF. Items still in it are dropped, so take out any that own
 * something first. Takes NULL. */
void gyre_channel_free(gyre_channel *channel);

/* Adds an item, parking while the channel is full. Cancel point.
 * Returns 0, or -EPIPE once closed, -ENOMEM or -ECANCELED with nothing sent. */
int gyre_channel_send(gyre_channel *channel, const void *item);

/* Takes the oldest item, parking while the channel is empty. Cancel point.
 * Returns 0, -EPIPE once the channel is closed and drained, or -ECANCELED with nothing taken. */
int gyre_channel_recv(gyre_channel *channel, void *item);

/* The same, with -EAGAIN instead of parking. They need no task and ignore cancellation. */
int gyre_channel_try_send(gyre_channel *channel, const void *item);
int gyre_channel_try_recv(gyre_channel *channel, void *item);

/* No more will be sent; senders that are parked fail too. Harmless twice. */
void gyre_channel_close(gyre_channel *channel);

/* How many items wait in it. */
size_t gyre_channel_count(const gyre_channel *channel);

/* Says that one received item has been dealt with. Returns 0, or -EINVAL if all have. */
int gyre_channel_task_done(gyre_channel *channel);

/* Parks until every item that was sent has had its gyre_channel_task_done. Cancel point. */
int gyre_channel_join(gyre_channel *channel);

/* One thing that gyre_select can wait for. Make it with the calls below. */
typedef struct gyre_case {
    int result; /* of the chosen case: what the send, receive or await gave; the rest is private */
    enum {
        GYRE_CASE_NONE,
        GYRE_CASE_SEND,
        GYRE_CASE_RECV,
        GYRE_CASE_FUTURE
    } kind;
    void *subject;
    gyre_waiter waiter;
} gyre_case;

/* A NULL channel makes a case that is never chosen. A future's value stays with the future. */
gyre_case gyre_case_send(gyre_channel *channel, const void *item);
gyre_case gyre_case_recv(gyre_channel *channel, void *item);
gyre_case gyre_case_future(gyre_future *future);

/* Carries out exactly one case, parking until one is ready, and returns its index. Of several that
 * are ready any may be chosen, so none starves. A `deadline` of 0 only looks. Cancel point.
 * Returns -ETIMEDOUT or -ECANCELED with none carried out. */
int gyre_select(gyre_case *cases, size_t count, int64_t deadline);

GYRE_END_DECLS

#endif
