/* Two servers, a crawler and a client, each on a host of its own, in weather that the seed picks.
 * GYRE_TEST_SEEDS=FIRST-LAST chooses other seeds than the usual few hundred. */
#include <inttypes.h>

#include "sim/visitors.h"

struct server {
    gyre_event stop, listening;
    enum protocol protocol;
    bool strict, last_shift;
    int restarts;
};

struct town {
    bool rough; /* with faults, and not only with delays and odd orders */
    struct server servers[ORIGINS];
    struct visit visit;
    int failed_posts;
};

static struct totals {
    gyre_sim_report weather;
    uint64_t bodies, mishaps, interrupted, restarts, digests, servers[PROTOCOLS];
} totals;

static double perhaps(double most) {
    return draw(2) ? most * (double)draw(1000) / 1000 : 0;
}

static void draw_weather(bool rough) {
    gyre_sim_conditions conditions = {
        .latency = draw(8) ? GYRE_USEC(1) << draw(16) : 0,
        .short_io = perhaps(0.6),
        .shuffle = perhaps(0.5),
        .window = draw(2) ? (size_t)2048 << draw(5) : 0,
    };
    if (rough) {
        conditions.resets = perhaps(0.1);
        conditions.refusals = perhaps(0.3);
        conditions.partitions = perhaps(0.03);
        conditions.outage = GYRE_SEC(1) << draw(12);
    }
    expect_ok(gyre_sim_set_conditions(&conditions));
}

static int64_t any_limit(void) {
    return GYRE_MSEC(1) << draw(14);
}

static int serve(void *arg) {
    struct server *self = arg;
    for (;; self->restarts++) {
        gyre_listener *listener;
        expect_ok(gyre_listen(&listener, self->protocol == PLAIN ? "[::]:80" : "[::]:443"));
        gyre_event_set(&self->listening);
        const gyre_http_server_options options = {
            .serve = {.stop = &self->stop,
                      .grace = any_limit(),
                      .max_connections = self->strict ? draw(6) : 0,
                      .idle_limit = self->strict ? any_limit() : 0},
            .head_limit = self->strict ? any_limit() : 0,
            .send_limit = self->strict ? any_limit() : 0,
            .body_limit = self->strict ? any_limit() : 0,
        };
        int err = site_serve(listener, self->protocol, options);
        require(!err || err == -ETIMEDOUT);
        expect_ok(gyre_sleep(GYRE_MSEC((int64_t)draw(500))));
        if (self->last_shift) return 0;
        self->stop = (gyre_event){0};
    }
}

static int64_t any_moment(void) {
    return GYRE_USEC((int64_t)draw((size_t)2 << draw(22)));
}

static int restart_a_server(void *arg) {
    struct town *self = arg;
    expect_ok(gyre_sleep(any_moment()));
    gyre_event_set(&self->servers[draw(ORIGINS)].stop);
    return 0;
}

static int crawl(void *arg) {
    struct town *self = arg;
    self->visit = (struct visit){.to_disk = !draw(40), .checks_links = !draw(10)};
    if (self->rough && draw(2)) self->visit.timeout = any_limit();
    gyre_scope patience;
    gyre_scope_begin(&patience, self->rough && !draw(8) ? gyre_after(any_moment()) : GYRE_NEVER);
    int err = crawl_site(&self->visit);
    require(!err || (err == -ECANCELED && gyre_cancelled()));
    totals.interrupted += err != 0;
    gyre_scope_end(&patience);
    return 0;
}

static int post(void *arg) {
    struct town *self = arg;
    gyre_http_client *client;
    const gyre_http_client_options options = site_client_options();
    expect_ok(gyre_http_client_new(&client, &options));
    for (size_t number = 0; number < POSTS; number++) {
        gyre_scope patience;
        gyre_scope_begin(&patience,
                         self->rough && !draw(4) ? gyre_after(any_moment()) : GYRE_NEVER);
        self->failed_posts +=
            post_and_compare(client, number, draw(draw(16) ? 2000 : LARGEST_BODY)) != 0;
        gyre_scope_end(&patience);
        if (!draw(4)) expect_ok(gyre_sleep(self->rough ? GYRE_SEC(60) - any_moment() : 0));
    }
    gyre_http_client_free(client);
    return 0;
}

