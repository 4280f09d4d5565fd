#include "crawl/redis/client.h"

#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/task.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

#define KEY_FORMAT "gyre:1:{%s}:job" /* the number is the version of all that the script stores */
#define SILENCE_LIMIT GYRE_SEC(10)
#define FIRST_PAUSE GYRE_MSEC(10)
#define LONGEST_PAUSE GYRE_MSEC(500)

enum {
    ADDRESSES_TRIED = 4
};

extern const char gyre__redis_script[];

static const struct {
    const char *start;
    int error;
} refusals[] = {
    {"GYRE_GONE ", GYRE_EREDIS_NO_JOB},
    {"GYRE_SCOPE ", GYRE_EREDIS_SCOPE},
    {"GYRE_PACE ", GYRE_EREDIS_PACE},
    {"GYRE_IN_USE ", GYRE_EREDIS_IN_USE},
    {"GYRE_REMOVING ", GYRE_EREDIS_REMOVING},
    {"GYRE_FORGOT ", GYRE_EREDIS_FORGOT},
    {"NOAUTH ", GYRE_EREDIS_AUTH},
    {"WRONGPASS ", GYRE_EREDIS_AUTH},
    {"ERR Protocol error: unauthenticated", GYRE_EREDIS_AUTH},
    {"LOADING ", EAGAIN},
    {"BUSY ", EAGAIN},
    {"NOSCRIPT ", EAGAIN},
    {"READONLY ", EROFS},
    {"MASTERDOWN ", EAGAIN},
    {"ERR max number of clients", EAGAIN},
};

void gyre__client_notice(struct client *self, const char *format, ...) {
    if (!self->options.on_notice) return;
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    self->options.on_notice(self->options.arg, text);
}

static int parse_as(gyre_url **url, const char *scheme, gyre_slice rest) {
    struct writer text = {0};
    put_bytes(&text, scheme, strlen(scheme));
    put_bytes(&text, rest.data, rest.size);
    int err = text.error ?: gyre_url_parse(url, text.bytes->data, text.bytes->end, NULL);
    gyre_buffer_free(text.bytes);
    return err && err != -ENOMEM ? -GYRE_EREDIS_URL : err;
}

/* The parser knows two schemes. If they come to different ports, none was given. */
static int parse_url(struct client *self, gyre_slice text) {
    if (!slice_take(&text, SLICE("redis://")) && !slice_take(&text, SLICE("valkey://")))
        return -GYRE_EREDIS_URL;
    gyre_url *secure = NULL;
    int err = parse_as(&self->url, "http://", text) ?: parse_as(&secure, "https://", text);
    if (!err && secure->port != self->url->port) self->url->port = 6379;
    gyre_url_free(secure);
    if (err) return err;
    const char *database = self->url->path.data + 1;
    return database[strspn(database, "0123456789")] ? -GYRE_EREDIS_URL : 0;
}

static int decode(gyre_buffer **out, gyre_slice text) {
    if (!text.size) return 0;
    if (!(*out = gyre_buffer_new(text.size))) return -ENOMEM;
    (*out)->end = gyre_percent_decode((*out)->data, text);
    return 0;
}

/* As for redis-cli, a lone word before the "@" is a password, unless there is another. */
static int keep_credentials(struct client *self, gyre_slice given) {
    const gyre_url *url = self->url;
    if (!url->password.size && !given.size) return decode(&self->password, url->username);
    return decode(&self->user, url->username)
               ?: url->password.size ? decode(&self->password, url->password)
                                     : gyre_buffer_append(&self->password, given.data, given.size);
}

static bool is_job_name(const char *name) {
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return size && size <= JOB_NAME_MAX && !name[size];
}

int gyre__client_init(struct client *self, const gyre_redis_options *options) {
    *self = (struct client){.options = *options};
    self->options.url = self->options.password = self->options.job = NULL;
    self->options.patience = options->patience ?: GYRE_SEC(60);
    self->options.lease = options->lease ?: GYRE_SEC(15);
    if (!gyre__link_exists) return -GYRE_EREDIS_ABSENT;
    if (options->patience < 0 || options->lease < 0 || options->delay < 0) return -EINVAL;
    if (!is_job_name(options->job ?: "")) return -GYRE_EREDIS_NAME;
    snprintf(self->key, sizeof self->key, KEY_FORMAT, options->job);
    return parse_url(self, slice_of(options->url ?: ""))
               ?: keep_credentials(self, slice_of(options->password ?: ""));
}

void gyre__client_close(struct client *self) {
    gyre__link_close(&self->link);
    gyre_url_free(self->url);
    gyre_buffer_free(self->user);
    gyre_buffer_free(self->password);
    gyre_buffer_free(self->digest);
    gyre_buffer_free(self->reply);
}

