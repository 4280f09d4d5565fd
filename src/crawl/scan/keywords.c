#include "crawl/scan/keywords.h"

#include "crawl/scan/text.h"

static unsigned meaning_of(gyre_slice word) {
#define TRY(literal, meaning)                                                                      \
    if (slice_equal_any_case(word, SLICE(literal))) return meaning
    TRY("stylesheet", SAYS_STYLESHEET);
    TRY("preload", SAYS_PRELOAD);
    TRY("prefetch", SAYS_PRELOAD);
    TRY("modulepreload", SAYS_PRELOAD);
    TRY("icon", SAYS_ASSET);
    TRY("manifest", SAYS_ASSET);
    TRY("mask-icon", SAYS_ASSET);
    TRY("apple-touch-icon", SAYS_ASSET);
    TRY("apple-touch-icon-precomposed", SAYS_ASSET);
    TRY("apple-touch-startup-image", SAYS_ASSET);
    TRY("preconnect", SAYS_HOST);
    TRY("dns-prefetch", SAYS_HOST);
    TRY("pingback", SAYS_ENDPOINT);
    TRY("webmention", SAYS_ENDPOINT);
    TRY("profile", SAYS_ENDPOINT);
    TRY("nofollow", SAYS_NOFOLLOW);
    TRY("none", SAYS_NONE);
    TRY("robots", SAYS_THIS_CRAWLER);
    TRY("gyre", SAYS_THIS_CRAWLER);
#undef TRY
    return 0;
}

unsigned gyre__keywords_meanings(gyre_slice list) {
    unsigned meanings = 0;
    for (bool is_value = false; list.size;) { /* as in max-image-preview: none */
        gyre_slice word = take_word(&list);
        if (!word.size) continue;
        meanings |= meaning_of(word) & ~(is_value ? SAYS_NONE : 0U);
        is_value = slice_end(word)[-1] == ':';
    }
    return meanings;
}
