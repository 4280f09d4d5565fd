/* The states inside a tag. Fields point into the piece, and are copied only if it ends first. */
#include "base/util.h"
#include "crawl/scan/tag_syntax.h"
#include "crawl/scan/tokenizer.h"

static inline void begin_field(struct tokenizer *self, const char *at, enum tokenizer_state state) {
    self->field.text.data = at;
    self->field.offset = offset_of(self, at);
    self->field.line = line_of(self, at);
    self->state = state;
}

static inline bool field_fits(const struct tokenizer *self, const char *end) {
    uint64_t size = offset_of(self, end) - self->field.offset;
    return size <= GYRE_HTML_VALUE_MAX && self->kept + size <= GYRE_HTML_TAG_MAX;
}

static void append_to_store(struct tokenizer *self, gyre_slice text) {
    if (gyre_buffer_append(&self->store, text.data, text.size)) self->error = -ENOMEM;
}

static void drop_field(struct tokenizer *self) {
    if (self->store && !self->field.text.data) self->store->end = self->field.stored_at;
}

/* Adds to the stored part of the current field, or gives that up if the field has grown too long.
 */
static void store_more(struct tokenizer *self, const char *start, const char *end) {
    if (field_fits(self, end))
        append_to_store(self, slice_between(start, end));
    else
        drop_field(self);
}

/* Returns false if the field is too long to keep. */
static inline bool end_field(struct tokenizer *self, const char *end, struct field *field) {
    if (unlikely(!self->field.text.data)) store_more(self, self->piece, end);
    if (unlikely(!field_fits(self, end))) {
        self->tag.incomplete = true;
        return false;
    }
    field->text = (gyre_slice){self->field.text.data, offset_of(self, end) - self->field.offset};
    field->offset = self->field.offset;
    field->line = self->field.line;
    field->stored_at = self->field.stored_at;
    field->plain = false;
    self->kept += field->text.size;
    return true;
}

static void store_field(struct tokenizer *self, struct field *field) {
    if (!field->text.data) return;
    field->stored_at = gyre_buffer_bytes(self->store).size;
    append_to_store(self, field->text);
    field->text.data = NULL;
}

void gyre__tag_store(struct tokenizer *self, const char *end) {
    struct tag *tag = &self->tag;
    store_field(self, &tag->name);
    for (size_t i = self->stored_attributes; i < tag->count; i++) {
        store_field(self, &tag->attributes[i].name);
        store_field(self, &tag->attributes[i].value);
    }
    self->stored_attributes = tag->count - (tag->count > 0); /* the last may yet get its value */
    if (self->state == IN_BEFORE_NAME || self->state == IN_AFTER_NAME ||
        self->state == IN_BEFORE_VALUE)
        return;
    const char *start = self->field.text.data;
    if (start) self->field.stored_at = gyre_buffer_bytes(self->store).size;
    self->field.text.data = NULL;
    store_more(self, start ?: self->piece, end);
}

static void point_at_store(struct tokenizer *self, struct field *field) {
    if (!field->text.data)
        field->text.data = gyre_buffer_bytes(self->store).data + field->stored_at;
}

static void gather_fields(struct tokenizer *self) {
    point_at_store(self, &self->tag.name);
    for (size_t i = 0; i < self->tag.count; i++) {
        point_at_store(self, &self->attributes[i].name);
        point_at_store(self, &self->attributes[i].value);
    }
}

void gyre__tag_begin(struct tokenizer *self, const char *at, bool is_end_tag) {
    self->tag.name.text = SLICE("");
    self->tag.count = self->kept = self->stored_attributes = 0;
    self->tag.incomplete = self->after_slash = false;
    self->is_end_tag = is_end_tag;
    begin_field(self, at, IN_TAG_NAME);
}

static inline void report_start_tag(struct tokenizer *self, const char *end) {
    struct tag *tag = &self->tag;
    tag->element = gyre__element_named(tag->name.text);
    tag->end = offset_of(self, end);
    tag->end_line = line_of(self, end);
    tag->foreign = (self->foreign.depth || is_foreign_root(tag->element)) &&
                   gyre__foreign_start(&self->foreign, tag);
    self->error = self->options.on_tag(tag, self->options.arg);
    if (tag->element->traits & HOLDS_TEXT) gyre__text_begin(self);
}

