/* An echo server on libevent's bufferevents. */
#include "../../common/loopback.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <signal.h>

static void on_read(struct bufferevent *connection, void *unused) {
    bufferevent_write_buffer(connection, bufferevent_get_input(connection));
}

static void on_end(struct bufferevent *connection, short events, void *unused) {
    bufferevent_free(connection);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
                      int address_size, void *base) {
    struct bufferevent *connection = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
    expect(connection != NULL, "a bufferevent");
    bufferevent_setcb(connection, on_read, NULL, on_end, NULL);
    bufferevent_enable(connection, EV_READ);
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
    struct event_base *base = event_base_new_with_config(config);
    expect(base != NULL, "an event base");
    expect(evconnlistener_new(base, on_accept, base, 0, 0, listen_on_loopback()) != NULL,
           "a listener");
    return event_base_dispatch(base);
}
