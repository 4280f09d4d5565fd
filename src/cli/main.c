#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"
#include "cli/cli.h"
#include "cli/text.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"fetch", fetch_command, "download URLs in parallel"},
    {"crawl", crawl_command, "mirror a site, or check its links"},
    {"status", status_command, "show or remove a job that workers share"},
    {"serve", serve_command, "serve a folder over HTTP"},
    {"load", load_command, "measure a server under load"},
    {"info", info_command, "show the back end in use here, and why"},
};

int complain(const char *format, ...) {
    char message[1024], hidden[sizeof message + 3], safe[2][4 * sizeof message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    /* A URL may have been given where something else belongs. */
    const char *url = strchr(message, '@') ? strstr(message, "://") : NULL;
    gyre_slice lead = slice_between(message, url ?: strchr(message, '\0'));
    gyre_slice rest = hide_password(hidden, slice_of(slice_end(lead)), false);
    fprintf(stderr, "gyre: %s%s\n", make_printable(safe[0], sizeof safe[0], lead),
            make_printable(safe[1], sizeof safe[1], rest));
    return EXIT_USAGE;
}

gyre_loop *open_loop(const struct common_settings *settings) {
    gyre_loop *loop;
    int err = gyre_loop_new(&loop, &(gyre_loop_options){.backend = settings->backend});
    if (!err) return loop;
    gyre_backend asked = settings->backend;
    if (!asked) gyre_backend_parse(&asked, getenv("GYRE_BACKEND") ?: "");
    if (err != -GYRE_ESETTING && asked == GYRE_BACKEND_URING)
        complain("io_uring is not available here (%s); use --backend auto or epoll",
                 gyre_strerror(err));
    else
        complain("cannot start: %s", gyre_strerror(err));
    return NULL;
}

static void print_usage(FILE *out) {
    fputs("Usage: gyre COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs(
        "\n'gyre COMMAND --help' lists a command's options. 'gyre --version' gives the version.\n",
        out);
}

/* Or a file of ours would take the number of a closed standard stream, and get its text. Each is
 * opened the wrong way round, so that using it still fails. */
static void fill_standard_streams(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    fill_standard_streams();
    signal(DUMP_SIGNAL, SIG_IGN); /* wherever there is no loop to answer it */
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, commands[i].name) == 0) return commands[i].run(argc - 1, argv + 1);
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        printf("gyre %s\n", gyre_version());
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        print_usage(stdout);
    else
        return complain("unknown command '%s'; see gyre --help", word);
    return 0;
}
