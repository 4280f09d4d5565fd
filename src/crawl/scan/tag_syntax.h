/* Where the parts of a tag end, and a shortcut through a tag that is written the usual way. */
#ifndef GYRE_CRAWL_SCAN_TAG_SYNTAX_H
#define GYRE_CRAWL_SCAN_TAG_SYNTAX_H

#include "base/util.h"
#include "crawl/scan/tag.h"
#include "crawl/scan/text.h"
#include "crawl/scan/vector.h"

enum {
    ENDS_VALUE = 1 << 0, /* an unquoted one */
    ENDS_TAG_NAME = 1 << 1,
    ENDS_NAME = 1 << 2,
    ENDS_ALL = ENDS_VALUE | ENDS_TAG_NAME | ENDS_NAME,
};

static const uint8_t endings[256] = {
    [' '] = ENDS_ALL,
    ['\t'] = ENDS_ALL,
    ['\n'] = ENDS_ALL,
    ['\f'] = ENDS_ALL,
    ['\r'] = ENDS_ALL,
    ['>'] = ENDS_ALL,
    ['/'] = ENDS_TAG_NAME | ENDS_NAME,
    ['='] = ENDS_NAME,
};

static inline const char *find_ending(const char *at, const char *end, unsigned ending) {
    while (at < end && !(endings[(unsigned char)*at] & ending))
        at++;
    return at;
}

/* Marks double quotes, and what a `plain` field does not hold. */
static inline uint64_t quotes_and_oddities(const char *block) {
    vector found[BLOCK_PARTS];
    for (size_t i = 0; i < BLOCK_PARTS; i++) {
        vector bytes = vector_at(block + i * VECTOR_SIZE);
        found[i] = (bytes < 1) | ((bytes | ('"' ^ '&')) == '&') | (bytes == '\\');
    }
    return vector_bits(found);
}

/* Reads name="value" where at least a block is left, and returns its end, or else NULL. The quotes
 * are found first and the name is only checked, so that neither search waits for the other. */
static inline const char *read_usual_attribute(struct attribute *attribute, const char *name,
                                               const char *end) {
    uint64_t marks = quotes_and_oddities(name), last = 1ULL << (BLOCK - 1);
    const char *opening = name + __builtin_ctzll(marks | last);
    const char *closing = name + __builtin_ctzll((marks & (marks - 1)) | last);
    const char *ending = name + vector_first(vector_at(name) < 'A');
    if (unlikely(*ending != '=')) ending = find_ending(ending, opening, ENDS_NAME);
    if (ending == name || ending + 1 != opening || *ending != '=' || *opening != '"') return NULL;

    attribute->value.plain = *closing == '"' && closing != opening;
    if (unlikely(!attribute->value.plain) && (closing = find_byte(opening + 1, end, '"')) == end)
        return NULL;
    attribute->name.text = slice_between(name, opening - 1);
    attribute->value.text = slice_between(opening + 1, closing);
    attribute->has_value = true;
    return closing + 1;
}

/* Reads a tag from its name, which is at `offset`, if neither `end` nor a limit is near and each
 * attribute is name="value". Returns its '>', or else NULL. It leaves the lines at 0. */
static inline const char *read_usual_tag(struct tag *tag, const char *name, const char *end,
                                         uint64_t offset) {
    if (end - name > GYRE_HTML_VALUE_MAX) end = name + GYRE_HTML_VALUE_MAX;
    const char *at = find_ending(name + 1, end, ENDS_TAG_NAME);
    tag->name.text = slice_between(name, at);
    for (size_t count = 0; count < GYRE_HTML_ATTRIBUTES_MAX && end - at > BLOCK; count++) {
        if (*at == ' ' && at[1] > '>')
            at++;
        else if (*at != '>' && end - (at = skip_spaces(at, end)) < BLOCK)
            break;
        if (*at == '>' || (at[0] == '/' && at[1] == '>')) {
            tag->count = count;
            tag->self_closing = *at == '/';
            return at + (*at == '/');
        }
        struct attribute *attribute = &tag->attributes[count];
        if (!(at = read_usual_attribute(attribute, at, end))) break;
        attribute->value.offset = offset + (uint64_t)(attribute->value.text.data - name);
        attribute->value.line = 0;
    }
    return NULL;
}

#endif
