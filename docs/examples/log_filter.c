/* Prints the first COUNT lines of its input that have WORD, and reads no further. Three generators
 * are chained, with no event loop. Usage: log_filter WORD COUNT <LOG */
#include <gyre.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each line is lent until the next is asked for. */
static int read_lines(gyre_generator *self, void *file) {
    char *line = NULL;
    size_t capacity = 0;
    int err = 0;
    while (!err && getline(&line, &capacity, file) >= 0)
        err = gyre_generator_yield(self, line, NULL);
    if (!err && !feof(file)) err = -errno;
    free(line); /* closing the generator early leads here too */
    return err;
}

struct grep {
    gyre_generator *source;
    const char *word;
};

static int grep(gyre_generator *self, void *arg) {
    struct grep *filter = arg;
    void *line;
    int status;
    while ((status = gyre_generator_next(filter->source, &line)) == 1) {
        int err = strstr(line, filter->word) ? gyre_generator_yield(self, line, NULL) : 0;
        if (err) return err;
    }
    return status;
}

struct head {
    gyre_generator *source;
    long count;
};

static int head(gyre_generator *self, void *arg) {
    struct head *filter = arg;
    void *line;
    int status = 0;
    while (filter->count-- > 0 && (status = gyre_generator_next(filter->source, &line)) == 1) {
        int err = gyre_generator_yield(self, line, NULL);
        if (err) return err;
    }
    return status < 0 ? status : 0;
}

static int print_matches(const char *word, long count) {
    gyre_generator *lines = gyre_generator_new(read_lines, stdin);
    gyre_generator *matches = gyre_generator_new(grep, &(struct grep){lines, word});
    gyre_generator *first = gyre_generator_new(head, &(struct head){matches, count});

    void *line;
    int status;
    while ((status = gyre_generator_next(first, &line)) == 1)
        fputs(line, stdout);

    gyre_generator_close(first);
    gyre_generator_close(matches);
    gyre_generator_close(lines);
    return status;
}

int main(int argc, char **argv) {
    char *end = NULL;
    long count = argc == 3 ? strtol(argv[2], &end, 10) : 0;
    if (count <= 0 || *end) {
        fputs("usage: log_filter WORD COUNT <LOG\n", stderr);
        return 2;
    }
    int err = print_matches(argv[1], count);
    if (err) fprintf(stderr, "log_filter: %s\n", gyre_strerror(err));
    return err != 0;
}
