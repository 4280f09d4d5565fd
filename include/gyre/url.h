/* http and https URLs, parsed and normalised as the WHATWG URL Standard says browsers do. */
#ifndef GYRE_URL_H
#define GYRE_URL_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* The longest input, and the longest href, in bytes. */
#define GYRE_URL_MAX (64 * 1024)

/* Immutable. Each slice lies within `href`, is ASCII, and is empty where the part is absent. */
typedef struct gyre_url {
    gyre_slice href; /* the whole URL; also NUL-terminated */
    gyre_slice username, password;
    gyre_slice authority; /* host[:port], as a Host header has it */
    gyre_slice host;      /* an IPv6 address keeps its brackets */
    gyre_slice target;    /* path[?query], as a request line has it */
    gyre_slice path;
    gyre_slice query;    /* with its '?' */
    gyre_slice fragment; /* with its '#' */
    uint16_t port;       /* the scheme's own if none was given */
    bool secure;         /* https */
} gyre_url;

/* Parses UTF-8 text, relative to `base` if that is not NULL. Needs no loop.
 * A non-ASCII host must also fit DNS's lengths and IDNA's rules on hyphens.
 * Returns 0 or, with `*url` NULL, -ENOMEM or a -GYRE_EURL_* that names the faulty part. */
int gyre_url_parse(gyre_url **url, const char *text, size_t size, const gyre_url *base);

/* Takes NULL. */
void gyre_url_free(gyre_url *url);

/* Turns each valid %XX of `text` into its byte. `out` needs text.size bytes. Returns the count. */
size_t gyre_percent_decode(char *out, gyre_slice text);

/* Writes "user:password", decoded. `out` needs a byte more than the two. Returns the count. */
size_t gyre_url_credentials(char *out, const gyre_url *url);

GYRE_END_DECLS

#endif
