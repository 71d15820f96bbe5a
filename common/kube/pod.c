#include "common/kube/pod.h"

#include <limits.h>

static quantity *slot(amounts *list, struct text name)
{
    VECTOR_EACH (amount, list)
        if (text_equal(amount->name, name))
            return &amount->value;
    VECTOR_PUSH(list, (struct amount){name, 0});
    return &list->items[list->count - 1].value;
}

quantity amounts_get(const amounts *list, struct text name)
{
    VECTOR_EACH (amount, list)
        if (text_equal(amount->name, name))
            return amount->value;
    return 0;
}

void amounts_add(amounts *list, struct text name, quantity value)
{
    *slot(list, name) += value;
}

static void raise_to(amounts *list, struct text name, quantity value)
{
    quantity *current = slot(list, name);
    *current = MAX(*current, value);
}

quantity resource_round_up(struct text name, quantity amount)
{
    quantity unit = text_is(name, "cpu") ? QUANTITY_ONE / 1000 : QUANTITY_ONE;
    return amount <= 0 ? amount : (amount + unit - 1) / unit * unit;
}

bool resource_is_standard(struct text name)
{
    return text_in_list(name, "cpu,memory,pods,ephemeral-storage") ||
           text_starts(name, "hugepages-");
}

/* How the figures of one pod are read. */
struct estimate {
    bool is_upper;
    bool is_infeasible; /* the kubelet has refused the pod's new size for good */
    int minor;          /* what came after this release is left out */
};

/* The releases from which schedulers count these by default. */
enum {
    OVERHEAD_SINCE = 18,  /* KEP-688 */
    SIDECARS_SINCE = 29,  /* KEP-753 */
    RESIZE_SINCE = 33,    /* KEP-1287 */
    POD_LEVEL_SINCE = 34, /* KEP-2837 */
};

static void raise_all(amounts *list, struct text resources, struct estimate estimate)
{
    JSON_MEMBERS (resource, resources) {
        quantity value = quantity_from_json(resource.value);
        raise_to(list, resource.key,
                 estimate.is_upper ? resource_round_up(resource.key, value) : value);
    }
}

/* Of a container, or of the pod itself. While a resize is under way, the larger of the old and the
 * new size counts (KEP-1287). The caller frees the list. */
static amounts requests_of(struct text spec, struct text status, struct estimate estimate)
{
    struct text actual = json_get(status, "resources.requests");
    struct text allocated = json_get(status, "allocatedResources");
    amounts requests = {0};
    if (estimate.is_infeasible && !estimate.is_upper && (actual.size || allocated.size)) {
        raise_all(&requests, actual.size ? actual : allocated, estimate);
        return requests;
    }
    raise_all(&requests, json_get(spec, "resources.requests"), estimate);
    if (estimate.minor >= RESIZE_SINCE)
        raise_all(&requests, actual, estimate);
    if (estimate.is_upper)
        raise_all(&requests, allocated, estimate);
    return requests;
}

static void add_container(amounts *total, struct text container, struct text statuses,
                          struct estimate estimate)
{
    struct text name = json_get(container, "name"), status = NO_TEXT;
    JSON_ELEMENTS (each, statuses)
        if (text_equal(json_get(each.value, "name"), name))
            status = each.value;
    AUTO_AMOUNTS requests = requests_of(container, status, estimate);
    VECTOR_EACH (amount, &requests)
        amounts_add(total, amount->name, amount->value);
}

/* Before 1.33, `status.resize` said so. */
static bool is_resize_infeasible(struct text status)
{
    struct text pending = json_find(json_get(status, "conditions"), "type", "PodResizePending");
    return text_is(json_get_word(pending, "reason"), "Infeasible") ||
           text_is(json_get_word(status, "resize"), "Infeasible");
}

