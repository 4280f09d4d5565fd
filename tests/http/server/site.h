/* The HTTP server under test, and what its tests say and hear. */
#ifndef GYRE_TESTS_HTTP_SERVER_SITE_H
#define GYRE_TESTS_HTTP_SERVER_SITE_H

#include <gyre/http_server.h>

#include "support/serving.h"

/* Heads up to their last line. Responses are written without Date, which hear_http checks. */
#define REQUEST(line) line " HTTP/1.1\r\nHost: test\r\n"
#define GET(target) REQUEST("GET " target) "\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n"
#define CLOSE "Connection: close\r\n"

#define HELLO OK "Content-Length: 5\r\n\r\nhello"
#define LAST_HELLO OK "Content-Length: 5\r\n" CLOSE "\r\nhello"

extern struct site {
    gyre_event gate;
    int waiting, cancelled;    /* handlers that have come to the gate; that were cancelled there */
    int logged;                /* exchanges */
    gyre_http_outcome outcome; /* of the last */
    char target[64];
} site;

/* Serve `routes`; or `handler`, if it is not NULL, at "/" beside these, for any method:
 *   /hello  answers "hello"
 *   /wait   the same, once the gate is open
 *   /echo   answers with the request's body
 *   /relay  the same, but streaming it */
void site_begin(const gyre_http_route *routes, gyre_http_server_options options);
void site_begin_with(gyre_http_handler handler, gyre_http_server_options options);

#define DEFAULTS ((gyre_http_server_options){0})

int answer_hello(gyre_http_exchange *exchange, void *unused);
int wait_at_gate(void);

void hear_http(gyre_stream *client, const char *responses);
void converse(gyre_stream *client, const char *requests, const char *responses);

/* A 200 with just this body; the server's own page for a status, with `headers` after its own. */
void hear_body(gyre_stream *client, const char *body);
void hear_status(gyre_stream *client, int status, const char *headers);

/* That page, and then the end. */
void hear_refusal(gyre_stream *client, int status);

/* Closes the client, and expects the server to stop in good order. */
void site_end(gyre_stream *client);

#endif
