#include "fakeapi/admission/usage.h"

#include "common/kube/pod.h"

#define CLASS_SUFFIX ".storageclass.storage.k8s.io/"
#define DEVICE_SUFFIX ".deviceclass.resource.k8s.io/devices"
#define CLAIMS "resourceclaims.resource.k8s.io"

/* Those whose count a quota may name without "count/". */
#define COUNTED_BY_NAME                                                                            \
    "pods,services,configmaps,secrets,replicationcontrollers,resourcequotas,"                      \
    "persistentvolumeclaims"

static const struct use one = {QUANTITY_ONE, QUANTITY_DECIMAL};

struct use use_of(tree *quantity_string)
{
    struct use use = {0, QUANTITY_DECIMAL};
    if (!quantity_parse(text_of(tree_string(quantity_string, "")), &use.amount, &use.style))
        use.amount = 0;
    return use;
}

static void add(struct map *usage, const char *prefix, struct text name, struct use use)
{
    AUTO_FREE char *key = string_format("%s%.*s", prefix, TEXT_ARG(name));
    struct map_entry *entry = map_slot(usage, text_of(key));
    if (!entry->value)
        entry->value = NEW(struct use);
    struct use *sum = entry->value;
    *sum = (struct use){sum->amount + use.amount, use.style};
}

static bool is_compute(struct text name)
{
    return text_in_list(name, "cpu,memory,ephemeral-storage");
}

static bool is_extended(struct text name)
{
    return text_contains(name, "/") && !text_contains(name, "kubernetes.io/");
}

static const char *const container_lists[] = {"spec.containers", "spec.initContainers"};

/* The first figure that the pod gives for a resource, or NULL. */
static tree *first_request(tree *pod, struct text name)
{
    ARRAY_EACH (list, container_lists) {
        TREE_ELEMENTS (container, tree_get(pod, *list)) {
            tree *given = tree_member_at(tree_get(container, "resources.requests"), name);
            if (given)
                return given;
        }
    }
    return tree_member_at(tree_get(pod, "spec.resources.requests"), name);
}

static void measure_requests(tree *pod, bool are_limits, struct map *usage)
{
    AUTO_BUFFER json = {0};
    tree_print(&json, pod);
    AUTO_AMOUNTS requests = pod_requests(buffer_text(&json));
    VECTOR_EACH (each, &requests) {
        tree *first = first_request(pod, each->name);
        struct use use = {each->value, use_of(first).style};
        bool has_short_name = is_compute(each->name) || text_starts(each->name, "hugepages-");
        if (are_limits && first && is_compute(each->name))
            add(usage, "limits.", each->name, use);
        if (!are_limits && has_short_name)
            add(usage, "", each->name, use);
        if (!are_limits && (has_short_name || is_extended(each->name)))
            add(usage, "requests.", each->name, use);
    }
}

static void measure_pod(tree *pod, struct map *usage)
{
    measure_requests(pod, false, usage);
    /* Limits add up as requests do. */
    AUTO_TREE *limited = tree_new_object();
    tree_set(limited, "spec", tree_copy(tree_get(pod, "spec")));
    tree_set(limited, "spec.resources.requests", tree_copy(tree_get(pod, "spec.resources.limits")));
    ARRAY_EACH (list, container_lists)
        TREE_ELEMENTS (container, tree_get(limited, *list))
            tree_set(container, "resources.requests",
                     tree_copy(tree_get(container, "resources.limits")));
    measure_requests(limited, true, usage);
}

static void measure_service(tree *service, struct map *usage)
{
    struct text type = text_of(tree_string(service, "spec.type"));
    tree *allocates = tree_get(service, "spec.allocateLoadBalancerNodePorts");
    if (text_is(type, "LoadBalancer"))
        add(usage, "", TEXT("services.loadbalancers"), one);
    TREE_ELEMENTS (port, tree_get(service, "spec.ports"))
        if (text_in_list(type, "NodePort,LoadBalancer") &&
            (!allocates || tree_as_bool(allocates) || tree_get(port, "nodePort")))
            add(usage, "", TEXT("services.nodeports"), one);
}

static void measure_volume_claim(tree *claim, struct map *usage)
{
    struct use size = use_of(tree_get(claim, "spec.resources.requests.storage"));
    struct use allocated = use_of(tree_get(claim, "status.allocatedResources.storage"));
    size.amount = resource_round_up(TEXT("storage"), MAX(size.amount, allocated.amount));
    add(usage, "", TEXT("requests.storage"), size);
    const char *class = tree_string(claim, "spec.storageClassName");
    if (*class) {
        add(usage, class, TEXT(CLASS_SUFFIX "persistentvolumeclaims"), one);
        add(usage, class, TEXT(CLASS_SUFFIX "requests.storage"), size);
    }
}

