#include "fakeapi/resources/services.h"

#include "fakeapi/request/service_range.h"
#include "fakeapi/request/state.h"

enum { FIRST_NODE_PORT = 30000, LAST_NODE_PORT = 32767 };

static bool is_of_type(tree *service, const char *types)
{
    return text_in_list(text_of(tree_string(service, "spec.type")), types);
}

static bool has_node_ports(tree *service)
{
    return is_of_type(service, "NodePort,LoadBalancer");
}

void service_complete(const struct request *request, tree *service)
{
    TREE_ELEMENTS (port, tree_get(service, "spec.ports"))
        if (string_equal(json_object_get_string(tree_get(port, "targetPort")), ""))
            tree_set(port, "targetPort", tree_copy(tree_get(port, "port")));
    if (string_equal(tree_string(service, "spec.sessionAffinity"), "ClientIP"))
        tree_default(service, "spec.sessionAffinityConfig",
                     tree_format("{'clientIP':{'timeoutSeconds':10800}}"));
    else
        tree_set(service, "spec.sessionAffinityConfig", NULL);
    if (is_of_type(service, "ExternalName"))
        return;
    rules_default_spec(request, service, tree_format("{'internalTrafficPolicy':'Cluster'}"));
    if (has_node_ports(service) || tree_get(service, "spec.externalIPs"))
        rules_default_spec(request, service, tree_format("{'externalTrafficPolicy':'Cluster'}"));
    if (is_of_type(service, "LoadBalancer"))
        rules_default_spec(request, service, tree_format("{'allocateLoadBalancerNodePorts':true}"));
}

/* The addresses and node ports of all other Services, as words. */
static struct map taken_by_others(const struct request *request, tree *service)
{
    SCOPED(object_list_free) object_list services = store_list(request->collection);
    struct map taken = {0};
    VECTOR_EACH (other, &services) {
        if (string_equal((*other)->name, tree_string(service, "metadata.name")) &&
            string_equal((*other)->namespace, request->namespace))
            continue;
        struct text spec = json_get((*other)->json, "spec");
        map_put(&taken, json_get_word(spec, "clusterIP"), *other);
        map_put(&taken, json_get(spec, "healthCheckNodePort"), *other);
        JSON_ELEMENTS (port, json_get(spec, "ports"))
            map_put(&taken, json_get(port.value, "nodePort"), *other);
    }
    return taken;
}

/* The first address of the range is the apiserver's own. */
static void assign_address(struct validator *self, tree *service, tree *old,
                           const struct map *taken)
{
    tree *list = tree_get(service, "spec.clusterIPs");
    if (tree_length(list))
        tree_default(service, "spec.clusterIP", tree_copy(json_object_array_get_idx(list, 0)));
    tree_default(service, "spec.clusterIP", tree_copy(tree_get(old, "spec.clusterIP")));
    const char *given = tree_string(service, "spec.clusterIP");
    if (!self->request->is_internal && !tree_get(old, "spec.clusterIP") &&
        !problem_as_address(text_of(given)) &&
        (map_get(taken, text_of(given)) || !service_range_has(self->request->api, given)))
        field_error(
            self, FIELD_INVALID, "spec.clusterIPs",
            "[\"%s\"]: failed to allocate IP %s: it is already allocated, or outside the range",
            given, given);
    for (uint32_t place = 2; !tree_get(service, "spec.clusterIP"); place++) {
        struct short_string address = service_range_address(self->request->api, place);
        if (!*address.text) {
            field_error(self, FIELD_INVALID, "spec.clusterIPs",
                        "failed to allocate a serviceIP: range is full");
            return;
        }
        if (!map_get(taken, text_of(address.text)))
            tree_set_string(service, "spec.clusterIP", address.text);
    }
    const char *address = tree_string(service, "spec.clusterIP");
    bool takes_any_family = string_equal(address, "None") && !tree_get(service, "spec.selector");
    tree_default(service, "spec.ipFamilyPolicy", tree_copy(tree_get(old, "spec.ipFamilyPolicy")));
    rules_default_spec(
        self->request, service,
        tree_format("{'clusterIPs':[%s],'ipFamilies':[%.*s],'ipFamilyPolicy':%s}", address,
                    TEXT_ARG(takes_any_family ? TEXT("\"IPv4\",\"IPv6\"") : TEXT("\"IPv4\"")),
                    takes_any_family ? "RequireDualStack" : "SingleStack"));
}

static void fill_node_port(tree *holder, const char *path, struct map *taken)
{
    for (int port = FIRST_NODE_PORT; port <= LAST_NODE_PORT && !tree_get(holder, path); port++)
        if (!map_put(taken, text_of(AT("%d", port)), holder))
            tree_set_integer(holder, path, port);
}

