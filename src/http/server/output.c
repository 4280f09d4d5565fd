/* A session's output. Responses gather here, and so reach the wire in one write and one TLS record.
 */
#include <gyre/file.h>
#include <netinet/tcp.h>

#include "http/server/server.h"

enum {
    FIRST_SIZE = 4096,
    GATHER_LIMIT = 32 * 1024,
    FIRST_READ_SIZE = 108 * 1024,
};

/* An error in the connection leaves the socket with no peer. */
bool gyre__session_is_reset(struct session *session) {
    gyre_socket *socket = gyre_stream_socket(session->wire);
    gyre_address peer;
    return !socket || gyre_socket_peer_address(socket, &peer) != 0;
}

void gyre__session_dismiss(struct session *session) {
    gyre_scope_cancel(&session->scope);
}

int gyre__session_lose(struct session *session, int error) {
    if (!session->lost) session->lost = error;
    gyre__session_dismiss(session);
    return error;
}

char *gyre__output_room(struct session *session, size_t size) {
    gyre_buffer *output = session->output;
    if (!output || output->capacity - output->end < size) {
        gyre_slice held = gyre_buffer_bytes(output);
        if (!(output = gyre_buffer_new(max_size(2 * held.size + size, FIRST_SIZE)))) return NULL;
        output->end = (size_t)(slice_copy(output->data, held) - output->data);
        gyre_buffer_free(session->output);
        session->output = output;
    }
    return output->data + output->end;
}

int gyre__output_add(struct session *session, gyre_slice bytes) {
    char *room = gyre__output_room(session, bytes.size);
    if (!room) return -ENOMEM;
    slice_copy(room, bytes);
    session->output->end += bytes.size;
    return 0;
}

/* The watch's task may be writing too. */
static int begin_writing(struct session *session) {
    int err = session->lost;
    if (!err && gyre_mutex_try_lock(&session->writer)) err = gyre_mutex_lock(&session->writer);
    if (!err) session->writing = true;
    return err;
}

static int end_writing(struct session *session, int err) {
    session->writing = false;
    session->wrote = true;
    gyre_mutex_unlock(&session->writer);
    return err ? gyre__session_lose(session, err) : 0;
}

/* The buffer is detached first, as the handler may add more while this parks. */
static int write_output(struct session *session, gyre_slice more) {
    gyre_buffer *output = session->output;
    session->output = NULL;
    gyre_slice held = gyre_buffer_bytes(output);
    struct iovec parts[] = {{(void *)held.data, held.size}, {(void *)more.data, more.size}};
    int err = gyre_writev(session->wire, parts, more.size ? 2 : 1);
    gyre_buffer_free(output);
    return err;
}

int gyre__output_send(struct session *session, gyre_slice more) {
    if (!session->output && !more.size && !session->writing) return session->lost;
    if (!more.size && gyre_cancelled()) return gyre_checkpoint(); /* it can still go later */
    int err = begin_writing(session);
    if (err) return more.size ? gyre__session_lose(session, err) : err;
    return end_writing(session, write_output(session, more));
}

int gyre__output_flush(struct session *session) {
    int err = gyre__output_send(session, SLICE("")) ?: begin_writing(session);
    if (err) return err;
    err = gyre_flush(session->wire);
    /* A flush that the handler cancels cuts nothing. */
    return end_writing(session, err == -ECANCELED ? 0 : err) ?: err;
}

/* TLS needs the file in memory anyway, so its start goes with the head. */
static int write_output_and_file(struct session *session, int fd, off_t offset, uint64_t size) {
    bool joins = size && offset >= 0 && session_is_wrapped(session);
    size_t first = joins ? (size < FIRST_READ_SIZE ? (size_t)size : FIRST_READ_SIZE) : 0;
    gyre_buffer *start = first ? gyre_buffer_new(first) : NULL;
    ssize_t count = start ? gyre_file_read(fd, start->data, first, offset) : 0;
    if (count > 0) start->end = (size_t)count; /* any fault shows again in what is left */
    gyre_slice bytes = gyre_buffer_bytes(start);
    int err = write_output(session, bytes);
    gyre_buffer_free(start);
    return err ?: gyre_write_file(session->wire, fd, offset + (off_t)bytes.size, size - bytes.size);
}

int gyre__output_send_file(struct session *session, int fd, off_t offset, uint64_t size) {
    int err = begin_writing(session);
    if (err) return gyre__session_lose(session, err);
    return end_writing(session, write_output_and_file(session, fd, offset, size));
}

void gyre__output_join_the_close(struct session *session) {
    if (!session->output || session->output->end > FIRST_SIZE) return;
    gyre_socket_set_option(gyre_stream_socket(session->wire), IPPROTO_TCP, TCP_CORK, &(int){1},
                           sizeof(int));
}

int gyre__output_limit(struct session *session) {
    if (unlikely(session->output->end >= GATHER_LIMIT))
        return gyre__output_send(session, SLICE(""));
    if (unlikely(session->watch == WATCHED)) gyre__watch_renew(session);
    return 0;
}
