/* What the cmocka suites share. A test registers itself, and fails if it leaks memory or a
 * descriptor. The back end and its tier come from GYRE_BACKEND and GYRE_DISABLE. */
#ifndef GYRE_TESTS_SUPPORT_TEST_H
#define GYRE_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gyre.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum test_setting {
    WITHOUT_LOOP,
    WITH_LOOP,
    IN_TASK
};

void register_test(const char *name, const char *file, void (*body)(void),
                   enum test_setting setting);

#define DEFINE_TEST(name, setting)                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        register_test(#name, __FILE__, name, setting);                                             \
    }                                                                                              \
    static void name(void)

#define TEST(name) DEFINE_TEST(name, WITHOUT_LOOP)
#define LOOP_TEST(name) DEFINE_TEST(name, WITH_LOOP)
#define TASK_TEST(name) DEFINE_TEST(name, IN_TASK)

void expect_at(intmax_t actual, intmax_t expected, const char *text, const char *file, int line);
void expect_between_at(intmax_t actual, intmax_t least, intmax_t most, const char *text,
                       const char *file, int line);
_Noreturn void fail_at(const char *text, const char *file, int line);

/* These name errors, and tell analysers that a failure does not return. */
#define expect(actual, expected)                                                                   \
    expect_at((intmax_t)(actual), (intmax_t)(expected), #actual, __FILE__, __LINE__)
#define expect_between(actual, least, most)                                                        \
    expect_between_at((intmax_t)(actual), (intmax_t)(least), (intmax_t)(most), #actual, __FILE__,  \
                      __LINE__)
#define expect_ok(call) expect(call, 0)
#define require(condition) ((condition) ? (void)0 : fail_at(#condition, __FILE__, __LINE__))

/* Runs the thread's loop until nothing referenced remains. */
void run_loop(void);

/* Runs turns, sleeping if need be, until `*flag` is not 0. */
void run_until(const int *flag);

/* A callback that adds one to an int. */
void count_call(void *counter);

/* Records a sequence of events as text; each test starts with none. */
void note(const char *event);
void note_call(void *event);
const char *notes(void);

/* Parks until cancelled. */
int sleep_for_ever(void *unused);

/* Polls from a task until `*flag` is not 0. */
void await_flag(const int *flag);

/* Seeded: the same sequence in every run of a test. */
uint32_t random_below(uint32_t limit);
void seed_random(uint64_t seed);

/* Callbacks that cancel their argument. */
void cancel_scope(void *scope);
void cancel_future(void *future);

/* The byte at an offset of a test stream, and that many of them from an offset. */
char pattern_at(size_t offset);
char *make_pattern(size_t size);
bool matches_pattern(const char *data, size_t size, size_t offset);

size_t bytes_allocated(void);
int open_descriptors(void);

/* Makes the Nth allocation from now fail, counting from 1; 0 fails none. */
void fail_allocation(size_t nth);
bool allocation_failed(void);

/* Runs `fn` under gyre_run in a child, which must die of `signal` with `message` on stderr. */
void expect_death(gyre_task_fn fn, int signal, const char *message);

#endif
