/* Nothing here is synced, or needs to be: a part counts only if its bytes match its note's digest.
 */
#include "crawl/files/partial.h"

#include <dirent.h>
#include <fcntl.h>
#include <gyre/error.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"

/* A note starts with this, the size and the digest, in 16 hexadecimal digits each, and a newline.
 */
#define NOTE_LEAD "gyre part 1 "

enum {
    HEAD_SIZE = sizeof NOTE_LEAD - 1 + 2 * 17,
    NOTE_NAME_SIZE = STAGED_NAME_SIZE + sizeof ".note",
    READ_SIZE = 64 * 1024,
    STRETCH_SIZE = 32 << 20, /* between chances to cancel */
};

static char *name_of(char name[NOTE_NAME_SIZE], const struct stored_file *file,
                     const char *ending) {
    const char *path = file->chosen_path ?: "";
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(file->key.data, file->key.size, XXH3_64bits(path, strlen(path)));
    snprintf(name, NOTE_NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", hash.high64, hash.low64,
             ending);
    return name;
}

/* Returns -1 unless it is a plain file with no other name. */
static int open_own(const struct store *store, const char *name, int flags, bool lock) {
    const gyre_system *system = store->system;
    flags |= O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = system->openat(store->parts, name, flags, 0666);
    struct stat status;
    if (fd < 0 || ((!lock || flock(fd, LOCK_EX | LOCK_NB) == 0) &&
                   system->fstatat(fd, "", &status, AT_EMPTY_PATH) == 0 &&
                   S_ISREG(status.st_mode) && status.st_nlink == 1))
        return fd;
    system->close(fd);
    return -1;
}

bool gyre__partial_any(const struct store *store) {
    DIR *listing = gyre__list_folder(store->system, store->parts);
    if (!listing) return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) && entry->d_name[0] == '.')
        continue;
    closedir(listing);
    return entry;
}

static bool read_note(const struct store *store, int fd, struct found_part *found) {
    char text[HEAD_SIZE + NOTES_SIZE + 1], *end;
    ssize_t size = store->system->pread(fd, text, sizeof text - 1, 0);
    if (size < HEAD_SIZE || !slice_starts_with((gyre_slice){text, HEAD_SIZE}, SLICE(NOTE_LEAD)))
        return false;
    text[size] = '\0';
    found->contents = (struct contents){.size = strtoll(text + strlen(NOTE_LEAD), &end, 16)};
    found->contents.digest = strtoull(end, &end, 16);
    found->notes_size = (size_t)size - HEAD_SIZE;
    memcpy(found->notes, text + HEAD_SIZE, found->notes_size);
    return found->contents.size > 0;
}

static void remove_note(const struct store *store, struct stored_file *file) {
    char name[NOTE_NAME_SIZE];
    store->system->unlinkat(store->parts, name_of(name, file, ".note"), 0);
}

static void close_note(const struct store *store, struct stored_file *file) {
    store->system->close(file->note);
    file->note = -1;
}

bool gyre__partial_adopt(const struct store *store, struct stored_file *file,
                         struct found_part *found) {
    char name[NOTE_NAME_SIZE];
    if ((file->note = open_own(store, name_of(name, file, ".note"), 0, true)) < 0) return false;
    name_of(name, file, "");
    if (read_note(store, file->note, found) &&
        (file->staged.fd = open_own(store, name, 0, false)) >= 0) {
        file->staged.folder = store->parts;
        memcpy(file->staged.name, name, STAGED_NAME_SIZE);
        return true;
    }
    store->system->unlinkat(store->parts, name, 0);
    remove_note(store, file);
    close_note(store, file);
    return false;
}

int gyre__partial_verify(const struct store *store, struct stored_file *file,
                         const struct found_part *found) {
    char block[READ_SIZE];
    int64_t size = found->contents.size;
    for (size_t done = 0; file->contents.size < size; done += READ_SIZE) {
        if (done == STRETCH_SIZE) return 1;
        size_t wanted = min_size((size_t)(size - file->contents.size), sizeof block);
        ssize_t count = store->system->read(file->staged.fd, block, wanted);
        if (count <= 0) return count ? last_error() : -GYRE_EEOF;
        int err = gyre__store_digest(file, (gyre_slice){block, (size_t)count});
        if (err) return err;
    }
    if (XXH3_64bits_digest(file->digester) != found->contents.digest) return -EILSEQ;
    return or_error(ftruncate(file->staged.fd, size));
}

static bool start_part(struct store *store, struct stored_file *file) {
    char name[NOTE_NAME_SIZE];
    if ((file->note = open_own(store, name_of(name, file, ".note"), O_CREAT, true)) < 0)
        return false;
    if (ftruncate(file->note, 0) == 0 &&
        gyre__staged_move(&store->staging, &file->staged, store->parts, name_of(name, file, "")) ==
            0)
        return true;
    remove_note(store, file);
    close_note(store, file);
    return false;
}

void gyre__partial_save(struct store *store, struct stored_file *file) {
    if (file->note < 0 && !start_part(store, file)) return;
    char text[HEAD_SIZE + NOTES_SIZE];
    sprintf(text, NOTE_LEAD "%016" PRIx64 " %016" PRIx64 "\n", (uint64_t)file->contents.size,
            file->contents.digest);
    char *end = slice_copy(text + HEAD_SIZE, file->notes);
    store->system->pwrite(file->note, text, (size_t)(end - text), 0);
}

/* The note goes last, as its lock guards the bytes. */
void gyre__partial_close(struct store *store, struct stored_file *file, bool keep) {
    if (keep && file->note >= 0) file->staged.name[0] = '\0';
    gyre__staged_close(&store->staging, &file->staged);
    if (file->note < 0) return;
    if (!keep) remove_note(store, file);
    close_note(store, file);
}
