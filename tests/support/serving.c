#include "support/serving.h"

#include <gyre/tls.h>

#include "support/certificates.h"
#include "torture/valgrind.h"

enum transport transport;
struct serving serving;

static gyre_scope watchdog;
static gyre_tls *server_tls, *client_tls;
static int (*serve_fn)(gyre_listener *listener);

void on_each_transport(void (*body)(void)) {
    for (transport = OVER_TCP; transport < TRANSPORTS; transport++)
        body();
    transport = OVER_TCP;
}

static void record_error(void *unused, int error) {
    serving.errors++;
    serving.last_error = error;
}

static int run_server(void *listener) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    serving.scope = &scope;
    serving.result = serve_fn(listener);
    serving.ended = true;
    serving.scope = NULL;
    return gyre_scope_end(&scope);
}

static void use_tls(gyre_serve_options *options) {
    expect_ok(gyre_tls_server_new(
        &server_tls, &(gyre_tls_options){.certificate_file = certificate_file(VALID)}));
    expect_ok(gyre_tls_client_new(&client_tls,
                                  &(gyre_tls_options){.ca_file = certificate_file(AUTHORITY)}));
    options->wrap = gyre_tls_wrap;
    options->wrap_arg = server_tls;
}

void serving_begin(int (*serve)(gyre_listener *listener), gyre_serve_options *options) {
    char endpoint[64] = "127.0.0.1:0";
    if (transport == OVER_UNIX)
        snprintf(endpoint, sizeof endpoint, "unix:/tmp/gyre-serving-%d", getpid());
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, endpoint));
    serving = (struct serving){.address = *gyre_listener_address(listener)};
    if (transport == OVER_TLS) use_tls(options);
    options->stop = &serving.stop;
    options->on_error = record_error;
    serve_fn = serve;
    gyre_scope_begin(&watchdog, gyre_after(GYRE_SEC(RUNNING_ON_VALGRIND ? 600 : 60)));
    expect_ok(gyre_spawn(&watchdog, run_server, listener));
}

int serving_end(void) {
    gyre_event_set(&serving.stop);
    expect_ok(gyre_scope_end(&watchdog));
    gyre_tls_free(server_tls);
    gyre_tls_free(client_tls);
    server_tls = client_tls = NULL;
    return serving.result;
}

gyre_stream *dial(void) {
    gyre_stream *client;
    expect_ok(gyre_connect_address(&client, &serving.address));
    if (client_tls) expect_ok(gyre_tls_connect(&client, client_tls, client, "localhost", 443));
    return client;
}

gyre_stream *dial_saying(const char *text) {
    int fd = connect_plainly(&serving.address);
    send_text(fd, text);
    gyre_socket *socket;
    gyre_stream *client;
    expect_ok(gyre_socket_adopt(&socket, fd));
    expect_ok(gyre_stream_from_socket(&client, socket));
    return client;
}

void say(gyre_stream *client, const char *text) {
    expect_ok(gyre_write(client, text, strlen(text)));
    expect_ok(gyre_flush(client));
}

void hear(gyre_stream *client, const char *text) {
    for (size_t heard = 0, size = strlen(text); heard < size;) {
        const char *data = "";
        ssize_t count = gyre_peek(client, 1, &data);
        size_t part = count < 0 ? 0 : (size_t)count < size - heard ? (size_t)count : size - heard;
        if (!part || memcmp(data, text + heard, part) != 0) {
            fprintf(stderr, "on transport %d, got %zd: \"%.*s\"\n", transport, count,
                    count > 0 ? (int)count : 0, data);
            fail_at(text + heard, __FILE__, __LINE__);
        }
        gyre_consume(client, part);
        heard += part;
    }
}

void hear_end(gyre_stream *client) {
    const char *data;
    expect(gyre_peek(client, 1, &data), 0);
    gyre_close(client);
}

int hear_out(gyre_stream *client) {
    const char *data;
    ssize_t count;
    while ((count = gyre_peek(client, 1, &data)) > 0)
        gyre_consume(client, (size_t)count);
    require(count != -ECANCELED);
    gyre_close_now(client);
    return (int)count;
}

void hang_up(gyre_stream *client) {
    expect_ok(gyre_socket_set_option(gyre_stream_socket(client), SOL_SOCKET, SO_LINGER,
                                     &(struct linger){.l_onoff = 1}, sizeof(struct linger)));
    gyre_close_now(client);
}

void let_others_run(void) {
    for (int turn = 0; turn < 8; turn++)
        expect_ok(gyre_sleep(GYRE_USEC(50)));
}

void await_count(const int *counter, int count) {
    while (*(const volatile int *)counter < count)
        expect_ok(gyre_sleep(GYRE_USEC(200)));
}
