/* The results, for scripts. */
#include <jansson.h>

#include "base/util.h"
#include "cli/load/load.h"

/* Takes over both. Without memory for either, `*object` becomes NULL and stays so. */
static void put(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) == 0) return;
    json_decref(*object);
    *object = NULL;
}

static json_t *count_of(uint64_t count) {
    return json_integer((json_int_t)count);
}

static json_t *statuses_of(const gyre_load_report *results) {
    json_t *object = json_object();
    for (size_t status = 0; status < COUNT_OF(results->statuses); status++) {
        if (!results->statuses[status]) continue;
        char key[QUANTITY_SIZE];
        snprintf(key, sizeof key, "%zu", status);
        put(&object, key, count_of(results->statuses[status]));
    }
    return object;
}

static json_t *failures_of(const gyre_load_report *results) {
    json_t *object = json_object();
    for (gyre_load_failure kind = 0; kind < GYRE_LOAD_FAILURE_KINDS; kind++)
        if (results->failures[kind].count)
            put(&object, gyre_load_failure_name(kind), count_of(results->failures[kind].count));
    return object;
}

/* Null and not 0 where nothing was measured, which a script could take for fast. */
static json_t *milliseconds(const gyre_histogram *latency, double nanoseconds) {
    return latency->count ? json_real(nanoseconds / 1e6) : json_null();
}

static json_t *latency_of(const gyre_histogram *latency) {
    json_t *object = json_object();
    put(&object, "min", milliseconds(latency, (double)latency->min));
    put(&object, "mean", milliseconds(latency, latency->sum / (double)(latency->count ?: 1)));
    for (const struct percentile *each = shown_percentiles; each->key; each++)
        put(&object, each->key,
            milliseconds(latency, (double)gyre_histogram_percentile(latency, each->percent)));
    return object;
}

bool print_json(FILE *out, const struct load_outcome *outcome) {
    const gyre_load_report *results = outcome->results;
    json_t *object = json_object();
    put(&object, "requests", count_of(results->responses));
    put(&object, "errors", count_of(results->errors));
    put(&object, "errors_by_kind", failures_of(results));
    put(&object, "seconds", json_real(outcome_seconds(outcome)));
    put(&object, "rps", json_real(outcome_per_second(outcome, results->responses)));
    put(&object, "bytes", count_of(results->bytes));
    put(&object, "connections", count_of(results->most_open));
    put(&object, "connects", count_of(results->connects));
    put(&object, "statuses", statuses_of(results));
    put(&object, "latency_ms", latency_of(&results->latency));
    put(&object, "stopped", outcome->stopped ? json_string(outcome->stopped) : json_null());
    bool printed = json_dumpf(object, out, JSON_REAL_PRECISION(9)) == 0;
    json_decref(object);
    return printed && fputc('\n', out) != EOF;
}