static void measure_devices(tree *request, struct map *usage)
{
    enum { MOST_DEVICES = 32 }; /* AllocationResultsMaxSize */
    bool takes_all = string_equal(tree_string(request, "allocationMode"), "All");
    int64_t count = takes_all ? MOST_DEVICES : tree_integer(request, "count", 1);
    if (*tree_string(request, "deviceClassName"))
        add(usage, tree_string(request, "deviceClassName"), TEXT(DEVICE_SUFFIX),
            (struct use){count * QUANTITY_ONE, QUANTITY_DECIMAL});
}

static void measure_device_claim(tree *claim, struct map *usage)
{
    TREE_ELEMENTS (request, tree_get(claim, "spec.devices.requests")) {
        measure_devices(tree_get(request, "exactly") ? tree_get(request, "exactly") : request,
                        usage);
        TREE_ELEMENTS (choice, tree_get(request, "firstAvailable"))
            measure_devices(choice, usage);
    }
}

void usage_measure(const struct resource *resource, tree *object, struct map *usage)
{
    static const struct {
        const char *storage;
        void (*measure)(tree *object, struct map *usage);
    } measures[] = {{"pods", measure_pod},
                    {"services", measure_service},
                    {"persistentvolumeclaims", measure_volume_claim},
                    {CLAIMS, measure_device_claim}};
    struct text storage = text_of(resource->storage);
    add(usage, "count/", text_of(resource->full_name), one);
    if (text_is(storage, "pods") &&
        text_in_list(text_of(tree_string(object, "status.phase")), "Succeeded,Failed"))
        return;
    if (text_in_list(storage, COUNTED_BY_NAME))
        add(usage, "", storage, one);
    ARRAY_EACH (row, measures)
        if (text_is(storage, row->storage))
            row->measure(object, usage);
}

bool usage_concerns(const struct resource *resource, struct text name)
{
    struct text storage = text_of(resource->storage);
    if (text_skip(&name, "count/"))
        return text_is(name, resource->full_name);
    if (text_equal(name, storage))
        return text_in_list(storage, COUNTED_BY_NAME);
    if (text_is(storage, "services"))
        return text_in_list(name, "services.loadbalancers,services.nodeports");
    if (text_is(storage, CLAIMS))
        return text_ends(name, DEVICE_SUFFIX);
    if (text_is(name, "requests.storage") || text_contains(name, CLASS_SUFFIX))
        return text_is(storage, "persistentvolumeclaims");
    if (!text_is(storage, "pods"))
        return false;
    if (text_skip(&name, "limits."))
        return is_compute(name);
    bool is_request = text_skip(&name, "requests.");
    return is_compute(name) || text_starts(name, "hugepages-") || (is_request && is_extended(name));
}

static bool crosses_namespaces(tree *pod)
{
    static const char *const sorts[] = {"spec.affinity.podAffinity",
                                        "spec.affinity.podAntiAffinity"};
    static const struct {
        const char *list, *term;
    } lists[] = {{"requiredDuringSchedulingIgnoredDuringExecution", ""},
                 {"preferredDuringSchedulingIgnoredDuringExecution", "podAffinityTerm"}};
    ARRAY_EACH (sort, sorts) {
        ARRAY_EACH (row, lists) {
            TREE_ELEMENTS (element, tree_get(tree_get(pod, *sort), row->list)) {
                tree *term = tree_get(element, row->term);
                if (tree_length(tree_get(term, "namespaces")) ||
                    tree_get(term, "namespaceSelector"))
                    return true;
            }
        }
    }
    return false;
}

static bool selects(tree *requirement, const char *value)
{
    const char *test = tree_string(requirement, "operator");
    bool is_listed = *value && tree_find(tree_get(requirement, "values"), "", value);
    if (text_ends(text_of(test), "In"))
        return is_listed == string_equal(test, "In");
    return !*value == string_equal(test, "DoesNotExist");
}

bool usage_is_in_scope(const struct resource *resource, tree *object, tree *requirement)
{
    struct text scope = text_of(tree_string(requirement, "scopeName"));
    if (string_equal(resource->storage, "persistentvolumeclaims"))
        return text_is(scope, "VolumeAttributesClass") &&
               selects(requirement, tree_string(object, "spec.volumeAttributesClassName"));
    if (!string_equal(resource->storage, "pods"))
        return false;
    if (text_is(scope, "PriorityClass"))
        return selects(requirement, tree_string(object, "spec.priorityClassName"));
    if (text_is(scope, "CrossNamespacePodAffinity"))
        return crosses_namespaces(object);
    bool is_negated = text_skip(&scope, "Not");
    if (text_is(scope, "Terminating"))
        return is_negated == !tree_get(object, "spec.activeDeadlineSeconds");
    return text_is(scope, "BestEffort") &&
           is_negated != string_equal(tree_string(object, "status.qosClass"), "BestEffort");
}
