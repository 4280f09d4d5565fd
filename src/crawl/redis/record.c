/* A URL as the server stores it. The script reads only the first three fields. */
#include <gyre/error.h>
#include <gyre/memory.h>

#include "base/list.h"
#include "base/util.h"
#include "crawl/redis/frontier.h"

enum {
    FIXED_SIZE = 16,
    TIMES_SIZE = 16,
    TEXT_COUNT = 5,
};

void gyre__put_record(struct redis_frontier *self, struct writer *out, const gyre_url_entry *entry,
                      gyre_slice url, const gyre_fetch_item *tried) {
    const gyre_trail *trail = entry->trail ?: &(gyre_trail){0};
    const gyre_slice texts[TEXT_COUNT] = {url, entry->out, entry->sha256, trail->referrer,
                                          trail->root};
    unsigned attempts = tried ? tried->attempts : 0;
    size_t size = FIXED_SIZE + (attempts ? TIMES_SIZE : 0);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        size += TEXT_SIZE_WIDTH + texts[i].size;
    if (size > TEXT_MAX) out->error = -GYRE_EURL_TOO_LONG;
    put_number(out, size, TEXT_SIZE_WIDTH);
    put_number(out, trail->skip, 1);
    put_number(out, trail->counts, 1);
    put_number(out, trail->depth, 3);
    put_number(out, trail->marks, 2);
    put_number(out, entry->line, 5);
    put_number(out, attempts, 4);
    if (attempts) {
        put_number(out, (uint64_t)(tried->started + self->clock_lead) / 1000, 8);
        put_duration(out, tried->deadline - tried->started);
    }
    for (size_t i = 0; i < TEXT_COUNT; i++)
        put_text(out, texts[i]);
}

static bool read_record(struct redis_frontier *self, struct loan *loan, struct reader *in) {
    gyre_fetch_item *item = &loan->item;
    loan->trail.skip = (gyre_skip)take_number(in, 1);
    loan->trail.counts = take_number(in, 1);
    loan->trail.depth = (uint32_t)take_number(in, 3);
    loan->trail.marks = (uint16_t)take_number(in, 2);
    item->entry.line = take_number(in, 5);
    if ((item->attempts = (unsigned)take_number(in, 4))) {
        item->started = take_time(in) - self->clock_lead;
        item->deadline = item->started + take_time(in);
    }
    item->entry.text = loan->stored = take_text(in);
    item->entry.out = take_text(in);
    item->entry.sha256 = take_text(in);
    loan->trail.referrer = take_text(in);
    loan->trail.root = take_text(in);
    item->entry.trail = self->client.options.is_list ? NULL : &loan->trail;
    return !in->broken && loan->trail.skip < GYRE_SKIP_KINDS;
}

static int parse_url(struct redis_frontier *self, struct loan *loan) {
    int err = gyre_url_parse(&loan->item.url, loan->stored.data, loan->stored.size, NULL);
    if (err) return err == -ENOMEM ? err : -GYRE_EREDIS_PROTOCOL;
    return gyre__password_restore(self, loan);
}

int gyre__loan_new(struct redis_frontier *self, gyre_slice record, int error, struct loan **made) {
    struct loan *loan = gyre_alloc_zeroed(sizeof *loan + record.size);
    if (!loan) return -ENOMEM;
    struct reader in = {.rest = slice_between(loan->record, slice_copy(loan->record, record))};
    int err = read_record(self, loan, &in) ? 0 : -GYRE_EREDIS_PROTOCOL;
    if (!err && !error && !loan->trail.skip) err = parse_url(self, loan);
    if (err) {
        gyre__loan_free(loan);
        return err;
    }
    loan->item.entry.error = error;
    list_append(&self->ready, &loan->link);
    self->held++;
    *made = loan;
    return 0;
}

void gyre__loan_free(struct loan *loan) {
    gyre_url_free(loan->item.url);
    gyre_free(loan);
}
