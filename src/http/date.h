/* Dates as HTTP headers and cookies have them. */
#ifndef GYRE_HTTP_DATE_H
#define GYRE_HTTP_DATE_H

#include <gyre/base.h>

/* Reads a date by RFC 6265's tolerant algorithm, as seconds since 1970. Any zone is taken as GMT.
 */
bool gyre__parse_http_date(gyre_slice text, int64_t *seconds);

#endif
