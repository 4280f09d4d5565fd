/* Seeded documents. Fed a byte at a time, one meets none of the vector code, so agreeing with that
 * holds the shortcuts to the plain tokenizer. */
#include "base/utf8.h"
#include "feeding.h"

#define ONE_OF(array) slice_of((array)[random_below(COUNT_OF(array))])

enum {
    ROUNDS = 1500
};

static const char *const elements[] = {
    "a",    "a",    "A",     "p",      "span",       "li",  "td",    "body",   "img",
    "LINK", "meta", "base",  "q",      "input",      "x-y", "video", "object", "form",
    "area", "ins",  "embed", "source", "blockquote", "use", "frame"};
static const char *const attributes[] = {"href",
                                         "href",
                                         "HREF",
                                         "src",
                                         "class",
                                         "id",
                                         "ID",
                                         "name",
                                         "style",
                                         "STYLE",
                                         "srcset",
                                         "rel",
                                         "cite",
                                         "background",
                                         "data",
                                         "data-a-rather-long-name",
                                         "action",
                                         "x",
                                         "http-equiv=refresh content"};
static const char *const values[] = {"a",          "b/c.html", "",
                                     " ",          "=",        ">",
                                     "<",          "<a href=", "'",
                                     "&amp;",      "&",        "\\",
                                     "\n",         "\xe9",     "\xc3\xa9",
                                     "url(u)",     "1; url=r", ", s 2x",
                                     "stylesheet", "nofollow", "a-stretch-of-thirty-two-bytes---"};
static const char *const markup[] = {
    "<",       ">",        "</",       "/>",        "\"",       "'",         "=",
    "=\"",     " ",        "\n",       "\r\n",      "<!--",     "-->",       "--!>",
    "<!",      "<?",       "]]>",      "<![CDATA[", "<script>", "</script>", "</script>",
    "<style>", "</style>", "</style>", "</sty",     "<title>",  "</title>",  "<svg>",
    "</svg>",  "<math>",   "<desc>",   "</p>",      "</a b=\"", "url(t)",    "<meta charset=sjis>"};
static const char *const css[] = {
    "url(",    "url(a)",       "URL( 'b' )", ")",          "(",  "'",  "\"",
    "@import", "@import 'i';", "@media",     "image-set(", "/*", "*/", "\\",
    "\\41",    "\\\r\n",       " ",          "\n",         ";",  "{",  "}",
    "word",    "\x95",         "\xc3\xa9"};

static void add_tag(struct text *page) {
    static const char *const gaps[] = {" ", " ", " ", " ", " ", "\n", "  ", "/", ""};
    static const char *const forms[][2] = {
        {"=\"", "\""}, {"='", "'"}, {"=", ""}, {" = \"", "\""}, {"\t=\"", "\""}};
    add(page, SLICE("<"));
    add(page, ONE_OF(elements));
    for (uint32_t count = random_below(4); count; count--) {
        const char *const *form = forms[random_below(4) ? 0 : random_below(COUNT_OF(forms))];
        add(page, ONE_OF(gaps));
        add(page, ONE_OF(attributes));
        add(page, slice_of(form[0]));
        for (uint32_t parts = random_below(4); parts; parts--)
            add(page, ONE_OF(values));
        add(page, slice_of(form[1]));
    }
    add(page, random_below(8) ? SLICE(">") : SLICE("/>"));
}

static struct text random_document(gyre_links_kind kind) {
    struct text page = {0};
    uint32_t disorder = random_below(10);
    size_t size = random_below(16) ? 800 : 10000;
    while (page.size < size) {
        uint32_t choice = random_below(20);
        if (kind == GYRE_LINKS_CSS || choice == 19)
            add(&page, ONE_OF(css));
        else if (choice < disorder)
            add(&page, ONE_OF(markup));
        else if (choice == 18)
            add_repeated(&page, SLICE("."), random_below(130));
        else
            add_tag(&page);
    }
    if (!random_below(4)) page.data[random_below((uint32_t)page.size)] = (char)random_below(256);
    return page;
}

static struct search random_search(void) {
    static const char *const charsets[] = {"utf-8", "utf-8", "latin1", "sjis", ""};
    return (struct search){.kind = random_below(5) ? GYRE_LINKS_HTML : GYRE_LINKS_CSS,
                           .charset = ONE_OF(charsets).data,
                           .flags = random_below(4),
                           .places = true};
}

TEST(links_are_the_same_for_any_split) {
    size_t reported = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct search search = random_search();
        struct text page = random_document(search.kind);
        gyre_slice bytes = text_bytes(page);
        struct text expected = references_in(search, bytes, 1);
        require(utf8_is_valid(text_bytes(expected)));
        expect_text(references_in(search, bytes, WHOLE), text_bytes(expected).data, bytes);
        expect_text(references_in(search, bytes, AT_RANDOM), text_bytes(expected).data, bytes);
        reported += expected.size;
        free(expected.data);
        free(page.data);
    }
    require(reported > (size_t)ROUNDS * 50);
}

TEST(html_is_the_same_for_any_split) {
    for (int round = 0; round < ROUNDS / 3; round++) {
        struct text page = random_document(GYRE_LINKS_HTML);
        gyre_slice bytes = text_bytes(page);
        struct text expected = tags_in(bytes, 1, true);
        expect_text(tags_in(bytes, WHOLE, true), text_bytes(expected).data, bytes);
        expect_text(tags_in(bytes, AT_RANDOM, true), text_bytes(expected).data, bytes);
        free(expected.data);
        free(page.data);
    }
}

struct places {
    gyre_slice page;
    uint64_t last_end;
    int count;
};

static int check_place(void *arg, const gyre_reference *reference) {
    struct places *self = arg;
    require(self->last_end <= reference->start && reference->start <= reference->end);
    require(reference->end <= self->page.size);
    self->last_end = reference->end;

    uint64_t line = 1;
    for (size_t i = 0; i < reference->start; i++)
        line += self->page.data[i] == '\n';
    expect(reference->line, line);

    gyre_slice written = {self->page.data + reference->start, reference->end - reference->start};
    for (size_t i = 0; i < written.size; i++)
        if ((unsigned char)written.data[i] > '~' || strchr("&\\", written.data[i])) return 0;
    require(slice_equal(written, reference->text));
    self->count++;
    return 0;
}

TEST(links_have_ordered_places_that_hold_their_text) {
    int compared = 0;
    for (int round = 0; round < ROUNDS / 3; round++) {
        struct search search = random_search();
        struct text page = random_document(search.kind);
        struct places places = {.page = text_bytes(page)};
        gyre_links *links;
        expect_ok(gyre_links_new(&links, search.kind, slice_of(search.charset), check_place,
                                 &places, GYRE_LINKS_LINES | GYRE_LINKS_ANCHORS));
        expect_ok(search_in_pieces(links, places.page, AT_RANDOM));
        compared += places.count;
        gyre_links_free(links);
        free(page.data);
    }
    require(compared > ROUNDS / 3);
}
