#include "http/url_host.h"

#include "base/utf8.h"
#include "base/util.h"
#include "http/url_text.h"

#include <arpa/inet.h>
#include <gyre/error.h>
#include <gyre/url.h>
#include <idn2.h>

_Static_assert(IDN2_DOMAIN_MAX_LENGTH < URL_IDN_GROWTH, "an encoded name must fit");

enum {
    IPV6_PIECES = 8
};

/* Finds the first of the longest runs of two or more zeros. Returns its length, or 0. */
static size_t find_zero_run(const uint16_t pieces[IPV6_PIECES], size_t *start) {
    size_t longest = 0, length = 0;
    for (size_t i = 0; i < IPV6_PIECES; i++) {
        length = pieces[i] ? 0 : length + 1;
        if (length > longest && length > 1) {
            longest = length;
            *start = i + 1 - length;
        }
    }
    return longest;
}

/* inet_pton reads the standard's grammar, but inet_ntop would write some addresses dotted. */
static ssize_t write_ipv6(char *out, gyre_slice bracketed) {
    if (!slice_ends_with(bracketed, SLICE("]"))) return -GYRE_EURL_HOST;
    gyre_slice text = {bracketed.data + 1, bracketed.size - 2};
    char terminated[INET6_ADDRSTRLEN];
    if (text.size >= sizeof terminated || memchr(text.data, 0, text.size)) return -GYRE_EURL_HOST;
    *slice_copy(terminated, text) = '\0';
    uint16_t pieces[IPV6_PIECES];
    if (inet_pton(AF_INET6, terminated, pieces) != 1) return -GYRE_EURL_HOST;

    size_t run_start = IPV6_PIECES, run_length = find_zero_run(pieces, &run_start);
    char *at = out;
    *at++ = '[';
    for (size_t i = 0; i < IPV6_PIECES; i++) {
        if (i == run_start) {
            at = slice_copy(at, i ? SLICE(":") : SLICE("::"));
            i += run_length - 1;
            continue;
        }
        at = url_write_number(at, ntohs(pieces[i]), 16);
        if (i < IPV6_PIECES - 1) *at++ = ':';
    }
    *at++ = ']';
    return at - out;
}

/* Takes a decimal, 0octal or 0xhex number that fills a label. Returns -1 if there is none, and
 * some value above UINT32_MAX for all that are. */
static inline int64_t take_ipv4_number(gyre_slice *text) {
    const char *at = text->data, *end = slice_end(*text);
    if (at == end || *at == '.') return -1;
    unsigned base = *at == '0' ? 8 : 10;
    if (slice_starts_with(*text, SLICE("0x"))) {
        base = 16;
        at += 2;
    }
    int64_t number = 0;
    for (; at < end && *at != '.'; at++) {
        unsigned digit = url_digit_value(*at);
        if (digit >= base) return -1;
        if (number <= UINT32_MAX) number = number * base + digit;
    }
    *text = slice_between(at, end);
    return number;
}

/* Such a name is an IPv4 address or an error, never a domain. */
static bool ends_in_number(gyre_slice name) {
    const char *end = slice_end(name), *start = end;
    bool all_digits = true;
    for (; start > name.data && start[-1] != '.'; start--)
        all_digits &= url_digit_value(start[-1]) < 10;
    gyre_slice label = slice_between(start, end);
    return label.size && (all_digits || take_ipv4_number(&label) >= 0);
}

/* Each number is one byte, except that the last fills all that remain. `out` may be text.data. */
static ssize_t write_ipv4(char *out, gyre_slice text) {
    uint32_t address = 0;
    for (int bits_left = 32;; bits_left -= 8) {
        int64_t number = take_ipv4_number(&text);
        if (number < 0 || number >> bits_left) return -GYRE_EURL_HOST;
        if (!text.size) {
            address |= (uint32_t)number;
            break;
        }
        if (number > 255 || bits_left == 8) return -GYRE_EURL_HOST;
        address |= (uint32_t)number << (bits_left - 8);
        text = slice_skip(text, 1);
    }

    char *at = out;
    for (int shift = 24; shift; shift -= 8) {
        at = url_write_number(at, address >> shift & 255, 10);
        *at++ = '.';
    }
    return url_write_number(at, address & 255, 10) - out;
}

/* Sharp s, final sigma and the joiners, which transitional processing turns into another name. */
static bool has_deviation(const char *name) {
    static const char *const deviations[] = {"\u00df", "\u03c2", "\u200c", "\u200d"};
    for (size_t i = 0; i < COUNT_OF(deviations); i++)
        if (strstr(name, deviations[i])) return true;
    return false;
}

/* Replaces a UTF-8 name with its ASCII form. */
static ssize_t encode_idn(char *name, size_t size) {
    if (memchr(name, 0, size)) return -GYRE_EURL_HOST;
    name[size] = '\0';
    char *ascii = NULL;
    int status = idn2_to_ascii_8z(name, &ascii, IDN2_NONTRANSITIONAL);
    /* Browsers allow symbols and emoji, which libidn2 does only in its transitional mode. */
    if (status == IDN2_DISALLOWED && !has_deviation(name))
        status = idn2_to_ascii_8z(name, &ascii, IDN2_TRANSITIONAL);
    if (status != IDN2_OK) return status == IDN2_MALLOC ? -ENOMEM : -GYRE_EURL_HOST;

    size = strlen(ascii);
    if (size < URL_IDN_GROWTH) memcpy(name, ascii, size);
    idn2_free(ascii);
    return size < URL_IDN_GROWTH ? (ssize_t)size : -GYRE_EURL_HOST;
}

static ssize_t write_decoded(char *out, gyre_slice text) {
    gyre_slice name = {out, gyre_percent_decode(out, text)};
    if (!(url_classes_in(name) & URL_NON_ASCII)) return (ssize_t)name.size;
    return utf8_is_valid(name) ? encode_idn(out, name.size) : -GYRE_EURL_HOST;
}

ssize_t gyre__url_write_host(char *out, gyre_slice text) {
    if (slice_starts_with(text, SLICE("["))) return write_ipv6(out, text);

    gyre_slice name = {out, text.size};
    unsigned classes = url_classes_in(text);
    if (classes & (URL_PERCENT | URL_NON_ASCII)) {
        ssize_t size = write_decoded(out, text);
        if (size < 0) return size;
        name.size = (size_t)size;
        classes = url_classes_in(name);
    } else {
        slice_copy(out, text);
    }
    if (!name.size || (classes & URL_NOT_IN_DOMAIN)) return -GYRE_EURL_HOST;
    if (classes & URL_UPPER_CASE)
        for (size_t i = 0; i < name.size; i++)
            out[i] = ascii_lower(out[i]);

    gyre_slice labels = {out, name.size - slice_ends_with(name, SLICE("."))};
    return ends_in_number(labels) ? write_ipv4(out, labels) : (ssize_t)name.size;
}
