/* linear [TARGET]: looks for input on which a parser takes more than linear time. At each place in
 * each seed it repeats the next few bytes, or the rest of the word or line, to one size and to ten
 * times that, and compares the processor time. */
#include <stdio.h>
#include <time.h>

#include "fuzz.h"

enum {
    USUAL_SIZE = 20000,
    USUAL_URL_SIZE = 6000, /* as ten times that is still allowed */
    WORST_RATIO = 30,      /* linear work gives 10, and quadratic 100 */
    TRIES = 5,
    NOTICEABLE_NS = 2000000,
};

struct shape {
    gyre_slice before, unit, after;
    bool numbered; /* so that no two units are the same */
};

static double nanoseconds_on(const struct target *target, const struct shape *shape, size_t size) {
    gyre_buffer *input = NULL;
    append(&input, shape->before);
    for (unsigned count = 0; gyre_buffer_bytes(input).size < size; count++) {
        char number[16] = "";
        if (shape->numbered) snprintf(number, sizeof number, "%u", count);
        append(&input, (gyre_slice){shape->unit.data, shape->unit.size - 1});
        append(&input, slice_of(number));
        append(&input, slice_skip(shape->unit, shape->unit.size - 1));
    }
    append(&input, shape->after);
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    target->check(gyre_buffer_bytes(input));
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    gyre_buffer_free(input);
    return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

/* Noise can only be told from growth by trying again. */
static bool is_linear(const struct target *target, const struct shape *shape) {
    size_t size = target == &url_target ? USUAL_URL_SIZE : USUAL_SIZE;
    double small = 0, large = 0;
    for (int try = 0; try < TRIES; try++) {
        if ((large = nanoseconds_on(target, shape, 10 * size)) < NOTICEABLE_NS) return true;
        if (large < WORST_RATIO * (small = nanoseconds_on(target, shape, size))) return true;
    }
    printf("%s: %.1f ms, then %.1f ms, repeating%s \"%.*s\" after \"%.*s\"\n", target->name,
           small / 1e6, large / 1e6, shape->numbered ? " and numbering" : "", (int)shape->unit.size,
           shape->unit.data, (int)shape->before.size, shape->before.data);
    return false;
}

static size_t size_through(const char *text, const char *stops) {
    size_t size = strcspn(text, stops);
    return size + !!text[size];
}

static size_t count_slow_shapes(const struct target *target) {
    size_t tried = 0, slow = 0;
    for (const char *const *seed = target->seeds; *seed; seed++) {
        for (const char *at = *seed; *at; at++) {
            bool starts_word = at == *seed || strchr(" \n<>;,./&?\"'(", at[-1]);
            const size_t sizes[] = {1, strnlen(at, 2), size_through(at, " \n;,./=&"),
                                    size_through(at, "\n>)")};
            for (size_t i = 0; i < (starts_word ? 6 : 2); i++, tried++) {
                gyre_slice unit = {at, sizes[i < 4 ? i : i - 2]};
                slow += !is_linear(target, &(struct shape){slice_between(*seed, at), unit,
                                                           slice_of(at), .numbered = i >= 4});
            }
        }
    }
    printf("%s: %zu of %zu shapes take linear time\n", target->name, tried - slow, tried);
    return slow;
}

int main(int argc, char **argv) {
    size_t slow = 0, chosen = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (const struct target *const *each = targets; *each; each++) {
        if (argc > 1 && strcmp(argv[1], (*each)->name) != 0) continue;
        slow += count_slow_shapes(*each);
        chosen++;
    }
    return slow || !chosen;
}
