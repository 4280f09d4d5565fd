/* The conditions, and GYRE_SIM: "latency=20ms,resets=0.01,trace". */
#include <gyre/error.h>
#include <stdlib.h>

#include "base/setting.h"
#include "selector/sim/sim.h"

#define LONGEST_TIME GYRE_SEC(365 * 24 * 3600)

enum {
    DEFAULT_WINDOW = 256 * 1024,
    LARGEST_WINDOW = 1 << 30,
};

enum unit {
    CHANCE,
    TIME,
    BYTES
};

#define FIELD(name, unit)                                                                          \
    { #name, offsetof(gyre_sim_conditions, name), unit }

static const struct field {
    const char *name;
    size_t offset;
    enum unit unit;
} fields[] = {
    FIELD(latency, TIME),    FIELD(short_io, CHANCE), FIELD(resets, CHANCE),
    FIELD(refusals, CHANCE), FIELD(losses, CHANCE),   FIELD(partitions, CHANCE),
    FIELD(outage, TIME),     FIELD(shuffle, CHANCE),  FIELD(window, BYTES),
};

static bool is_in_range(enum unit unit, double value) {
    return value >= 0 && value <= (unit == CHANCE ? 1
                                   : unit == TIME ? (double)LONGEST_TIME
                                                  : LARGEST_WINDOW);
}

static double value_of(const gyre_sim_conditions *conditions, const struct field *field) {
    const void *place = (const char *)conditions + field->offset;
    return field->unit == CHANCE ? *(const double *)place
           : field->unit == TIME ? (double)*(const int64_t *)place
                                 : (double)*(const size_t *)place;
}

static int apply(struct sim *sim, const gyre_sim_conditions *conditions) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!is_in_range(fields[i].unit, value_of(conditions, &fields[i]))) return -EINVAL;
    sim->conditions = *conditions;
    sim->conditions.outage = conditions->outage ?: GYRE_SEC(60);
    sim->conditions.window = conditions->window ?: DEFAULT_WINDOW;
    return 0;
}

int gyre_sim_set_conditions(const gyre_sim_conditions *conditions) {
    return gyre__sim ? apply(gyre__sim, conditions) : -ENOTSUP;
}

/* Not strtod, whose decimal point depends on the locale. Returns -1 without a digit. */
static double take_number(gyre_slice *text) {
    double digits = 0, divisor = 1;
    bool any = false;
    for (bool fraction = false; text->size; *text = slice_skip(*text, 1)) {
        char c = text->data[0];
        if (c == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (c < '0' || c > '9') break;
        digits = 10 * digits + (c - '0');
        if (fraction) divisor *= 10;
        any = true;
    }
    return any ? digits / divisor : -1;
}

static bool set_field(gyre_sim_conditions *conditions, const struct field *field, gyre_slice text) {
    double value = take_number(&text);
    if (field->unit == TIME) {
        double scale = slice_take(&text, SLICE("us"))   ? 1e3
                       : slice_take(&text, SLICE("ms")) ? 1e6
                                                        : 1e9;
        if (scale == 1e9) slice_take(&text, SLICE("s"));
        value *= scale;
    }
    if (text.size || !is_in_range(field->unit, value)) return false;
    if (field->unit == BYTES && value != (double)(size_t)value) return false;
    void *place = (char *)conditions + field->offset;
    if (field->unit == CHANCE) *(double *)place = value;
    if (field->unit == TIME) *(int64_t *)place = (int64_t)value;
    if (field->unit == BYTES) *(size_t *)place = (size_t)value;
    return true;
}

static int take_word(struct sim *sim, gyre_sim_conditions *conditions, gyre_slice word) {
    static const char *const ranges[] = {
        [CHANCE] = "a chance from 0 to 1 there",
        [TIME] = "a time in us, ms or s there, of at most a year",
        [BYTES] = "a number of bytes there, of at most 2^30",
    };
    if (slice_equal(word, SLICE("trace"))) {
        sim->tracing = true;
        return 0;
    }
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        gyre_slice rest = word;
        if (!slice_take(&rest, slice_of(field->name)) || !slice_take(&rest, SLICE("="))) continue;
        if (set_field(conditions, field, rest)) return 0;
        return gyre__refuse_setting("GYRE_SIM", ranges[field->unit], word);
    }
    return gyre__refuse_setting("GYRE_SIM", "trace, and conditions such as latency=20ms", word);
}

int gyre__sim_read_conditions(struct sim *sim) {
    gyre_sim_conditions conditions = {.latency = GYRE_MSEC(1), .short_io = 0.1};
    for (const char *words = secure_getenv("GYRE_SIM") ?: ""; *(words += strspn(words, ", "));) {
        gyre_slice word = {words, strcspn(words, ", ")};
        int err = take_word(sim, &conditions, word);
        if (err) return err;
        words += word.size;
    }
    return apply(sim, &conditions);
}
