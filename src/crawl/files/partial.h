/* Parts of large bodies, in .gyre/partial/. NAME holds the bytes. NAME.note says how many of them
 * count, their digest, and the engine's notes; whoever has it locked owns both. These block. */
#ifndef GYRE_CRAWL_FILES_PARTIAL_H
#define GYRE_CRAWL_FILES_PARTIAL_H

#include "crawl/files/store.h"
#include "crawl/notes.h"

struct found_part {
    struct contents contents; /* that the note promises */
    size_t notes_size;
    char notes[NOTES_SIZE];
};

bool gyre__partial_any(const struct store *store);

/* Takes over the file's part as its staged file. Returns false if there is none to be had. */
bool gyre__partial_adopt(const struct store *store, struct stored_file *file,
                         struct found_part *found);

/* Reads the next stretch of an adopted part into the file's digest. Returns 1 while there is more,
 * 0 once it has proved to be what the note says, or an error. */
int gyre__partial_verify(const struct store *store, struct stored_file *file,
                         const struct found_part *found);

/* Makes all that the staged file holds a part that outlasts the run, if that is possible. */
void gyre__partial_save(struct store *store, struct stored_file *file);

/* Closes the staged file and the note. Unless `keep`, a part is removed. */
void gyre__partial_close(struct store *store, struct stored_file *file, bool keep);

#endif
