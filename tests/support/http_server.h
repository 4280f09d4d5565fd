/* A scripted HTTP server on the test's own loop. */
#ifndef GYRE_TESTS_SUPPORT_HTTP_SERVER_H
#define GYRE_TESTS_SUPPORT_HTTP_SERVER_H

#include "support/test.h"

struct http_server;

/* Answers the request for `path`. Returns whether to keep the connection. */
typedef bool (*http_script)(struct http_server *server, gyre_stream *conn, const char *path);

struct http_server {
    http_script script;
    int connections, open_connections, most_connections, requests;
    char last_request[1024]; /* its head */
    char url[64];            /* without a path */
    gyre_listener *listener;
    gyre_future *running;
};

void start_http_server(struct http_server *server, http_script script);
void stop_http_server(struct http_server *server);

/* Valid until the next call. */
const char *url_for(const struct http_server *server, const char *path);

/* A script for which "/123" is that many bytes of the pattern. */
bool serve_pattern(struct http_server *server, gyre_stream *conn, const char *path);

#endif
