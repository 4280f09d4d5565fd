/* The process's limit on descriptors. */
#ifndef GYRE_BASE_DESCRIPTORS_H
#define GYRE_BASE_DESCRIPTORS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

/* Raises the soft limit to the hard one, if it may, and returns the limit that then holds. */
static inline size_t raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return SIZE_MAX;
    struct rlimit highest = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &highest) == 0 ? highest.rlim_cur : limit.rlim_cur;
}

#endif
