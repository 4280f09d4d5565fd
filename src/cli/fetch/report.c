#include "cli/fetch/report.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"
#include "cli/text.h"

enum {
    MESSAGE_SIZE = 256,
    SHOWN_SIZE = 1024
};

static const struct {
    const char *text;
    bool is_limit;
} skip_reasons[GYRE_SKIP_KINDS] = {
    [GYRE_SKIP_HOST] = {"on another host; --hosts adds one", false},
    [GYRE_SKIP_PARENT] = {"above the seed's folder; --parents allows that", false},
    [GYRE_SKIP_EXCLUDED] = {"ruled out by --include or --exclude", false},
    [GYRE_SKIP_ROBOTS] = {"forbidden by robots.txt", false},
    [GYRE_SKIP_NOFOLLOW] = {"linked from a page that says nofollow", false},
    [GYRE_SKIP_PRIVATE] = {"at a private address; --allow-private allows that", true},
    [GYRE_SKIP_DEPTH] = {"beyond --depth", true},
    [GYRE_SKIP_MAX_PAGES] = {"beyond --max-pages", true},
    [GYRE_SKIP_TOO_LONG] = {"longer than a real page's URL would be", true},
    [GYRE_SKIP_REPEATS] = {"under a path that repeats itself", true},
    [GYRE_SKIP_BAD_URL] = {"not a valid URL", false},
    [GYRE_SKIP_NO_SITEMAP] = {"not a sitemap", false},
};

static void describe(char message[MESSAGE_SIZE], const gyre_fetch_result *result) {
    int used = 0;
    if (result->kind && strcmp(result->kind, "bad_url") == 0 && result->item->entry.line)
        used = sprintf(message, "line %" PRIu64 ": ", result->item->entry.line);
    size_t room = MESSAGE_SIZE - (size_t)used;
    if (!result->error || result->error == -GYRE_ESEED_SKIPPED)
        snprintf(message, room, "It is %s", skip_reasons[result->skip].text);
    else if (result->error != -GYRE_EHTTP_STATUS)
        snprintf(message + used, room, "%s%s", gyre_strerror(result->error),
                 advice_for(result->error));
    else
        snprintf(message, room, "HTTP %d", result->status);
}

/* JSON cannot hold bytes that are not UTF-8. */
static json_t *json_text(gyre_slice text) {
    char safe[SHOWN_SIZE];
    return json_stringn(text.data, text.size)
               ?: json_string(make_printable(safe, sizeof safe, text));
}

/* The result lasts until the next call. */
static gyre_slice shown_url(struct reporter *self, gyre_slice url, bool valid) {
    return hide_password(self->scratch, (gyre_slice){url.data, min_size(url.size, GYRE_URL_MAX)},
                         valid);
}

static json_t *json_url(struct reporter *self, gyre_slice url, bool valid) {
    return json_text(shown_url(self, url, valid));
}

static int append_json(const char *text, size_t size, void *line) {
    return gyre_buffer_append(line, text, size);
}

/* What the list gave is repeated, so that the line can be fed back in; what was `faulty` there must
 * then fail again. */
static bool add_text(json_t *object, const char *key, gyre_slice text, bool faulty) {
    return (!text.size && !faulty) || json_object_set_new(object, key, json_text(text)) == 0;
}

/* The start of a URL would pass for a whole one. */
static json_t *json_given_url(struct reporter *self, const gyre_fetch_item *item) {
    json_t *url = json_url(self, item->entry.text, item->url != NULL);
    if (!url || item->entry.error != -GYRE_EURL_TOO_LONG) return url;
    json_t *marked = json_sprintf("(too long) %s", json_string_value(url));
    json_decref(url);
    return marked;
}

