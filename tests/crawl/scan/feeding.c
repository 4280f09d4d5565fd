#include "feeding.h"

int feed_in_pieces(gyre_slice document, size_t piece_size,
                   int (*feed)(void *parser, const void *data, size_t size), void *parser) {
    int err = 0;
    while (document.size && !err) {
        size_t size =
            min_size(piece_size ?: 1 + random_below(2U << random_below(10)), document.size);
        char *piece = malloc(size);
        require(piece);
        memcpy(piece, document.data, size);
        err = feed(parser, piece, size);
        free(piece);
        document = slice_skip(document, size);
    }
    return err;
}

void add(struct text *text, gyre_slice more) {
    if (text->size + more.size >= text->capacity) {
        text->capacity = (text->size + more.size) * 2 + 1;
        text->data = realloc(text->data, text->capacity);
    }
    require(text->data);
    *slice_copy(text->data + text->size, more) = '\0';
    text->size += more.size;
}

void add_repeated(struct text *text, gyre_slice unit, size_t count) {
    while (count--)
        add(text, unit);
}

void add_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *more;
    require(vasprintf(&more, format, arguments) >= 0);
    va_end(arguments);
    add(text, slice_of(more));
    free(more);
}

struct text repeated_between(const char *before, const char *unit, size_t count,
                             const char *after) {
    struct text text = {0};
    add(&text, slice_of(before));
    add_repeated(&text, slice_of(unit), count);
    add(&text, slice_of(after));
    return text;
}

void expect_text(struct text found, const char *expected, gyre_slice document) {
    bool same = slice_equal(text_bytes(found), slice_of(expected));
    if (!same)
        fprintf(stderr, "in:       %.*s\nfound:    %.4000s\nexpected: %.4000s\n",
                (int)min_size(document.size, 4000), document.data, text_bytes(found).data,
                expected);
    require(same);
    free(found.data);
}

struct record {
    struct text text;
    bool places;
};

static int record_reference(void *arg, const gyre_reference *reference) {
    static const char *const roles[] = {"page", "frame", "asset", "sheet",
                                        "base", "inert", "anchor"};
    struct record *record = arg;
    add_format(&record->text, "%s%s(", reference->nofollow ? "nofollow-" : "",
               roles[reference->role]);
    add(&record->text, reference->text);
    add(&record->text, SLICE(")"));
    if (record->places)
        add_format(&record->text, "@%ju%c%ju", (uintmax_t)reference->start,
                   reference->rewritable ? '-' : '!', (uintmax_t)reference->end);
    if (reference->line) add_format(&record->text, ":%ju", (uintmax_t)reference->line);
    add(&record->text, SLICE(" "));
    return 0;
}

static int feed_links(void *links, const void *data, size_t size) {
    return gyre_links_feed(links, data, size);
}

int search_in_pieces(gyre_links *links, gyre_slice document, size_t piece_size) {
    return feed_in_pieces(document, piece_size, feed_links, links) ?: gyre_links_finish(links);
}

struct text references_in(struct search search, gyre_slice document, size_t piece_size) {
    struct record record = {.places = search.places};
    gyre_links *links;
    expect_ok(gyre_links_new(&links, search.kind, slice_of(search.charset ?: ""), record_reference,
                             &record, search.flags));
    expect_ok(search_in_pieces(links, document, piece_size));
    gyre_links_free(links);
    return record.text;
}

void expect_references(struct search search, gyre_slice document, const char *expected) {
    const size_t sizes[] = {WHOLE, 1, 2, 3, 7, AT_RANDOM};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        expect_text(references_in(search, document, sizes[i]), expected, document);
    if (search.kind != GYRE_LINKS_HTML) return;
    struct text padded = {0};
    add(&padded, document);
    add_repeated(&padded, SLICE(" "), 200);
    expect_text(references_in(search, text_bytes(padded), WHOLE), expected, document);
    free(padded.data);
}

static void add_place(struct record *record, uint64_t start, uint64_t end) {
    if (record->places) add_format(&record->text, "@%ju-%ju", (uintmax_t)start, (uintmax_t)end);
}

static int record_tag(void *arg, const gyre_html_tag *tag) {
    struct record *record = arg;
    add(&record->text, SLICE("<"));
    add(&record->text, tag->name);
    for (size_t i = 0; i < tag->attribute_count; i++) {
        const gyre_html_attribute *attribute = &tag->attributes[i];
        add(&record->text, SLICE(" "));
        add(&record->text, attribute->name);
        add(&record->text, SLICE("=["));
        add(&record->text, attribute->value);
        add(&record->text, SLICE("]"));
        add_place(record, attribute->start, attribute->end);
    }
    add_format(&record->text, "%s%s%s>", tag->self_closing ? "/" : "", tag->foreign ? "~" : "",
               tag->incomplete ? "!" : "");
    add_place(record, tag->start, tag->end);
    return 0;
}

static int feed_html(void *html, const void *data, size_t size) {
    return gyre_html_feed(html, data, size);
}

struct text tags_in(gyre_slice document, size_t piece_size, bool places) {
    struct record record = {.places = places};
    gyre_html *html;
    expect_ok(gyre_html_new(&html, record_tag, &record));
    expect_ok(feed_in_pieces(document, piece_size, feed_html, html));
    gyre_html_free(html);
    return record.text;
}
