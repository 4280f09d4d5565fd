/* Fetches pages at once, under one deadline. Usage: fetch_pages URL... */
#include <gyre.h>
#include <gyre/http_client.h>
#include <stdio.h>

static gyre_http_client *client;

static int fetch_page(void *url) {
    gyre_http_response *response;
    int err = gyre_http_get(client, url, &response);
    if (err) return err;

    char *page;
    ssize_t size = gyre_read_all(response->body, &page, 10 << 20);
    if (size >= 0) {
        printf("%d %zd %s\n", response->status, size, (char *)url);
        gyre_free(page);
    }
    gyre_http_response_close(response);
    return size < 0 ? (int)size : 0;
}

static int fetch_all(void *urls) {
    int err = gyre_http_client_new(&client, NULL);
    if (err) return err;

    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_SEC(5))); /* the deadline covers every child */
    for (char **url = urls; *url; url++)
        gyre_spawn(&scope, fetch_page, *url); /* a failed spawn fails the scope */
    err = gyre_scope_end(&scope);             /* waits for all; the first error wins */

    gyre_http_client_free(client);
    return err;
}

int main(int argc, char **argv) {
    int err = gyre_run(fetch_all, argv + 1);
    if (err) fprintf(stderr, "fetch_pages: %s\n", gyre_strerror(err));
    return err != 0;
}
