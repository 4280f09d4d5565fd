/* Addresses that the program has fixed for a name and a port. */
#include "io/dns_override.h"

#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/memory.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "io/endpoint.h"

struct rule {
    gyre_link link;
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    size_t count;
    gyre_address addresses[];
};

static const char rules_key;

static void destroy_rules(void *rules) {
    for (gyre_link *link; (link = list_shift(rules));)
        gyre_free(container_of(link, struct rule, link));
    gyre_free(rules);
}

static gyre_list *find_rules(void) {
    gyre_list *rules = gyre_loop_attached(&rules_key);
    if (rules || !(rules = gyre_alloc_zeroed(sizeof *rules))) return rules;
    if (gyre_loop_attach(&rules_key, rules, destroy_rules) == 0) return rules;
    gyre_free(rules);
    return NULL;
}

static bool copy_text(char *out, size_t capacity, gyre_slice text) {
    if (text.size >= capacity) return false;
    *slice_copy(out, text) = '\0';
    return true;
}

/* `list` points at the colon before the first address. */
static bool parse_rule(struct rule *rule, const char *text, const char *list) {
    char part[HOST_TEXT_SIZE + sizeof ":65535"];
    if (!copy_text(part, sizeof part, slice_between(text, list)) ||
        gyre__split_endpoint(part, rule->host, &rule->port) != 0 || !*rule->host)
        return false;
    for (size_t i = 0; i < rule->count; i++) {
        const char *end = strchrnul(++list, ',');
        if (!copy_text(part, sizeof part, slice_between(list, end)) ||
            gyre_address_from_ip(&rule->addresses[i], part, rule->port) != 0)
            return false;
        list = end;
    }
    return true;
}

int gyre_dns_override(const char *rule) {
    const char *port = strchr(rule, ':'), *list = port ? strchr(port + 1, ':') : NULL;
    if (!list) return -GYRE_EADDRESS;
    size_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    gyre_list *rules = find_rules();
    struct rule *added = rules ? gyre_alloc(sizeof *added + count * sizeof(gyre_address)) : NULL;
    if (!added) return -ENOMEM;
    added->count = count;
    if (!parse_rule(added, rule, list)) {
        gyre_free(added);
        return -GYRE_EADDRESS;
    }
    list_prepend(rules, &added->link);
    return 0;
}

static const struct rule *newest_rule(gyre_list *rules, const char *host, uint16_t port) {
    list_for_each (link, rules) {
        const struct rule *rule = container_of(link, struct rule, link);
        if (rule->port == port && slice_equal_any_case(slice_of(rule->host), slice_of(host)))
            return rule;
    }
    return NULL;
}

int gyre__dns_overridden(const char *name, uint16_t port, gyre_address *addresses,
                         size_t capacity) {
    gyre_list *rules = gyre_loop_attached(&rules_key);
    if (!rules) return 0;
    const struct rule *rule = newest_rule(rules, name, port) ?: newest_rule(rules, "*", port);
    if (!rule) return 0;
    size_t count = min_size(rule->count, capacity);
    memcpy(addresses, rule->addresses, count * sizeof *addresses);
    return (int)count;
}
