#include "cli/text.h"

#include <gyre/error.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/utf8.h"
#include "base/util.h"

char *make_printable(char *out, size_t size, gyre_slice text) {
    char *end = out;
    while (text.size && (size_t)(end - out) + sizeof "\\xNN..." <= size) {
        size_t length = utf8_printable_size(text);
        if (length)
            end = slice_copy(end, (gyre_slice){text.data, length});
        else
            end += sprintf(end, "\\x%02x", (unsigned char)text.data[0]);
        text = slice_skip(text, length ?: 1);
    }
    *slice_copy(end, text.size ? SLICE("...") : SLICE("")) = '\0';
    return out;
}

/* A URL that was cut short before its "@" seems to have its password for a port. */
static const char *end_of_false_port(const char *start, const char *end) {
    const char *stop = memchr(start, '/', (size_t)(end - start)) ?: end;
    const char *each = memchr(start, ':', (size_t)(stop - start));
    if (!each || *start == '[') return NULL;
    while (++each < stop && *each >= '0' && *each <= '9')
        continue;
    return each < stop ? stop : NULL;
}

gyre_slice hide_password(char *out, gyre_slice url, bool valid) {
    const char *end = slice_end(url);
    const char *start = memchr(url.data, '/', url.size);
    if (!start || start == url.data || start[-1] != ':') start = url.data;
    while (start < end && *start == '/')
        start++;
    const char *at = NULL;
    for (const char *each = start; each < end && !(valid && strchr("/?#", *each)); each++)
        if (*each == '@') at = each;
    if (!at && !valid && start > url.data) at = end_of_false_port(start, end);
    const char *colon = at ? memchr(start, ':', (size_t)(at - start)) : NULL;
    if (!colon) return url;
    char *hidden = slice_copy(slice_copy(out, slice_between(url.data, colon + 1)), SLICE("***"));
    return slice_between(out, slice_copy(hidden, slice_between(at, end)));
}

char *format_bytes(char out[QUANTITY_SIZE], double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    snprintf(out, QUANTITY_SIZE, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return out;
}

char *format_duration(char out[QUANTITY_SIZE], double seconds) {
    unsigned whole = seconds < 1e9 ? (unsigned)seconds : 1000000000;
    if (seconds < 60)
        snprintf(out, QUANTITY_SIZE, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (seconds < 3600)
        snprintf(out, QUANTITY_SIZE, "%um %02us", whole / 60, whole % 60);
    else
        snprintf(out, QUANTITY_SIZE, "%uh %02um", whole / 3600, whole / 60 % 60);
    return out;
}

const char *advice_for(int error) {
    switch (-error) {
    case GYRE_ELIST_PASSWORD:
        return "; give it with -u";
    case GYRE_EREDIS_PACE:
        return "; give the same --per-host and --delay";
    case GYRE_EREDIS_REMOVING:
        return "; gyre status --remove completes that";
    default:
        return "";
    }
}
