/* A box office with one seat, two buyers, and a race planted in it for the simulator to find.
 * Usage: ticket_race [--explore] [--fixed] */
#include <gyre.h>
#include <stdio.h>
#include <string.h>

static bool fixed;

struct show {
    gyre_address office;
    int seats, tickets;
};

static int record_sale(void *unused) {
    return 0; /* stands for a write to a database */
}

static int sell(gyre_stream *buyer, void *arg) {
    struct show *show = arg;
    if (show->seats == 0) return gyre_printf(buyer, "sold out\n");
    if (fixed) show->seats--;
    int err = gyre_blocking(record_sale, NULL); /* other tasks run meanwhile */
    if (!fixed) show->seats--;
    return err ? err : gyre_printf(buyer, "ticket\n");
}

static int buy(void *arg) {
    struct show *show = arg;
    gyre_stream *office;
    int err = gyre_connect_address(&office, &show->office);
    if (err) return err;
    char answer[16];
    ssize_t size = gyre_read_line(office, answer, sizeof answer);
    if (size > 0 && strcmp(answer, "ticket\n") == 0) show->tickets++;
    gyre_close(office);
    return size < 0 ? (int)size : 0;
}

struct office {
    struct show *show;
    gyre_listener *listener;
};

static int run_office(void *arg) {
    struct office *office = arg;
    return gyre_serve(office->listener, sell, office->show, NULL);
}

static int send_buyers(struct show *show) {
    gyre_scope buyers;
    gyre_scope_begin(&buyers, GYRE_NEVER);
    gyre_spawn(&buyers, buy, show);
    if (gyre_sleep(GYRE_USEC(2500)) == 0) gyre_spawn(&buyers, buy, show);
    return gyre_scope_end(&buyers);
}

static int opening_night(void *unused) {
    struct show show = {.seats = 1};
    struct office office = {.show = &show};
    int err = gyre_listen(&office.listener, "127.0.0.1:0");
    if (err) return err;
    show.office = *gyre_listener_address(office.listener);

    gyre_scope evening;
    gyre_scope_begin(&evening, GYRE_NEVER);
    if (gyre_spawn(&evening, run_office, &office) != 0) gyre_listener_close(office.listener);
    gyre_scope_fail(&evening, send_buyers(&show));
    gyre_scope_cancel(&evening);
    err = gyre_scope_end(&evening);
    if (show.tickets <= 1) return err;
    printf("%d tickets for 1 seat\n", show.tickets);
    return -GYRE_ECHECK;
}

int main(int argc, char **argv) {
    bool explore = false;
    for (int i = 1; i < argc; i++) {
        bool *flag = !strcmp(argv[i], "--explore") ? &explore
                     : !strcmp(argv[i], "--fixed") ? &fixed
                                                   : NULL;
        if (!flag) {
            fputs("usage: ticket_race [--explore] [--fixed]\n", stderr);
            return 2;
        }
        *flag = true;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    int err =
        explore ? gyre_explore(NULL, opening_night, NULL, NULL) : gyre_run(opening_night, NULL);
    if (err) fprintf(stderr, "ticket_race: %s\n", gyre_strerror(err));
    if (!err) puts("no seat was sold twice");
    return err != 0;
}
