#include "crawl/scan/elements.h"

#include <pthread.h>

#include "base/slice.h"
#include "base/util.h"

#define NAMED(literal) .name = {literal, sizeof(literal) - 1}
#define SVG_HREF (HAS(HREF) | HAS(XLINK_HREF))

const struct element gyre__elements[] = {
    {NAMED("")},
    {NAMED("a"), .kind = ELEMENT_A, .role = GYRE_ROLE_PAGE, .in_html = HAS(HREF),
     .in_svg = SVG_HREF},
    {NAMED("annotation-xml"), .kind = ELEMENT_ANNOTATION_XML},
    {NAMED("area"), .role = GYRE_ROLE_PAGE, .in_html = HAS(HREF)},
    {NAMED("article"), .traits = END_LEAVES_FOREIGN},
    {NAMED("aside"), .traits = END_LEAVES_FOREIGN},
    {NAMED("audio"), .role = GYRE_ROLE_ASSET, .in_html = HAS(SRC)},
    {NAMED("b"), .traits = LEAVES_FOREIGN},
    {NAMED("base"), .kind = ELEMENT_BASE, .role = GYRE_ROLE_BASE, .in_html = HAS(HREF)},
    {NAMED("big"), .traits = LEAVES_FOREIGN},
    {NAMED("blockquote"), .traits = LEAVES_FOREIGN, .role = GYRE_ROLE_INERT, .in_html = HAS(CITE)},
    {NAMED("body"), .traits = LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET, .in_html = HAS(BACKGROUND)},
    {NAMED("br"), .traits = LEAVES_FOREIGN},
    {NAMED("button"), .traits = END_LEAVES_FOREIGN, .role = GYRE_ROLE_INERT,
     .in_html = HAS(FORMACTION)},
    {NAMED("center"), .traits = LEAVES_FOREIGN},
    {NAMED("code"), .traits = LEAVES_FOREIGN},
    {NAMED("dd"), .traits = LEAVES_FOREIGN},
    {NAMED("del"), .role = GYRE_ROLE_INERT, .in_html = HAS(CITE)},
    {NAMED("desc"), .traits = HOLDS_HTML_IN_SVG},
    {NAMED("div"), .traits = LEAVES_FOREIGN},
    {NAMED("dl"), .traits = LEAVES_FOREIGN},
    {NAMED("dt"), .traits = LEAVES_FOREIGN},
    {NAMED("em"), .traits = LEAVES_FOREIGN},
    {NAMED("embed"), .traits = LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET, .in_html = HAS(SRC)},
    {NAMED("feimage"), .role = GYRE_ROLE_ASSET, .in_svg = SVG_HREF},
    {NAMED("figure"), .traits = END_LEAVES_FOREIGN},
    {NAMED("font"), .kind = ELEMENT_FONT},
    {NAMED("footer"), .traits = END_LEAVES_FOREIGN},
    {NAMED("foreignobject"), .traits = HOLDS_HTML_IN_SVG},
    {NAMED("form"), .role = GYRE_ROLE_INERT, .in_html = HAS(ACTION)},
    {NAMED("frame"), .role = GYRE_ROLE_FRAME, .in_html = HAS(SRC)},
    {NAMED("h1"), .traits = LEAVES_FOREIGN},
    {NAMED("h2"), .traits = LEAVES_FOREIGN},
    {NAMED("h3"), .traits = LEAVES_FOREIGN},
    {NAMED("h4"), .traits = LEAVES_FOREIGN},
    {NAMED("h5"), .traits = LEAVES_FOREIGN},
    {NAMED("h6"), .traits = LEAVES_FOREIGN},
    {NAMED("head"), .traits = LEAVES_FOREIGN},
    {NAMED("header"), .traits = END_LEAVES_FOREIGN},
    {NAMED("hr"), .traits = LEAVES_FOREIGN},
    {NAMED("i"), .traits = LEAVES_FOREIGN},
    {NAMED("iframe"), .traits = HOLDS_TEXT, .role = GYRE_ROLE_FRAME, .in_html = HAS(SRC)},
    {NAMED("image"), .role = GYRE_ROLE_ASSET, .in_html = HAS(SRC) | HAS(SRCSET),
     .in_svg = SVG_HREF},
    {NAMED("img"), .traits = LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET,
     .in_html = HAS(SRC) | HAS(SRCSET)},
    {NAMED("input"), .kind = ELEMENT_INPUT, .role = GYRE_ROLE_ASSET,
     .in_html = HAS(SRC) | HAS(FORMACTION)},
    {NAMED("ins"), .role = GYRE_ROLE_INERT, .in_html = HAS(CITE)},
    {NAMED("label"), .traits = END_LEAVES_FOREIGN},
    {NAMED("li"), .traits = LEAVES_FOREIGN},
    {NAMED("link"), .kind = ELEMENT_LINK, .role = GYRE_ROLE_PAGE,
     .in_html = HAS(HREF) | HAS(IMAGESRCSET)},
    {NAMED("listing"), .traits = LEAVES_FOREIGN},
    {NAMED("main"), .traits = END_LEAVES_FOREIGN},
    {NAMED("math"), .kind = ELEMENT_MATH},
    {NAMED("menu"), .traits = LEAVES_FOREIGN},
    {NAMED("meta"), .traits = LEAVES_FOREIGN, .kind = ELEMENT_META, .role = GYRE_ROLE_PAGE,
     .in_html = HAS(CONTENT)},
    {NAMED("mi"), .traits = HOLDS_HTML_IN_MATH},
    {NAMED("mn"), .traits = HOLDS_HTML_IN_MATH},
    {NAMED("mo"), .traits = HOLDS_HTML_IN_MATH},
    {NAMED("ms"), .traits = HOLDS_HTML_IN_MATH},
    {NAMED("mtext"), .traits = HOLDS_HTML_IN_MATH},
    {NAMED("nav"), .traits = END_LEAVES_FOREIGN},
    {NAMED("nobr"), .traits = LEAVES_FOREIGN},
    {NAMED("noembed"), .traits = HOLDS_TEXT},
    {NAMED("noframes"), .traits = HOLDS_TEXT},
    {NAMED("object"), .role = GYRE_ROLE_ASSET, .in_html = HAS(DATA)},
    {NAMED("ol"), .traits = LEAVES_FOREIGN},
    {NAMED("p"), .traits = LEAVES_FOREIGN},
    {NAMED("plaintext"), .traits = HOLDS_TEXT, .kind = ELEMENT_PLAINTEXT},
    {NAMED("pre"), .traits = LEAVES_FOREIGN},
    {NAMED("q"), .role = GYRE_ROLE_INERT, .in_html = HAS(CITE)},
    {NAMED("ruby"), .traits = LEAVES_FOREIGN},
    {NAMED("s"), .traits = LEAVES_FOREIGN},
    {NAMED("script"), .traits = HOLDS_TEXT, .kind = ELEMENT_SCRIPT, .role = GYRE_ROLE_ASSET,
     .in_html = HAS(SRC), .in_svg = SVG_HREF},
    {NAMED("section"), .traits = END_LEAVES_FOREIGN},
    {NAMED("small"), .traits = LEAVES_FOREIGN},
    {NAMED("source"), .role = GYRE_ROLE_ASSET, .in_html = HAS(SRC) | HAS(SRCSET)},
    {NAMED("span"), .traits = LEAVES_FOREIGN},
    {NAMED("strike"), .traits = LEAVES_FOREIGN},
    {NAMED("strong"), .traits = LEAVES_FOREIGN},
    {NAMED("style"), .traits = HOLDS_TEXT, .kind = ELEMENT_STYLE},
    {NAMED("sub"), .traits = LEAVES_FOREIGN},
    {NAMED("sup"), .traits = LEAVES_FOREIGN},
    {NAMED("svg"), .kind = ELEMENT_SVG},
    {NAMED("table"), .traits = LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET, .in_html = HAS(BACKGROUND)},
    {NAMED("tbody"), .role = GYRE_ROLE_ASSET, .in_html = HAS(BACKGROUND)},
    {NAMED("td"), .traits = END_LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET,
     .in_html = HAS(BACKGROUND)},
    {NAMED("textarea"), .traits = HOLDS_TEXT},
    {NAMED("tfoot"), .role = GYRE_ROLE_ASSET, .in_html = HAS(BACKGROUND)},
    {NAMED("th"), .traits = END_LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET,
     .in_html = HAS(BACKGROUND)},
    {NAMED("thead"), .role = GYRE_ROLE_ASSET, .in_html = HAS(BACKGROUND)},
    {NAMED("title"), .traits = HOLDS_TEXT | HOLDS_HTML_IN_SVG},
    {NAMED("tr"), .traits = END_LEAVES_FOREIGN, .role = GYRE_ROLE_ASSET,
     .in_html = HAS(BACKGROUND)},
    {NAMED("track"), .role = GYRE_ROLE_ASSET, .in_html = HAS(SRC)},
    {NAMED("tt"), .traits = LEAVES_FOREIGN},
    {NAMED("u"), .traits = LEAVES_FOREIGN},
    {NAMED("ul"), .traits = LEAVES_FOREIGN},
    {NAMED("use"), .role = GYRE_ROLE_ASSET, .in_svg = SVG_HREF},
    {NAMED("var"), .traits = LEAVES_FOREIGN},
    {NAMED("video"), .role = GYRE_ROLE_ASSET, .in_html = HAS(SRC) | HAS(POSTER)},
    {NAMED("xmp"), .traits = HOLDS_TEXT},
};
const size_t gyre__element_count = COUNT_OF(gyre__elements);