static json_t *json_referrers(struct reporter *self, const gyre_fetch_result *result) {
    json_t *list = json_array();
    for (size_t i = 0; list && i < result->referrer_count; i++) {
        const gyre_referrer *each = &result->referrers[i];
        json_t *object = json_pack("{s:o, s:I, s:o}", "page", json_text(each->page), "line",
                                   (json_int_t)each->line, "link",
                                   json_url(self, each->link, result->item->url));
        if (json_array_append_new(list, object) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

/* A missing fragment has no trail. */
static bool add_crawl_fields(struct reporter *self, json_t *object,
                             const gyre_fetch_result *result) {
    const gyre_trail *trail = result->item->entry.trail;
    gyre_slice referrer = trail ? trail->referrer : result->referrers[0].page;
    json_t *fields = json_pack(
        "{s:o, s:o, s:s?}", "depth", trail ? json_integer(trail->depth) : json_null(), "referrer",
        referrer.size ? json_text(referrer) : json_null(), "skipped", gyre_skip_name(result->skip));
    return json_object_update_new(object, fields) == 0 &&
           (!self->listing || !result->error ||
            json_object_set_new(object, "referrers", json_referrers(self, result)) == 0);
}

static int put_json_line(struct reporter *self, const gyre_fetch_result *result,
                         const char *message) {
    const gyre_fetch_item *item = result->item;
    json_t *object = json_pack(
        "{s:o, s:o, s:b, s:i, s:I, s:o, s:i, s:I, s:s?, s:s?}", "url", json_given_url(self, item),
        "final_url", item->url ? json_url(self, result->final_url, true) : json_null(), "ok",
        !result->error && !result->skip, "status", result->status, "bytes",
        (json_int_t)result->bytes, "path",
        result->path ? json_text(slice_of(result->path)) : json_null(), "attempts",
        (int)item->attempts, "ms", (json_int_t)(result->elapsed / GYRE_MSEC(1)), "error",
        result->kind, "message", message);
    if ((self->crawls && !add_crawl_fields(self, object, result)) ||
        (result->error == -GYRE_ELIST_SKIPPED &&
         !add_text(object, "skipped", SLICE("earlier"), false)) ||
        !add_text(object, "out", item->entry.out, result->error == -GYRE_ELIST_OUT) ||
        !add_text(object, "sha256", item->entry.sha256, result->error == -GYRE_ELIST_SHA256)) {
        json_decref(object);
        return -ENOMEM;
    }
    gyre_buffer *line = NULL;
    /* In ASCII, so that a report on a terminal is only text. */
    bool made =
        object &&
        json_dump_callback(object, append_json, &line, JSON_COMPACT | JSON_ENSURE_ASCII) == 0 &&
        gyre_buffer_append(&line, "\n", 1) == 0;
    int err = made ? outlet_put(self->report, gyre_buffer_bytes(line)) : -ENOMEM;
    gyre_buffer_free(line);
    json_decref(object);
    return err;
}

static void say(struct reporter *self, const gyre_fetch_result *result, const char *message) {
    char url[SHOWN_SIZE], size[QUANTITY_SIZE], tries[32] = "", status[16] = "kept";
    const gyre_fetch_item *item = result->item;
    make_printable(url, sizeof url, shown_url(self, item->entry.text, item->url != NULL));
    if (result->status) sprintf(status, "%d", result->status);
    if (item->attempts > 1) sprintf(tries, ", after %u tries", item->attempts);
    if (result->skip && !result->error)
        console_say(self->console, "skipped %s (%s)", url, gyre_skip_name(result->skip));
    else if (result->redirects && !message)
        console_say(self->console, "%s %s -> %.*s", status, url, (int)result->final_url.size,
                    result->final_url.data);
    else if (message)
        console_say(self->console, "gyre: %s: %s (%s%s)", url, message, result->kind, tries);
    else
        console_say(self->console, "%s %s, %s%s%s%s", status, url,
                    format_bytes(size, (double)result->bytes), tries, result->path ? " -> " : "",
                    result->path ?: "");
}

static void list_finding(struct reporter *self, const gyre_fetch_result *result,
                         const char *message) {
    const gyre_fetch_item *item = result->item;
    gyre_slice url = shown_url(self, item->entry.text, item->url != NULL);
    char shown[SHOWN_SIZE];
    console_say(self->listing, "%s: %s", make_printable(shown, sizeof shown, url), message);
    for (size_t i = 0; i < result->referrer_count; i++) {
        const gyre_referrer *each = &result->referrers[i];
        gyre_slice own = {item->entry.text.data,
                          item->entry.text.size - (item->url ? item->url->fragment.size : 0)};
        gyre_slice link = slice_equal(each->link, own) ? SLICE("") : each->link;
        console_say(self->listing, "    %.*s line %" PRIu64 "%s%.*s", (int)each->page.size,
                    each->page.data, each->line, link.size ? ", through " : "", (int)link.size,
                    link.data);
        outlet_wait_for_room(&self->listing->outlet);
    }
}

int report_result(void *reporter, const gyre_fetch_result *result) {
    struct reporter *self = reporter;
    bool failed = result->error && result->error != -ECANCELED;
    if (!result->error) self->skips[result->skip]++;
    if (!self->report && !self->verbose && !failed) return 0;
    char text[MESSAGE_SIZE], *message = result->error || result->skip ? text : NULL;
    if (message) describe(message, result);
    int err = self->report ? put_json_line(self, result, message) : 0;
    if (failed && self->listing) {
        list_finding(self, result, message);
    } else if (failed || self->verbose) {
        say(self, result, message);
        outlet_wait_for_room(&self->console->outlet); /* the fetch can do without its messages */
    }
    return err || !self->report ? err : outlet_wait_for_room(self->report);
}

void report_limits(struct reporter *self) {
    for (size_t i = 0; i < GYRE_SKIP_KINDS; i++)
        if (self->skips[i] && skip_reasons[i].is_limit)
            console_say(self->console, "gyre: left out %" PRIu64 " URL%s %s", self->skips[i],
                        self->skips[i] == 1 ? "" : "s", skip_reasons[i].text);
}
