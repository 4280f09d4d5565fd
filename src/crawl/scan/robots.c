/* Reads robots.txt twice: to learn whether a group names the crawler, and to keep what applies. */
#include "crawl/scan/robots.h"

#include <gyre/clock.h>
#include <gyre/error.h>
#include <gyre/memory.h>

#include "base/util.h"
#include "crawl/scan/text.h"

#define LONGEST_DELAY GYRE_SEC(24 * 60 * 60)

struct line {
    gyre_slice key, value;
};

static gyre_slice usable_part(gyre_slice text) {
    if (text.size > GYRE_ROBOTS_MAX) {
        text.size = GYRE_ROBOTS_MAX;
        while (text.size && text.data[text.size] != '\n' && text.data[text.size] != '\r')
            text.size--;
    }
    for (const char *bom = "\xef\xbb\xbf"; *bom && text.size && *text.data == *bom; bom++)
        text = slice_skip(text, 1);
    return text;
}

/* Two words that lack their colon are taken as they were meant. */
static struct line split_line(gyre_slice text) {
    const char *end = slice_end(text), *colon = find_byte(text.data, end, ':');
    if (colon < end)
        return (struct line){trim_spaces(slice_between(text.data, colon)),
                             trim_spaces(slice_between(colon + 1, end))};
    const char *gap = skip_word(text.data, end), *value = skip_spaces(gap, end);
    if (value == end || skip_word(value, end) < end) gap = text.data;
    return (struct line){slice_between(text.data, gap), slice_between(value, end)};
}

static struct line take_line(gyre_slice *text) {
    const char *start = text->data, *at = start, *end = slice_end(*text);
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    *text = slice_between(at + (at < end), end);
    return split_line(trim_spaces(slice_between(start, find_byte(start, at, '#'))));
}

static bool key_is(struct line line, gyre_slice key) {
    return slice_equal_any_case(line.key, key);
}

/* Whatever follows the product token, such as a version, is ignored. */
static bool names(gyre_slice value, gyre_slice agent) {
    if (!agent.size || !starts_in_any_case(value, agent)) return false;
    if (value.size == agent.size) return true;
    char next = value.data[agent.size];
    if (agent.data[0] == '*') return is_space(next);
    return !is_letter(next) && next != '-' && next != '_';
}

static bool has_group_for(gyre_slice text, gyre_slice agent) {
    while (text.size) {
        struct line line = take_line(&text);
        if (key_is(line, SLICE("user-agent")) && names(line.value, agent)) return true;
    }
    return false;
}

static int64_t parse_delay(gyre_slice text) {
    const char *at = text.data, *end = slice_end(text);
    int64_t delay = 0, unit = GYRE_SEC(1);
    for (; at < end && is_digit(*at); at++)
        if (delay < LONGEST_DELAY) delay = delay * 10 + (*at - '0') * unit;
    for (at += at < end && *at == '.'; at < end && is_digit(*at); at++) {
        unit /= 10;
        delay += (*at - '0') * unit;
    }
    return delay < LONGEST_DELAY ? delay : LONGEST_DELAY;
}

/* Spells a pattern as the URL parser spells a target, with escapes in upper case. The `plain`
 * spelling has none of an unreserved character. */
static char *write_pattern(char *out, gyre_slice pattern, bool plain) {
    const char *escaped = "\"<>`{}^";
    for (const char *at = pattern.data, *end = slice_end(pattern); at < end; at++) {
        if (*at == '?') escaped = "\"<>'";
        int byte = percent_encoded_at(at, end);
        if (byte >= 0) {
            if (plain && is_unreserved((char)byte))
                *out++ = (char)byte;
            else
                out = put_percent_encoded(out, (char)byte);
            at += 2;
        } else if ((unsigned char)*at <= ' ' || (unsigned char)*at >= 0x7f ||
                   strchr(escaped, *at)) {
            out = put_percent_encoded(out, *at);
        } else {
            *out++ = *at;
        }
    }
    return out;
}

/* Returns the size of its text. */
static size_t add_entry(gyre_robots *self, enum robots_kind kind, gyre_slice text, bool plain) {
    if (!text.size) return 0;
    char *head = self->entries + self->size, *start = head + sizeof(struct robots_entry);
    char *end =
        kind == ROBOTS_SITEMAP ? slice_copy(start, text) : write_pattern(start, text, plain);
    struct robots_entry entry = {
        .size = (uint32_t)(end - start),
        .kind = (uint8_t)kind,
        .is_prefix = find_byte(start, end, '*') == end && end[-1] != '$',
    };
    memcpy(head, &entry, sizeof entry);
    self->size = (size_t)(end - self->entries);
    return entry.size;
}

/* Crawlers differ on whether /%7Ea covers /~a. Here a Disallow does, and an Allow does not. */
static void add_rule(gyre_robots *self, bool allow, gyre_slice pattern) {
    size_t written = add_entry(self, allow ? ROBOTS_ALLOW : ROBOTS_DISALLOW, pattern, false);
    size_t size_with_one = self->size;
    if (!allow && add_entry(self, ROBOTS_DISALLOW, pattern, true) == written)
        self->size = size_with_one;
}

/* Only a rule ends a run of User-agent lines. Crawl-delay, which is not in the RFC and so must not
 * change the groups, goes to the agents that are named right above it. */
static void read_groups(gyre_robots *self, gyre_slice text, gyre_slice agent) {
    bool rules_apply = false, delay_applies = false, after_rule = false, after_delay = false;
    while (text.size) {
        struct line line = take_line(&text);
        bool allow = key_is(line, SLICE("allow"));
        if (key_is(line, SLICE("user-agent"))) {
            bool named = names(line.value, agent);
            rules_apply = named || (rules_apply && !after_rule);
            delay_applies = named || (delay_applies && !after_rule && !after_delay);
            after_rule = after_delay = false;
        } else if (allow || key_is(line, SLICE("disallow"))) {
            after_rule = true;
            if (rules_apply) add_rule(self, allow, line.value);
        } else if (key_is(line, SLICE("crawl-delay"))) {
            after_delay = true;
            int64_t delay = parse_delay(line.value);
            if (delay_applies && delay > self->delay) self->delay = delay;
        } else if (key_is(line, SLICE("sitemap"))) {
            add_entry(self, ROBOTS_SITEMAP, line.value, false);
        }
    }
}

int gyre_robots_parse(gyre_robots **robots, const void *data, size_t size, const char *agent) {
    gyre_slice text = usable_part((gyre_slice){size ? data : "", size});
    /* A line makes two entries at most, whose heads fit in the room that its key is given. */
    gyre_robots *draft = gyre_alloc(sizeof *draft + 2 * text.size * MAX_GROWTH);
    *robots = NULL;
    if (!draft) return -ENOMEM;
    *draft = (gyre_robots){0};
    read_groups(draft, text, has_group_for(text, slice_of(agent)) ? slice_of(agent) : SLICE("*"));
    *robots = gyre_alloc(sizeof *draft + draft->size);
    if (*robots) memcpy(*robots, draft, sizeof *draft + draft->size);
    gyre_free(draft);
    return *robots ? 0 : -ENOMEM;
}

int64_t gyre_robots_delay(const gyre_robots *robots) {
    return robots->delay;
}

bool gyre_robots_next_sitemap(const gyre_robots *robots, size_t *cursor, gyre_slice *url) {
    while (*cursor < robots->size)
        if (robots_next(robots, cursor, url).kind == ROBOTS_SITEMAP) return true;
    return false;
}

void gyre_robots_free(gyre_robots *robots) {
    gyre_free(robots);
}
