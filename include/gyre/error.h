/* Errors are negative: an errno value such as -ECANCELED, or one of these, such as -GYRE_EEOF. */
#ifndef GYRE_ERROR_H
#define GYRE_ERROR_H

#include <errno.h>
#include <gyre/base.h>

GYRE_BEGIN_DECLS

enum {
    GYRE_EEOF = 4096, /* the stream ended before what was asked for */
    GYRE_EBROKEN,     /* an earlier write was cut part-way */
    GYRE_EADDRESS,    /* text that is not an address */
    GYRE_ESTACKS,     /* no mapping left for another guarded stack */
    GYRE_ESETTING,    /* a bad GYRE_ variable; its text names the thread's latest */
    GYRE_ECHECK,      /* for a trial to return: it saw something wrong */
    GYRE_EHUNG,       /* a trial passed its time limit */
    GYRE_ELEAK,       /* a trial left memory, a socket or a descriptor behind */

    GYRE_EDNS_NOT_FOUND = 4200, /* the name has no address; asking again will not help */
    GYRE_EDNS_TIMEOUT,
    GYRE_EDNS_FAILED,

    GYRE_EURL_RELATIVE = 4300,
    GYRE_EURL_SCHEME,
    GYRE_EURL_HOST,
    GYRE_EURL_PORT,
    GYRE_EURL_ENCODING,
    GYRE_EURL_TOO_LONG,

    GYRE_EHTTP_START_LINE = 4400,
    GYRE_EHTTP_HEADER,
    GYRE_EHTTP_HEAD_TOO_LARGE,
    GYRE_EHTTP_LENGTH,
    GYRE_EHTTP_CODING,
    GYRE_EHTTP_CHUNK,
    GYRE_EHTTP_TRUNCATED,
    GYRE_EHTTP_NO_RESPONSE,
    GYRE_EHTTP_STATUS,
    GYRE_EHTTP_REFUSED,
    GYRE_EHTTP2_PROTOCOL,
    GYRE_EHTTP_REDIRECTS,
    GYRE_EHTTP_LOCATION,
    GYRE_EHTTP_CORRUPT,
    GYRE_EHTTP_BOMB,
    GYRE_EPROXY_URL,
    GYRE_EPROXY_AUTH,
    GYRE_EPROXY_REFUSED,
    GYRE_ECOOKIE_FILE,
    GYRE_EHTTP_TARGET,
    GYRE_EHTTP_EXPECTATION,
    GYRE_EHTTP_UNANSWERED,
    GYRE_ETOO_LARGE,

    GYRE_ETLS_EXPIRED = 4500,
    GYRE_ETLS_SELF_SIGNED,
    GYRE_ETLS_UNTRUSTED,
    GYRE_ETLS_WRONG_NAME,
    GYRE_ETLS_CERTIFICATE,
    GYRE_ETLS_REFUSED,
    GYRE_ETLS_PROTOCOL,
    GYRE_ETLS_FILE,
    GYRE_ETLS_TRUNCATED,

    GYRE_ELIST_ENCODING = 4600, /* lists of URLs */
    GYRE_ELIST_COLUMNS,
    GYRE_ELIST_JSON,
    GYRE_ELIST_OUT,
    GYRE_ELIST_SHA256,
    GYRE_ELIST_PASSWORD,
    GYRE_ELIST_SKIPPED,

    GYRE_ETOO_SLOW = 4700, /* the fetch engine and its sinks */
    GYRE_ETIME_LIMIT,
    GYRE_ECHECKSUM,
    GYRE_EFOREIGN_FILE,
    GYRE_ENAME_TAKEN,
    GYRE_ERECORD_DAMAGED,
    GYRE_ERECORD_NEWER,

    GYRE_ECRAWL_DAMAGED = 4800, /* the crawler */
    GYRE_ECRAWL_NEWER,
    GYRE_ECRAWL_HOSTS,
    GYRE_EPRIVATE_ADDRESS,
    GYRE_EROBOTS_UNAVAILABLE,
    GYRE_ESEED_SKIPPED,
    GYRE_ESITEMAP,
    GYRE_EFRAGMENT,

    GYRE_EREDIS_ABSENT = 4900,
    GYRE_EREDIS_URL,
    GYRE_EREDIS_NAME,
    GYRE_EREDIS_AUTH,
    GYRE_EREDIS_PROTOCOL,
    GYRE_EREDIS_REFUSED,
    GYRE_EREDIS_LOST,
    GYRE_EREDIS_NO_JOB,
    GYRE_EREDIS_SCOPE,
    GYRE_EREDIS_PACE,
    GYRE_EREDIS_IN_USE,
    GYRE_EREDIS_REMOVING,
    GYRE_EREDIS_FORGOT,
};

/* Describes any error, of either sign. The text is static. */
const char *gyre_strerror(int error);

GYRE_END_DECLS

#endif
