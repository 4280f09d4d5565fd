/* The sitemap reader's state, which its two files share. */
#ifndef GYRE_CRAWL_SCAN_SITEMAP_H
#define GYRE_CRAWL_SCAN_SITEMAP_H

#define ZLIB_CONST

#include <expat.h>
#include <gyre/buffer.h>
#include <gyre/sitemap.h>
#include <zlib.h>

enum sitemap_form {
    SITEMAP_UNKNOWN,
    SITEMAP_XML,
    SITEMAP_TEXT,
};

struct gyre_sitemap {
    gyre_sitemap_fn on_url;
    void *arg;
    int error;
    uint64_t input_size, content_size;
    size_t url_count;

    bool gzipped, member_ended, past_gzip;
    z_stream zlib;

    enum sitemap_form form;
    gyre_buffer *url; /* being read */
    bool url_too_long;
    bool has_stray_lines;

    XML_Parser xml;
    size_t xml_memory;
    bool xml_refused;        /* more memory, for the limit's sake */
    unsigned depth, matched; /* open elements, and how many of them are on the way to a <loc> */
    bool is_index;

    /* expat reads an unfinished token again with each piece, so it gets few and large ones. */
    size_t batch_size;
    char batch[64 * 1024];
};

/* These set `error`, and do nothing once it is set. */
void gyre__sitemap_add_text(gyre_sitemap *self, gyre_slice text);
void gyre__sitemap_end_url(gyre_sitemap *self);
void gyre__sitemap_read_xml(gyre_sitemap *self, gyre_slice text, bool last);

void gyre__sitemap_free_xml(gyre_sitemap *self);

#endif
