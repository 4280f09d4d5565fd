#include "web.h"

#include <stdio.h>
#include <string.h>

static int keep_body(gyre_http_response *response, struct document *document) {
    if (response->status / 100 != 2) return -GYRE_EHTTP_STATUS;
    char *data;
    ssize_t size = gyre_read_all(response->body, &data, 1 << 20);
    if (size < 0) return (int)size;
    gyre_free(document->data);
    document->data = data;
    document->size = (size_t)size;
    return 0;
}

int web_exchange(gyre_http_client *client, const char *method, const char *site,
                 struct document *document) {
    char text[300];
    if (snprintf(text, sizeof text, "http://%s/%d", site, document->number) >= (int)sizeof text)
        return -GYRE_EURL_TOO_LONG;
    gyre_url *url;
    int err = gyre_url_parse(&url, text, strlen(text), NULL);
    if (err) return err;

    gyre_http_request request = {method, url, .body = {document->data, document->size}};
    gyre_http_response *response;
    err = gyre_http_send(client, &request, &response);
    if (!err) {
        err = keep_body(response, document);
        gyre_http_response_close(response);
    }
    gyre_url_free(url);
    return err;
}
