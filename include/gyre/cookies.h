/* A cookie jar in memory, as RFC 6265 has it, that refuses cookies for public suffixes.
 *
 * A cookie's name and value may have 4096 bytes together. The jar holds 150 cookies a domain and
 * 10,000 in all, and beyond that drops the least recently used. */
#ifndef GYRE_COOKIES_H
#define GYRE_COOKIES_H

#include <gyre/buffer.h>
#include <gyre/url.h>

GYRE_BEGIN_DECLS

typedef struct gyre_cookies gyre_cookies;

/* Returns 0 or -ENOMEM. */
int gyre_cookies_new(gyre_cookies **jar);

/* Takes NULL. */
void gyre_cookies_free(gyre_cookies *jar);

/* Takes the value of a Set-Cookie header that `url` sent. One that is not allowed is passed over.
 * Returns 0 or -ENOMEM. */
int gyre_cookies_store(gyre_cookies *jar, const gyre_url *url, gyre_slice set_cookie);

/* Appends the cookies for `url` to `*header`, which may be NULL or hold cookies already, as a
 * Cookie header's value has them. Those that would take it past 64 KiB are left out.
 * Returns 0 or -ENOMEM. */
int gyre_cookies_append(gyre_cookies *jar, const gyre_url *url, gyre_buffer **header);

/* Takes the text of a cookie file in the Netscape format, as curl and wget write it.
 * Returns 0, -ENOMEM, or -GYRE_ECOOKIE_FILE with the faulty line's number in `*line`. */
int gyre_cookies_load(gyre_cookies *jar, gyre_slice text, size_t *line);

GYRE_END_DECLS

#endif
