#include "http/load/fixture.h"

struct http_server server;
gyre_load_report results;

static const char *recital;
static unsigned recital_manner;

bool say(gyre_stream *conn, const char *text) {
    return gyre_write(conn, text, strlen(text)) == 0;
}

bool outwait_client(gyre_stream *conn) {
    char unused[1024];
    while (gyre_read(conn, unused, sizeof unused) > 0)
        continue;
    return false;
}

static bool trickle(gyre_stream *conn, const char *text) {
    for (; *text; text++)
        if (gyre_write(conn, text, 1) || gyre_flush(conn) || gyre_sleep(0)) return false;
    return true;
}

static bool recite(struct http_server *unused, gyre_stream *conn, const char *path) {
    return (recital_manner & TRICKLING ? trickle : say)(conn, recital) &&
           !(recital_manner & HANGING_UP);
}

void start_reciting(const char *answer, unsigned manner) {
    recital = answer;
    recital_manner = manner;
    start_http_server(&server, recite);
}

int run_load(gyre_load_options options) {
    options.url = options.url ?: url_for(&server, "/");
    gyre_load *load;
    int err = gyre_load_new(&load, &options);
    if (err) return err;
    err = gyre_load_run(load);
    results = *gyre_load_results(load);
    gyre_load_free(load);
    expect(results.open, 0);
    return err;
}
