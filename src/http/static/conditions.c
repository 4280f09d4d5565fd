#include "http/static/conditions.h"

#include <gyre/http1.h>

#include "http/http1_text.h"

/* A header that must stand alone. */
struct single {
    gyre_slice value;
    unsigned count;
};

struct tag_test {
    bool given, matches;
};

struct conditions {
    struct tag_test if_match, if_none_match;
    struct single if_unmodified_since, if_modified_since, if_range, range;
};

static void skip_separators(gyre_slice *list) {
    do
        http_take_all(list, HTTP_BLANK);
    while (slice_take(list, SLICE(",")));
}

static void test_tags(struct tag_test *test, gyre_slice list, gyre_slice tag, bool weak_will_do) {
    test->given = true;
    test->matches |= slice_equal(list, SLICE("*"));
    for (;;) {
        skip_separators(&list);
        bool weak = slice_take(&list, SLICE("W/"));
        if (!slice_starts_with(list, SLICE("\""))) return;
        const char *closing = memchr(list.data + 1, '"', list.size - 1);
        if (!closing) return;
        gyre_slice listed = slice_between(list.data, closing + 1);
        test->matches |= slice_equal(listed, tag) && (weak_will_do || !weak);
        list = slice_skip(list, listed.size);
    }
}

static void note(struct single *header, gyre_slice value) {
    *header = (struct single){value, header->count + 1};
}

static void read_conditions(struct conditions *self, gyre_slice fields, gyre_slice tag) {
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);) {
        gyre_slice name = header.name;
        if (slice_equal_any_case(name, SLICE("range"))) note(&self->range, header.value);
        if (!slice_take_any_case(&name, SLICE("if-"))) continue;
        if (slice_equal_any_case(name, SLICE("none-match")))
            test_tags(&self->if_none_match, header.value, tag, true);
        else if (slice_equal_any_case(name, SLICE("match")))
            test_tags(&self->if_match, header.value, tag, false);
        else if (slice_equal_any_case(name, SLICE("modified-since")))
            note(&self->if_modified_since, header.value);
        else if (slice_equal_any_case(name, SLICE("unmodified-since")))
            note(&self->if_unmodified_since, header.value);
        else if (slice_equal_any_case(name, SLICE("range")))
            note(&self->if_range, header.value);
    }
}

static bool read_date(const struct single *header, int64_t *date) {
    return header->count == 1 && gyre_http_date_parse(date, header->value);
}

/* A date between the two times may be that of a newer file, which this one has since replaced. */
static bool is_unchanged_since(const struct validators *file, int64_t date) {
    return date == file->modified || (date > file->modified && date >= file->changed);
}

static bool range_applies(const struct single *if_range, const struct validators *file) {
    int64_t date;
    if (!if_range->count) return true;
    if (memchr(if_range->value.data, '"', if_range->value.size))
        return if_range->count == 1 && slice_equal(if_range->value, file->tag);
    return read_date(if_range, &date) && date == file->modified;
}

/* Saturates, at a number that no file reaches. Leaves `*number` alone if there are no digits. */
static bool take_position(gyre_slice *text, uint64_t *number) {
    gyre_slice digits = http_take_all(text, HTTP_DIGIT);
    if (digits.size) *number = 0;
    for (size_t i = 0; i < digits.size; i++)
        *number = *number > INT64_MAX / 10 ? INT64_MAX : *number * 10 + (digits.data[i] & 15);
    return digits.size;
}

/* A range that lies outside the file comes out empty. */
static bool take_range(gyre_slice *list, uint64_t size, struct byte_range *range) {
    uint64_t first = 0, last = UINT64_MAX;
    bool has_first = take_position(list, &first);
    if (!slice_take(list, SLICE("-"))) return false;
    bool has_last = take_position(list, &last);
    http_take_all(list, HTTP_BLANK);
    if ((!has_first && !has_last) || last < first || (list->size && list->data[0] != ','))
        return false;
    if (!has_first) first = last < size ? size - last : 0;
    uint64_t end = has_first && last < size ? last + 1 : size;
    *range = (struct byte_range){first, first < end ? end - first : 0};
    return true;
}

/* A header that is malformed, or asks for more than the whole file would cost, is ignored. */
static int select_ranges(gyre_slice list, uint64_t size, struct selection *selection) {
    if (!size || !slice_take_any_case(&list, SLICE("bytes="))) return 200;
    uint64_t total = 0;
    selection->count = 0;
    skip_separators(&list);
    do {
        struct byte_range range;
        if (selection->count == MAX_RANGES || !take_range(&list, size, &range)) return 200;
        if ((total += range.size) > size) return 200;
        if (range.size) selection->ranges[selection->count++] = range;
        skip_separators(&list);
    } while (list.size);
    return selection->count ? 206 : 416;
}

static int check_preconditions(const struct conditions *given, const struct validators *file) {
    int64_t date;
    if (given->if_match.given
            ? !given->if_match.matches
            : read_date(&given->if_unmodified_since, &date) && file->modified > date)
        return 412;
    if (given->if_none_match.given
            ? given->if_none_match.matches
            : read_date(&given->if_modified_since, &date) && is_unchanged_since(file, date))
        return 304;
    return 200;
}

int gyre__select_response(gyre_slice fields, bool is_get, const struct validators *file,
                          struct selection *selection) {
    struct conditions given = {0};
    read_conditions(&given, fields, file->tag);
    int status = check_preconditions(&given, file);
    if (status == 200 && is_get && given.range.count == 1 && range_applies(&given.if_range, file))
        status = select_ranges(given.range.value, file->size, selection);
    if (status == 200) {
        selection->count = 1;
        selection->ranges[0] = (struct byte_range){0, file->size};
    }
    return status;
}
