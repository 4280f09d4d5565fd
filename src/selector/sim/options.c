/* Socket options. Those that only tune a real kernel are accepted, and do nothing. */
#include <linux/tcp.h>

#include "selector/sim/network.h"

/* As in <netinet/tcp.h>, whose tcp_info is too short. */
enum {
    STATE_ESTABLISHED = 1,
    STATE_CLOSE = 7,
    STATE_CLOSE_WAIT = 8,
};

int gyre__endpoint_set_option(struct endpoint *self, int level, int name, const void *value,
                              socklen_t size) {
    struct linger given = {0};
    memcpy(&given, value, min_size(size, sizeof given));
    if (level == SOL_SOCKET && name == SO_LINGER) {
        if (size < sizeof given) return -EINVAL;
        self->resets_on_close = given.l_onoff && !given.l_linger;
    }
    if (level == SOL_SOCKET && name == SO_REUSEPORT) self->shares_port = given.l_onoff;
    if (level == IPPROTO_IPV6 && name == IPV6_V6ONLY) self->ipv6_only = given.l_onoff;
    return 0;
}

static int give(const void *answer, size_t answer_size, void *value, socklen_t *size) {
    *size = (socklen_t)min_size(*size, answer_size);
    memcpy(value, answer, *size);
    return 0;
}

static int give_number(int number, void *value, socklen_t *size) {
    return give(&number, sizeof number, value, size);
}

static int protocol_of(const struct endpoint *self) {
    return self->family == AF_UNIX ? 0 : self->type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
}

int gyre__endpoint_get_option(struct endpoint *self, int level, int name, void *value,
                              socklen_t *size) {
    if (level == IPPROTO_TCP && name == TCP_INFO && protocol_of(self) == IPPROTO_TCP) {
        const struct tcp_info info = {
            .tcpi_state = self->phase != PHASE_CONNECTED ? STATE_CLOSE
                          : self->in.finished            ? STATE_CLOSE_WAIT
                                                         : STATE_ESTABLISHED,
            .tcpi_bytes_acked = self->peer ? self->peer->in.arrived : 0,
            .tcpi_bytes_received = self->in.arrived,
        };
        return give(&info, sizeof info, value, size);
    }
    switch (level == SOL_SOCKET ? name : -1) {
    case SO_TYPE:
        return give_number(self->type, value, size);
    case SO_DOMAIN:
        return give_number(self->family, value, size);
    case SO_PROTOCOL:
        return give_number(protocol_of(self), value, size);
    case SO_ACCEPTCONN:
        return give_number(self->phase == PHASE_LISTENING, value, size);
    case SO_ERROR:
        return give_number(-gyre__endpoint_take_error(self), value, size);
    case SO_PEERNAME:
        if (self->phase < PHASE_CONNECTED) return -ENOTCONN;
        gyre__name_write(&self->remote, self->family, value, size);
        return 0;
    default:
        return -ENOPROTOOPT;
    }
}
