#include "fakeapi/resources/service_allocation.h"

#include "common/kube/names.h"
#include "fakeapi/request/service_range.h"
#include "fakeapi/request/state.h"
#include "fakeapi/resources/service_claims.h"
#include "fakeapi/resources/services.h"
#include "fakeapi/validation/addresses.h"

enum { FIRST_NODE_PORT = 30000, LAST_NODE_PORT = 32767 };

#define HEALTH_PORT "spec.healthCheckNodePort"

struct allocation {
    struct validator checks;
    tree *service, *old;
    tree *spec, *before; /* theirs */
    struct map own;      /* the claims of the stored Service of its name, which do not count */
    struct map taken;    /* a set of those that this request has made */
    bool is_trusted;     /* it may come from a dump of a cluster with other ranges */
};

static bool is_taken(const struct allocation *self, const char *word)
{
    const int64_t *all = map_get(&self->checks.request->api->services.claims, text_of(word));
    const int64_t *own = map_get(&self->own, text_of(word));
    return map_get(&self->taken, text_of(word)) || (all && *all > (own ? *own : 0));
}

/* Gives whether it was taken already. */
static bool take(struct allocation *self, const char *word)
{
    bool was_taken = is_taken(self, word);
    word_set_repeats(&self->taken, word);
    return was_taken;
}

static void survey(struct allocation *self)
{
    const struct request *request = self->checks.request;
    struct service_book *book = &request->api->services;
    AUTO_FREE char *key = name_key(request->namespace, tree_string(self->service, "metadata.name"));
    service_claims_update(&book->claims, &book->revision, request->collection);
    service_claims_count(&self->own, store_get(request->collection, key), 1);
}

static bool has_address(tree *spec)
{
    return spec && !tree_is_among(spec, "type", "ExternalName");
}

static bool gets_node_ports(tree *service)
{
    const char *path = "spec.allocateLoadBalancerNodePorts";
    return tree_is_among(service, "spec.type", "NodePort") ||
           (service_has_node_ports(service) &&
            (!tree_get(service, path) || tree_is_true(service, path)));
}

static void gather_node_ports(tree *spec, struct map *numbers)
{
    TREE_ELEMENTS (port, tree_get(spec, "ports"))
        if (tree_get(port, "nodePort"))
            word_set_repeats(numbers, tree_as_string(tree_get(port, "nodePort")));
}

/* An update need not repeat what the server has allocated. */
static void keep_allocated(struct allocation *self)
{
    if (has_address(self->spec) && has_address(self->before)) {
        tree_default(self->spec, "clusterIP", tree_copy(tree_get(self->before, "clusterIP")));
        tree_default(self->spec, "clusterIPs", tree_copy(tree_get(self->before, "clusterIPs")));
    }
    if (service_needs_health_check(self->service) && service_needs_health_check(self->old))
        tree_default(self->service, HEALTH_PORT, tree_copy(tree_get(self->old, HEALTH_PORT)));
    if (!gets_node_ports(self->service) || !gets_node_ports(self->old))
        return;
    WORD_SET(named);
    gather_node_ports(self->spec, &named);
    struct map by_name = {0};
    TREE_ELEMENTS (port, tree_get(self->before, "ports"))
        map_put(&by_name, text_of(tree_string(port, "name")), tree_get(port, "nodePort"));
    TREE_ELEMENTS (port, tree_get(self->spec, "ports")) {
        tree *number = map_get(&by_name, text_of(tree_string(port, "name")));
        if (number && !map_get(&named, tree_as_text(number)))
            tree_default(port, "nodePort", tree_copy(number));
    }
    map_clear(&by_name, NULL);
}

static void default_member(struct allocation *self, tree *taken)
{
    rules_default_spec(self->checks.request, self->service, taken);
}

