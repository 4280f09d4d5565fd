/* GYRE_FAULT belongs to a loop. This gives its allocation faults to a program that has none. */
#include <gyre.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long long nth, places;

static void *allocate(void *memory, size_t size) {
    if (size) return ++places == nth ? NULL : realloc(memory, size);
    free(memory);
    return NULL;
}

__attribute__((constructor)) static void begin(void) {
    const char *colon = strchr(getenv("GYRE_FAULT") ?: "", ':');
    nth = colon ? strtoull(colon + 1, NULL, 10) : 0;
    gyre_set_allocator(allocate);
}

__attribute__((destructor)) static void end(void) {
    if (places < nth)
        fprintf(stderr, "GYRE_FAULT was not reached: there were %llu places\n", places);
}
