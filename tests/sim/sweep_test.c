/* Each fault at each place of a fetch, a crawl and a served request. GYRE_TEST_SWEEP_SEEDS=N draws
 * N sites in place of one, and a protocol for each. */
#include <inttypes.h>

#include "sim/visitors.h"

struct play {
    gyre_task_fn client;
    bool cancels_server; /* and not the client */
};

static enum protocol protocol;
static unsigned protocols_met; /* a bit for each */

static int serve(void *listener) {
    return site_serve(listener, protocol, (gyre_http_server_options){0});
}

/* The side that is not to be cancelled runs in a shielded scope. */
static int perform(void *arg) {
    const struct play *play = arg;
    site_draw();
    protocol = getenv("GYRE_TEST_SWEEP_SEEDS") ? (enum protocol)draw(PROTOCOLS) : PLAIN;
    protocols_met |= 1U << protocol;
    for (size_t i = 0; !gyre_simulated() && i < PAGES; i++) /* no real time goes on waiting */
        if (site.pages[i].manner >= DRIPPING) site.pages[i].manner = CHUNKED;
    gyre_listener *listener;
    int err = gyre_listen(&listener, "127.0.0.1:0");
    if (err) return err;
    for (size_t i = 0; i < ORIGINS; i++)
        snprintf(site.origins[i], sizeof site.origins[i], "%s://127.0.0.1:%u",
                 protocol == PLAIN ? "http" : "https",
                 gyre_address_port(gyre_listener_address(listener)));

    gyre_scope exposed, shielded;
    gyre_scope_begin(&exposed, GYRE_NEVER);
    gyre_scope_begin_shielded(&shielded, GYRE_NEVER);
    if ((err = gyre_spawn(play->cancels_server ? &exposed : &shielded, serve, listener)))
        gyre_listener_close(listener);
    gyre_future *client =
        gyre_async(play->cancels_server ? &shielded : &exposed, play->client, NULL);
    err = gyre_await(client, NULL) ?: err;
    gyre_future_unref(client);
    gyre_scope_cancel(&shielded);
    gyre_scope_end(&shielded);
    gyre_scope_cancel(&exposed);
    gyre_scope_end(&exposed);
    return err;
}

static int fetch(void *unused) {
    struct visit visit = {.to_disk = true};
    return fetch_pages(&visit, 2) ?: visit.mishaps ? -GYRE_EHTTP_STATUS : 0;
}

static int crawl(void *unused) {
    for (size_t i = 0; i < PAGES; i++)
        for (size_t link = 0; link < LINKS; link++)
            site.pages[i].links[link] %= 3;
    struct visit visit = {0};
    return crawl_site(&visit) ?: visit.mishaps ? -GYRE_EHTTP_STATUS : 0;
}

static int request(void *unused) {
    gyre_http_client *client;
    const gyre_http_client_options options = site_client_options();
    int err = gyre_http_client_new(&client, &options);
    if (err) return err;
    err = post_and_compare(client, 0, 100) ?: post_and_compare(client, 1, LARGEST_BODY);
    gyre_http_client_free(client);
    return err;
}

static void sweep(gyre_fault_kind kind, gyre_backend backend, struct play play) {
    const gyre_trial_options options = {
        .loop.backend = backend,
        .seeds = strtoull(getenv("GYRE_TEST_SWEEP_SEEDS") ?: "1", NULL, 10)};
    gyre_trial_report report;
    protocols_met = 0;
    expect_ok(gyre_sweep(kind, &options, perform, &play, &report));
    print_message("%" PRIu64 " trials on %s\n", report.trials, gyre_backend_name(backend));
    require(report.trials > 10 || getenv("GYRE_FAULT"));
    if (options.seeds >= 2 * (uint64_t)PROTOCOLS && !getenv("GYRE_FAULT") && !getenv("GYRE_SEED"))
        expect(protocols_met, (1U << PROTOCOLS) - 1);
}

static gyre_backend backend_under_test(void) {
    gyre_backend backend;
    expect_ok(gyre_backend_parse(&backend, getenv("GYRE_BACKEND") ?: "sim"));
    return backend;
}

/* On a real back end, the retries after a failure would take real time. */
static void sweep_failures(gyre_fault_kind kind, gyre_task_fn client) {
    sweep(kind, GYRE_BACKEND_SIM, (struct play){.client = client});
}

TEST(a_fetch_survives_any_failure) {
    sweep_failures(GYRE_FAULT_ALLOCATION, fetch);
    sweep_failures(GYRE_FAULT_OPERATION, fetch);
}

TEST(a_crawl_survives_any_failure) {
    sweep_failures(GYRE_FAULT_ALLOCATION, crawl);
    sweep_failures(GYRE_FAULT_OPERATION, crawl);
}

TEST(a_served_request_survives_any_failure) {
    sweep_failures(GYRE_FAULT_ALLOCATION, request);
    sweep_failures(GYRE_FAULT_OPERATION, request);
}

TEST(a_fetch_survives_any_cancel) {
    sweep(GYRE_FAULT_CANCEL, backend_under_test(), (struct play){.client = fetch});
}

TEST(a_crawl_survives_any_cancel) {
    sweep(GYRE_FAULT_CANCEL, backend_under_test(), (struct play){.client = crawl});
}

TEST(a_served_request_survives_any_cancel) {
    sweep(GYRE_FAULT_CANCEL, backend_under_test(), (struct play){.client = request});
    sweep(GYRE_FAULT_CANCEL, backend_under_test(), (struct play){request, .cancels_server = true});
}
