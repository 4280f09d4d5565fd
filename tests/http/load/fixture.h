/* A scripted server, and a load on it. */
#ifndef GYRE_TESTS_HTTP_LOAD_FIXTURE_H
#define GYRE_TESTS_HTTP_LOAD_FIXTURE_H

#include <gyre/load.h>

#include "support/http_server.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define HELLO OK "Content-Length: 5\r\n\r\nhello"
#define LAST_HELLO OK "Connection: close\r\nContent-Length: 5\r\n\r\nhello"

extern struct http_server server;
extern gyre_load_report results; /* of the latest run */

/* Starts the server with a script that always gives this answer. */
enum manner {
    STAYING = 0,
    HANGING_UP = 1,
    TRICKLING = 2
};
void start_reciting(const char *answer, unsigned manner);

bool say(gyre_stream *conn, const char *text);

/* Reads on until the client leaves, without answering. Returns false. */
bool outwait_client(gyre_stream *conn);

/* Makes, runs and frees a load, which goes to the server unless it has a URL. Returns the first
 * error. */
int run_load(gyre_load_options options);

/* There were so many failures, and all of this kind. */
#define expect_failures(kind, number)                                                              \
    (expect(results.failures[kind].count, number), expect(results.errors, number))

#endif
