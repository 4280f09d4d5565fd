#include "crawl/files/originals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/files/occupant.h"

#define ORIGINALS ".gyre/originals"

char *gyre__original_path(char out[ORIGINAL_PATH_SIZE], gyre_slice path) {
    XXH128_hash_t hash = XXH3_128bits(path.data, path.size);
    snprintf(out, ORIGINAL_PATH_SIZE, ORIGINALS "/%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
    return out;
}

bool gyre__original_is_kept(const struct store *store, const struct record_row *row) {
    char path[ORIGINAL_PATH_SIZE];
    const struct record_row wanted = {.contents = row->original, .earlier = no_file};
    struct occupant occupant;
    struct contents held;
    gyre__original_path(path, row->path);
    return gyre__occupant_find(store->system, &occupant, store->folders.root, path) == 0 &&
           gyre__occupant_recognise(store->system, &occupant, &wanted, &held) == 0 &&
           held.size >= 0;
}

int gyre__original_set_aside(const struct store *store, const char *path, int folder,
                             const char *name) {
    int kept =
        gyre__open_subfolder(store->system, store->folders.root, ORIGINALS, O_PATH | O_NOFOLLOW);
    if (kept < 0) return kept;
    char whole[ORIGINAL_PATH_SIZE];
    const char *kept_name = gyre__original_path(whole, slice_of(path)) + sizeof ORIGINALS;
    int err = or_error(store->system->renameat2(folder, name, kept, kept_name, 0));
    store->system->close(kept);
    return err;
}

void gyre__original_remove(const struct store *store, gyre_slice path) {
    char kept[ORIGINAL_PATH_SIZE];
    store->system->unlinkat(store->folders.root, gyre__original_path(kept, path), 0);
}