static void number_values(struct tokenizer *self, const char *start, const char *end) {
    bool one_line = find_byte(start, end, '\n') == end;
    if (one_line) line_of(self, end);
    for (size_t i = 0; i < self->tag.count; i++) {
        struct field *value = &self->attributes[i].value;
        value->line = one_line ? self->line : line_of(self, value->text.data);
    }
}

const char *gyre__tag_open(struct tokenizer *self, const char *at, const char *end) {
    struct tag *tag = &self->tag;
    const char *last = read_usual_tag(tag, at, end, offset_of(self, at));
    if (unlikely(!last)) {
        gyre__tag_begin(self, at, false);
        return at;
    }
    self->state = IN_DATA;
    self->kept = (size_t)(last - at);
    tag->incomplete = false;
    if (self->options.lines) number_values(self, at, last + 1);
    report_start_tag(self, last + 1);
    return last + 1;
}

static inline const char *end_tag(struct tokenizer *self, const char *end) {
    self->state = IN_DATA;
    if (unlikely(self->error)) return end;
    if (unlikely(self->tag.start < self->piece_offset)) gather_fields(self);
    self->tag.self_closing = self->after_slash;
    if (!self->is_end_tag)
        report_start_tag(self, end);
    else if (self->foreign.depth)
        gyre__foreign_end(&self->foreign, gyre__element_named(self->tag.name.text));
    if (unlikely(self->store)) gyre_buffer_consume(&self->store, SIZE_MAX);
    return end;
}

static inline void end_name(struct tokenizer *self, const char *end) {
    struct attribute *attribute = &self->attributes[self->tag.count];
    self->state = IN_AFTER_NAME;
    self->has_attribute =
        self->tag.count < GYRE_HTML_ATTRIBUTES_MAX && end_field(self, end, &attribute->name);
    if (unlikely(!self->has_attribute)) {
        self->tag.incomplete = true;
        drop_field(self);
        return;
    }
    attribute->value =
        (struct field){.text = SLICE(""), .offset = offset_of(self, end), .line = self->field.line};
    attribute->has_value = false;
    self->tag.count++;
}

static inline void end_value(struct tokenizer *self, const char *end) {
    self->state = IN_BEFORE_NAME;
    if (unlikely(!self->has_attribute)) {
        drop_field(self);
        return;
    }
    struct attribute *attribute = &self->attributes[self->tag.count - 1];
    attribute->has_value = end_field(self, end, &attribute->value);
    self->tag.count -= !attribute->has_value;
}

/* The cases stand in the order in which a usual attribute passes through them. */
const char *gyre__tag_read(struct tokenizer *self, const char *at, const char *end) {
    for (;;) {
        switch (self->state) {
        case IN_TAG_NAME:
            if ((at = find_ending(at, end, ENDS_TAG_NAME)) == end) return end;
            end_field(self, at, &self->tag.name);
            self->state = IN_BEFORE_NAME;
            /* fall through */
        case IN_BEFORE_NAME:
            for (; at < end && (is_space(*at) || *at == '/'); at++)
                self->after_slash = *at == '/';
            if (at == end) return end;
            if (*at == '>') return end_tag(self, at + 1);
            self->after_slash = false;
            begin_field(self, at++, IN_NAME);
            /* fall through */
        case IN_NAME:
            if ((at = find_ending(at, end, ENDS_NAME)) == end) return end;
            end_name(self, at);
            /* fall through */
        case IN_AFTER_NAME:
            if ((at = skip_spaces(at, end)) == end) return end;
            self->state = *at == '=' ? IN_BEFORE_VALUE : IN_BEFORE_NAME;
            if (*at != '=') continue;
            at++;
            /* fall through */
        case IN_BEFORE_VALUE:
            if ((at = skip_spaces(at, end)) == end) return end;
            if (*at == '>') return end_tag(self, at + 1);
            if (!is_quote(*at)) {
                begin_field(self, at, IN_UNQUOTED_VALUE);
                continue;
            }
            self->quote = *at++;
            begin_field(self, at, IN_QUOTED_VALUE);
            /* fall through */
        case IN_QUOTED_VALUE:
            if ((at = find_byte(at, end, self->quote)) == end) return end;
            end_value(self, at++);
            continue;
        default:
            if ((at = find_ending(at, end, ENDS_VALUE)) == end) return end;
            end_value(self, at);
        }
    }
}
