#include "crawl/scan/entities.h"

#include <stdlib.h>

#include "base/util.h"
#include "crawl/scan/text.h"

/* In entity_text, the UTF-8 follows the name. */
struct entity {
    uint16_t at;
    uint8_t name_size, value_size;
};

#include "crawl/scan/entity_table.h"

static int compare_to_entity(const void *key, const void *item) {
    const gyre_slice *name = key;
    const struct entity *entity = item;
    return memcmp(name->data, entity_text + entity->at, min_size(name->size, entity->name_size))
               ?: (int)name->size - entity->name_size;
}

/* In an attribute, a name without ';' counts only if no letter, digit or '=' follows. So the whole
 * word must match, and there is no longest prefix to look for. */
static const char *read_named(const char *name, const char *end, struct entity_value *value) {
    const char *at = name;
    while (at < end && at - name < LONGEST_ENTITY && (is_letter(*at) || is_digit(*at)))
        at++;
    if (at < end && *at == '=') return NULL;
    at += at < end && *at == ';';
    gyre_slice key = slice_between(name, at);
    const struct entity *entity =
        bsearch(&key, entities, COUNT_OF(entities), sizeof *entities, compare_to_entity);
    if (!entity) return NULL;
    value->size = entity->value_size;
    memcpy(value->utf8, entity_text + entity->at + entity->name_size, value->size);
    return at;
}

static const char *read_numeric(const char *at, const char *end, struct entity_value *value) {
    unsigned base = at < end && ascii_lower(*at) == 'x' ? 16 : 10;
    at += base == 16;
    const char *digits = at;
    uint32_t c = 0;
    for (; at < end && hex_value(*at) < base; at++)
        if (c <= LAST_CODE_POINT) c = c * base + hex_value(*at);
    if (at == digits) return NULL;
    if (c - 0x80 < COUNT_OF(c1_replacements)) c = c1_replacements[c - 0x80];
    value->size = (size_t)(put_character(value->utf8, c) - value->utf8);
    return at + (at < end && *at == ';');
}

const char *gyre__entity_read(const char *at, const char *end, struct entity_value *value) {
    if (*at != '&' || at + 1 == end) return at;
    return (at[1] == '#' ? read_numeric(at + 2, end, value) : read_named(at + 1, end, value)) ?: at;
}

bool gyre__has_entities(gyre_slice text) {
    struct entity_value value;
    const char *end = slice_end(text);
    for (const char *at = text.data; (at = find_byte(at, end, '&')) < end; at++)
        if (gyre__entity_read(at, end, &value) != at) return true;
    return false;
}

char *gyre__attribute_decode(char *out, gyre_slice written) {
    for (const char *at = written.data, *end = slice_end(written); at < end;) {
        struct entity_value value;
        const char *after = gyre__entity_read(at, end, &value);
        if (after != at) {
            out = slice_copy(out, (gyre_slice){value.utf8, value.size});
            at = after;
            continue;
        }
        char c = *at++;
        if (!c)
            out = put_character(out, REPLACEMENT_CHARACTER);
        else if (c != '\r')
            *out++ = c;
        else if (at == end || *at != '\n')
            *out++ = '\n';
    }
    return out;
}
