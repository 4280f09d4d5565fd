/* The fetch work on Gyre's HTTP client. */
#include "../common/fetch_work.h"
#include "check.h"

#include <gyre/http_client.h>

static struct fetch_work work;

static int fetch_until_done(void *client) {
    for (struct fetch fetch; fetch_take(&work, &fetch);) {
        gyre_http_response *response;
        check(gyre_http_get(client, fetch.url, &response), fetch.url);
        const char *data;
        ssize_t size;
        while ((size = gyre_peek(response->body, 1, &data)) > 0) {
            fetch.body_size += (size_t)size;
            gyre_consume(response->body, (size_t)size);
        }
        check(size, fetch.url);
        fetch_finish(&work, &fetch, response->status);
        gyre_http_response_close(response);
    }
    return 0;
}

static int fetch_all(void *list) {
    gyre_http_client *client;
    check(gyre_http_client_new(&client, &(gyre_http_client_options){.per_host = CONCURRENCY}),
          "gyre_http_client_new");
    fetch_work_begin(&work, list);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (size_t i = 0; i < work.concurrency; i++)
        gyre_spawn(&scope, fetch_until_done, client);
    check(gyre_scope_end(&scope), "gyre_scope_end");
    fetch_work_end(&work);
    gyre_http_client_free(client);
    return 0;
}

int main(int argc, char **argv) {
    fetch_work_configure(&work, argc, argv);
    check(gyre_run(fetch_all, argv[1]), "gyre_run");
    return 0;
}