static void assign_node_ports(struct validator *self, tree *service, tree *old, struct map *taken)
{
    tree *ports = tree_get(service, "spec.ports");
    TREE_ELEMENTS (port, ports) {
        bool is_kept = false;
        TREE_ELEMENTS (before, tree_get(old, "spec.ports")) {
            if (string_equal(tree_string(before, "name"), tree_string(port, "name")))
                tree_default(port, "nodePort", tree_copy(tree_get(before, "nodePort")));
            is_kept |= tree_integer(before, "nodePort", 0) == tree_integer(port, "nodePort", 0);
        }
        long long number = tree_integer(port, "nodePort", 0);
        void *holder = number ? map_put(taken, text_of(AT("%lld", number)), service) : NULL;
        bool is_outside = number && (number < FIRST_NODE_PORT || number > LAST_NODE_PORT);
        if (!self->request->is_internal && !is_kept &&
            (is_outside || (holder && holder != service)))
            field_error(self, FIELD_INVALID, AT("spec.ports[%zu].nodePort", port_index),
                        "%lld: provided port is %s", number,
                        is_outside
                            ? "not in the valid range. The range of valid ports is 30000-32767"
                            : "already allocated");
    }
    tree *allocates = tree_get(service, "spec.allocateLoadBalancerNodePorts");
    TREE_ELEMENTS (port, !allocates || json_object_get_boolean(allocates) ? ports : NULL)
        fill_node_port(port, "nodePort", taken);
    if (is_of_type(service, "LoadBalancer") &&
        string_equal(tree_string(service, "spec.externalTrafficPolicy"), "Local")) {
        tree_default(service, "spec.healthCheckNodePort",
                     tree_copy(tree_get(old, "spec.healthCheckNodePort")));
        fill_node_port(service, "spec.healthCheckNodePort", taken);
    }
}

static void drop_unchanged(tree *service, tree *old, const char *keys)
{
    TEXT_EACH (key, text_of(keys), ',') {
        struct field_path path = field_path_format("spec.%.*s", TEXT_ARG(key));
        if (json_object_equal(tree_get(service, path.text), tree_get(old, path.text)))
            tree_set(service, path.text, NULL);
    }
}

/* A client that changes the type need not clear what only the old type had. */
static void drop_outgrown(tree *service, tree *old)
{
    if (is_of_type(service, "ExternalName"))
        drop_unchanged(service, old,
                       "clusterIP,clusterIPs,ipFamilies,ipFamilyPolicy,internalTrafficPolicy");
    if (!is_of_type(service, "LoadBalancer"))
        drop_unchanged(service, old,
                       "allocateLoadBalancerNodePorts,healthCheckNodePort,loadBalancerClass");
    if (has_node_ports(service) || !has_node_ports(old))
        return;
    if (!tree_get(service, "spec.externalIPs"))
        drop_unchanged(service, old, "externalTrafficPolicy");
    TREE_ELEMENTS (port, tree_get(service, "spec.ports"))
        tree_set(port, "nodePort", NULL);
}

enum {
    RELAXED_NAMES_SINCE = 36, /* RelaxedServiceNameValidation */
    EXTERNAL_IPS_DEPRECATED_SINCE = 36,
};

bool service_prepare(struct request *request, tree *service, tree *old)
{
    if (*request->endpoint->subresource)
        return true;
    if (tree_get(service, "spec.externalIPs") && !request->is_internal &&
        request->api->catalog.minor >= EXTERNAL_IPS_DEPRECATED_SINCE)
        request_warn(request, "spec.externalIPs is deprecated");
    if (old)
        drop_outgrown(service, old);
    if (is_of_type(service, "ExternalName"))
        return true;
    struct validator self = {.request = request};
    struct map taken = taken_by_others(request, service);
    assign_address(&self, service, old, &taken);
    if (has_node_ports(service))
        assign_node_ports(&self, service, old, &taken);
    map_clear(&taken, NULL);
    return validator_conclude(&self, rules_details(request, service));
}

static void check_ports(struct validator *self, tree *service)
{
    tree *ports = tree_get(service, "spec.ports");
    TREE_ELEMENTS (port, ports) {
        size_t mark = validator_enter(self, AT("spec.ports[%zu]", port_index));
        if (tree_length(ports) > 1 && !tree_get(port, "name"))
            field_required(self, "name");
        if (tree_get(port, "nodePort") && is_of_type(service, "ClusterIP"))
            field_error(self, FIELD_FORBIDDEN, "nodePort",
                        "may not be used when `type` is 'ClusterIP'");
        TREE_ELEMENTS (other, ports)
            if (other_index < port_index &&
                tree_integer(other, "port", 0) == tree_integer(port, "port", 0) &&
                string_equal(tree_string(other, "protocol"), tree_string(port, "protocol")))
                field_error_with_value(self, FIELD_DUPLICATE, "", port, "");
        validator_leave(self, mark);
    }
}

void service_check(struct validator *self, tree *service, tree *old)
{
    const char *address = tree_string(service, "spec.clusterIP"),
               *kept = tree_string(old, "spec.clusterIP");
    const char *name = tree_string(service, "metadata.name");
    bool is_headless = string_equal(address, "None");
    if (*name >= '0' && *name <= '9' && self->request->api->catalog.minor < RELAXED_NAMES_SINCE)
        field_error(self, FIELD_INVALID, "metadata.name",
                    "\"%s\": a DNS-1035 label must start with a letter", name);
    check_ports(self, service);
    if (is_of_type(service, "ExternalName")) {
        if (!tree_get(service, "spec.externalName"))
            field_required(self, "spec.externalName");
        return;
    }
    if (!tree_get(service, "spec.ports") && !is_headless)
        field_required(self, "spec.ports");
    if (is_headless && has_node_ports(service))
        field_error(self, FIELD_INVALID, "spec.clusterIPs[0]",
                    "\"None\": may not be set to 'None' for %s services",
                    tree_string(service, "spec.type"));
    if (!is_headless)
        validate_word(self, "spec.clusterIPs[0]", address, problem_as_address);
    if (*kept && !string_equal(kept, address))
        field_error(self, FIELD_INVALID, "spec.clusterIPs[0]", "[\"%s\"]: may not change once set",
                    address);
}
