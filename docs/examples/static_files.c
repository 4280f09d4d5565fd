/* Serves the folder ./public under /files/, from four processes.
 * Usage: static_files [ADDRESS:PORT] */
#include <gyre.h>
#include <gyre/http_static.h>
#include <stdio.h>

static int work(gyre_listener *listener, gyre_event *stop, void *site) {
    const gyre_http_route routes[] = {
        {"GET", "/files/{path...}", gyre_http_static_handler, site},
        {0},
    };
    gyre_http_server_options options = {.serve.stop = stop};
    return gyre_http_serve(listener, routes, &options);
}

int main(int argc, char **argv) {
    const char *endpoint = argc > 1 ? argv[1] : "127.0.0.1:8000";
    gyre_workers_options options = {.count = 4};
    gyre_http_static *site = NULL;
    int err = gyre_http_static_new(&site, "public", NULL);
    if (!err) err = gyre_workers_run(endpoint, work, site, &options);
    gyre_http_static_free(site);
    if (err) fprintf(stderr, "static_files: %s\n", gyre_strerror(err));
    return err != 0;
}