/* Open addressing. A slot holds an index into the elements, or 0. */
static uint8_t slots[512];

static size_t first_slot(gyre_slice name) {
    size_t first = name.data[0] & 31, middle = name.data[name.size / 2] & 31;
    size_t last = name.data[name.size - 1] & 31;
    return (first * 67 + middle * 13 + last * 5 + name.size) % COUNT_OF(slots);
}

/* The slot that holds `name`, or the empty one where it would be. */
static uint8_t *slot_of(gyre_slice name) {
    size_t slot = first_slot(name);
    while (slots[slot] && !slice_equal_any_case(name, gyre__elements[slots[slot]].name))
        slot = (slot + 1) % COUNT_OF(slots);
    return &slots[slot];
}

static void fill_slots(void) {
    for (size_t i = 1; i < gyre__element_count; i++)
        *slot_of(gyre__elements[i].name) = (uint8_t)i;
}

void gyre__elements_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_slots);
}

const struct element *gyre__element_named(gyre_slice name) {
    if (name.size == 1 && name.data[0] == 'a') return &gyre__elements[1]; /* most lookups */
    return &gyre__elements[name.size ? *slot_of(name) : 0];
}

enum attribute_name gyre__attribute_named(gyre_slice name) {
#define TRY(literal, attribute)                                                                    \
    if (slice_equal_any_case(name, SLICE(literal))) return attribute
    TRY("href", ATTRIBUTE_HREF);
    TRY("id", ATTRIBUTE_ID);
    TRY("src", ATTRIBUTE_SRC);
    TRY("rel", ATTRIBUTE_REL);
    TRY("name", ATTRIBUTE_NAME);
    TRY("style", ATTRIBUTE_STYLE);
    TRY("action", ATTRIBUTE_ACTION);
    TRY("background", ATTRIBUTE_BACKGROUND);
    TRY("cite", ATTRIBUTE_CITE);
    TRY("content", ATTRIBUTE_CONTENT);
    TRY("data", ATTRIBUTE_DATA);
    TRY("formaction", ATTRIBUTE_FORMACTION);
    TRY("imagesrcset", ATTRIBUTE_IMAGESRCSET);
    TRY("poster", ATTRIBUTE_POSTER);
    TRY("srcset", ATTRIBUTE_SRCSET);
    TRY("xlink:href", ATTRIBUTE_XLINK_HREF);
#undef TRY
    return ATTRIBUTE_OTHER;
}
