/* A watched descriptor, a signal, or a name in the hosts file, on libuv. */
#include "../../common/meter.h"
#include "libuv_check.h"

#include <sys/eventfd.h>

static size_t total, done;
static int watched;

static void on_readable(uv_poll_t *watcher, int status, int events) {
    must(eventfd_read(watched, &(eventfd_t){0}), "eventfd_read");
    if (++done < total)
        must(eventfd_write(watched, 1), "eventfd_write");
    else
        uv_poll_stop(watcher);
}

static void on_signal(uv_signal_t *listener, int number) {
    if (++done < total)
        must(raise(number), "raise");
    else
        uv_signal_stop(listener);
}

static void on_resolved(uv_getaddrinfo_t *request, int status, struct addrinfo *addresses);

static void resolve(uv_getaddrinfo_t *request) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    check(uv_getaddrinfo(uv_default_loop(), request, on_resolved, "localhost", "80", &hints),
          "uv_getaddrinfo");
}

static void on_resolved(uv_getaddrinfo_t *request, int status, struct addrinfo *addresses) {
    expect(status == 0 && addresses, "an address");
    uv_freeaddrinfo(addresses);
    if (++done < total) resolve(request);
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "libuv_events (watcher | signal | name) COUNT");
    total = parse_count(argv[2]);
    uv_loop_t *loop = uv_default_loop();
    uv_getaddrinfo_t request;
    uv_signal_t listener;
    uv_poll_t watcher;
    struct meter meter = meter_start();
    if (strcmp(argv[1], "name") == 0) {
        resolve(&request);
    } else if (parse_choice(argv[1], "watcher", "signal")) {
        check(uv_signal_init(loop, &listener), "uv_signal_init");
        check(uv_signal_start(&listener, on_signal, SIGUSR2), "uv_signal_start");
        must(raise(SIGUSR2), "raise");
    } else {
        watched = must(eventfd(1, EFD_NONBLOCK), "eventfd");
        check(uv_poll_init(loop, &watcher, watched), "uv_poll_init");
        check(uv_poll_start(&watcher, UV_READABLE, on_readable), "uv_poll_start");
    }
    uv_run(loop, UV_RUN_DEFAULT);
    meter_stop(&meter);
    meter_report(&meter, done, NULL);
    return 0;
}
