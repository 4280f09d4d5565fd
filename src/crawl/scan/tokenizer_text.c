/* The content of elements such as title, style and script, where only their own end tag counts. */
#include "crawl/scan/tokenizer.h"

static void pass_style(struct tokenizer *self, gyre_slice text, bool last) {
    if (!self->error)
        self->error = self->options.on_style(text, self->style_offset, last, self->options.arg);
    self->style_offset += text.size;
}

void gyre__style_flush(struct tokenizer *self, uint64_t end, bool last) {
    /* What an earlier piece left over looked like the start of the end tag. */
    if (self->style_offset < self->piece_offset && self->style_offset < end)
        pass_style(self, (gyre_slice){self->seen, self->piece_offset - self->style_offset}, false);
    gyre_slice text = {"", end - self->style_offset};
    if (text.size) text.data = self->piece + (self->style_offset - self->piece_offset);
    pass_style(self, text, last);
    self->in_style = !last;
}

void gyre__text_begin(struct tokenizer *self) {
    const struct tag *tag = &self->tag;
    if (tag->foreign && tag->self_closing) return;
    self->in_style = tag->element->kind == ELEMENT_STYLE && self->options.on_style;
    self->style_offset = tag->end;
    if (tag->foreign) return;
    self->state = tag->element->kind == ELEMENT_PLAINTEXT ? IN_PLAINTEXT : IN_TEXT;
    self->text_element = tag->element;
    self->escape = NOT_ESCAPED;
}

static const char *see(struct tokenizer *self, const char *at) {
    self->seen[self->seen_size++] = *at;
    return at + 1;
}

void gyre__style_resume(struct tokenizer *self) {
    if (self->in_style && self->style_offset < self->piece_offset)
        gyre__style_flush(self, self->piece_offset, false);
    self->seen_size = 0;
}

static const char *resume_text(struct tokenizer *self, const char *at) {
    gyre__style_resume(self);
    self->state = IN_TEXT;
    self->repeats = 0;
    return at;
}

static const char *read_text(struct tokenizer *self, const char *at, const char *end) {
    for (; at < end && *at != '<' && self->escape != NOT_ESCAPED; at++) {
        if (*at == '>' && self->repeats == 2) self->escape = NOT_ESCAPED;
        count_repeat(self, *at == '-');
    }
    if ((at = find_byte(at, end, '<')) == end) return end;
    self->state = IN_TEXT_LESS_THAN;
    return see(self, at);
}

static const char *read_less_than(struct tokenizer *self, const char *at) {
    bool in_script = self->text_element->kind == ELEMENT_SCRIPT;
    self->state = IN_TEXT_KEYWORD;
    self->keyword = self->text_element->name.data;
    if (*at == '/') return see(self, at);
    if (self->escape == ESCAPED) return at;
    if (!in_script || self->escape != NOT_ESCAPED || *at != '!') return resume_text(self, at);
    self->keyword = "--";
    return see(self, at);
}

static const char *end_element(struct tokenizer *self, const char *at) {
    self->tag.start = offset_of(self, at) - self->seen_size;
    self->seen_size = 0;
    if (self->in_style) gyre__style_flush(self, self->tag.start, true);
    gyre__tag_begin(self, at, true); /* with no name, so that it closes nothing else */
    return at;
}

/* The keyword completes "<!--", "<script" or the end tag's name. */
static const char *read_keyword(struct tokenizer *self, const char *at) {
    if (*self->keyword)
        return ascii_lower(*at) == *self->keyword++ ? see(self, at) : resume_text(self, at);
    if (self->seen[1] == '!') {
        resume_text(self, at);
        self->escape = ESCAPED;
        self->repeats = 2;
        return at;
    }
    if (is_space(*at) || *at == '/' || *at == '>') {
        bool closes = self->seen[1] == '/';
        if (closes && self->escape != DOUBLE_ESCAPED) return end_element(self, at);
        self->escape = closes ? ESCAPED : DOUBLE_ESCAPED;
    }
    return resume_text(self, at);
}

const char *gyre__text_read(struct tokenizer *self, const char *at, const char *end) {
    if (self->state == IN_TEXT) return read_text(self, at, end);
    return self->state == IN_TEXT_LESS_THAN ? read_less_than(self, at) : read_keyword(self, at);
}