/* A client may know only `clusterIP`. The list then follows it. */
static void follow_single_address(struct allocation *self)
{
    tree *list = tree_get(self->spec, "clusterIPs");
    if (self->is_trusted && tree_length(list))
        tree_default(self->spec, "clusterIP", tree_copy(tree_element(list, 0)));
    if (self->old && !tree_same_at(self->spec, self->before, "clusterIP") &&
        tree_same_at(self->spec, self->before, "clusterIPs"))
        tree_set(self->spec, "clusterIPs", NULL);
    if (tree_get(self->spec, "clusterIP"))
        default_member(self,
                       tree_format("{'clusterIPs':[%s]}", tree_string(self->spec, "clusterIP")));
}

static const char *word_at(tree *list, size_t index)
{
    return index < tree_length(list) ? tree_string(tree_element(list, index), "") : "";
}

static void check_family_words(struct validator *self, tree *spec)
{
    WORD_SET(seen);
    TREE_ELEMENTS (family, tree_get(spec, "ipFamilies")) {
        struct field_path field = field_path_format("spec.ipFamilies[%zu]", family_index);
        validate_among(self, field.text, family, TEXT("IPv4,IPv6"));
        if (word_set_repeats(&seen, tree_string(family, "")))
            field_error_with_value(self, FIELD_DUPLICATE, field.text, family, "");
    }
    if (tree_get(spec, "ipFamilyPolicy"))
        validate_among(self, "spec.ipFamilyPolicy", tree_get(spec, "ipFamilyPolicy"),
                       TEXT("PreferDualStack,RequireDualStack,SingleStack"));
}

static void check_addresses(struct validator *self, tree *spec)
{
    const char *path = "spec.clusterIPs", *single = tree_string(spec, "clusterIP");
    tree *list = tree_get(spec, "clusterIPs");
    bool is_headless = string_equal(word_at(list, 0), "None"), are_readable = true;
    if (!list && *single && !string_equal(single, "None"))
        validate_word(self, "spec.clusterIP", single, problem_as_address);
    if (list && (!*single || !string_equal(word_at(list, 0), single)))
        field_invalid(self, path, list, "must start with `clusterIP`");
    if (tree_length(list) > (is_headless ? 1 : 2))
        field_invalid(self, path, list, "may have None alone, or one address of each family");
    TREE_ELEMENTS (address, list) {
        const char *why = problem_as_address(text_of(tree_string(address, "")));
        if (why && (address_index || !is_headless))
            field_invalid(self, AT("%s[%zu]", path, address_index), address, why);
        are_readable &= !why;
    }
    if (!are_readable)
        return;
    if (tree_length(list) == 2 &&
        string_equal(legacy_ip_family(word_at(list, 0)), legacy_ip_family(word_at(list, 1))))
        field_invalid(self, path, list, "may have at most one of each IP family");
    TREE_ELEMENTS (address, list) {
        const char *family = word_at(tree_get(spec, "ipFamilies"), address_index);
        if (text_in_list(text_of(family), "IPv4,IPv6") &&
            !string_equal(family, legacy_ip_family(tree_string(address, ""))))
            field_invalid(self, AT("%s[%zu]", path, address_index), address,
                          "is not of the family that `ipFamilies` names");
    }
}

/* Its addresses are its endpoints', so it may have any family. */
static bool takes_any_family(tree *spec)
{
    return tree_is_among(spec, "clusterIP", "None") && !tree_get(spec, "selector");
}

/* An update to one family lets go of the second, which it need not name. */
static void check_stacks(struct allocation *self)
{
    static const char *const lists[] = {"clusterIPs", "ipFamilies"};
    tree *policy = tree_get(self->spec, "ipFamilyPolicy");
    bool is_single = tree_is_among(policy, "", "SingleStack");
    ARRAY_EACH (key, lists) {
        tree *list = tree_get(self->spec, *key), *before = tree_get(self->before, *key);
        if (is_single && tree_length(list) > 1 && tree_same(list, before))
            tree_remove_element(list, 1);
        if (is_single ? tree_length(list) > 1 : list && tree_length(list) < tree_length(before))
            field_invalid(&self->checks, "spec.ipFamilyPolicy", policy,
                          AT("does not fit the length of `%s`", *key));
    }
    TREE_ELEMENTS (address, tree_get(self->spec, "clusterIPs"))
        if (address_index >= tree_length(tree_get(self->spec, "ipFamilies")) &&
            string_equal(legacy_ip_family(tree_string(address, "")), "IPv6") &&
            !tree_same_at(self->spec, self->before, "clusterIPs"))
            field_invalid(&self->checks, AT("spec.clusterIPs[%zu]", address_index), address,
                          "this cluster has only IPv4");
}

