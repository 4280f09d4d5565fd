/* Each step looks at one byte, and returns false to have it looked at again in the new state. */
#include "crawl/scan/css.h"

#include <gyre/error.h>
#include <gyre/url.h>

#include "crawl/scan/text.h"

enum {
    LONGEST_ESCAPE = 7
};

static bool is_newline(char c) {
    return c == '\n' || c == '\r' || c == '\f';
}

static bool is_word_byte(char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_' || !is_ascii(c) || !c;
}

static bool enter(struct css *self, enum css_state state, bool taken) {
    self->state = state;
    return taken;
}

static void begin_url(struct css *self, uint64_t offset) {
    self->in_url = true;
    self->url.offset = offset;
    self->url.line = self->line;
    self->url_end = UINT64_MAX;
}

static void drop_url(struct css *self) {
    self->in_url = false;
    gyre_buffer_consume(&self->held, SIZE_MAX);
}

/* What the piece has of the URL, which runs up to `end` at least. Drops one that is too long. */
static gyre_slice url_in_piece(struct css *self, uint64_t end) {
    if (self->url_end < end) end = self->url_end;
    if (end - self->url.offset > GYRE_URL_MAX) drop_url(self);
    uint64_t start = self->url.offset > self->piece_offset ? self->url.offset : self->piece_offset;
    if (!self->in_url || end <= start) return SLICE("");
    return (gyre_slice){self->piece.data + (start - self->piece_offset), end - start};
}

static void hold(struct css *self, gyre_slice text) {
    if (gyre_buffer_append(&self->held, text.data, text.size)) self->error = -ENOMEM;
}

static bool end_url(struct css *self, uint64_t end) {
    if (self->in_url) self->url.text = url_in_piece(self, end);
    if (self->held) {
        hold(self, self->url.text);
        self->url.text = gyre_buffer_bytes(self->held);
    }
    bool imported = self->place == CSS_AFTER_IMPORT;
    if (self->in_url && self->place != CSS_IN_PRELUDE && !self->error)
        self->error =
            self->on_url(&self->url, imported ? GYRE_ROLE_STYLESHEET : GYRE_ROLE_ASSET, self->arg);
    if (imported) self->place = CSS_IN_PRELUDE;
    drop_url(self);
    return enter(self, CSS_BETWEEN_TOKENS, true);
}

static void add_to_word(struct css *self, char c) {
    if (self->word_size < sizeof self->word) self->word[self->word_size++] = ascii_lower(c);
}

static bool word_is(const struct css *self, gyre_slice word) {
    return slice_equal((gyre_slice){self->word, self->word_size}, word);
}

static bool step_in_escape(struct css *self, char c) {
    if (self->escape_size < LONGEST_ESCAPE && hex_value(c) < 16) {
        self->escape_value = self->escape_value * 16 + hex_value(c);
        self->escape_size++;
        return true;
    }
    bool numeric = self->escape_size > 1;
    uint32_t value = numeric ? self->escape_value : (unsigned char)c;
    self->escape_size = self->escape_value = 0;
    if (!numeric && is_newline(c) && self->state != CSS_IN_STRING) {
        drop_url(self);
        return enter(self, self->state == CSS_IN_WORD ? CSS_BETWEEN_TOKENS : CSS_IN_BAD_URL, true);
    }
    if (self->state == CSS_IN_WORD) add_to_word(self, (char)(value < 0x80 ? value : '_'));
    self->after_escaped_return = c == '\r';
    return !numeric || is_space(c);
}

static bool begin_string(struct css *self, char quote, uint64_t offset, bool is_url) {
    self->quote = quote;
    if (is_url) begin_url(self, offset + 1);
    return enter(self, CSS_IN_STRING, true);
}

static bool step_between_tokens(struct css *self, char c, uint64_t offset) {
    if (is_word_byte(c) || c == '\\' || c == '@' || c == '#') {
        self->word_size = 0;
        if (c != '\\') add_to_word(self, c);
        return enter(self, CSS_IN_WORD, c != '\\');
    }
    if (is_quote(c))
        return begin_string(self, c, offset,
                            self->place == CSS_AFTER_IMPORT ||
                                (self->depth && self->depth == self->image_set_depth));
    if (c == '/') self->state = CSS_AFTER_SLASH;
    if (c == '(') self->depth++;
    if (c == ')' && self->depth && self->depth-- == self->image_set_depth)
        self->image_set_depth = 0;
    if (c == ';' || c == '{' || c == '}') {
        self->place = CSS_IN_RULES;
        self->depth = self->image_set_depth = 0;
    }
    return true;
}

