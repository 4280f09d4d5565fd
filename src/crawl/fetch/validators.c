#include "crawl/fetch/validators.h"

#include <gyre/clock.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    HASH_DIGITS = 16,
    SOURCE_SIZE = 2 * HASH_DIGITS + 1,
    SHAPE_SIZE = 24,
    COUNT_DIGITS_MAX = 18,
};

struct headers {
    gyre_slice etag, modified, type, date, range;
    bool coded;
};

static struct headers headers_of(const gyre_http_response *response) {
    struct headers found = {.etag = SLICE(""), .modified = SLICE(""), .type = SLICE("")};
    gyre_slice fields = response->fields;
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);) {
        gyre_slice name = header.name, *note = NULL;
        if (slice_equal_any_case(name, SLICE("etag"))) note = &found.etag;
        if (slice_equal_any_case(name, SLICE("last-modified"))) note = &found.modified;
        if (slice_equal_any_case(name, SLICE("content-type"))) note = &found.type;
        if (slice_equal_any_case(name, SLICE("date"))) found.date = header.value;
        if (slice_equal_any_case(name, SLICE("content-range"))) found.range = header.value;
        found.coded |= slice_equal_any_case(name, SLICE("content-encoding"));
        if (note == &found.type) header.value.size = min_size(header.value.size, NOTE_MAX);
        if (note && header.value.size <= NOTE_MAX && gyre_http_is_value(header.value))
            *note = header.value;
    }
    return found;
}

static bool is_strong(gyre_slice etag) {
    return etag.size && !slice_starts_with(etag, SLICE("W/"));
}

/* RFC 9110 lets a date stand in only where there is no entity tag at all. */
static gyre_slice range_validator(gyre_slice etag, gyre_slice modified) {
    return is_strong(etag) ? etag : etag.size ? SLICE("") : modified;
}

/* Hashes, because a signed URL is a secret. */
static gyre_slice source_of(char text[SOURCE_SIZE], const gyre_url *asked, const gyre_url *url) {
    if (url == asked) return SLICE("");
    uint64_t host = XXH3_64bits(url->authority.data, url->authority.size);
    snprintf(text, SOURCE_SIZE, "%016" PRIx64 "%016" PRIx64,
             XXH3_64bits_withSeed(url->path.data, url->path.size, host),
             XXH3_64bits(url->query.data, url->query.size));
    return slice_of(text);
}

static gyre_slice shape_of(char text[SHAPE_SIZE], int64_t length, bool coded) {
    char *end = text + SHAPE_SIZE, *start = end;
    if (coded) *--start = 'c';
    if (length < 0) *--start = '*';
    for (; length > 0; length /= 10)
        *--start = (char)('0' + length % 10);
    return slice_between(start, end);
}

/* A body may change again within the second that it is dated, and the date would not show it. */
static bool is_settled(int64_t modified, gyre_slice date) {
    int64_t now;
    if (!date.data || !gyre_http_date_parse(&now, date)) now = gyre_wall_time() / GYRE_SEC(1);
    return modified < now;
}

void gyre__describe_arrival(gyre_sink_arrival *arrival, char notes[NOTES_SIZE], const gyre_url *url,
                            const char *variant, const gyre_http_response *response) {
    struct headers found = headers_of(response);
    *arrival = (gyre_sink_arrival){.response = response};
    if (!gyre_http_date_parse(&arrival->modified, found.modified) ||
        !is_settled(arrival->modified, found.date))
        found.modified = SLICE("");
    arrival->resumable = !response->decoded && range_validator(found.etag, found.modified).size;

    char source[SOURCE_SIZE], shape[SHAPE_SIZE];
    const struct validators known = {
        .etag = found.etag,
        .modified = found.modified,
        .type = found.type,
        .source = source_of(source, url, response->url),
        .variant = slice_of(variant),
        .shape = arrival->resumable ? shape_of(shape, response->length, found.coded) : SLICE(""),
    };
    arrival->notes = gyre__write_notes(notes, &known);
}

/* Other headers are left out, as a token or a cookie may differ on each run. */
void gyre__name_variant(char variant[VARIANT_SIZE], const char *const *lines) {
    uint64_t hash = 0;
    for (; lines && *lines; lines++)
        if (strncasecmp(*lines, "accept", strlen("accept")) == 0)
            hash += XXH3_64bits(*lines, strlen(*lines));
    variant[0] = '\0';
    if (hash) snprintf(variant, VARIANT_SIZE, "%016" PRIx64, hash);
}

static void add_condition(struct conditions *self, gyre_slice lead, gyre_slice value) {
    if (!value.size) return;
    size_t index = self->lines[0] != NULL;
    *slice_copy(slice_copy(self->text[index], lead), value) = '\0';
    self->lines[index] = self->text[index];
}