/* The answer to AUTH is never shown, as it may quote the password. */
static int command(struct client *self, const gyre_slice *words, size_t count) {
    gyre_scope limit;
    int64_t patience = self->has_answered ? self->options.patience : GYRE_NEVER;
    gyre_scope_begin(&limit, gyre_after(patience < SILENCE_LIMIT ? patience : SILENCE_LIMIT));
    int err = gyre__link_call(&self->link, words, count, &self->reply);
    err = gyre_scope_end(&limit) ?: err;
    if (err != -GYRE_EREDIS_REFUSED) return err;
    gyre_slice text = gyre_buffer_bytes(self->reply);
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (slice_starts_with(text, slice_of(refusals[i].start))) return -refusals[i].error;
    if (slice_equal(words[0], SLICE("AUTH"))) return -GYRE_EREDIS_AUTH;
    gyre__client_notice(self, "Redis says: %.*s", (int)min_size(text.size, 200), text.data);
    return err;
}

static int log_in(struct client *self) {
    gyre_slice user = self->user ? gyre_buffer_bytes(self->user) : SLICE("default");
    gyre_slice database = slice_skip(self->url->path, 1);
    const gyre_slice auth[] = {SLICE("AUTH"), user, gyre_buffer_bytes(self->password)};
    const gyre_slice choose[] = {SLICE("SELECT"), database.size ? database : SLICE("0")};
    const gyre_slice load[] = {SLICE("SCRIPT"), SLICE("LOAD"), slice_of(gyre__redis_script)};
    int err = self->password ? command(self, auth, COUNT_OF(auth)) : 0;
    if (!err) err = command(self, choose, COUNT_OF(choose)) ?: command(self, load, COUNT_OF(load));
    if (err) return err;
    gyre_buffer_free(self->digest);
    self->digest = self->reply;
    self->reply = NULL;
    return 0;
}

bool gyre_error_is_redis(int error) {
    return error <= -GYRE_EREDIS_ABSENT && error >= -GYRE_EREDIS_FORGOT;
}

/* Those that Gyre itself names are the server's last word. */
static bool may_pass(int error) {
    return error != -ECANCELED && !gyre_error_is_redis(error);
}

static int connect_anew(struct client *self) {
    char host[256];
    snprintf(host, sizeof host, "%.*s", (int)self->url->host.size, self->url->host.data);
    gyre_address addresses[ADDRESSES_TRIED];
    int count = gyre_resolve(host, self->url->port, addresses, ADDRESSES_TRIED), err = count;
    for (int i = 0; i < count && err && may_pass(err); i++)
        if ((err = gyre__link_open(&self->link, &addresses[i]) ?: log_in(self)))
            gyre__link_close(&self->link);
    return err;
}

int gyre__client_try(struct client *self, const char *verb, gyre_slice request, gyre_slice news,
                     struct reader *reply) {
    int err = self->link.context ? 0 : connect_anew(self);
    if (err) return err;
    const gyre_slice words[] = {SLICE("EVALSHA"),
                                gyre_buffer_bytes(self->digest),
                                SLICE("1"),
                                slice_of(self->key),
                                slice_of(verb),
                                request,
                                news};
    if ((err = command(self, words, COUNT_OF(words)))) return err;
    if (self->lost_at) {
        gyre__client_notice(self, "Redis is back");
        self->back_at = gyre_now();
    }
    self->has_answered = true;
    self->lost_at = 0;
    *reply = (struct reader){.rest = gyre_buffer_bytes(self->reply)};
    return 0;
}

/* A server that was never there is a wrong call, unless it says that it is starting. */
int gyre__client_bear(struct client *self, int error) {
    if (!may_pass(error) || (!self->has_answered && error != -EAGAIN)) return error;
    gyre__link_close(&self->link);
    int64_t now = gyre_now();
    if (!self->lost_at) {
        gyre__client_notice(self, "lost Redis at %.*s:%u (%s); trying for %g s",
                            (int)self->url->host.size, self->url->host.data, self->url->port,
                            gyre_strerror(error), (double)self->options.patience / 1e9);
        self->lost_at = now;
        self->pause = FIRST_PAUSE;
    }
    if (now - self->lost_at >= self->options.patience) return -GYRE_EREDIS_LOST;
    int err = gyre_sleep(self->pause);
    self->pause = 2 * self->pause < LONGEST_PAUSE ? 2 * self->pause : LONGEST_PAUSE;
    return err;
}

int gyre__client_run(struct client *self, const char *verb, gyre_slice request,
                     struct reader *reply) {
    int err;
    while ((err = gyre__client_try(self, verb, request, SLICE(""), reply)) &&
           !(err = gyre__client_bear(self, err)))
        continue;
    return err;
}