static amounts estimate_requests(struct text pod, bool is_upper, int minor)
{
    struct text spec = json_get(pod, "spec"), status = json_get(pod, "status");
    struct estimate estimate = {is_upper, !is_upper && is_resize_infeasible(status), minor};
    amounts total = {0};
    AUTO_AMOUNTS peak = {0};
    /* `total` holds just the sidecars so far, which run beside each later init container. */
    JSON_ELEMENTS (container, json_get(spec, "initContainers")) {
        if (minor >= SIDECARS_SINCE &&
            text_is(json_get_word(container.value, "restartPolicy"), "Always")) {
            add_container(&total, container.value, json_get(status, "initContainerStatuses"),
                          estimate);
            continue;
        }
        AUTO_AMOUNTS requests = requests_of(container.value, NO_TEXT, estimate);
        VECTOR_EACH (amount, &requests)
            raise_to(&peak, amount->name, amounts_get(&total, amount->name) + amount->value);
    }
    struct text statuses = json_get(status, "containerStatuses");
    JSON_ELEMENTS (container, json_get(spec, "containers"))
        add_container(&total, container.value, statuses, estimate);
    VECTOR_EACH (amount, &peak)
        raise_to(&total, amount->name, amount->value);
    struct text own = json_get(spec, "resources.requests");
    if (own.size && minor >= POD_LEVEL_SINCE) {
        AUTO_AMOUNTS requests = requests_of(spec, status, estimate);
        VECTOR_EACH (amount, &requests)
            if (json_member(own, amount->name).size)
                *slot(&total, amount->name) = amount->value;
    }
    AUTO_AMOUNTS overhead = {0};
    if (minor >= OVERHEAD_SINCE)
        raise_all(&overhead, json_get(spec, "overhead"), estimate);
    VECTOR_EACH (amount, &overhead)
        amounts_add(&total, amount->name, amount->value);
    *slot(&total, TEXT("pods")) = QUANTITY_ONE;
    return total;
}

amounts pod_requests(struct text pod)
{
    return estimate_requests(pod, false, INT_MAX);
}

amounts pod_requests_in(struct text pod, int minor)
{
    return estimate_requests(pod, false, minor);
}

amounts pod_requests_at_most(struct text pod)
{
    return estimate_requests(pod, true, INT_MAX);
}

struct text node_allocatable(struct text node)
{
    struct text allocatable = json_get(node, "status.allocatable");
    return json_is_empty(allocatable) ? json_get(node, "status.capacity") : allocatable;
}

bool pod_is_finished(struct text pod)
{
    return text_in_list(json_get_word(pod, "status.phase"), "Succeeded,Failed");
}

struct text pod_scheduler(struct text pod)
{
    struct text name = json_get_word(pod, "spec.schedulerName");
    return name.size ? name : TEXT("default-scheduler");
}

static bool toleration_matches(struct text toleration, struct text taint)
{
    struct text key = json_get_word(toleration, "key"),
                effect = json_get_word(toleration, "effect");
    struct text test = json_get_word(toleration, "operator");
    bool takes_any = text_is(test, "Exists");
    bool takes_value =
        (!test.size || text_is(test, "Equal")) &&
        text_equal(json_get_word(toleration, "value"), json_get_word(taint, "value"));
    return (!effect.size || text_equal(effect, json_get_word(taint, "effect"))) &&
           (key.size ? text_equal(key, json_get_word(taint, "key")) && (takes_any || takes_value)
                     : takes_any);
}

bool pod_tolerates(struct text pod, struct text taint)
{
    JSON_ELEMENTS (each, json_get(pod, "spec.tolerations"))
        if (toleration_matches(each.value, taint))
            return true;
    return text_is(json_get_word(taint, "effect"), "PreferNoSchedule");
}

/* So long a time is as good as forever, and still safe to add to another. */
static nanoseconds from_seconds(int64_t seconds)
{
    return MIN(MAX(seconds, 0), NEVER / 2 / SECOND) * SECOND;
}

nanoseconds pod_tolerance(struct text pod, struct text taint)
{
    JSON_ELEMENTS (each, json_get(pod, "spec.tolerations"))
        if (toleration_matches(each.value, taint))
            return from_seconds(json_get_integer(each.value, "tolerationSeconds", INT64_MAX));
    return 0;
}

nanoseconds pod_grace(struct text pod)
{
    enum { USUAL_SECONDS = 30 };
    int64_t asked = json_get_integer(pod, "spec.terminationGracePeriodSeconds", USUAL_SECONDS);
    return from_seconds(json_get_integer(pod, "metadata.deletionGracePeriodSeconds", asked));
}

bool pod_stays_with_node(struct text pod)
{
    struct text metadata = json_get(pod, "metadata");
    return json_find(json_get(metadata, "ownerReferences"), "kind", "DaemonSet").size ||
           json_member(json_get(metadata, "annotations"), TEXT("kubernetes.io/config.mirror")).size;
}
