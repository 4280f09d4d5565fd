#include "crawl/redis/link.h"

#include <fcntl.h>
#include <gyre/error.h>
#include <netdb.h>

#include "base/util.h"
#include "base/waiting.h"
#include "crawl/redis/adapter.h"

const bool gyre__link_exists = true;

struct pending {
    gyre_wait wait;
    gyre_buffer **reply;
};

/* hiredis keeps only the text of a system error. */
static int error_of(const redisAsyncContext *context) {
    static const int likely[] = {ECONNREFUSED, EHOSTUNREACH, ENETUNREACH, ETIMEDOUT, EMFILE};
    if (context->err == REDIS_ERR_PROTOCOL) return -GYRE_EREDIS_PROTOCOL;
    if (context->err == REDIS_ERR_OOM) return -ENOMEM;
    for (size_t i = 0; context->err && i < COUNT_OF(likely); i++)
        if (strstr(context->errstr, strerror(likely[i]))) return -likely[i];
    return -ECONNRESET;
}

/* After a failure, hiredis frees the context itself. */
static void on_end(const redisAsyncContext *context, int status) {
    struct link *self = context->data;
    if (status == REDIS_OK) return;
    self->context = NULL;
    self->error = error_of(context);
}

int gyre__link_open(struct link *self, const gyre_address *address) {
    char ip[NI_MAXHOST];
    if (getnameinfo(&address->any, address->size, ip, sizeof ip, NULL, 0, NI_NUMERICHOST) != 0)
        return -GYRE_EADDRESS;
    redisAsyncContext *context = redisAsyncConnect(ip, gyre_address_port(address));
    if (!context) return -ENOMEM;
    int err = context->err ? error_of(context) : gyre__hiredis_attach(context);
    if (err) {
        redisAsyncFree(context);
        return err;
    }
    fcntl(context->c.fd, F_SETFD, FD_CLOEXEC);
    context->data = self;
    self->context = context;
    redisAsyncSetConnectCallback(context, on_end);
    redisAsyncSetDisconnectCallback(context, on_end);
    return 0;
}

static int keep_text(const redisReply *reply, gyre_buffer **text) {
    if (!reply->str) return -GYRE_EREDIS_PROTOCOL;
    return gyre_buffer_append(text, reply->str, reply->len)
               ?: reply->type == REDIS_REPLY_ERROR ? -GYRE_EREDIS_REFUSED
                                                   : 0;
}

static void on_reply(redisAsyncContext *context, void *reply, void *arg) {
    struct pending *pending = arg;
    if (pending->wait.woken) return; /* it was cancelled, and is closing the link */
    gyre_wake(&pending->wait, reply ? keep_text(reply, pending->reply) : error_of(context));
}

int gyre__link_call(struct link *self, const gyre_slice *words, size_t count, gyre_buffer **reply) {
    gyre_buffer_consume(reply, SIZE_MAX);
    if (!self->context) return self->error ?: -ENOTCONN;
    const char *texts[LINK_WORDS_MAX];
    size_t sizes[LINK_WORDS_MAX];
    for (size_t i = 0; i < count; i++) {
        texts[i] = words[i].data;
        sizes[i] = words[i].size;
    }
    struct pending pending = {.reply = reply};
    gyre_wait_init(&pending.wait);
    int err = refuse_if_cancelled();
    if (!err)
        err = redisAsyncCommandArgv(self->context, on_reply, &pending, (int)count, texts, sizes)
                  ? -ENOMEM
                  : gyre_park(&pending.wait, NULL, NULL);
    if (err && err != -GYRE_EREDIS_REFUSED) gyre__link_close(self);
    return err;
}

void gyre__link_close(struct link *self) {
    if (self->context) redisAsyncFree(self->context);
    self->context = NULL;
}
