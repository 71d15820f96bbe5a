#include "fakeapi/resources/services.h"

#include "fakeapi/request/state.h"
#include "fakeapi/validation/addresses.h"
#include "fakeapi/validation/words.h"

bool service_has_node_ports(tree *service)
{
    return tree_is_among(service, "spec.type", "NodePort,LoadBalancer");
}

bool service_is_external(tree *service)
{
    return service_has_node_ports(service) || (tree_is_among(service, "spec.type", "ClusterIP") &&
                                               tree_get(service, "spec.externalIPs"));
}

bool service_needs_health_check(tree *service)
{
    return tree_is_among(service, "spec.type", "LoadBalancer") &&
           tree_is_among(service, "spec.externalTrafficPolicy", "Local");
}

void service_complete(const struct request *request, tree *service)
{
    enum { EXTERNAL_IPS_HAVE_POLICY_SINCE = 28, IP_MODE_SINCE = 30 };
    int minor = request->api->catalog.minor;
    TREE_ELEMENTS (port, tree_get(service, "spec.ports"))
        if (string_equal(tree_as_string(tree_get(port, "targetPort")), ""))
            tree_set(port, "targetPort", tree_copy(tree_get(port, "port")));
    if (tree_is_among(service, "spec.sessionAffinity", "ClientIP"))
        tree_default(service, "spec.sessionAffinityConfig",
                     tree_format("{'clientIP':{'timeoutSeconds':10800}}"));
    else
        tree_set(service, "spec.sessionAffinityConfig", NULL);
    if (tree_is_among(service, "spec.type", "ExternalName"))
        return;
    rules_default_spec(request, service, tree_format("{'internalTrafficPolicy':'Cluster'}"));
    if (minor >= EXTERNAL_IPS_HAVE_POLICY_SINCE ? service_is_external(service)
                                                : service_has_node_ports(service))
        rules_default_spec(request, service, tree_format("{'externalTrafficPolicy':'Cluster'}"));
    if (!tree_is_among(service, "spec.type", "LoadBalancer"))
        return;
    rules_default_spec(request, service, tree_format("{'allocateLoadBalancerNodePorts':true}"));
    TREE_ELEMENTS (ingress, tree_get(service, "status.loadBalancer.ingress"))
        if (tree_get(ingress, "ip") && minor >= IP_MODE_SINCE)
            tree_default(ingress, "ipMode", tree_new_string("VIP"));
}

static void check_node_ports(struct validator *self, tree *service, tree *old)
{
    const char *path = "spec.healthCheckNodePort";
    WORD_SET(seen);
    TREE_ELEMENTS (port, tree_get(service, "spec.ports")) {
        long long number = tree_integer(port, "nodePort", 0);
        struct field_path field = field_path_format("spec.ports[%zu].nodePort", port_index);
        if (number && tree_is_among(service, "spec.type", "ClusterIP"))
            field_error(self, FIELD_FORBIDDEN, field.text,
                        "may not be used when `type` is 'ClusterIP'");
        if (number && word_set_repeats(&seen, AT("%lld/%s", number, tree_string(port, "protocol"))))
            field_error(self, FIELD_DUPLICATE, field.text, "%lld", number);
    }
    if (tree_get(service, path) && !service_needs_health_check(service))
        field_invalid(self, path, tree_get(service, path),
                      "needs the type LoadBalancer, and `externalTrafficPolicy` Local");
    if (service_needs_health_check(service) && service_needs_health_check(old) &&
        tree_get(old, path) && !tree_same_at(service, old, path))
        field_error(self, FIELD_FORBIDDEN, path, "field is immutable");
}

static void check_source_ranges(struct validator *self, tree *service)
{
    const char *key = "service.beta.kubernetes.io/load-balancer-source-ranges";
    tree *ranges = tree_get(service, "spec.loadBalancerSourceRanges");
    tree *said = ranges ? NULL : tree_member(tree_get(service, "metadata.annotations"), key);
    struct field_path field = field_path_format("metadata.annotations[%s]", key);
    if ((ranges || said) && !tree_is_among(service, "spec.type", "LoadBalancer"))
        field_error(self, FIELD_FORBIDDEN, ranges ? "spec.LoadBalancerSourceRanges" : field.text,
                    "may only be used when `type` is 'LoadBalancer'");
    TREE_ELEMENTS (range, ranges) {
        const char *why = problem_as_range(text_trim(text_of(tree_string(range, ""))));
        if (why)
            field_invalid(self, AT("spec.LoadBalancerSourceRanges[%zu]", range_index), range, why);
    }
    TEXT_EACH (range, text_trim(text_of(tree_string(said, ""))), ',')
        if (problem_as_range(text_trim(range)))
            field_invalid(self, field.text, said, problem_as_range(text_trim(range)));
}

static void check_update(struct validator *self, tree *service, tree *old)
{
    enum { CLASS_SINCE = 22 };
    const char *path = "spec.loadBalancerClass", *type = "spec.type";
    if (tree_is_among(service, type, "LoadBalancer") && tree_is_among(old, type, "LoadBalancer") &&
        !tree_same_at(service, old, path) && validator_release(self) >= CLASS_SINCE)
        field_invalid(self, path, tree_get(service, path), "may not change once set");
    path = "spec.clusterIP";
    if (tree_get(old, path) && !tree_is_among(service, type, "ExternalName") &&
        !tree_same_at(service, old, path))
        field_error(self, FIELD_INVALID, "spec.clusterIPs[0]", "[\"%s\"]: may not change once set",
                    tree_string(service, path));
}

static void check_status(struct validator *self, tree *service)
{
    enum { ONLY_BALANCERS_SINCE = 29 };
    const char *path = "status.loadBalancer.ingress";
    if (tree_get(service, path) && !tree_is_among(service, "spec.type", "LoadBalancer") &&
        validator_release(self) >= ONLY_BALANCERS_SINCE)
        field_error(self, FIELD_FORBIDDEN, path, "may only be used when `type` is 'LoadBalancer'");
}

void service_check(struct validator *self, tree *service, tree *old)
{
    enum { RELAXED_NAMES_SINCE = 36 }; /* RelaxedServiceNameValidation */
    static const char *const names[] = {"metadata.name", "metadata.generateName"};
    const char *policy = "spec.externalTrafficPolicy";
    if (rules_is_status(self->request)) {
        check_status(self, service);
        return;
    }
    if (!old && validator_release(self) < RELAXED_NAMES_SINCE)
        ARRAY_EACH (name, names)
            validate_word(self, *name, tree_string(service, *name), problem_as_lettered);
    if (tree_is_among(service, "spec.clusterIP", "None") && service_has_node_ports(service))
        field_error(self, FIELD_INVALID, "spec.clusterIPs[0]",
                    "\"None\": may not be set to 'None' for %s services",
                    tree_string(service, "spec.type"));
    if (tree_get(service, policy) && service_is_external(service))
        validate_among(self, policy, tree_get(service, policy), TEXT("Cluster,Local"));
    else if (tree_get(service, policy))
        field_invalid(self, policy, tree_get(service, policy),
                      "only a service that is reached from outside has it");
    check_node_ports(self, service, old);
    check_source_ranges(self, service);
    if (old)
        check_update(self, service, old);
}
