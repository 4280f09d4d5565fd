/* The limits of this machine that a load can meet. */
#include "base/descriptors.h"
#include "cli/load/load.h"

enum {
    /* The loop's, the resolver's and the standard streams. */
    DESCRIPTORS_BESIDES = 16
};

int allow_connections(unsigned connections) {
    size_t limit = raise_descriptor_limit(), needed = (size_t)connections + DESCRIPTORS_BESIDES;
    if (limit >= needed) return 0;
    return complain("%u connections need %zu descriptors, and the hard limit (ulimit -Hn) is %zu; "
                    "raise it, or share the load among several processes",
                    connections, needed, limit);
}

const char *limit_behind(int error) {
    switch (-error) {
    case EMFILE:
        return "out of descriptors; raise the hard limit (ulimit -Hn)";
    case ENFILE:
        return "the system is out of descriptors; raise fs.file-max";
    case EADDRNOTAVAIL:
        return "out of ephemeral ports; widen net.ipv4.ip_local_port_range";
    case ENOBUFS:
        return "the kernel is out of socket memory; see net.ipv4.tcp_mem";
    case ENOMEM:
        return "out of memory; see ulimit -v and vm.overcommit_memory";
    case GYRE_ESTACKS:
        return "out of memory mappings for stacks; raise vm.max_map_count";
    default:
        return NULL;
    }
}