static void check_single_stack(struct allocation *self)
{
    const char *why = "this cluster has only IPv4";
    if (tree_is_among(self->spec, "ipFamilyPolicy", "RequireDualStack") &&
        (!tree_same_at(self->spec, self->before, "ipFamilyPolicy") ||
         takes_any_family(self->before)))
        field_invalid(&self->checks, "spec.ipFamilyPolicy", tree_get(self->spec, "ipFamilyPolicy"),
                      why);
    tree *known = takes_any_family(self->before) ? NULL : tree_get(self->before, "ipFamilies");
    TREE_ELEMENTS (family, tree_get(self->spec, "ipFamilies"))
        if (tree_is_among(family, "", "IPv6") && !tree_find(known, "", "IPv6"))
            field_invalid(&self->checks, AT("spec.ipFamilies[%zu]", family_index), family, why);
}

static void default_families(struct allocation *self)
{
    if (!takes_any_family(self->spec) && !takes_any_family(self->before) &&
        tree_same_at(self->spec, self->before, "clusterIPs"))
        tree_default(self->spec, "ipFamilies", tree_copy(tree_get(self->before, "ipFamilies")));
    const char *own = legacy_ip_family(tree_string(self->spec, "clusterIP"));
    default_member(self, tree_format("{'ipFamilies':[%s]}", *own ? own : "IPv4"));
    tree *families = tree_get(self->spec, "ipFamilies");
    if (takes_any_family(self->spec) && tree_length(families) == 1 &&
        !tree_is_among(self->spec, "ipFamilyPolicy", "SingleStack"))
        tree_append(self->spec, "ipFamilies",
                    tree_new_string(tree_find(families, "", "IPv4") ? "IPv6" : "IPv4"));
}

/* The real server stops after each of these steps that finds something. */
static void settle_families(struct allocation *self)
{
    const cause_list *causes = &self->checks.causes;
    tree_default(self->spec, "ipFamilyPolicy", tree_copy(tree_get(self->before, "ipFamilyPolicy")));
    default_member(self,
                   tree_format("{'ipFamilyPolicy':%s}",
                               takes_any_family(self->spec) ? "RequireDualStack" : "SingleStack"));
    /* A recorded service may have anything there, and an update may leave it. */
    bool keeps_families = tree_same_at(self->spec, self->before, "ipFamilies");
    bool keeps_policy = tree_same_at(self->spec, self->before, "ipFamilyPolicy");
    bool keeps_addresses = keeps_families && tree_same_at(self->spec, self->before, "clusterIP") &&
                           tree_same_at(self->spec, self->before, "clusterIPs");
    if (!keeps_families || !keeps_policy)
        check_family_words(&self->checks, self->spec);
    if (!keeps_addresses)
        check_addresses(&self->checks, self->spec);
    if (!causes->count && !self->is_trusted && !(keeps_addresses && keeps_policy))
        check_stacks(self);
    if (!causes->count && !self->is_trusted && !takes_any_family(self->spec))
        check_single_stack(self);
    default_families(self);
}

/* The first address of the range is the apiserver's own. */
/* The search goes on from where the last one ended, and round. */
static bool find_address(struct allocation *self)
{
    enum { FIRST_PLACE = 2 };
    struct fakeapi *api = self->checks.request->api;
    uint32_t *place = &api->services.place;
    for (int ends = 0; ends < 2; ++*place) {
        *place = MAX(*place, FIRST_PLACE);
        struct short_string address = service_range_address(api, *place);
        if (!*address.text) {
            ends++;
            *place = 0;
        } else if (!is_taken(self, address.text)) {
            tree_set_string(self->spec, "clusterIP", address.text);
            return true;
        }
    }
    return false;
}