static void add_up(const struct town *town) {
    gyre_sim_report report;
    expect_ok(gyre_sim_describe(&report));
    totals.weather.events += report.events;
    totals.weather.short_ios += report.short_ios;
    totals.weather.resets += report.resets;
    totals.weather.refusals += report.refusals;
    totals.weather.partitions += report.partitions;
    totals.digests = 31 * totals.digests + report.digest;
    totals.bodies += (uint64_t)town->visit.bodies;
    totals.mishaps += (uint64_t)(town->visit.mishaps + town->failed_posts);
    totals.restarts += (uint64_t)(town->servers[0].restarts + town->servers[1].restarts);
}

/* A run with TLS takes thirty times as long, so only one seed in forty has it. */
static enum protocol protocol_of(size_t origin) {
    gyre_sim_report report;
    expect_ok(gyre_sim_describe(&report));
    if (report.seed % 40) return PLAIN;
    return origin ? (enum protocol)draw(PROTOCOLS) : report.seed % 80 ? HTTPS : HTTP2;
}

static int run_town(void *unused) {
    static const char *const hosts[][2] = {{"a.test", "198.51.100.1"},
                                           {"b.test", "198.51.100.2"},
                                           {"b.test", "2001:db8::b"},
                                           {"client.test", "203.0.113.1"}};
    for (size_t i = 0; i < sizeof hosts / sizeof *hosts; i++)
        expect_ok(gyre_sim_add_host(hosts[i][0], hosts[i][1]));
    struct town town = {.rough = draw(8)};
    draw_weather(town.rough);
    site_draw();

    gyre_scope servers, visitors;
    gyre_scope_begin(&servers, GYRE_NEVER);
    for (size_t i = 0; i < ORIGINS; i++) {
        town.servers[i].protocol = protocol_of(i);
        totals.servers[town.servers[i].protocol]++;
        snprintf(site.origins[i], sizeof site.origins[i], "%s://%s",
                 town.servers[i].protocol == PLAIN ? "http" : "https", hosts[i][0]);
        town.servers[i].strict = town.rough && !draw(3);
        gyre_sim_spawn(&servers, hosts[i][0], serve, &town.servers[i]);
        expect_ok(gyre_event_wait(&town.servers[i].listening));
    }
    gyre_scope_begin(&visitors, GYRE_NEVER);
    gyre_spawn(&visitors, crawl, &town);
    gyre_sim_spawn(&visitors, "client.test", post, &town);
    if (town.rough && !draw(3)) gyre_spawn(&visitors, restart_a_server, &town);
    expect_ok(gyre_scope_end(&visitors));
    for (size_t i = 0; i < ORIGINS; i++) {
        town.servers[i].last_shift = true;
        gyre_event_set(&town.servers[i].stop);
    }
    expect_ok(gyre_scope_end(&servers));
    if (!town.rough) expect(town.visit.mishaps + town.failed_posts, 0);
    add_up(&town);
    return 0;
}

static struct totals run_seeds(uint64_t first, uint64_t last) {
    totals = (struct totals){0};
    const gyre_trial_options options = {.loop.seed = first, .seeds = last - first + 1};
    expect_ok(gyre_explore(&options, run_town, NULL, NULL));
    return totals;
}

TEST(client_server_and_crawler_hold_together_under_faults) {
    char *rest;
    uint64_t first = strtoull(getenv("GYRE_TEST_SEEDS") ?: "1-300", &rest, 10);
    require(*rest == '-');
    uint64_t last = strtoull(rest + 1, NULL, 10);
    struct totals all = run_seeds(first, last);
    print_message("%" PRIu64 " events, %" PRIu64 " bodies, %" PRIu64 " failed requests, %" PRIu64
                  " resets, %" PRIu64 " refusals, %" PRIu64 " partitions, %" PRIu64
                  " restarts, %" PRIu64 " crawls cancelled\n",
                  all.weather.events, all.bodies, all.mishaps, all.weather.resets,
                  all.weather.refusals, all.weather.partitions, all.restarts, all.interrupted);
    print_message("%" PRIu64 " servers spoke HTTP/1.1 over TLS, and %" PRIu64
                  " HTTP/2; digest %016" PRIx64 "\n",
                  all.servers[HTTPS], all.servers[HTTP2], all.digests);
    if (getenv("GYRE_SEED") || last - first < 200) return;
    require(all.bodies > last - first && all.mishaps && all.interrupted && all.restarts);
    require(all.weather.short_ios && all.weather.resets && all.weather.refusals &&
            all.weather.partitions);
}

TEST(the_same_seeds_give_the_same_events) {
    struct totals first = run_seeds(40, 80);
    expect(run_seeds(40, 80).digests, first.digests);
    if (getenv("GYRE_SEED")) return;
    require(first.servers[HTTPS] && first.servers[HTTP2]);
    require(run_seeds(41, 81).digests != first.digests);
}
