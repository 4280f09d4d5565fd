#include "support/http_server.h"

struct client {
    struct http_server *server;
    gyre_stream *conn;
};

static bool read_head(gyre_stream *conn, char head[1024]) {
    for (size_t used = 0;;) {
        ssize_t size = gyre_read_line(conn, head + used, 1024 - used);
        if (size <= 2) return size == 2;
        used += (size_t)size;
    }
}

static int serve_client(void *arg) {
    struct client client = *(struct client *)arg;
    struct http_server *server = client.server;
    free(arg);
    server->connections++;
    if (++server->open_connections > server->most_connections) server->most_connections++;
    char head[1024], path[256];
    while (read_head(client.conn, head)) {
        require(sscanf(head, "%*s %255s", path) == 1);
        memcpy(server->last_request, head, sizeof head);
        server->requests++;
        if (!server->script(server, client.conn, path)) break;
    }
    server->open_connections--;
    gyre_close(client.conn);
    return 0;
}

static int accept_clients(void *arg) {
    struct http_server *server = arg;
    gyre_scope clients;
    gyre_scope_begin(&clients, GYRE_NEVER);
    gyre_scope_collect(&clients, NULL, NULL);
    gyre_stream *conn;
    for (int err; (err = gyre_accept(server->listener, &conn)) != -ECANCELED;) {
        if (err) continue;
        struct client *client = malloc(sizeof *client);
        require(client);
        *client = (struct client){server, conn};
        if (gyre_spawn(&clients, serve_client, client) == 0) continue;
        gyre_close(conn);
        free(client);
    }
    return gyre_scope_end(&clients);
}

void start_http_server(struct http_server *server, http_script script) {
    *server = (struct http_server){.script = script};
    expect_ok(gyre_listen(&server->listener, "127.0.0.1:0"));
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%u",
             gyre_address_port(gyre_listener_address(server->listener)));
    server->running = gyre_async(gyre_loop_scope(), accept_clients, server);
}

void stop_http_server(struct http_server *server) {
    gyre_future_cancel(server->running);
    expect(gyre_await(server->running, NULL), -ECANCELED);
    gyre_future_unref(server->running);
    gyre_listener_close(server->listener);
}

const char *url_for(const struct http_server *server, const char *path) {
    static char url[512];
    snprintf(url, sizeof url, "%s%s", server->url, path);
    return url;
}

bool serve_pattern(struct http_server *server, gyre_stream *conn, const char *path) {
    size_t size = strtoul(path + 1, NULL, 10);
    char *body = make_pattern(size + 1);
    int err = gyre_printf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", size)
                  ?: gyre_write(conn, body, size);
    free(body);
    return !err;
}
