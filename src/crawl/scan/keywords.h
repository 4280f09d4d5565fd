/* The words of a rel attribute, or of a meta tag for robots, that matter to the link finder. */
#ifndef GYRE_CRAWL_SCAN_KEYWORDS_H
#define GYRE_CRAWL_SCAN_KEYWORDS_H

#include <gyre/base.h>

enum {
    SAYS_STYLESHEET = 1 << 0,
    SAYS_PRELOAD = 1 << 1,
    SAYS_ASSET = 1 << 2,
    SAYS_HOST = 1 << 3,     /* the URL only names a server */
    SAYS_ENDPOINT = 1 << 4, /* it is for posting to, or is only a name */
    SAYS_NOFOLLOW = 1 << 5,
    SAYS_NONE = 1 << 6,
    SAYS_THIS_CRAWLER = 1 << 7,
};

/* What a list says, whose words are in any case and have spaces or commas between them. */
unsigned gyre__keywords_meanings(gyre_slice list);

#endif
