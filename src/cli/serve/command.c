/* gyre serve */
#include <gyre/workers.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/util.h"
#include "cli/options.h"
#include "cli/serve/site.h"

#define DEFAULT_ENDPOINT "127.0.0.1:8000"

enum {
    NOTICE_WAIT_MS = 200
};

struct server {
    const char *folder, *endpoint, *certificate, *key, *log_path;
    unsigned workers;
    gyre_http_static_options file_options;
    struct site site;
    struct access_log log;
    gyre_backend backend; /* never AUTO */
    uintmax_t descriptors;
    bool listening;
};

static int read_arguments(struct server *self, int argc, char **argv) {
    const struct option_spec options[] = {
        {'l', "listen", OPTION_TEXT, &self->endpoint, "ADDR:PORT",
         "or unix:PATH; port 0 picks a free one (default " DEFAULT_ENDPOINT ")", 0},
        {0, "workers", OPTION_COUNT, &self->workers, "N",
         "serve from N processes, which are restarted when they die", BOUNDS(1, GYRE_WORKERS_MAX)},
        {0, "cert", OPTION_TEXT, &self->certificate, "FILE", "speak TLS, with this PEM chain", 0},
        {0, "key", OPTION_TEXT, &self->key, "FILE", "its key, if that is not in the same file", 0},
        {0, "access-log", OPTION_TEXT, &self->log_path, "FILE|-", "append a line per request", 0},
        {0, "no-listings", OPTION_FLAG, &self->file_options.no_listings, NULL,
         "a folder without an index.html is not found", 0},
        {0, "max-age", OPTION_DURATION, &self->file_options.max_age, "TIME",
         "let clients use a file for this long without asking again", 0},
        {0, "grace", OPTION_DURATION, &self->site.grace, "TIME",
         "how long requests may go on after SIGTERM or Ctrl-C (default 30s)", 0},
    };
    const struct command_spec command = {
        .usage = "gyre serve [DIR] [OPTION...]",
        .options = options,
        .option_count = COUNT_OF(options),
        .footer = "DIR is . by default. Sockets that systemd passes take the place of --listen."};
    self->site.grace = GYRE_SEC(30);
    int first = parse_options(argc, argv, &command, &self->site.common);
    self->site.grace = self->site.grace ?: 1;
    self->folder = first < argc ? argv[first] : ".";
    self->endpoint = self->endpoint ?: DEFAULT_ENDPOINT;
    if (first + 1 < argc)
        return complain("gyre serve takes one folder, but also got '%s'", argv[first + 1]);
    if (self->key && !self->certificate) return complain("--key needs --cert");
    return 0;
}

static int load_certificate(struct server *self) {
    static const char *const protocols[] = {"http/1.1", "http/1.0", NULL};
    const char *const files[] = {self->certificate, self->key ?: self->certificate};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (access(files[i], R_OK) != 0)
            return complain("cannot read %s: %s", files[i], gyre_strerror(last_error()));
    const gyre_tls_options options = {
        .certificate_file = self->certificate, .key_file = self->key, .protocols = protocols};
    int err = gyre_tls_server_new(&self->site.tls, &options);
    if (!err) return 0;
    return complain("cannot use the certificate in %s with the key in %s: %s", files[0], files[1],
                    gyre_strerror(err));
}

/* All that can be wrong with the call is found here, once, and not in every worker. */
static int prepare(struct server *self) {
    self->descriptors = raise_descriptor_limit();
    self->file_options.secret = self->key ?: self->certificate;
    int err = gyre_http_static_new(&self->site.files, self->folder, &self->file_options);
    if (!err) err = or_error(access(self->folder, X_OK));
    if (err) return complain("cannot serve %s: %s", self->folder, gyre_strerror(err));
    if (self->certificate && load_certificate(self)) return EXIT_USAGE;
    if (self->log_path) {
        if ((err = access_log_open(self->site.log = &self->log, self->log_path)))
            return complain("cannot write to %s: %s", self->log_path, gyre_strerror(err));
    }
    gyre_loop *trial = open_loop(&self->site.common);
    if (!trial) return EXIT_USAGE;
    self->backend = gyre_loop_describe(trial).backend;
    gyre_loop_free(trial);
    console_init(&self->site.console, false);
    return 0;
}

