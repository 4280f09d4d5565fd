/* The ladder's pages. The body of /N is N in eight digits, over and over. */
#ifndef BENCH_PAGE_H
#define BENCH_PAGE_H

#include "program.h"

#define PAGE_HEAD "HTTP/1.1 200 OK\r\nContent-Length: 1024\r\nConnection: close\r\n\r\n"

enum {
    PAGE_DIGITS = 8,
    PAGE_HEAD_SIZE = sizeof PAGE_HEAD - 1,
    RESPONSE_SIZE = PAGE_HEAD_SIZE + 1024
};

static inline void write_response(char response[RESPONSE_SIZE], size_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%0*zu", PAGE_DIGITS, number);
    memcpy(response, PAGE_HEAD, PAGE_HEAD_SIZE);
    for (size_t at = PAGE_HEAD_SIZE; at < RESPONSE_SIZE; at += PAGE_DIGITS)
        memcpy(response + at, digits, PAGE_DIGITS);
}

#endif
