/* The states between tags. Each step has at least one byte, and returns the end of what it took. */
#include "crawl/scan/tokenizer.h"

#include "base/util.h"

void gyre__tokenizer_init(struct tokenizer *self, struct tokenizer_options options) {
    gyre__elements_prepare();
    if (options.skim) gyre__skim_init(&self->skimmer, options.ids);
    memset(self, 0, offsetof(struct tokenizer, attributes));
    self->options = options;
    self->line = 1;
    self->tag.attributes = self->attributes;
}

void gyre__tokenizer_free(struct tokenizer *self) {
    gyre_buffer_free(self->store);
}

static const char *enter(struct tokenizer *self, enum tokenizer_state state, const char *at) {
    self->state = state;
    return at;
}

/* A style element in SVG ends at any tag, of which this byte may be the start. */
static const char *hold_back(struct tokenizer *self, const char *at) {
    if (unlikely(self->in_style)) self->seen[self->seen_size++] = *at;
    return at + 1;
}

static const char *open_tag(struct tokenizer *self, const char *at, const char *end) {
    if (self->in_style) {
        self->seen_size = 0;
        gyre__style_flush(self, self->tag.start, true);
        if (self->error) return at;
    }
    if (self->state == IN_TAG_OPEN) return gyre__tag_open(self, at, end);
    gyre__tag_begin(self, at, true);
    return at;
}

static const char *read_tag_open(struct tokenizer *self, const char *at, const char *end) {
    if (is_letter(*at)) return open_tag(self, at, end);
    if (*at == '/') return enter(self, IN_END_TAG_OPEN, hold_back(self, at));
    gyre__style_resume(self);
    if (*at == '!') return enter(self, IN_DECLARATION_OPEN, at + 1);
    return enter(self, *at == '?' ? IN_BOGUS_COMMENT : IN_DATA, at);
}

static const char *read_data(struct tokenizer *self, const char *at, const char *end) {
    if (self->options.skim && !self->foreign.depth && !self->in_style)
        at = gyre__skim(&self->skimmer, at, end);
    if (*at != '<') at = find_byte(at, end, '<');
    if (at == end) return end;
    self->tag.start = offset_of(self, at);
    self->state = IN_TAG_OPEN;
    return (at = hold_back(self, at)) < end ? read_tag_open(self, at, end) : end;
}

static const char *read_declaration_open(struct tokenizer *self, const char *at) {
    self->keyword = *at == '[' && in_foreign_content(&self->foreign) ? "[CDATA[" : "--";
    self->repeats = 0;
    return enter(self, IN_KEYWORD, at);
}

static const char *read_keyword(struct tokenizer *self, const char *at) {
    if (*at != *self->keyword) return enter(self, IN_BOGUS_COMMENT, at);
    if (*++self->keyword) return at + 1;
    return enter(self, *at == '-' ? IN_COMMENT_START : IN_CDATA, at + 1);
}

static const char *read_comment_start(struct tokenizer *self, const char *at) {
    if (*at == '>') return enter(self, IN_DATA, at + 1);
    if (*at != '-' || self->repeats) return enter(self, IN_COMMENT, at);
    self->repeats = 1;
    return at + 1;
}

/* A comment or a CDATA section, which two of `mark` and a '>' end. */
static const char *read_section(struct tokenizer *self, const char *at, const char *end,
                                char mark) {
    for (; at < end; at++) {
        if (!self->repeats && (at = find_byte(at, end, mark)) == end) break;
        if (self->repeats == 2 && *at == '>') return enter(self, IN_DATA, at + 1);
        bool bang = self->repeats == 2 && *at == '!' && mark == '-';
        count_repeat(self, *at == mark);
        if (bang) return enter(self, IN_COMMENT_END_BANG, at + 1);
    }
    return end;
}

static const char *step(struct tokenizer *self, const char *at, const char *end) {
    switch (self->state) {
    case IN_DATA:
        return read_data(self, at, end);
    case IN_TAG_OPEN:
        return read_tag_open(self, at, end);
    case IN_END_TAG_OPEN:
        if (is_letter(*at)) return open_tag(self, at, end);
        gyre__style_resume(self);
        return enter(self, IN_BOGUS_COMMENT, at);
    case IN_DECLARATION_OPEN:
        return read_declaration_open(self, at);
    case IN_KEYWORD:
        return read_keyword(self, at);
    case IN_BOGUS_COMMENT:
        at = find_byte(at, end, '>');
        return at < end ? enter(self, IN_DATA, at + 1) : end;
    case IN_COMMENT_START:
        return read_comment_start(self, at);
    case IN_COMMENT:
        return read_section(self, at, end, '-');
    case IN_COMMENT_END_BANG:
        return *at == '>' ? enter(self, IN_DATA, at + 1) : enter(self, IN_COMMENT, at);
    case IN_CDATA:
        return read_section(self, at, end, ']');
    case IN_PLAINTEXT:
        return end;
    default:
        return gyre__text_read(self, at, end);
    }
}

int gyre__tokenizer_feed(struct tokenizer *self, gyre_slice piece) {
    if (self->error || !piece.size) return self->error;
    const char *at = piece.data, *end = slice_end(piece);
    self->piece = self->counted = at;
    skim_restart(&self->skimmer, at);
    while (at < end && !self->error)
        at = self->state >= IN_TAG_NAME ? gyre__tag_read(self, at, end) : step(self, at, end);
    if (self->error) return self->error;
    if (self->state >= IN_TAG_NAME) gyre__tag_store(self, end);
    if (self->in_style) gyre__style_flush(self, offset_of(self, end) - self->seen_size, false);
    line_of(self, end);
    self->piece_offset += piece.size;
    return self->error;
}

int gyre__tokenizer_finish(struct tokenizer *self) {
    if (self->in_style) gyre__style_flush(self, self->piece_offset, true);
    return self->error;
}
