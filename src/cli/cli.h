/* What the subcommands share. */
#ifndef GYRE_CLI_CLI_H
#define GYRE_CLI_CLI_H

#include <gyre.h>
#include <signal.h>

enum {
    EXIT_SOME_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_SIGNAL_BASE = 128
};

/* The options that every subcommand takes. */
struct common_settings {
    gyre_backend backend;
    bool quiet, verbose;
};

/* Each gets the arguments from its own name on, and returns the exit status. */
int fetch_command(int argc, char **argv);
int crawl_command(int argc, char **argv);
int serve_command(int argc, char **argv);
int load_command(int argc, char **argv);
int status_command(int argc, char **argv);
int info_command(int argc, char **argv);

/* Prints "gyre: " and the message, made safe for a terminal, and returns EXIT_USAGE. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes this thread's loop answer DUMP_SIGNAL, and trace itself if GYRE_TRACE is set. */
#define DUMP_SIGNAL SIGUSR1
void offer_inspection(void);

/* Creates the loop, or says why not and returns NULL. */
gyre_loop *open_loop(const struct common_settings *settings);

#endif
