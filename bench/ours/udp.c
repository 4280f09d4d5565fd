/* The UDP work, with a task at each end. */
#include "../common/udp_work.h"
#include "check.h"

static struct udp_work work;

static void receive(gyre_udp *udp, struct datagram *datagram, size_t trip) {
    ssize_t size = gyre_udp_recv(udp, datagram, sizeof *datagram, NULL);
    check(size, "gyre_udp_recv");
    check_datagram(&work, datagram, size, trip);
}

static int answer(void *udp) {
    for (size_t trip = 0; trip < work.trips; trip++) {
        static struct datagram datagram;
        receive(udp, &datagram, trip);
        check(gyre_udp_send(udp, &datagram, work.size, NULL), "gyre_udp_send");
    }
    return 0;
}

static int ask(void *unused) {
    gyre_udp *asker, *answerer;
    check(gyre_udp_open(&asker, "127.0.0.1:0"), "gyre_udp_open");
    check(gyre_udp_open(&answerer, "127.0.0.1:0"), "gyre_udp_open");
    check(gyre_udp_connect(asker, gyre_udp_address(answerer)), "gyre_udp_connect");
    check(gyre_udp_connect(answerer, gyre_udp_address(asker)), "gyre_udp_connect");

    struct meter meter = meter_start();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, answer, answerer);
    size_t done = 0;
    for (; done < work.trips; done++) {
        static struct datagram datagram, reply;
        stamp_datagram(&datagram, work.size, done);
        check(gyre_udp_send(asker, &datagram, work.size, NULL), "gyre_udp_send");
        receive(asker, &reply, done);
    }
    check(gyre_scope_end(&scope), "gyre_scope_end");
    meter_stop(&meter);
    gyre_udp_close(asker);
    gyre_udp_close(answerer);
    meter_report(&meter, done, NULL);
    return 0;
}

int main(int argc, char **argv) {
    work = udp_work_of(argc, argv);
    check(gyre_run(ask, NULL), "gyre_run");
    return 0;
}
