/* Finds the URLs in HTML or CSS as it streams past. Needs no loop. */
#ifndef GYRE_LINKS_H
#define GYRE_LINKS_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

typedef struct gyre_links gyre_links;

/* The language of a document. */
typedef enum gyre_links_kind {
    GYRE_LINKS_HTML,
    GYRE_LINKS_CSS,
} gyre_links_kind;

enum {
    GYRE_LINKS_LINES = 1 << 0,   /* count lines */
    GYRE_LINKS_ANCHORS = 1 << 1, /* report GYRE_ROLE_ANCHOR */
};

typedef enum gyre_role {
    GYRE_ROLE_PAGE,       /* somewhere to go: a, area, meta refresh, link rel=next and the like */
    GYRE_ROLE_FRAME,      /* a page that this one shows: iframe, frame */
    GYRE_ROLE_ASSET,      /* an image, script, font, icon, object or other file that it needs */
    GYRE_ROLE_STYLESHEET, /* link rel=stylesheet, @import */
    GYRE_ROLE_BASE,       /* the first <base href>, which holds for earlier references too */
    GYRE_ROLE_INERT,      /* never to be fetched: a form's action, a quotation's source */
    GYRE_ROLE_ANCHOR,     /* no URL: `text` is an id, or the name of an <a> */
} gyre_role;

typedef struct gyre_reference {
    /* Valid UTF-8, unresolved and of any scheme. gyre_url_parse makes of it the URL that a browser
     * would request. One that is written in more than GYRE_URL_MAX bytes is not reported. */
    gyre_slice text;
    gyre_role role;
    bool nofollow; /* rel=nofollow */

    /* If `rewritable`, bytes `start` up to `end` of the input may be replaced by another URL, in
     * which spaces, controls, non-ASCII and each of "'(),&<>\ are percent-encoded. Ranges come in
     * order and never overlap. Not rewritable: an anchor, an attribute without a value, a URL
     * right after a character reference that lacks its ';', and all of a document for which
     * gyre_links_transcoded_from is not NULL. */
    bool rewritable;
    uint64_t start, end;

    uint64_t line; /* of `start`, from 1; 0 without GYRE_LINKS_LINES */
} gyre_reference;

/* The reference lasts for the call. Any result but 0 ends the search. */
typedef int (*gyre_links_fn)(void *arg, const gyre_reference *reference);

/* `charset` is that parameter of Content-Type, and is ignored if empty or unknown.
 * Returns 0 or -ENOMEM. */
int gyre_links_new(gyre_links **links, gyre_links_kind kind, gyre_slice charset,
                   gyre_links_fn on_reference, void *arg, unsigned flags);

/* Searches the next piece, which may end anywhere. Returns 0, -ENOMEM, -ENOTSUP if iconv lacks an
 * encoding that is needed, or the callback's result; later calls repeat it. */
int gyre_links_feed(gyre_links *links, const void *data, size_t size);

/* Ends the document, and reports what was held back. Returns as gyre_links_feed does. */
int gyre_links_finish(gyre_links *links);

/* Whether a meta tag named robots or gyre said nofollow or none. It may come after links, so ask
 * once the document is finished. */
bool gyre_links_nofollow(const gyre_links *links);

/* NULL, or iconv's name for the encoding of a finished document that is in UTF-16 or ISO-2022-JP.
 * To rewrite one, convert it to UTF-8 that starts with a byte order mark, and search that. */
const char *gyre_links_transcoded_from(const gyre_links *links);

/* Takes NULL. */
void gyre_links_free(gyre_links *links);

GYRE_END_DECLS

#endif
