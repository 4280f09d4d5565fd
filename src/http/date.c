#include <gyre/http1.h>
#include <stdio.h>
#include <time.h>

#include "http/http1_text.h"

/* A part that has not been found is -1. */
struct date {
    int year, month, day, hour, minute, second;
};

static bool is_delimiter(char c) {
    return c == '\t' || (c >= ' ' && c <= '/') || (c >= ';' && c <= '@') ||
           (c >= '[' && c <= '`') || (c >= '{' && c <= '~');
}

static gyre_slice take_token(gyre_slice *text) {
    while (text->size && is_delimiter(text->data[0]))
        *text = slice_skip(*text, 1);
    const char *start = text->data;
    while (text->size && !is_delimiter(text->data[0]))
        *text = slice_skip(*text, 1);
    return slice_between(start, text->data);
}

/* Returns -1 unless the count of leading digits is within the bounds. */
static int take_number(gyre_slice *text, size_t fewest, size_t most) {
    gyre_slice digits = http_take_all(text, HTTP_DIGIT);
    if (digits.size < fewest || digits.size > most) return -1;
    int number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + (digits.data[i] - '0');
    return number;
}

static int number_of(gyre_slice token, size_t fewest, size_t most) {
    return take_number(&token, fewest, most);
}

static bool read_time(struct date *date, gyre_slice token) {
    int parts[3];
    for (int i = 0; i < 3; i++)
        if ((i && !slice_take(&token, SLICE(":"))) || (parts[i] = take_number(&token, 1, 2)) < 0)
            return false;
    date->hour = parts[0];
    date->minute = parts[1];
    date->second = parts[2];
    return true;
}

static int month_of(gyre_slice token) {
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};
    for (int month = 0; month < 12 && token.size >= 3; month++)
        if (slice_equal_any_case((gyre_slice){token.data, 3}, slice_of(names[month]))) return month;
    return -1;
}

bool gyre_http_date_parse(int64_t *seconds, gyre_slice text) {
    struct date date = {-1, -1, -1, -1, -1, -1};
    while (text.size) {
        gyre_slice token = take_token(&text);
        if (date.hour < 0 && read_time(&date, token)) continue;
        if (date.day < 0 && (date.day = number_of(token, 1, 2)) >= 0) continue;
        if (date.month < 0 && (date.month = month_of(token)) >= 0) continue;
        if (date.year < 0) date.year = number_of(token, 2, 4);
    }
    if (date.year >= 0 && date.year < 100) date.year += date.year < 70 ? 2000 : 1900;
    if (date.year < 1601 || date.month < 0 || date.day < 1 || date.hour < 0 || date.hour > 23 ||
        date.minute > 59 || date.second > 59)
        return false;
    struct tm midnight = {.tm_year = date.year - 1900, .tm_mon = date.month, .tm_mday = date.day};
    int64_t start = timegm(&midnight);
    if (midnight.tm_mday != date.day) return false; /* the month has no such day */
    *seconds = start + date.hour * 3600 + date.minute * 60 + date.second;
    return true;
}

char *gyre_http_date_format(int64_t seconds, char text[GYRE_HTTP_DATE_SIZE]) {
    const int64_t first = -11644473600, last = 253402300799;
    time_t time = seconds < first ? first : seconds > last ? last : seconds;
    struct tm parts;
    gmtime_r(&time, &parts);
    /* strftime would name the day and the month in the program's language. */
    const char *day = &"SunMonTueWedThuFriSat"[3 * parts.tm_wday];
    const char *month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * parts.tm_mon];
    int size = snprintf(text, GYRE_HTTP_DATE_SIZE, "%.3s, %02d %.3s ", day, parts.tm_mday, month);
    strftime(text + size, GYRE_HTTP_DATE_SIZE - (size_t)size, "%Y %H:%M:%S GMT", &parts);
    return text;
}
