/* A watched descriptor, a signal, or a name in the hosts file; one after another. */
#include "../common/meter.h"
#include "check.h"

#include <signal.h>
#include <sys/eventfd.h>

static size_t total, done;
static gyre_watcher *watcher;
static gyre_signal *listener;

static void on_readable(void *unused, int fd, unsigned events) {
    must(eventfd_read(fd, &(eventfd_t){0}), "eventfd_read");
    if (++done < total)
        must(eventfd_write(fd, 1), "eventfd_write");
    else
        gyre_watcher_stop(watcher);
}

static void on_signal(void *loop, int number) {
    if (++done < total)
        must(raise(number), "raise");
    else
        gyre_loop_unref(loop);
}

static int resolve_all(void *unused) {
    for (gyre_address address; done < total; done++)
        expect(gyre_resolve("localhost", 80, &address, 1) > 0, "an address");
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_events (watcher | signal | name) COUNT");
    total = parse_count(argv[2]);
    gyre_loop *loop;
    check(gyre_loop_new(&loop, NULL), "gyre_loop_new");
    struct meter meter = meter_start();
    if (strcmp(argv[1], "name") == 0) {
        check(gyre_spawn(gyre_loop_scope(), resolve_all, NULL), "gyre_spawn");
    } else if (parse_choice(argv[1], "watcher", "signal")) {
        check(gyre_signal_start(&listener, SIGUSR2, on_signal, loop), "gyre_signal_start");
        gyre_loop_ref(loop);
        must(raise(SIGUSR2), "raise");
    } else {
        int fd = must(eventfd(1, EFD_NONBLOCK), "eventfd");
        check(gyre_watcher_start(&watcher, fd, GYRE_READABLE, on_readable, NULL), "watching");
    }
    check(gyre_loop_run(loop), "gyre_loop_run");
    meter_stop(&meter);
    gyre_loop_free(loop);
    meter_report(&meter, done, NULL);
    return 0;
}
