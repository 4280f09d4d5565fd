/* Names that are each resolved once, by load/names.c. */
#include "../common/meter.h"
#include "check.h"

static size_t total, begun, found;

static int resolve_some(void *unused) {
    while (begun < total) {
        char name[64];
        size_t number = ++begun;
        snprintf(name, sizeof name, "n%zu.bench.test.", number);
        gyre_address address;
        check(gyre_resolve(name, 80, &address, 1), "gyre_resolve");
        expect(ntohl(address.ipv4.sin_addr.s_addr) == 0x7f000000 + number, "the name's address");
        found++;
    }
    return 0;
}

static int resolve_all(void *arguments) {
    char **argv = arguments;
    total = parse_count(argv[3]);
    struct meter meter = meter_start();
    check(gyre_dns_set_servers(argv[1]), "gyre_dns_set_servers");
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (size_t left = parse_count(argv[2]); left; left--)
        check(gyre_spawn(&scope, resolve_some, NULL), "gyre_spawn");
    check(gyre_scope_end(&scope), "gyre_scope_end");
    meter_stop(&meter);
    meter_report(&meter, found, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 4, "gyre_lookup SERVER AT_ONCE COUNT");
    check(gyre_run(resolve_all, argv), "gyre_run");
    return 0;
}
