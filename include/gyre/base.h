/* The few types that every other header shares. */
#ifndef GYRE_BASE_H
#define GYRE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* What stands between these two is exported, with C linkage. */
#ifdef __cplusplus
#define GYRE_BEGIN_DECLS _Pragma("GCC visibility push(default)") extern "C" {
#define GYRE_END_DECLS                                                                             \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define GYRE_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define GYRE_END_DECLS _Pragma("GCC visibility pop")
#endif

GYRE_BEGIN_DECLS

/* Gets the `arg` that was given with it. */
typedef void (*gyre_callback)(void *arg);

/* Borrowed bytes, not NUL-terminated. */
typedef struct gyre_slice {
    const char *data;
    size_t size;
} gyre_slice;

/* The links inside records that callers own. Only the library reads them. */
typedef struct gyre_link {
    struct gyre_link *next, *prev;
} gyre_link;

/* A list of such links. The fields are private. */
typedef struct gyre_list {
    gyre_link *first, *last;
} gyre_list;

/* The library's version, such as "0.1.0". */
const char *gyre_version(void);

GYRE_END_DECLS

#endif