static void assign_address(struct allocation *self)
{
    const char *given = tree_string(self->spec, "clusterIP");
    if (!self->is_trusted && !tree_get(self->before, "clusterIP") && *legacy_ip_family(given) &&
        (is_taken(self, given) || !service_range_has(self->checks.request->api, given)))
        field_error(
            &self->checks, FIELD_INVALID, "spec.clusterIPs",
            "[\"%s\"]: failed to allocate IP %s: it is already allocated, or outside the range",
            given, given);
    if (!tree_get(self->spec, "clusterIP") && !find_address(self)) {
        field_error(&self->checks, FIELD_INVALID, "spec.clusterIPs",
                    "failed to allocate a serviceIP: range is full");
        return;
    }
    default_member(self, tree_format("{'clusterIPs':[%s]}", tree_string(self->spec, "clusterIP")));
}

/* Why the service cannot have that node port, or NULL if it now has. */
static const char *take_node_port(struct allocation *self, long long number)
{
    bool was_taken = take(self, AT("%lld", number));
    if (self->is_trusted)
        return NULL;
    if (number < FIRST_NODE_PORT || number > LAST_NODE_PORT)
        return "provided port is not in the valid range. The range of valid ports is 30000-32767";
    return was_taken ? "provided port is already allocated" : NULL;
}

static void fill_node_port(struct allocation *self, tree *holder, const char *path)
{
    enum { PORTS = LAST_NODE_PORT - FIRST_NODE_PORT + 1 };
    int *offset = &self->checks.request->api->services.port_offset;
    for (int tried = 0; tried < PORTS && !tree_get(holder, path); tried++) {
        if (take(self, AT("%d", FIRST_NODE_PORT + *offset)))
            *offset = (*offset + 1) % PORTS;
        else
            tree_set_integer(holder, path, FIRST_NODE_PORT + *offset);
    }
}

/* A new service's ports share a node port only if they have the same number. */
static bool take_named_node_ports(struct allocation *self)
{
    WORD_SET(own);
    WORD_SET(pairs);
    gather_node_ports(self->before, &own);
    MAP_EACH (entry, &own)
        word_set_repeats(&self->taken, entry->key.data);
    TREE_ELEMENTS (port, tree_get(self->spec, "ports")) {
        long long number = tree_integer(port, "nodePort", 0);
        if (!number)
            continue;
        bool is_own = self->old
                          ? word_set_repeats(&own, AT("%lld", number))
                          : word_set_repeats(&own, AT("%lld:%lld", number,
                                                      (long long)tree_integer(port, "port", 0)));
        const char *why = is_own ? NULL : take_node_port(self, number);
        if (why) {
            field_invalid(&self->checks, AT("spec.ports[%zu].nodePort", port_index),
                          tree_get(port, "nodePort"), why);
            return true;
        }
        if (self->old &&
            word_set_repeats(&pairs, AT("%lld/%s", number, tree_string(port, "protocol"))))
            return status_fail(self->checks.request, 500, "", "duplicate nodePort: %lld", number);
    }
    return true;
}

