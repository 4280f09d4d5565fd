/* Feeds its input to a command and numbers the lines that come back. The two directions run at
 * once, so neither pipe can fill up and stall the other. Usage: subprocess COMMAND [ARGUMENT...] */
#include <gyre.h>
#include <stdio.h>
#include <unistd.h>

static int feed(void *arg) {
    gyre_process *child = arg;
    gyre_stream *in;
    int err = gyre_stream_standard(&in, STDIN_FILENO);
    if (err) return err;

    ssize_t copied = gyre_copy(in, child->input);
    gyre_close(in);
    err = gyre_process_close_input(child);
    if (copied < 0) err = (int)copied;
    return err == -EPIPE ? 0 : err; /* it need not read everything */
}

static int number_lines(gyre_stream *from) {
    gyre_stream *out;
    int err = gyre_stream_standard(&out, STDOUT_FILENO);
    if (err) return err;

    char line[4096];
    ssize_t size;
    for (long number = 1; !err && (size = gyre_read_line(from, line, sizeof line)) != 0; number++)
        err = size < 0 ? (int)size : gyre_printf(out, "%ld %s", number, line);
    int closed = gyre_close(out);
    return err ? err : closed;
}

/* Returns the command's exit status, or an error. */
static int run_command(void *argv) {
    gyre_process_options options = {
        .argv = argv, .input = GYRE_STDIO_PIPE, .output = GYRE_STDIO_PIPE};
    gyre_process *child;
    int err = gyre_process_start(&child, &options);
    if (err) return err;

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, feed, child);
    err = number_lines(child->output);
    int status = err ? err : gyre_process_wait(child);
    gyre_scope_cancel(&scope); /* `feed` may still be waiting for input */
    err = gyre_scope_end(&scope);

    gyre_process_close(child); /* after an error, this kills it */
    return err ? err : status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: subprocess COMMAND [ARGUMENT...]\n", stderr);
        return 2;
    }
    int status = gyre_run(run_command, argv + 1);
    if (status < 0) fprintf(stderr, "subprocess: %s\n", gyre_strerror(status));
    return status < 0 ? 1 : status;
}
