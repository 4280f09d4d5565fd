/* The UDP work on libuv. */
#include "../../common/loopback.h"
#include "../../common/udp_work.h"
#include "libuv_check.h"

static uv_udp_t asker, answerer;
static struct datagram arrived;
static size_t trips, done;

static void give_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space) {
    *space = uv_buf_init((char *)&arrived, sizeof arrived);
}

static void send_datagram(uv_udp_t *udp, struct datagram datagram) {
    uv_buf_t bytes = uv_buf_init((char *)&datagram, sizeof datagram);
    check(uv_udp_try_send(udp, &bytes, 1, NULL), "uv_udp_try_send");
}

static void on_received(uv_udp_t *udp, ssize_t size, const uv_buf_t *space,
                        const struct sockaddr *from, unsigned flags) {
    if (size == 0 && !from) return;
    check_datagram(&arrived, size, done);
    if (udp == &answerer)
        send_datagram(udp, arrived);
    else if (++done < trips)
        send_datagram(udp, (struct datagram){.trip = done});
    else
        uv_stop(udp->loop);
}

static struct sockaddr_in open_udp(uv_udp_t *udp) {
    struct sockaddr_in address = loopback_address(0);
    int size = sizeof address;
    check(uv_udp_init(uv_default_loop(), udp), "uv_udp_init");
    check(uv_udp_bind(udp, (struct sockaddr *)&address, 0), "uv_udp_bind");
    check(uv_udp_getsockname(udp, (struct sockaddr *)&address, &size), "uv_udp_getsockname");
    check(uv_udp_recv_start(udp, give_space, on_received), "uv_udp_recv_start");
    return address;
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "libuv_udp TRIPS");
    trips = parse_count(argv[1]);
    struct sockaddr_in asker_address = open_udp(&asker), answerer_address = open_udp(&answerer);
    check(uv_udp_connect(&asker, (struct sockaddr *)&answerer_address), "uv_udp_connect");
    check(uv_udp_connect(&answerer, (struct sockaddr *)&asker_address), "uv_udp_connect");
    struct meter meter = meter_start();
    send_datagram(&asker, (struct datagram){.trip = 0});
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    meter_stop(&meter);
    meter_report(&meter, done, NULL);
    return 0;
}
