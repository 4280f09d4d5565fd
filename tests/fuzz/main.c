/* fuzz TARGET [CORPUS | FILE...] [LIBFUZZER OPTION...]. A corpus is given the target's seeds. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "fuzz.h"

static const struct target *chosen;

static void plant_seeds(const char *corpus) {
    mkdir(corpus, 0777);
    for (size_t i = 0; chosen->seeds[i]; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%zu", corpus, i);
        FILE *file = fopen(path, "w");
        if (!file && errno == ENOTDIR) return;
        require(file && fputs(chosen->seeds[i], file) >= 0 && fclose(file) == 0);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    char **words = *arguments;
    for (const struct target *const *each = targets; *each && *count > 1; each++)
        if (strcmp(words[1], (*each)->name) == 0) chosen = *each;
    require(chosen);
    if (*count > 2 && words[2][0] != '-') plant_seeds(words[2]);
    words[1] = words[0];
    ++*arguments;
    --*count;
    return 0;
}

/* Lets a short input reach the limits: the first "@@@@" DIGIT UNIT "@" stands for as many UNITs as
 * fit in 512 << DIGIT bytes. */
static gyre_buffer *stretched(gyre_slice input) {
    gyre_buffer *result = NULL;
    const char *mark = memmem(input.data, input.size, "@@@@", 4), *end = slice_end(input);
    const char *unit_end =
        mark && end - mark > 6 ? memchr(mark + 6, '@', (size_t)(end - mark - 6)) : NULL;
    if (unit_end && mark[4] >= '0' && mark[4] <= '9') {
        gyre_slice unit = slice_between(mark + 5, unit_end);
        append(&result, slice_between(input.data, mark));
        for (size_t count = (512U << (mark[4] - '0')) / unit.size; count; count--)
            append(&result, unit);
        input = slice_between(unit_end + 1, end);
    }
    append(&result, input);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gyre_buffer *buffer = stretched((gyre_slice){(const char *)data, size});
    gyre_slice input = exact_copy(gyre_buffer_bytes(buffer));
    gyre_buffer_free(buffer);
    chosen->check(input);
    free_copy(input);
    return 0;
}
