#include "crawl/archive/tar_names.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/slice.h"

/* Any other owner is a hash of a URL. */
enum {
    OWNER_NONE,
    OWNER_FOLDER
};

/* Two names with one hash only cost the second its ordinary name. */
struct __attribute__((packed)) name_slot {
    uint64_t hash;
    uint32_t owner;
};

static struct name_slot *find(const struct name_table *table, uint64_t hash) {
    size_t index = hash / NAME_TABLES % table->capacity;
    while (table->slots[index].owner != OWNER_NONE && table->slots[index].hash != hash)
        if (++index == table->capacity) index = 0;
    return &table->slots[index];
}

static int grow(struct name_table *table) {
    struct name_table larger = {.count = table->count, .capacity = table->capacity * 3 / 2 + 16};
    if (!(larger.slots = gyre_alloc_zeroed(larger.capacity * sizeof *larger.slots))) return -ENOMEM;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].owner != OWNER_NONE)
            *find(&larger, table->slots[i].hash) = table->slots[i];
    gyre_free(table->slots);
    *table = larger;
    return 0;
}

/* Returns 0 if the name was free or already the owner's, -EEXIST, or -ENOMEM. */
static int claim(struct tar_names *self, const char *name, uint32_t owner) {
    uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), self->seed);
    struct name_table *table = &self->tables[hash % NAME_TABLES];
    if (table->count >= table->capacity / 5 * 4 && grow(table) != 0) return -ENOMEM;
    struct name_slot *slot = find(table, hash);
    if (slot->owner != OWNER_NONE) return slot->owner == owner ? 0 : -EEXIST;
    *slot = (struct name_slot){hash, owner};
    table->count++;
    return 0;
}

/* Neither a password nor a fragment is part of what was fetched. */
static uint64_t hash_url(const gyre_url *url, uint64_t seed) {
    gyre_slice scheme = url->secure ? SLICE("https://") : SLICE("http://");
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, seed);
    XXH3_64bits_update(&state, scheme.data, scheme.size);
    XXH3_64bits_update(&state, url->authority.data, url->authority.size);
    XXH3_64bits_update(&state, url->target.data, url->target.size);
    return XXH3_64bits_digest(&state);
}

/* Writes "host/dir/" and returns its size. Folders that hashes push past the limit are left out. */
static int claim_folders(struct tar_names *self, const gyre_url *url, char *name) {
    char ordinary[FOLDER_SIZE], *out = name;
    gyre__folder_name(ordinary, url);
    for (const char *next = ordinary; *next && out + NAME_SIZE <= name + FOLDER_SIZE;) {
        gyre_slice segment = slice_between(next, strchrnul(next, '/'));
        int err = -EEXIST;
        for (unsigned choice = 0; err == -EEXIST; choice++) {
            gyre__subfolder_name(out, segment, choice);
            err = claim(self, name, OWNER_FOLDER);
        }
        if (err) return err;
        out += strlen(out);
        *out++ = '/';
        next = slice_end(segment) + (*slice_end(segment) == '/');
    }
    return (int)(out - name);
}

static int claim_exactly(struct tar_names *self, gyre_slice chosen, uint32_t owner, char *name) {
    *slice_copy(name, chosen) = '\0';
    int err = 0;
    for (char *slash = name; !err && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        err = claim(self, name, OWNER_FOLDER);
    }
    if (!err) err = claim(self, name, owner);
    return err == -EEXIST ? -GYRE_ENAME_TAKEN : err;
}

int gyre__tar_name(struct tar_names *self, const gyre_url *url, gyre_slice chosen,
                   char name[MEMBER_NAME_SIZE]) {
    uint32_t owner = (uint32_t)hash_url(url, self->seed);
    if (owner <= OWNER_FOLDER) owner = OWNER_FOLDER + 1;
    if (chosen.size) return claim_exactly(self, chosen, owner, name);
    int folder_size = claim_folders(self, url, name);
    if (folder_size < 0) return folder_size;
    int err = -EEXIST;
    for (unsigned choice = 0; err == -EEXIST; choice++) {
        gyre__file_name(name + folder_size, url, choice);
        err = claim(self, name, owner);
    }
    return err;
}

void gyre__tar_names_free(struct tar_names *self) {
    for (size_t i = 0; i < NAME_TABLES; i++)
        gyre_free(self->tables[i].slots);
}
