#include <gyre/sitemap.h>
#include <gyre/url.h>

#include "fuzz.h"

static int record_url(void *transcript, gyre_slice url, bool is_sitemap) {
    require(url.size && url.size <= GYRE_URL_MAX);
    record_text(transcript, url);
    record_number(transcript, is_sitemap);
    return 0;
}

static int feed_sitemap(void *sitemap, gyre_slice piece) {
    return gyre_sitemap_feed(sitemap, piece.data, piece.size);
}

static gyre_buffer *transcribe(gyre_slice file, enum split split) {
    gyre_buffer *transcript = NULL;
    gyre_sitemap *sitemap;
    require(gyre_sitemap_new(&sitemap, record_url, &transcript) == 0);
    int err = feed(file, split, feed_sitemap, sitemap), final = gyre_sitemap_finish(sitemap);
    require(final <= 0 && (!err || final == err));
    gyre_sitemap_free(sitemap);
    if (!final) return transcript;
    /* How much comes out before a fault is noticed may depend on the split. */
    gyre_buffer_free(transcript);
    return NULL;
}

static void check(gyre_slice input) {
    require_same_for_any_split(transcribe, input);
}

static const char *const seeds[] = {
    ("<?xml version='1.0'?><urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>"
     "<url><loc> http://site.test/?a&amp;b </loc><lastmod>2020</lastmod></url></urlset>"),
    ("\xef\xbb\xbf <!DOCTYPE s><s:sitemapindex xmlns:s='n'><s:sitemap><s:loc><![CDATA[/m]]></s:loc>"
     "</s:sitemap></s:sitemapindex>"),
    "http://site.test/a\r\n\n https://site.test/@@@@0b@\n",
    "\x1f\x8b\x08\x01time\x02\x03\xcb\x28\x29\x29\xb0\xd2\xd7\x4f\xe4\x02",
    NULL,
};

const struct target sitemap_target = {"sitemap", check, seeds};