static bool step_in_word(struct css *self, char c) {
    if (is_word_byte(c)) {
        add_to_word(self, c);
        return true;
    }
    if (self->word_size && self->word[0] == '@')
        self->place = word_is(self, SLICE("@import")) ? CSS_AFTER_IMPORT : CSS_IN_PRELUDE;
    if (c == '(' && word_is(self, SLICE("url"))) return enter(self, CSS_BEFORE_URL, true);
    if (c == '(' &&
        (word_is(self, SLICE("image-set")) || word_is(self, SLICE("-webkit-image-set"))))
        self->image_set_depth = self->depth + 1;
    return enter(self, CSS_BETWEEN_TOKENS, false);
}

static bool step_before_url(struct css *self, char c, uint64_t offset) {
    if (is_space(c)) return true;
    if (is_quote(c)) {
        self->depth++;
        return begin_string(self, c, offset, true);
    }
    begin_url(self, offset);
    return enter(self, CSS_IN_URL, false);
}

static bool step_in_url(struct css *self, char c, uint64_t offset) {
    if (c == ')') return end_url(self, offset);
    if (is_space(c)) {
        if (self->state == CSS_IN_URL) self->url_end = offset;
        return enter(self, CSS_AFTER_URL, true);
    }
    bool forbidden = is_quote(c) || c == '(' || (c > 0 && c < ' ') || c == 0x7f;
    if (self->state == CSS_IN_URL && !forbidden) return true;
    drop_url(self);
    return enter(self, CSS_IN_BAD_URL, false);
}

static bool step(struct css *self, char c, uint64_t offset) {
    if (self->escape_size) return step_in_escape(self, c);
    enum css_state state = self->state;
    if (c == '\\' && (state == CSS_IN_WORD || state == CSS_IN_STRING || state == CSS_IN_URL ||
                      state == CSS_IN_BAD_URL)) {
        self->escape_size = 1;
        return true;
    }
    switch (state) {
    case CSS_BETWEEN_TOKENS:
        return step_between_tokens(self, c, offset);
    case CSS_IN_WORD:
        return step_in_word(self, c);
    case CSS_AFTER_SLASH:
        return enter(self, c == '*' ? CSS_IN_COMMENT : CSS_BETWEEN_TOKENS, c == '*');
    case CSS_IN_COMMENT:
        return enter(self, c == '*' ? CSS_AFTER_STAR : CSS_IN_COMMENT, true);
    case CSS_AFTER_STAR:
        return enter(self, c == '/' ? CSS_BETWEEN_TOKENS : CSS_IN_COMMENT, c == '/');
    case CSS_IN_STRING:
        if (is_newline(c)) drop_url(self);
        return c == self->quote || is_newline(c) ? end_url(self, offset) : true;
    case CSS_BEFORE_URL:
        return step_before_url(self, c, offset);
    case CSS_IN_BAD_URL:
        return enter(self, c == ')' ? CSS_BETWEEN_TOKENS : CSS_IN_BAD_URL, true);
    default:
        return step_in_url(self, c, offset);
    }
}

int gyre__css_feed(struct css *self, gyre_slice piece, uint64_t offset, bool last) {
    self->piece = piece;
    self->piece_offset = offset;
    for (size_t i = 0; i < piece.size && !self->error; i++) {
        char c = piece.data[i];
        if (self->after_lead_byte && (unsigned char)c >= '@') c = '_';
        self->after_lead_byte = is_lead_byte(self->encoding, c);
        bool taken = self->after_escaped_return && c == '\n';
        self->after_escaped_return = false;
        while (!taken)
            taken = step(self, c, offset + i);
        self->line += self->line && c == '\n';
    }
    if (self->error || !self->in_url) return self->error;
    if (last)
        end_url(self, offset + piece.size);
    else
        hold(self, url_in_piece(self, offset + piece.size));
    return self->error;
}
