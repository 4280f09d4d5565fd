#include "crawl/naming.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/slice.h"
#include "base/utf8.h"
#include "base/util.h"

enum {
    HASH_SIZE = 13, /* "-" and twelve hex digits */
    EXTENSION_MAX = 10,
    /* This much of a URL's text always fills a name, unless it is the whole. */
    SOURCE_MAX = 3 * NAME_SIZE + 12,
};

/* A name being made. `size` may pass NAME_MAX, which shows that it needs cutting. */
struct draft {
    size_t size;
    char text[NAME_SIZE + 4];
};

static void put(struct draft *draft, gyre_slice text) {
    text.size = min_size(text.size, sizeof draft->text - draft->size);
    draft->size = (size_t)(slice_copy(draft->text + draft->size, text) - draft->text);
}

/* Undoes percent-encoding, except for what a name cannot hold or a terminal should not get. */
static void put_decoded(struct draft *draft, gyre_slice encoded) {
    char bytes[SOURCE_MAX];
    encoded.size = min_size(encoded.size, SOURCE_MAX);
    gyre_slice rest = {bytes, gyre_percent_decode(bytes, encoded)};
    while (rest.size && draft->size <= NAME_MAX) {
        size_t size = rest.data[0] == '/' ? 0 : utf8_printable_size(rest);
        char escape[4];
        if (size == 1) {
            draft->text[draft->size++] = rest.data[0];
        } else if (size) {
            put(draft, (gyre_slice){rest.data, size});
        } else {
            snprintf(escape, sizeof escape, "%%%02X", (unsigned char)rest.data[0]);
            put(draft, (gyre_slice){escape, 3});
        }
        rest = slice_skip(rest, size ?: 1);
    }
}

static gyre_slice text_of(const struct draft *draft) {
    return (gyre_slice){draft->text, draft->size};
}

static void put_segment(struct draft *draft, gyre_slice segment, bool escapes_any_dot) {
    put_decoded(draft, segment);
    gyre_slice text = text_of(draft);
    bool reserved = slice_equal(text, SLICE(".")) || slice_equal(text, SLICE("..")) ||
                    slice_equal_any_case(text, SLICE(".gyre"));
    if (!reserved && !(escapes_any_dot && slice_starts_with(text, SLICE(".")))) return;
    draft->size = min_size(draft->size, sizeof draft->text - 2);
    memmove(draft->text + 3, draft->text + 1, draft->size - 1);
    slice_copy(draft->text, SLICE("%2E"));
    draft->size += 2;
}

static void write_hashed(char name[NAME_SIZE], gyre_slice stem, uint64_t hash,
                         gyre_slice extension) {
    size_t size = min_size(stem.size, NAME_MAX - HASH_SIZE - extension.size);
    while (size < stem.size && utf8_is_continuation(stem.data[size]))
        size--;
    snprintf(name, NAME_SIZE, "%.*s-%012" PRIx64 "%.*s", (int)size, stem.data, hash >> 16,
             (int)extension.size, extension.data);
}

static gyre_slice last_extension(gyre_slice name) {
    size_t size = 0;
    for (; size < name.size && size < EXTENSION_MAX; size++) {
        char c = ascii_lower(name.data[name.size - 1 - size]);
        if (c == '.' && size && size + 1 < name.size) return slice_skip(name, name.size - 1 - size);
        if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) break;
    }
    return slice_skip(name, name.size);
}

static gyre_slice extension_of(gyre_slice name) {
    gyre_slice last = last_extension(name), stem = {name.data, name.size - last.size};
    bool archive = last.size && stem.size > 4 && slice_ends_with(stem, SLICE(".tar"));
    return archive ? slice_skip(name, stem.size - 4) : last;
}

static const char *last_slash(const gyre_url *url) {
    return memrchr(url->path.data, '/', url->path.size);
}

/* Whichever of "a/" and "a/index.html" comes second, a folder ends with the same names. */
static uint64_t hash_for(const gyre_url *url, unsigned choice) {
    gyre_slice text = slice_between(url->authority.data, slice_end(url->target));
    if (slice_ends_with(text, SLICE("/index.html"))) text.size -= strlen("index.html");
    return XXH3_64bits_withSeed(text.data, text.size, 2 * (uint64_t)choice + url->secure);
}

static void name_file(char name[NAME_SIZE], const gyre_url *url, unsigned choice, bool flat) {
    gyre_slice query = flat ? SLICE("") : url->query;
    gyre_slice base = slice_between(last_slash(url) + 1, slice_end(url->path));
    if (!base.size) base = SLICE("index.html");
    struct draft draft;
    draft.size = 0;
    put_segment(&draft, base, flat);
    put_decoded(&draft, query);
    if (!choice && draft.size <= NAME_MAX) {
        *slice_copy(name, text_of(&draft)) = '\0';
        return;
    }
    gyre_slice extension = extension_of(base);
    draft.size = 0;
    put_segment(&draft, (gyre_slice){base.data, base.size - extension.size}, flat);
    put_decoded(&draft, query);
    write_hashed(name, text_of(&draft), hash_for(url, choice), extension);
}