bool gyre__ask_if_changed(struct conditions *self, const gyre_sink_copy *whole) {
    struct validators known = gyre__parse_notes(whole->notes);
    memset(self->lines, 0, sizeof self->lines);
    add_condition(self, SLICE("If-None-Match: "), known.etag);
    add_condition(self, SLICE("If-Modified-Since: "), known.modified);
    return self->lines[0];
}

bool gyre__ask_for_rest(struct conditions *self, const gyre_sink_copy *part) {
    struct validators known = gyre__parse_notes(part->notes);
    char range[32];
    snprintf(range, sizeof range, "bytes=%" PRIu64 "-", part->size);
    memset(self->lines, 0, sizeof self->lines);
    add_condition(self, SLICE("If-Range: "), range_validator(known.etag, known.modified));
    if (self->lines[0]) add_condition(self, SLICE("Range: "), slice_of(range));
    return self->lines[0];
}

/* Validators mean something only at the URL that gave them. But a signed URL's query differs each
 * time, so there a strong entity tag may vouch for it. */
static bool is_same_source(const struct validators *known, const gyre_url *url,
                           const gyre_http_response *response, gyre_slice etag) {
    char text[SOURCE_SIZE];
    gyre_slice source = source_of(text, url, response->url);
    if (slice_equal(source, known->source)) return true;
    return is_strong(known->etag) && slice_equal(etag, known->etag) && source.size &&
           slice_starts_with(known->source, (gyre_slice){source.data, HASH_DIGITS});
}

static gyre_slice opaque_part(gyre_slice etag) {
    return slice_starts_with(etag, SLICE("W/")) ? slice_skip(etag, 2) : etag;
}

static bool contradicts(gyre_slice known, gyre_slice found) {
    return known.size && found.size && !slice_equal(known, found);
}

bool gyre__confirms(const gyre_sink_copy *whole, const gyre_url *url,
                    const gyre_http_response *response) {
    struct validators known = gyre__parse_notes(whole->notes);
    struct headers found = headers_of(response);
    bool differs = known.etag.size && found.etag.size
                       ? !slice_equal(opaque_part(known.etag), opaque_part(found.etag))
                       : contradicts(known.modified, found.modified);
    return !differs && is_same_source(&known, url, response, found.etag);
}

/* Returns -1 unless `*text` starts with `lead` and a number. */
static int64_t take_count(gyre_slice *text, gyre_slice lead) {
    if (text->size < lead.size || !slice_equal_any_case((gyre_slice){text->data, lead.size}, lead))
        return -1;
    int64_t count = 0;
    size_t at = lead.size, limit = min_size(text->size, at + COUNT_DIGITS_MAX);
    for (; at < limit && text->data[at] >= '0' && text->data[at] <= '9'; at++)
        count = count * 10 + (text->data[at] - '0');
    *text = slice_skip(*text, at);
    return at == lead.size ? -1 : count;
}

/* Some servers heed Range and not If-Range, so the answer must show the validator itself. */
bool gyre__continues(const gyre_sink_copy *part, const gyre_url *url,
                     const gyre_http_response *response, uint64_t *total) {
    struct validators known = gyre__parse_notes(part->notes);
    struct headers found = headers_of(response);
    if (!slice_equal(range_validator(known.etag, known.modified),
                     known.etag.size ? found.etag : found.modified) ||
        contradicts(known.modified, found.modified) ||
        !is_same_source(&known, url, response, found.etag))
        return false;

    int64_t first = take_count(&found.range, SLICE("bytes "));
    int64_t last = take_count(&found.range, SLICE("-"));
    int64_t size = take_count(&found.range, SLICE("/"));
    char shape[SHAPE_SIZE];
    bool unmeasured = slice_starts_with(known.shape, SLICE("*"));
    *total = (uint64_t)size;
    return !found.range.size && first == (int64_t)part->size && first <= last && last == size - 1 &&
           (response->length < 0 || response->length == size - first) &&
           slice_equal(known.shape, shape_of(shape, unmeasured ? -1 : size, found.coded));
}

bool gyre__looks_like_a_range(const gyre_sink_copy *part, const gyre_http_response *response) {
    gyre_slice shape = gyre__parse_notes(part->notes).shape;
    return headers_of(response).range.data ||
           (response->length >= 0 &&
            response->length == take_count(&shape, SLICE("")) - (int64_t)part->size);
}

bool gyre__has_own_conditions(const char *const *lines) {
    for (; lines && *lines; lines++) {
        gyre_slice name = slice_between(*lines, strchrnul(*lines, ':'));
        if (slice_equal_any_case(name, SLICE("range")) ||
            slice_equal_any_case((gyre_slice){name.data, min_size(name.size, 3)}, SLICE("if-")))
            return true;
    }
    return false;
}
