/* The results, for people. */
#include <inttypes.h>

#include "base/util.h"
#include "cli/load/load.h"

#define BAR "########################################"

const struct percentile shown_percentiles[] = {
    {"p50", "p50", 50},      {"p90", "p90", 90},  {"p99", "p99", 99},
    {"p999", "p99.9", 99.9}, {"max", "max", 100}, {NULL, NULL, 0},
};

double outcome_seconds(const struct load_outcome *outcome) {
    return (double)(outcome->results->ended - outcome->results->started) / 1e9;
}

double outcome_per_second(const struct load_outcome *outcome, uint64_t count) {
    double seconds = outcome_seconds(outcome);
    return seconds > 0 ? (double)count / seconds : 0;
}

char *format_latency(char out[QUANTITY_SIZE], int64_t nanoseconds) {
    static const char *const units[] = {"us", "ms", "s"};
    double value = (double)nanoseconds / 1e3;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    snprintf(out, QUANTITY_SIZE, value < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
    return out;
}

/* 1, 2, 5, 10, 20, ... */
static int64_t next_edge(int64_t edge) {
    int64_t digit = edge;
    while (digit >= 10)
        digit /= 10;
    return digit == 2 ? edge / 2 * 5 : edge * 2;
}

static void print_histogram(FILE *out, const gyre_histogram *latency) {
    uint64_t below = 0;
    for (int64_t edge = GYRE_USEC(1); below < latency->count; edge = next_edge(edge)) {
        uint64_t up_to = gyre_histogram_count_up_to(latency, edge), count = up_to - below;
        if (!up_to) continue;
        below = up_to;
        double share = (double)count / (double)latency->count;
        int width = count ? 1 + (int)(share * (sizeof BAR - 2)) : 0;
        char label[QUANTITY_SIZE];
        fprintf(out, "  <= %6s %11" PRIu64 " %6.2f%%%s%.*s\n", format_latency(label, edge), count,
                100 * share, width ? " " : "", width, BAR);
    }
}

static void print_latency(FILE *out, const struct load_outcome *outcome) {
    const gyre_histogram *latency = &outcome->results->latency;
    fprintf(out, "\nLatency, from when each request was %s:\n ",
            outcome->options->rate > 0 ? "due" : "sent");
    for (const struct percentile *each = shown_percentiles; each->key; each++) {
        char value[QUANTITY_SIZE];
        fprintf(out, " %s %s%s", each->label,
                format_latency(value, gyre_histogram_percentile(latency, each->percent)),
                each[1].key ? "," : "\n\n");
    }
    print_histogram(out, latency);
}

void print_failures(FILE *out, const gyre_load_report *results) {
    static const char *const meanings[GYRE_LOAD_FAILURE_KINDS] = {
        [GYRE_LOAD_HTTP] = "The status was 400 or more",
        [GYRE_LOAD_UNSENT] = "No connection came free in time",
        [GYRE_LOAD_INTERRUPTED] = "Unanswered when the run stopped",
    };
    for (gyre_load_failure kind = 0; kind < GYRE_LOAD_FAILURE_KINDS; kind++)
        if (results->failures[kind].count)
            fprintf(out, "  %s: %" PRIu64 " (%s)\n", gyre_load_failure_name(kind),
                    results->failures[kind].count,
                    meanings[kind] ?: gyre_strerror(results->failures[kind].last_error));
}

void print_summary(FILE *out, const struct load_outcome *outcome) {
    const gyre_load_report *results = outcome->results;
    char time[QUANTITY_SIZE], bytes[QUANTITY_SIZE];
    fprintf(out, "%" PRIu64 " requests in %s: %.*f a second, %s/s received\n", results->responses,
            format_duration(time, outcome_seconds(outcome)), results->responses < 1000,
            outcome_per_second(outcome, results->responses),
            format_bytes(bytes, outcome_per_second(outcome, results->bytes)));
    fprintf(out, "Connections: %u at once, %" PRIu64 " in all\n", results->most_open,
            results->connects);
    for (size_t status = 0; status < COUNT_OF(results->statuses); status++)
        if (results->statuses[status])
            fprintf(out, "Status %zu: %" PRIu64 "\n", status, results->statuses[status]);
    fprintf(out, "Errors: %" PRIu64 "\n", results->errors);
    print_failures(out, results);
    if (results->latency.count) print_latency(out, outcome);
}