void gyre__file_name(char name[NAME_SIZE], const gyre_url *url, unsigned choice) {
    name_file(name, url, choice, false);
}

void gyre__flat_name(char name[NAME_SIZE], const gyre_url *url, unsigned choice) {
    name_file(name, url, choice, true);
}

gyre_slice gyre__media_type(gyre_slice type) {
    size_t size = 0;
    while (size < type.size && !strchr("; \t,", type.data[size]))
        size++;
    return (gyre_slice){type.data, size};
}

const char *gyre__missing_ending(gyre_slice name, gyre_slice type) {
    static const struct {
        const char *type, *ending, *other;
    } known[] = {
        {"text/html", ".html", ".htm"},     {"application/xhtml+xml", ".xhtml", ".html"},
        {"text/css", ".css", ".css"},       {"image/svg+xml", ".svg", ".svgz"},
        {"text/javascript", ".js", ".mjs"}, {"application/javascript", ".js", ".mjs"},
    };
    gyre_slice ending = last_extension(name);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_equal_any_case(gyre__media_type(type), slice_of(known[i].type)) &&
            !slice_equal_any_case(ending, slice_of(known[i].ending)) &&
            !slice_equal_any_case(ending, slice_of(known[i].other)))
            return known[i].ending;
    return "";
}

void gyre__add_ending(char name[NAME_SIZE], const char *ending) {
    size_t size = min_size(strlen(name), NAME_MAX - strlen(ending));
    while (utf8_is_continuation(name[size]))
        size--;
    *slice_copy(name + size, slice_of(ending)) = '\0';
}

void gyre__subfolder_name(char name[NAME_SIZE], gyre_slice ordinary, unsigned choice) {
    if (choice)
        write_hashed(name, ordinary, XXH3_64bits_withSeed(ordinary.data, ordinary.size, choice),
                     SLICE(""));
    else
        *slice_copy(name, ordinary) = '\0';
}

static char *put_folder(char *out, const struct draft *draft, gyre_slice source) {
    if (draft->size <= NAME_MAX) return slice_copy(out, text_of(draft));
    write_hashed(out, text_of(draft), XXH3_64bits(source.data, source.size), SLICE(""));
    return out + strlen(out);
}

gyre_slice gyre__folder_prefix(char *out, gyre_slice folder) {
    char *end = slice_copy(out, folder);
    if (end[-1] != '/') *end++ = '/';
    *end = '\0';
    return slice_between(out, strcmp(out, "./") == 0 ? out : end);
}

/* Folders past the limit are left out. The record tells apart the URLs that then meet. */
void gyre__folder_name(char folder[FOLDER_SIZE], const gyre_url *url) {
    struct draft draft;
    draft.size = 0;
    put_segment(&draft, url->host, false);
    if (url->authority.size > url->host.size) {
        put(&draft, SLICE("_"));
        put(&draft, slice_skip(url->authority, url->host.size + 1));
    }
    char *out = put_folder(folder, &draft, url->authority);
    const char *end = last_slash(url);
    for (const char *slash = url->path.data;
         slash < end && out + 1 + NAME_SIZE <= folder + FOLDER_SIZE;) {
        gyre_slice segment =
            slice_between(slash + 1, memchr(slash + 1, '/', (size_t)(end - slash)));
        slash = slice_end(segment);
        if (!segment.size) continue;
        draft.size = 0;
        put_segment(&draft, segment, false);
        *out++ = '/';
        out = put_folder(out, &draft, segment);
    }
    *out = '\0';
}

static bool is_printable(gyre_slice text) {
    for (size_t size; text.size && (size = utf8_printable_size(text));)
        text = slice_skip(text, size);
    return !text.size;
}

size_t gyre__clean_path(char *out, gyre_slice path) {
    if (path.size >= FOLDER_SIZE || slice_starts_with(path, SLICE("/")) || !is_printable(path))
        return 0;
    for (char *end = out;;) {
        const char *slash = memchr(path.data, '/', path.size);
        gyre_slice step = slice_between(path.data, slash ?: slice_end(path));
        bool moves = step.size && !slice_equal(step, SLICE("."));
        if (step.size > NAME_MAX || slice_equal(step, SLICE("..")) ||
            slice_equal_any_case(step, SLICE(".gyre")))
            return 0;
        if (!slash) return moves ? (size_t)(slice_copy(end, step) - out) : 0;
        if (moves) end = slice_copy(end, slice_between(path.data, slash + 1));
        path = slice_skip(path, step.size + 1);
    }
}