/* Returns false if it has answered. */
static bool assign_node_ports(struct allocation *self)
{
    if (!take_named_node_ports(self))
        return false;
    if (self->checks.causes.count)
        return true;
    long long health = tree_integer(self->service, HEALTH_PORT, 0);
    bool is_new =
        service_needs_health_check(self->service) && !service_needs_health_check(self->old);
    const char *why = health ? take_node_port(self, health) : NULL;
    if (why && is_new)
        return status_fail(
            self->checks.request, 500, "InternalError",
            "Internal error occurred: the health check cannot have node port %lld: %s", health,
            why);
    struct map by_port = {0};
    TREE_ELEMENTS (port, self->old ? NULL : tree_get(self->spec, "ports"))
        if (tree_get(port, "nodePort"))
            map_put(&by_port, tree_as_text(tree_get(port, "port")), port);
    TREE_ELEMENTS (port, gets_node_ports(self->service) ? tree_get(self->spec, "ports") : NULL) {
        struct text number = tree_as_text(tree_get(port, "port"));
        tree_default(port, "nodePort", tree_copy(tree_get(map_get(&by_port, number), "nodePort")));
        fill_node_port(self, port, "nodePort");
        if (!self->old)
            map_put(&by_port, number, port);
    }
    map_clear(&by_port, NULL);
    if (service_needs_health_check(self->service))
        fill_node_port(self, self->service, HEALTH_PORT);
    return true;
}

static void drop_unchanged(struct allocation *self, const char *keys)
{
    TEXT_EACH (key, text_of(keys), ',')
        if (tree_same(tree_member_at(self->spec, key), tree_member_at(self->before, key)))
            tree_set(self->spec, AT("%.*s", TEXT_ARG(key)), NULL);
}

static void drop_node_ports(struct allocation *self)
{
    WORD_SET(known);
    gather_node_ports(self->before, &known);
    size_t count = known.count;
    gather_node_ports(self->spec, &known);
    TREE_ELEMENTS (port, known.count == count ? tree_get(self->spec, "ports") : NULL)
        tree_set(port, "nodePort", NULL);
}

/* A client that changes the type need not clear what only the old type had. */
static void drop_outgrown(struct allocation *self)
{
    if (has_address(self->before) && !has_address(self->spec))
        drop_unchanged(self, "clusterIP,clusterIPs,ipFamilies,ipFamilyPolicy");
    if (service_has_node_ports(self->old) && !service_has_node_ports(self->service))
        drop_node_ports(self);
    if (service_needs_health_check(self->old) && !service_needs_health_check(self->service))
        drop_unchanged(self, "healthCheckNodePort");
    if (service_is_external(self->old) && !service_is_external(self->service))
        drop_unchanged(self, "externalTrafficPolicy");
    if (tree_is_among(self->spec, "type", "LoadBalancer"))
        return;
    drop_unchanged(self, "allocateLoadBalancerNodePorts,loadBalancerClass");
    if (tree_is_among(self->before, "type", "LoadBalancer"))
        tree_set(self->service, "status.loadBalancer", tree_new_object());
}

/* Returns false if it has answered. */
static bool allocate(struct allocation *self)
{
    const cause_list *causes = &self->checks.causes;
    if (!has_address(self->spec))
        return true;
    survey(self);
    settle_families(self);
    if (!causes->count)
        assign_address(self);
    return causes->count || !service_has_node_ports(self->service) || assign_node_ports(self);
}

bool service_prepare(struct request *request, tree *service, tree *old)
{
    enum { EXTERNAL_IPS_DEPRECATED_SINCE = 36 };
    if (*request->endpoint->subresource)
        return true;
    if (tree_get(service, "spec.externalIPs") && !request->is_internal &&
        request->api->catalog.minor >= EXTERNAL_IPS_DEPRECATED_SINCE)
        request_warn(request, "spec.externalIPs is deprecated");
    struct allocation self = {.checks = {.request = request},
                              .service = service,
                              .old = old,
                              .spec = tree_get(service, "spec"),
                              .before = tree_get(old, "spec"),
                              .is_trusted = request->is_internal};
    keep_allocated(&self);
    follow_single_address(&self);
    bool ok = allocate(&self);
    word_set_free(&self.taken);
    map_clear(&self.own, free);
    if (old)
        drop_outgrown(&self);
    if (!has_address(self.spec) &&
        tree_is_among(self.spec, "internalTrafficPolicy", "Cluster,Local"))
        tree_set(self.spec, "internalTrafficPolicy", NULL);
    if (!ok) {
        validator_free(&self.checks);
        return false;
    }
    return validator_conclude(&self.checks, rules_details(request, service));
}
