/* POSIX tar: ustar members, each after a pax header if ustar cannot describe it. */
#include <inttypes.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/archive/archive.h"
#include "crawl/archive/tar_names.h"

enum {
    BLOCK_SIZE = 512
};

/* The most that eleven octal digits hold. */
#define USTAR_MAX ((INT64_C(1) << 33) - 1)

struct ustar_header {
    char name[100], mode[8], uid[8], gid[8], size[12], date[12], checksum[8], type;
    char link[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
    char prefix[155], padding[12];
};
_Static_assert(sizeof(struct ustar_header) == BLOCK_SIZE, "a header is one block");

struct pax_records {
    size_t size;
    char text[MEMBER_NAME_SIZE + 128];
};

static bool fits_ustar(int64_t number) {
    return number >= 0 && number <= USTAR_MAX;
}

static bool is_ustar_name(gyre_slice name) {
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] & 0x80) return false;
    return name.size <= sizeof((struct ustar_header){0}.name);
}

/* A number that does not fit is left to the pax header. */
static void set_octal(char *field, size_t size, int64_t number) {
    if (!fits_ustar(number)) number = 0;
    field[--size] = '\0';
    for (; size; number /= 8)
        field[--size] = (char)('0' + number % 8);
}

static void put_header(struct archive *archive, char type, gyre_slice name, int64_t size,
                       int64_t date) {
    struct ustar_header header = {.type = type, .magic = "ustar", .version = {'0', '0'}};
    memcpy(header.name, name.data, name.size);
    set_octal(header.mode, sizeof header.mode, 0644);
    set_octal(header.uid, sizeof header.uid, 0);
    set_octal(header.gid, sizeof header.gid, 0);
    set_octal(header.size, sizeof header.size, size);
    set_octal(header.date, sizeof header.date, date);
    set_octal(header.major, sizeof header.major, 0);
    set_octal(header.minor, sizeof header.minor, 0);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    set_octal(header.checksum, sizeof header.checksum - 1, sum);
    gyre__archive_put(archive, (gyre_slice){(const char *)&header, sizeof header});
}

static int put_padding(struct archive *archive, uint64_t size) {
    return gyre__archive_put_zeros(archive, -size % BLOCK_SIZE);
}

/* A record's length counts its own digits. */
static void add_text(struct pax_records *pax, const char *key, const char *value) {
    size_t size = strlen(key) + strlen(value) + sizeof "0 =\n" - 1;
    for (size_t limit = 10; size >= limit; limit *= 10)
        size++;
    snprintf(pax->text + pax->size, sizeof pax->text - pax->size, "%zu %s=%s\n", size, key, value);
    pax->size += size;
}

static void add_number(struct pax_records *pax, const char *key, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    add_text(pax, key, text);
}

static int write_member(struct archive *archive, const struct archive_entry *entry) {
    char name[MEMBER_NAME_SIZE];
    int err = gyre__tar_name(archive->state, entry->url, entry->name, name);
    if (err) return err;
    int64_t size = (int64_t)entry->size;
    struct pax_records pax;
    pax.size = 0;
    if (!is_ustar_name(slice_of(name))) {
        add_text(&pax, "path", name);
        /* For readers that know no pax. A name cut short could be another's, or end in "..". */
        snprintf(name, sizeof name, "member-%" PRIu64, archive->written + archive->pending);
    }
    bool in_place = entry == archive->tenant; /* its room is for a pax header of one block */
    if (in_place || !fits_ustar(size)) add_number(&pax, "size", size);
    if (!fits_ustar(entry->date)) add_number(&pax, "mtime", entry->date);
    if (in_place && pax.size > BLOCK_SIZE && (err = gyre__spool_evict(archive))) return err;
    if (pax.size) {
        put_header(archive, 'x', SLICE("PaxHeader"), (int64_t)pax.size, entry->date);
        gyre__archive_put(archive, (gyre_slice){pax.text, pax.size});
        put_padding(archive, pax.size);
    }
    put_header(archive, '0', slice_of(name), size, entry->date);
    if (entry == archive->tenant)
        gyre__archive_adopt_tenant(archive, entry);
    else
        gyre__archive_read_body(archive, entry, gyre__archive_put);
    return put_padding(archive, entry->size);
}

static int describe(struct archive_entry *entry, const gyre_sink_arrival *arrival) {
    entry->date = arrival->modified ?: entry->date;
    return 0;
}

static int open_tar(struct archive *archive) {
    struct tar_names *names = archive->state;
    archive->system->random(&names->seed, sizeof names->seed);
    return 0;
}

static void close_tar(struct archive *archive) {
    gyre__tar_names_free(archive->state);
}

int gyre_tar_sink_new(gyre_sink **sink, const char *path, bool overwrite) {
    static const struct archive_format tar = {.state_size = sizeof(struct tar_names),
                                              .trailer_size = 2 * BLOCK_SIZE,
                                              .head_room = 3 * BLOCK_SIZE,
                                              .describe = describe,
                                              .open = open_tar,
                                              .write = write_member,
                                              .close = close_tar};
    return gyre__archive_sink_new(sink, &tar, path, overwrite);
}
