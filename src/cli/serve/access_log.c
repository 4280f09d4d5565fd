#include "cli/serve/access_log.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"

/* Together these keep a line within PIPE_BUF, so that the outlet writes it whole. */
enum {
    METHOD_SIZE = 32,
    TARGET_SIZE = 2560,
    HEADER_SIZE = 600,
};

enum {
    MAX_BACKLOG = 16 << 20
};

int access_log_open(struct access_log *self, const char *path) {
    int fd = strcmp(path, "-") == 0
                 ? STDOUT_FILENO
                 : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0) return last_error();
    *self = (struct access_log){.outlet.fd = fd};
    return 0;
}

/* Writes at most `size` bytes of ASCII, which can end neither the field nor the line. */
static char *put_field(char *out, size_t size, const char *text) {
    const char *limit = out + size - sizeof "\\xNN...";
    if (!text || !*text) text = "-";
    for (; *text && out < limit; text++) {
        if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            *out++ = *text;
        else
            out += sprintf(out, "\\x%02x", (unsigned char)*text);
    }
    return *text ? slice_copy(out, SLICE("...")) : out;
}

static char *put_client(char *out, const gyre_http_exchange *exchange) {
    gyre_address address;
    char text[GYRE_ADDRESS_TEXT_SIZE];
    if (gyre_http_peer_address(exchange, &address) != 0 || address.any.sa_family == AF_UNIX)
        return slice_copy(out, SLICE("-"));
    const char *port = strrchr(gyre_address_format(&address, text), ':');
    size_t bracket = text[0] == '[';
    return slice_copy(out, slice_between(text + bracket, port - bracket));
}

static const char *time_now(struct access_log *self) {
    time_t second = gyre_wall_time() / GYRE_SEC(1);
    struct tm parts;
    if (second != self->second && gmtime_r(&second, &parts))
        strftime(self->time, sizeof self->time, "%d/%b/%Y:%H:%M:%S +0000", &parts);
    self->second = second;
    return self->time;
}

static char *put_request_line(char *out, const gyre_http_exchange *exchange) {
    out = put_field(out, METHOD_SIZE, exchange->method);
    if (!*exchange->method) return out;
    out = put_field(slice_copy(out, SLICE(" ")), TARGET_SIZE, exchange->target);
    return slice_copy(out, exchange->version == 10 ? SLICE(" HTTP/1.0") : SLICE(" HTTP/1.1"));
}

int access_log_add(struct access_log *self, const gyre_http_exchange *exchange,
                   const gyre_http_outcome *outcome) {
    if (gyre_buffer_bytes(self->outlet.gathered).size > MAX_BACKLOG) {
        self->dropped++;
        return 0;
    }
    char line[PIPE_BUF], *end = put_client(line, exchange);
    end += sprintf(end, " - - [%s] \"", time_now(self));
    end = put_request_line(end, exchange);
    /* 499 is what log readers know for a client that left before its answer. */
    end += sprintf(end, "\" %d %" PRIu64 " \"", outcome->status ?: 499, outcome->bytes);
    end = put_field(end, HEADER_SIZE, gyre_http_request_header(exchange, "Referer"));
    end = slice_copy(end, SLICE("\" \""));
    end = put_field(end, HEADER_SIZE, gyre_http_request_header(exchange, "User-Agent"));
    return outlet_put(&self->outlet, slice_between(line, slice_copy(end, SLICE("\"\n"))));
}
