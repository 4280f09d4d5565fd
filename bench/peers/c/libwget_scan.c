/* wget2's HTML parser. It takes a whole page, not pieces, and leaves character references alone. */
#include "../../common/scan_work.h"

#include <strings.h>
#include <wget.h>

static void count_link(void *count, int flags, const char *tag, const char *attribute,
                       const char *value, size_t size, size_t offset) {
    if (!(flags & XML_FLG_ATTRIBUTE) || !value || size < 6 || memcmp(value, "https:", 6) != 0)
        return;
    *(size_t *)count += strcasecmp(attribute, "href") == 0 &&
                        (strcasecmp(tag, "a") == 0 || strcasecmp(tag, "link") == 0);
}

static size_t count_links(const struct page *page) {
    size_t count = 0;
    wget_html_parse_buffer(page->text, count_link, &count, HTML_HINT_REMOVE_EMPTY_CONTENT);
    return count;
}

int main(int argc, char **argv) {
    return scan_main(argc, argv, count_links);
}
