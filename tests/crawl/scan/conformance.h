/* Finds the public test data that $GYRE_CONFORMANCE_DIR holds. */
#ifndef GYRE_TESTS_CRAWL_SCAN_CONFORMANCE_H
#define GYRE_TESTS_CRAWL_SCAN_CONFORMANCE_H

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    EXIT_SKIPPED = 77
};

/* Runs a test whose state is a glob_t of the files that match `pattern`. */
static inline int run_on_files(const char *pattern, struct CMUnitTest test) {
    const char *folder = getenv("GYRE_CONFORMANCE_DIR");
    if (!folder || !*folder) {
        printf("Skipped: GYRE_CONFORMANCE_DIR does not name the folder that holds %s.\n", pattern);
        return EXIT_SKIPPED;
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    glob_t files;
    if (glob(path, 0, NULL, &files)) {
        fprintf(stderr, "Nothing matches %s.\n", path);
        return EXIT_FAILURE;
    }
    test.initial_state = &files;
    const struct CMUnitTest tests[] = {test};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    globfree(&files);
    return failures;
}

#endif
