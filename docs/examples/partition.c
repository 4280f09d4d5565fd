/* A test on the simulator: a client must get its answer from a database on another host, although
 * the two are cut off for the first 30 s. It runs under many seeds, and then is cancelled at every
 * place in turn. */
#include <gyre.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int answer(gyre_stream *client, void *unused) {
    return gyre_printf(client, "42\n");
}

static int run_database(void *unused) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, "0.0.0.0:5432");
    return err ? err : gyre_serve(listener, answer, NULL, NULL);
}

static int ask(void) {
    gyre_stream *database;
    int err = gyre_connect(&database, "db.test:5432");
    if (err) return err;
    char line[16];
    ssize_t size = gyre_read_line(database, line, sizeof line);
    gyre_close(database);
    if (size > 0 && strcmp(line, "42\n") != 0) return -GYRE_ECHECK;
    return size > 0 ? 0 : (int)size ?: -GYRE_EEOF;
}

static int survives_a_cut(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    int err = gyre_sim_add_host("db.test", "198.51.100.1");
    if (!err) err = gyre_sim_spawn(&scope, "db.test", run_database, NULL);
    if (!err) err = gyre_sim_partition("db.test", GYRE_SIM_MAIN_HOST, gyre_after(GYRE_SEC(30)));
    gyre_scope_fail(&scope, err ? err : ask());
    gyre_scope_cancel(&scope);
    return gyre_scope_end(&scope);
}

int main(void) {
    gyre_trial_report seeds, places;
    int err = gyre_explore(&(gyre_trial_options){.seeds = 100}, survives_a_cut, NULL, &seeds);
    if (!err) err = gyre_sweep(GYRE_FAULT_CANCEL, NULL, survives_a_cut, NULL, &places);
    if (err)
        fprintf(stderr, "partition: %s\n", gyre_strerror(err));
    else
        printf("passed under %" PRIu64 " seeds, and in %" PRIu64 " trials of a sweep\n",
               seeds.trials, places.trials);
    return err != 0;
}
