/* Who is inside a stream. The last to leave a closed one destroys it. */
#ifndef GYRE_IO_STREAM_USERS_H
#define GYRE_IO_STREAM_USERS_H

#include <gyre/stream.h>
#include <gyre/task.h>

#include "base/util.h"

enum user {
    READER = 1,
    WRITER = 2,
    CLOSER = 4,
    LENDER = 8, /* a server, while its handler has the stream */
};

static inline void leave(gyre_stream *stream, enum user user) {
    stream->users &= (uint8_t)~user;
    if (unlikely(stream->closed) && !stream->users) stream->ops->destroy(stream);
}

static inline int enter(gyre_stream *stream, enum user user) {
    if (unlikely(stream->closed)) return -EBADF;
    if (unlikely(stream->users & user)) return -EBUSY;
    stream->users |= (uint8_t)user;
    int err = gyre_checkpoint();
    if (unlikely(stream->closed)) err = -EBADF;
    if (likely(err >= 0)) return 0;
    leave(stream, user);
    return err;
}

#endif
