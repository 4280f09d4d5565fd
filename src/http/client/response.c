/* What the client itself makes of a response's headers. */
#include <gyre/error.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/client/client.h"
#include "http/http1_text.h"

enum {
    MAX_CODINGS = 2
};

gyre_slice gyre_http_response_header(const gyre_http_response *response, const char *name) {
    gyre_slice fields = response->fields, wanted = slice_of(name);
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);)
        if (slice_equal_any_case(header.name, wanted)) return header.value;
    return (gyre_slice){0};
}

void gyre_http_response_close(gyre_http_response *response) {
    if (response) gyre_close(response->body);
}

/* Most lines are passed over on their first word, as this runs for every response. */
static bool may_matter(gyre_slice line) {
    return slice_take_any_case(&line, SLICE("content-enc")) ||
           slice_take_any_case(&line, SLICE("set-cookie")) ||
           slice_take_any_case(&line, SLICE("location"));
}

int gyre__response_scan(gyre_http_client *client, const gyre_http_response *response,
                        struct response_notes *notes) {
    *notes = (struct response_notes){0};
    int err = 0;
    for (gyre_slice fields = response->fields; !err && fields.size;) {
        gyre_slice line = http_take_folded_line(&fields);
        gyre_http_header header;
        if (!may_matter(line) || !gyre_http1_next_header(&line, &header)) continue;
        if (slice_equal_any_case(header.name, SLICE("location")) && !notes->location.data)
            notes->location = header.value;
        notes->coded |= slice_equal_any_case(header.name, SLICE("content-encoding"));
        if (slice_equal_any_case(header.name, SLICE("set-cookie")) && client->options.cookies)
            err = gyre_cookies_store(client->options.cookies, response->url, header.value);
    }
    return err;
}

bool gyre__names_compressed_file(const gyre_url *url, gyre_coding *format) {
    static const struct {
        gyre_coding coding;
        gyre_slice ending;
    } formats[] = {{GYRE_CODING_GZIP, {".gz", 3}},
                   {GYRE_CODING_GZIP, {".tgz", 4}},
                   {GYRE_CODING_GZIP, {".svgz", 5}},
                   {GYRE_CODING_BROTLI, {".br", 3}},
                   {GYRE_CODING_ZSTD, {".zst", 4}}};
    const char *dot = memrchr(url->path.data, '.', url->path.size);
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++) {
        *format = formats[i].coding;
        if (slice_equal_any_case(slice_between(dot, slice_end(url->path)), formats[i].ending))
            return true;
    }
    return false;
}

/* Servers often label x.tar.gz as coded. Decoding it would not give the file that was published. */
static bool is_the_files_own(gyre_coding coding, const gyre_url *url) {
    gyre_coding format;
    return gyre__names_compressed_file(url, &format) && format == coding;
}

/* Returns how many there are, in the order that they were applied. A word that we do not know, such
 * as "none" or "UTF-8", is some server's mistake and means nothing. */
static size_t list_codings(const gyre_http_response *response, gyre_coding codings[MAX_CODINGS]) {
    size_t count = 0;
    gyre_slice fields = response->fields;
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);) {
        if (!slice_equal_any_case(header.name, SLICE("content-encoding"))) continue;
        for (gyre_slice rest = header.value; rest.size;) {
            gyre_slice word =
                slice_between(rest.data, memchr(rest.data, ',', rest.size) ?: slice_end(rest));
            gyre_coding coding;
            if (gyre_coding_parse(&coding, slice_trim(word)) && count++ < MAX_CODINGS)
                codings[count - 1] = coding;
            rest = slice_skip(rest, min_size(word.size + 1, rest.size));
        }
    }
    return count;
}

int gyre__response_decode(gyre_http_client *client, struct response *whole,
                          const struct response_notes *notes, const gyre_url *first_url) {
    gyre_http_response *response = &whole->visible;
    gyre_coding codings[MAX_CODINGS] = {0};
    size_t count = notes->coded && response->length && response->status != 206
                       ? list_codings(response, codings)
                       : 0;
    if (count > MAX_CODINGS) {
        gyre_http_response_close(response);
        return -GYRE_EHTTP_CODING;
    }
    size_t kept = count && (is_the_files_own(codings[0], response->url) ||
                            is_the_files_own(codings[0], first_url));
    while (count > kept) {
        gyre_stream *decoded;
        gyre_decode_limits limits = client->options.decode_limits;
        limits.needs_input |= whole->until_close;
        limits.input_size = response->length > 0 ? (uint64_t)response->length : 0;
        int err = gyre_decode(&decoded, response->body, codings[--count], &limits);
        if (err) return err;
        response->body = decoded;
        response->length = -1;
        response->decoded = true;
    }
    return 0;
}
