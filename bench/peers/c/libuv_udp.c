/* The UDP work on libuv. */
#include "../../common/loopback.h"
#include "../../common/udp_work.h"
#include "libuv_check.h"

static uv_udp_t asker, answerer;
static struct udp_work work;
static struct datagram question, arrived;
static size_t done;

static void give_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space) {
    *space = uv_buf_init((char *)&arrived, sizeof arrived);
}

static void send_datagram(uv_udp_t *udp, struct datagram *datagram) {
    uv_buf_t bytes = uv_buf_init((char *)datagram, (unsigned)work.size);
    check(uv_udp_try_send(udp, &bytes, 1, NULL), "uv_udp_try_send");
}

static void ask(void) {
    stamp_datagram(&question, work.size, done);
    send_datagram(&asker, &question);
}

static void on_received(uv_udp_t *udp, ssize_t size, const uv_buf_t *space,
                        const struct sockaddr *from, unsigned flags) {
    if (size == 0 && !from) return;
    check_datagram(&work, &arrived, size, done);
    if (udp == &answerer)
        send_datagram(udp, &arrived);
    else if (++done < work.trips)
        ask();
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
    work = udp_work_of(argc, argv);
    struct sockaddr_in asker_address = open_udp(&asker), answerer_address = open_udp(&answerer);
    check(uv_udp_connect(&asker, (struct sockaddr *)&answerer_address), "uv_udp_connect");
    check(uv_udp_connect(&answerer, (struct sockaddr *)&asker_address), "uv_udp_connect");
    struct meter meter = meter_start();
    ask();
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    meter_stop(&meter);
    meter_report(&meter, done, NULL);
    return 0;
}
