#ifndef GYRE_HTTP_STATIC_MEDIA_TYPE_H
#define GYRE_HTTP_STATIC_MEDIA_TYPE_H

#include <gyre/base.h>

/* The Content-Type for a file's name. The table is built in, so every machine gives the same. */
const char *gyre__media_type_of(gyre_slice path);

#endif
