/* The names of back ends and features, and the environment variables that use them. */
#include <gyre/error.h>
#include <stdlib.h>

#include "base/setting.h"
#include "loop/loop.h"

enum {
    SMALLEST_STACK_SIZE = 16 * 1024,
    LARGEST_STACK_SIZE = 1 << 30,
    DEFAULT_OFFLOAD_THREADS = 4,
};

static const char *const backend_names[] = {"auto", "epoll", "uring", "sim"};
static const char *const fault_names[] = {"none", "allocation", "operation", "cancel"};

/* By bit. */
static const char *const feature_names[] = {
    "defer-taskrun", "coop-taskrun", "multishot", "recv-limit", "pwait2", "guard-advice",
};

static int index_of(const char *const *names, size_t count, gyre_slice name) {
    for (size_t i = 0; i < count; i++)
        if (slice_equal_any_case(slice_of(names[i]), name)) return (int)i;
    return -EINVAL;
}

const char *gyre_backend_name(gyre_backend backend) {
    return backend < COUNT_OF(backend_names) ? backend_names[backend] : NULL;
}

int gyre_backend_parse(gyre_backend *backend, const char *name) {
    int index = index_of(backend_names, COUNT_OF(backend_names), slice_of(name));
    if (index < 0) return index;
    *backend = (gyre_backend)index;
    return 0;
}

const char *gyre_feature_name(gyre_feature feature) {
    for (size_t bit = 0; bit < COUNT_OF(feature_names); bit++)
        if (feature == 1U << bit) return feature_names[bit];
    return NULL;
}

static int add_features(unsigned *features, const char *words) {
    while (*(words += strspn(words, ", "))) {
        gyre_slice word = {words, strcspn(words, ", ")};
        int bit = index_of(feature_names, COUNT_OF(feature_names), word);
        if (bit < 0)
            return gyre__refuse_setting("GYRE_DISABLE", "names of features, such as multishot",
                                        word);
        *features |= 1U << bit;
        words += word.size;
    }
    return 0;
}

const char *gyre__fault_name(gyre_fault_kind kind) {
    return kind < COUNT_OF(fault_names) ? fault_names[kind] : NULL;
}

/* Returns 0 for anything but a positive number. */
static uint64_t parse_count(const char *text) {
    errno = 0;
    uint64_t count = text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
    return errno ? 0 : count;
}

int gyre__read_replay(gyre_loop_options *options) {
    const char *seed = secure_getenv("GYRE_SEED") ?: "", *fault = secure_getenv("GYRE_FAULT") ?: "";
    if (!options->seed && *seed && !(options->seed = parse_count(seed)))
        return gyre__refuse_setting("GYRE_SEED", "a whole number from 1 to 2^64 - 1",
                                    slice_of(seed));
    if (options->fault.kind || !*fault) return 0;
    gyre_slice word = {fault, strcspn(fault, ":")};
    int kind = index_of(fault_names, COUNT_OF(fault_names), word);
    uint64_t nth = fault[word.size] ? parse_count(fault + word.size + 1) : 0;
    if (kind <= 0 || !nth)
        return gyre__refuse_setting(
            "GYRE_FAULT", "allocation:N, operation:N or cancel:N, with N from 1", slice_of(fault));
    options->fault = (gyre_fault){(gyre_fault_kind)kind, nth};
    return 0;
}

int gyre__settle_options(gyre_loop_options *options) {
    if (!gyre_backend_name(options->backend) || options->stack_size > LARGEST_STACK_SIZE ||
        !gyre__fault_name(options->fault.kind) || (options->fault.kind && !options->fault.nth))
        return -EINVAL;
    const char *backend = secure_getenv("GYRE_BACKEND");
    if (!options->backend && backend && *backend && gyre_backend_parse(&options->backend, backend))
        return gyre__refuse_setting("GYRE_BACKEND", "auto, epoll, uring or sim", slice_of(backend));
    if (add_features(&options->disable, secure_getenv("GYRE_DISABLE") ?: "")) return -GYRE_ESETTING;
    if (gyre__read_replay(options)) return -GYRE_ESETTING;
    if (options->embedded && options->backend == GYRE_BACKEND_SIM) return -ENOTSUP;
    options->seed = options->seed ?: 1;
    /* Deferred completions reach the ring only when we ask, so a host would not see them. */
    if (options->embedded) options->disable |= GYRE_FEATURE_DEFER_TASKRUN;
    options->stack_size = max_size(options->stack_size ?: DEFAULT_STACK_SIZE, SMALLEST_STACK_SIZE);
    options->offload_threads = options->offload_threads ?: DEFAULT_OFFLOAD_THREADS;
    options->system = options->system ?: gyre_system_real();
    return 0;
}
