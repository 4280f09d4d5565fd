/* A chat room: each line goes to everyone else. A member that falls far behind is dropped, so that
 * it holds up nobody and costs bounded memory. Usage: chat [ADDRESS:PORT] */
#include <gyre.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

enum {
    LINE_SIZE = 256,
    BACKLOG_LINES = 1024
};

struct member {
    LIST_ENTRY(member) link;
    gyre_stream *stream;
    gyre_channel *backlog;
    gyre_scope scope;
};

static LIST_HEAD(, member) room;

static void tell_others(const struct member *speaker, const char line[LINE_SIZE]) {
    for (struct member *member = LIST_FIRST(&room); member; member = LIST_NEXT(member, link))
        if (member != speaker && gyre_channel_try_send(member->backlog, line) != 0)
            gyre_scope_fail(&member->scope, -ENOBUFS);
}

static int deliver(void *arg) {
    struct member *self = arg;
    char line[LINE_SIZE];
    int err = gyre_printf(self->stream, "welcome\n");
    while (!err && gyre_channel_recv(self->backlog, line) == 0)
        err = gyre_write(self->stream, line, strlen(line));
    return err;
}

static int relay(struct member *self) {
    char line[LINE_SIZE];
    ssize_t size;
    while ((size = gyre_read_line(self->stream, line, sizeof line)) > 0) {
        if (strchr(line, '\n')) tell_others(self, line); /* only whole lines of text */
        gyre_yield(); /* let the others pass it on, or a burst would overflow them all */
    }
    return (int)size;
}

static int attend(gyre_stream *client, void *unused) {
    struct member self = {.stream = client};
    int err = gyre_channel_new(&self.backlog, LINE_SIZE, BACKLOG_LINES);
    if (err) return err;
    gyre_scope_begin(&self.scope, GYRE_NEVER);
    gyre_spawn(&self.scope, deliver, &self);
    LIST_INSERT_HEAD(&room, &self, link);
    relay(&self);
    LIST_REMOVE(&self, link);
    gyre_scope_cancel(&self.scope);
    err = gyre_scope_end(&self.scope);
    gyre_channel_free(self.backlog);
    return err ? GYRE_SERVE_RESET : 0; /* a close would wait for the slow reader */
}

static int serve(void *endpoint) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, endpoint);
    return err ? err : gyre_serve(listener, attend, NULL, NULL);
}

int main(int argc, char **argv) {
    int err = gyre_run(serve, argc > 1 ? argv[1] : "127.0.0.1:7001");
    if (err) fprintf(stderr, "chat: %s\n", gyre_strerror(err));
    return err != 0;
}
