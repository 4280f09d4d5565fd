/* A JSON API whose handler calls the HTTP client, in two worker processes: GET /pages/7 fetches
 * page 7 of a site and describes it. Usage: json_api ADDRESS:PORT SITE_URL */
#include <gyre.h>
#include <gyre/http_client.h>
#include <gyre/http_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *site;

static int refuse(gyre_http_exchange *exchange, int status, const char *why) {
    return gyre_http_respondf(exchange, status, GYRE_HTTP_JSON, "{\"error\": \"%s\"}\n", why);
}

static int describe_page(gyre_http_exchange *exchange, void *client) {
    const char *id = gyre_http_param(exchange, "id");
    if (strlen(id) > 9 || id[strspn(id, "0123456789")])
        return refuse(exchange, 400, "not a page number");
    long number = strtol(id, NULL, 10);
    char url[1024];
    snprintf(url, sizeof url, "%s/%ld", site, number);

    gyre_http_page *page;
    gyre_scope limit;
    gyre_scope_begin(&limit, gyre_after(GYRE_SEC(5)));
    int err = gyre_http_get_page(client, url, 1 << 20, &page); /* cancelled if our client leaves */
    if (gyre_scope_end(&limit) == -ETIMEDOUT && err) return refuse(exchange, 504, "no answer");
    if (err) return refuse(exchange, 502, "the site failed");

    err = gyre_http_respondf(exchange, 200, GYRE_HTTP_JSON,
                             "{\"page\": %ld, \"status\": %d, \"bytes\": %zu}\n", number,
                             page->status, page->body.size);
    gyre_free(page);
    return err;
}

static int work(gyre_listener *listener, gyre_event *stop, void *unused) {
    gyre_http_client *client;
    int err = gyre_http_client_new(&client, NULL);
    if (err) {
        gyre_listener_close(listener);
        return err;
    }
    const gyre_http_route routes[] = {{"GET", "/pages/{id}", describe_page, client}, {0}};
    err = gyre_http_serve(listener, routes, &(gyre_http_server_options){.serve.stop = stop});
    gyre_http_client_free(client);
    return err;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: json_api ADDRESS:PORT SITE_URL\n", stderr);
        return 2;
    }
    site = argv[2];
    int err = gyre_workers_run(argv[1], work, NULL, &(gyre_workers_options){.count = 2});
    if (err) fprintf(stderr, "json_api: %s\n", gyre_strerror(err));
    return err != 0;
}
