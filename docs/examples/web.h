/* The one HTTP call that pipeline.c and download_save.c need. */
#ifndef WEB_H
#define WEB_H

#include <gyre.h>
#include <gyre/http_client.h>

/* Some page's number and bytes, which are to be freed with gyre_free. */
struct document {
    int number;
    char *data;
    size_t size;
};

/* Sends the document's bytes, if any, to http://SITE/NUMBER, and replaces them with the reply's.
 * Cancel point. Returns 0, -GYRE_EHTTP_STATUS for a status other than 2xx, or another error. */
int web_exchange(gyre_http_client *client, const char *method, const char *site,
                 struct document *document);

#endif
