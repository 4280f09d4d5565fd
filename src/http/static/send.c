#include "http/static/send.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"

enum {
    RANGE_TEXT_SIZE = 80,
    PART_HEAD_SIZE = 256,
    /* A response of several windows keeps back its end until the file is seen to be unchanged. In a
     * smaller one, the further send would cost too much. */
    KEPT_BACK_SIZE = 4096,
};

#define MULTIPART "multipart/byteranges; boundary="

static char *format_range(char text[RANGE_TEXT_SIZE], const struct file_version *file,
                          struct byte_range range) {
    snprintf(text, RANGE_TEXT_SIZE, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, range.start,
             range.start + range.size - 1, file->validators.size);
    return text;
}

static int write_range(gyre_stream *body, struct file_version *file, struct byte_range rest) {
    if (file->bytes) return gyre_write(body, file->bytes + rest.start, rest.size);
    int err = 0;
    while (!err && rest.size) {
        struct byte_range window = {rest.start,
                                    rest.size < FILE_WINDOW_SIZE ? rest.size : FILE_WINDOW_SIZE};
        err = gyre__version_warm(file, window) ?: gyre__version_check(file)
                  ?: gyre_write_file(body, file->fd, (off_t)window.start, window.size);
        rest = (struct byte_range){rest.start + window.size, rest.size - window.size};
    }
    return err;
}

static int send_range(gyre_http_exchange *exchange, int status, struct file_version *file,
                      struct byte_range range) {
    if (file->bytes)
        return gyre_http_respond(exchange, status, file->media_type, file->bytes + range.start,
                                 range.size);
    if (range.size <= FILE_WINDOW_SIZE)
        return gyre__version_warm(file, range)
                   ?: gyre_http_respond_file(exchange, status, file->media_type, file->fd,
                                             (off_t)range.start, range.size);
    struct byte_range most = {range.start, range.size - KEPT_BACK_SIZE};
    struct byte_range end = {most.start + most.size, KEPT_BACK_SIZE};
    gyre_stream *body;
    return gyre_http_respond_stream(exchange, status, file->media_type, (int64_t)range.size, &body)
               ?: write_range(body, file, most) ?: write_range(body, file, end);
}

/* Past the last range, it gives the closing delimiter. */
static size_t format_part_head(char head[PART_HEAD_SIZE], const char *boundary,
                               const struct file_version *file, const struct selection *selection,
                               size_t index) {
    char range[RANGE_TEXT_SIZE];
    if (index == selection->count)
        return (size_t)snprintf(head, PART_HEAD_SIZE, "\r\n--%s--\r\n", boundary);
    return (size_t)snprintf(head, PART_HEAD_SIZE,
                            "\r\n--%s\r\nContent-Type: %s\r\nContent-Range: %s\r\n\r\n", boundary,
                            file->media_type, format_range(range, file, selection->ranges[index]));
}

static int send_parts(gyre_http_exchange *exchange, struct file_version *file,
                      const struct selection *selection) {
    char type[sizeof MULTIPART + 16], head[PART_HEAD_SIZE];
    snprintf(type, sizeof type, MULTIPART "%016" PRIx64, gyre_random());
    const char *boundary = type + strlen(MULTIPART);
    uint64_t length = 0;
    for (size_t i = 0; i <= selection->count; i++)
        length += format_part_head(head, boundary, file, selection, i) +
                  (i < selection->count ? selection->ranges[i].size : 0);
    gyre_stream *body;
    int err = gyre_http_respond_stream(exchange, 206, type, (int64_t)length, &body);
    for (size_t i = 0; !err && i <= selection->count; i++) {
        err = gyre_write(body, head, format_part_head(head, boundary, file, selection, i));
        if (!err && i < selection->count)
            err = write_range(body, file, selection->ranges[i])
                      ?: file->bytes ? 0
                                     : gyre__version_check(file);
    }
    return err;
}

int gyre__send_version(gyre_http_exchange *exchange, struct file_version *file,
                       const char *cache_control) {
    bool is_get = exchange->method[0] == 'G';
    struct selection selection;
    char range[RANGE_TEXT_SIZE];
    int status = gyre__select_response(exchange->fields, is_get, &file->validators, &selection);
    if (status == 416) {
        snprintf(range, sizeof range, "bytes */%" PRIu64, file->validators.size);
        gyre_http_add_header(exchange, "Content-Range", range);
    }
    if (status >= 400) return gyre_http_respond_status(exchange, status);

    gyre_http_add_header(exchange, "ETag", file->tag);
    gyre_http_add_header(exchange, "Cache-Control", cache_control);
    if (status == 304) return gyre_http_respond(exchange, status, NULL, NULL, 0);

    gyre_http_add_header(exchange, "Last-Modified", gyre__version_date(file));
    gyre_http_add_header(exchange, "Accept-Ranges", "bytes");
    if (!is_get)
        return gyre_http_respond(exchange, status, file->media_type, NULL, file->validators.size);
    if (selection.count > 1) return send_parts(exchange, file, &selection);
    if (status == 206)
        gyre_http_add_header(exchange, "Content-Range",
                             format_range(range, file, selection.ranges[0]));
    return send_range(exchange, status, file, selection.ranges[0]);
}
