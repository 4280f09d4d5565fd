#include "io/listening.h"

#include <fcntl.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <limits.h>

#include "base/util.h"
#include "io/endpoint.h"

/* The kernel frees the port of a killed io_uring server some milliseconds after its exit. */
enum {
    BIND_ATTEMPTS = 10
};
#define BIND_PAUSE GYRE_MSEC(10)

static int enable(int fd, int level, int name) {
    return or_error(gyre_system_current()->setsockopt(fd, level, name, &(int){1}, sizeof(int)));
}

static int bind_and_listen(int fd, const gyre_address *address, enum port_sharing sharing) {
    const gyre_system *system = gyre_system_current();
    bool is_tcp = address->any.sa_family != AF_UNIX;
    if (is_tcp) enable(fd, IPPROTO_TCP, TCP_NODELAY); /* connections inherit it as they arrive */
    int err = is_tcp ? enable(fd, SOL_SOCKET, SO_REUSEADDR) : 0;
    if (!err && is_tcp && sharing == PORT_SHARED) err = enable(fd, SOL_SOCKET, SO_REUSEPORT);
    if (err || (err = or_error(system->bind(fd, &address->any, address->size)))) return err;
    if (is_tcp && sharing == PORT_SHARED_FIRST) err = enable(fd, SOL_SOCKET, SO_REUSEPORT);
    if (!err) err = or_error(system->listen(fd, INT_MAX)); /* the kernel caps it at somaxconn */
    if (err) gyre__listening_remove_path(address);
    return err;
}

int gyre__listening_open(const gyre_address *address, enum port_sharing sharing) {
    const gyre_system *system = gyre_system_current();
    int fd = or_error(system->socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd < 0) return fd;
    int err = bind_and_listen(fd, address, sharing);
    if (err) system->close(fd);
    return err ?: fd;
}

int gyre__listening_open_at(const char *endpoint, enum port_sharing sharing) {
    gyre_address address;
    int result = gyre__find_local_address(&address, endpoint);
    for (int attempt = 1; !result; attempt++) {
        int fd = gyre__listening_open(&address, sharing);
        if (fd != -EADDRINUSE || attempt == BIND_ATTEMPTS) return fd;
        result = gyre_sleep(BIND_PAUSE);
    }
    return result;
}

static int require_option(int fd, int name, int wanted) {
    int value;
    socklen_t size = sizeof value;
    int err = or_error(gyre_system_current()->getsockopt(fd, SOL_SOCKET, name, &value, &size));
    return err || value == wanted ? err : -EINVAL;
}

int gyre__listening_check(int fd) {
    return require_option(fd, SO_TYPE, SOCK_STREAM) ?: require_option(fd, SO_ACCEPTCONN, 1);
}

int gyre__listening_address(int fd, gyre_address *address) {
    *address = (gyre_address){.size = sizeof address->local};
    return or_error(gyre_system_current()->getsockname(fd, &address->any, &address->size));
}

void gyre__listening_remove_path(const gyre_address *address) {
    if (address->any.sa_family == AF_UNIX && address->local.sun_path[0])
        gyre_system_current()->unlinkat(AT_FDCWD, address->local.sun_path, 0);
}
