/* Round trips between two tasks, over two rendezvous channels. */
#include "../common/meter.h"
#include "check.h"

static gyre_channel *there, *back;

static int answer(void *unused) {
    size_t number;
    while (gyre_channel_recv(there, &number) == 0) {
        number++;
        check(gyre_channel_send(back, &number), "gyre_channel_send");
    }
    return 0;
}

static int ask(void *trips) {
    size_t number = 0;
    check(gyre_channel_new(&there, sizeof number, 0), "gyre_channel_new");
    check(gyre_channel_new(&back, sizeof number, 0), "gyre_channel_new");
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, answer, NULL);
    struct meter meter = meter_start();
    for (size_t left = *(size_t *)trips; left > 0; left--) {
        check(gyre_channel_send(there, &number), "gyre_channel_send");
        check(gyre_channel_recv(back, &number), "gyre_channel_recv");
    }
    meter_stop(&meter);
    gyre_channel_close(there);
    check(gyre_scope_end(&scope), "gyre_scope_end");
    gyre_channel_free(there);
    gyre_channel_free(back);
    meter_report(&meter, number, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_channel TRIPS");
    size_t trips = parse_count(argv[1]);
    check(gyre_run(ask, &trips), "gyre_run");
    return 0;
}
