/* What the fuzz targets share. */
#ifndef GYRE_TESTS_FUZZ_FUZZ_H
#define GYRE_TESTS_FUZZ_FUZZ_H

#include <gyre/buffer.h>
#include <stdlib.h>

#include "base/slice.h"
#include "base/util.h"

struct target {
    const char *name;
    void (*check)(gyre_slice input); /* aborts if an invariant does not hold */
    const char *const *seeds;        /* up to a NULL */
};

extern const struct target request_target, response_target, url_target, html_target, css_target,
    robots_target, sitemap_target, cookies_target, list_target;

extern const struct target *const targets[]; /* up to a NULL */

_Noreturn void broken(const char *invariant, const char *file, int line);
#define require(condition) ((condition) ? (void)0 : broken(#condition, __FILE__, __LINE__))

enum split {
    WHOLE,
    IN_PIECES, /* of sizes that follow from the input */
    BY_BYTE,   /* or in pieces, if there are very many bytes */
};

size_t next_piece_size(enum split split, size_t left);

/* Each piece is an allocation of its own, so that ASan sees a read past it or after the call. */
int feed(gyre_slice document, enum split split, int (*take)(void *parser, gyre_slice piece),
         void *parser);

/* The copy is to be freed with free_copy. */
gyre_slice exact_copy(gyre_slice bytes);
void free_copy(gyre_slice copy);

gyre_slice take_line(gyre_slice *text);
bool lies_within(gyre_slice part, gyre_slice whole);

void append(gyre_buffer **buffer, gyre_slice bytes);

/* A transcript holds all that a parser reported, to be compared with another. */
void record_number(gyre_buffer **transcript, uint64_t number);
void record_text(gyre_buffer **transcript, gyre_slice text);

/* Frees both. */
bool same_contents(gyre_buffer *one, gyre_buffer *other);

/* Requires `transcribe` to give the same for each kind of split. */
void require_same_for_any_split(gyre_buffer *(*transcribe)(gyre_slice input, enum split split),
                                gyre_slice input);

#endif
