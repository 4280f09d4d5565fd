#ifndef GYRE_HTTP_STATIC_SEND_H
#define GYRE_HTTP_STATIC_SEND_H

#include <gyre/http_server.h>

#include "http/static/version.h"

/* Answers with the file, or with as much of it as the request's conditions and ranges call for. */
int gyre__send_version(gyre_http_exchange *exchange, struct file_version *file,
                       const char *cache_control);

#endif
