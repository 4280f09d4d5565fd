/* Output to a descriptor that may block, such as a pipe, a terminal or a disk. Any number of tasks
 * append; the offload pool writes. */
#ifndef GYRE_CLI_OUTLET_H
#define GYRE_CLI_OUTLET_H

#include <gyre.h>
#include <gyre/sink.h>
#include <stdatomic.h>

/* Zeroed but for `fd`, it is ready. */
struct outlet {
    int fd;
    int error; /* the first; nothing is written after it */
    gyre_buffer *gathered, *writing;
    const gyre_system *system;
    int64_t next_write_at;
    bool carries_body; /* and not lines */
    bool impatient;
    atomic_size_t taken; /* of `writing` */
    _Atomic int64_t moved_at;
    atomic_bool stuck; /* a write was given up but cannot be withdrawn: the process must _exit */
    gyre_timer spacing_timer, patience_timer;
    gyre_job job;
    gyre_waitlist written;
};

/* Appends without parking. Returns the outlet's error, if any. */
int outlet_put(struct outlet *outlet, gyre_slice bytes);

/* Parks while much is unwritten. Cancel point. */
int outlet_wait_for_room(struct outlet *outlet);

/* Parks until all is written, even if cancelled. Call it last before the outlet goes away. */
int outlet_drain(struct outlet *outlet);

/* If a write is under way, fails the outlet with -ETIMEDOUT. Returns how many lines are lost. */
size_t outlet_give_up(struct outlet *outlet);

/* From now on, it gives up on a write that takes OUTLET_PATIENCE. A file has no reader, so it is
 * waited for all the same. */
#define OUTLET_PATIENCE GYRE_SEC(3)
void outlet_lose_patience(struct outlet *outlet);

/* A sink that passes one body to an outlet. A body that is given up counts as interrupted. It needs
 * no freeing. */
struct outlet_sink {
    gyre_sink base;
    struct outlet *outlet;
    bool begun;
};

gyre_sink *outlet_sink_init(struct outlet_sink *sink, struct outlet *outlet);

#endif
