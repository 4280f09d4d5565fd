/* A first-in, first-out queue of calls. A zeroed queue is empty. */
#ifndef GYRE_BASE_QUEUE_H
#define GYRE_BASE_QUEUE_H

#include <gyre/loop.h>

struct call_queue {
    gyre_call *first, *last;
};

static inline void queue_push(struct call_queue *queue, gyre_call *call) {
    call->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = call;
    queue->last = call;
}

static inline gyre_call *queue_shift(struct call_queue *queue) {
    gyre_call *call = queue->first;
    if (call) queue->first = call->next;
    return call;
}

/* Moves all of `from` to the end of `queue`. */
static inline void queue_splice(struct call_queue *queue, struct call_queue *from) {
    if (!from->first) return;
    *(queue->first ? &queue->last->next : &queue->first) = from->first;
    queue->last = from->last;
    from->first = NULL;
}

#endif