static void on_listening(void *arg, const gyre_address *address) {
    struct server *self = arg;
    char text[GYRE_ADDRESS_TEXT_SIZE];
    self->listening = true;
    if (self->site.common.verbose)
        complain("serving %s on %s, with up to %ju descriptors a process", self->folder,
                 gyre_backend_name(self->backend), self->descriptors);
    gyre_address_format(address, text);
    if (address->any.sa_family == AF_UNIX)
        printf("%s\n", text);
    else
        printf("%s://%s/\n", self->site.tls ? "https" : "http", text);
    fflush(stdout);
}

/* A notice that would block is left out, or a reader that has paused would hold up a stop. */
static bool has_room_for_notice(void) {
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, NOTICE_WAIT_MS) != 0;
}

static void on_stop(void *arg, int number) {
    struct server *self = arg;
    self->site.stop_signal = number;
    if (number == SIGINT && !self->site.common.quiet && has_room_for_notice())
        complain("finishing the requests under way; press Ctrl-C again to cut them off");
}

static void on_worker_end(void *arg, const gyre_worker_end *end) {
    if (end->error == -ETIMEDOUT) return; /* the grace ran out, which is said once, at the end */
    if (!has_room_for_notice()) return;
    const char *cause = end->signal             ? strsignal(end->signal)
                        : end->error == -ECHILD ? "it exited"
                        : end->error            ? gyre_strerror(end->error)
                                                : "it was told to stop";
    complain("worker %d ended: %s%s", end->pid, cause,
             end->restart == GYRE_NEVER ? "" : "; starting another");
}

static int work(gyre_listener *listener, gyre_event *stop, void *arg) {
    offer_inspection();
    return site_serve(&((struct server *)arg)->site, listener, stop);
}

static int explain_refusal(const struct server *self, bool activated, int err) {
    if (activated)
        return complain("LISTEN_FDS must pass listening stream sockets, as Accept=no does: %s",
                        gyre_strerror(err));
    const char *advice = err == -GYRE_EADDRESS ? "; --listen takes ADDR:PORT, such as 0.0.0.0:8000"
                         : err == -EADDRINUSE  ? "; choose another with --listen"
                                               : "";
    return complain("cannot listen on %s: %s%s", self->endpoint, gyre_strerror(err), advice);
}

static int run(struct server *self) {
    const gyre_workers_options options = {
        .count = self->workers,
        .grace = self->site.grace + SITE_DRAIN_LIMIT,
        .loop = {.backend = self->backend},
        .on_listening = on_listening,
        .on_stop = on_stop,
        .on_worker_end = on_worker_end,
    };
    bool activated = strtol(getenv("LISTEN_PID") ?: "", NULL, 10) == getpid();
    signal(SIGPIPE, SIG_IGN); /* a reader of our messages that leaves must not end the server */
    int err = gyre_workers_run(self->endpoint, work, self, &options);
    if (!self->listening) return explain_refusal(self, activated, err);
    if (err == -ETIMEDOUT && has_room_for_notice())
        complain(SITE_CUT_OFF);
    else if (err && !self->site.stop_signal)
        complain("giving up, as %s: %s",
                 self->workers ? "workers cannot start" : "the server failed", gyre_strerror(err));
    return site_exit_status(&self->site, err);
}

int serve_command(int argc, char **argv) {
    struct server self = {0};
    int status = read_arguments(&self, argc, argv) ?: prepare(&self) ?: run(&self);
    gyre_http_static_free(self.site.files);
    gyre_tls_free(self.site.tls);
    return status;
}
