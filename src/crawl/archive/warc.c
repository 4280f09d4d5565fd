/* WARC 1.1: a warcinfo record, then a response record for each body. */
#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <time.h>

#include "base/slice.h"
#include "crawl/archive/gzip_members.h"
#include "crawl/archive/warc_head.h"

enum {
    ID_SIZE = sizeof "<urn:uuid:00000000-0000-0000-0000-000000000000>",
    SHA1_SIZE = 20,
    DIGEST_DIGITS = SHA1_SIZE * 8 / 5,
};

struct warc {
    EVP_MD *sha1; /* what WARC indexes and replay tools expect */
    EVP_MD_CTX *block, *payload;
    char info_id[ID_SIZE];
    struct gzip_members *gzip; /* or NULL */
};

static int put(struct archive *archive, gyre_slice bytes) {
    const struct warc *self = archive->state;
    return self->gzip ? gyre__gzip_put(self->gzip, archive, bytes)
                      : gyre__archive_put(archive, bytes);
}

static void put_field(struct archive *archive, const char *name, const char *value) {
    char line[128];
    snprintf(line, sizeof line, "%s: %s\r\n", name, value);
    put(archive, slice_of(line));
}

static void start_digest(struct archive *archive, EVP_MD_CTX *digest) {
    const struct warc *self = archive->state;
    if (!EVP_DigestInit_ex2(digest, self->sha1, NULL)) archive->error = -ENOMEM;
}

static void add_to_digest(struct archive *archive, EVP_MD_CTX *digest, gyre_slice bytes) {
    if (!archive->error && !EVP_DigestUpdate(digest, bytes.data, bytes.size)) archive->error = -EIO;
}

static int digest_payload(struct archive *archive, gyre_slice bytes) {
    const struct warc *self = archive->state;
    add_to_digest(archive, self->block, bytes);
    add_to_digest(archive, self->payload, bytes);
    return archive->error;
}

static void put_digest(struct archive *archive, const char *name, EVP_MD_CTX *digest) {
    static const char base32[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
    unsigned char sum[SHA1_SIZE + 1] = {0};
    if (!archive->error && !EVP_DigestFinal_ex(digest, sum, NULL)) archive->error = -EIO;
    char text[sizeof "sha1:" + DIGEST_DIGITS] = "sha1:", *out = text + strlen(text);
    for (unsigned bit = 0; bit < SHA1_SIZE * 8; bit += 5)
        *out++ = base32[(sum[bit / 8] << 8 | sum[bit / 8 + 1]) >> (11 - bit % 8) & 31];
    put_field(archive, name, text);
}

/* A version 4 UUID. */
static void make_id(const struct archive *archive, char id[ID_SIZE]) {
    uint16_t r[8];
    archive->system->random(r, sizeof r);
    snprintf(id, ID_SIZE, "<urn:uuid:%04x%04x-%04x-4%03x-%04x-%04x%04x%04x>", r[0], r[1], r[2],
             r[3] & 0xfff, (r[4] & 0x3fff) | 0x8000, r[5], r[6], r[7]);
}

static void begin_record(struct archive *archive, const char *type, const char *id, time_t date) {
    struct warc *self = archive->state;
    if (self->gzip) gyre__gzip_begin(self->gzip);
    char text[32] = "";
    struct tm parts;
    if (gmtime_r(&date, &parts)) strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    put(archive, SLICE("WARC/1.1\r\n"));
    put_field(archive, "WARC-Type", type);
    put_field(archive, "WARC-Record-ID", id);
    put_field(archive, "WARC-Date", text);
}

static void begin_block(struct archive *archive, const char *type, uint64_t size) {
    const struct warc *self = archive->state;
    char length[24];
    snprintf(length, sizeof length, "%" PRIu64, size);
    put_digest(archive, "WARC-Block-Digest", self->block);
    put_field(archive, "Content-Type", type);
    put_field(archive, "Content-Length", length);
    put(archive, SLICE("\r\n"));
}

static int end_record(struct archive *archive) {
    const struct warc *self = archive->state;
    put(archive, SLICE("\r\n\r\n"));
    return self->gzip ? gyre__gzip_end(self->gzip, archive) : archive->error;
}

static int write_info(struct archive *archive) {
    struct warc *self = archive->state;
    gyre_slice block = SLICE("software: gyre/" GYRE_VERSION "\r\nformat: WARC File Format 1.1\r\n");
    make_id(archive, self->info_id);
    start_digest(archive, self->block);
    add_to_digest(archive, self->block, block);
    begin_record(archive, "warcinfo", self->info_id, archive->system->wall_time() / GYRE_SEC(1));
    begin_block(archive, "application/warc-fields", block.size);
    put(archive, block);
    return end_record(archive);
}

/* The body is read twice: the digests come before it, and one covers its length. */
static int write_response(struct archive *archive, const struct archive_entry *entry) {
    struct warc *self = archive->state;
    char id[ID_SIZE], ending[48] = "\r\n";
    if (entry->stated_size < 0)
        snprintf(ending, sizeof ending, "Content-Length: %" PRIu64 "\r\n\r\n", entry->size);
    else if ((uint64_t)entry->stated_size != entry->size)
        return -EINVAL;
    gyre_slice head = gyre_buffer_bytes(entry->head), head_end = slice_of(ending);

    start_digest(archive, self->block);
    start_digest(archive, self->payload);
    add_to_digest(archive, self->block, head);
    add_to_digest(archive, self->block, head_end);
    gyre__archive_read_body(archive, entry, digest_payload);

    make_id(archive, id);
    begin_record(archive, "response", id, entry->date);
    put_field(archive, "WARC-Warcinfo-ID", self->info_id);
    put(archive, gyre_buffer_bytes(entry->label));
    put_digest(archive, "WARC-Payload-Digest", self->payload);
    begin_block(archive, "application/http;msgtype=response",
                head.size + head_end.size + entry->size);
    put(archive, head);
    put(archive, head_end);
    gyre__archive_read_body(archive, entry, put);
    return end_record(archive);
}

static int open_warc(struct archive *archive) {
    struct warc *self = archive->state;
    if (!(self->sha1 = EVP_MD_fetch(NULL, "SHA1", NULL))) return -ENOTSUP;
    if (!(self->block = EVP_MD_CTX_new()) || !(self->payload = EVP_MD_CTX_new())) return -ENOMEM;
    if (slice_ends_with(slice_of(archive->path), SLICE(".gz")) && !(self->gzip = gyre__gzip_new()))
        return -ENOMEM;
    return write_info(archive);
}

static void close_warc(struct archive *archive) {
    struct warc *self = archive->state;
    gyre__gzip_free(self->gzip);
    EVP_MD_CTX_free(self->block);
    EVP_MD_CTX_free(self->payload);
    EVP_MD_free(self->sha1);
}

int gyre_warc_sink_new(gyre_sink **sink, const char *path, bool overwrite) {
    static const struct archive_format warc = {.state_size = sizeof(struct warc),
                                               .describe = gyre__warc_describe,
                                               .open = open_warc,
                                               .write = write_response,
                                               .close = close_warc};
    return gyre__archive_sink_new(sink, &warc, path, overwrite);
}
