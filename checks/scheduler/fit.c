#include "checks/scheduler/fit.h"

#include "checks/scheduler/unknowns.h"
#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/kube/selector.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define NODE_AFFINITY "spec.affinity.nodeAffinity." REQUIRED

#define CORDON "{\"key\":\"node.kubernetes.io/unschedulable\",\"effect\":\"NoSchedule\"}"

/* No scheduler's rule is about these. */
#define PLAIN_VOLUMES                                                                              \
    "name,configMap,secret,emptyDir,downwardAPI,projected,hostPath,nfs,image,gitRepo,csi"

static bool has_plain_volumes(struct text spec)
{
    JSON_ELEMENTS (volume, json_get(spec, "volumes"))
        JSON_MEMBERS (member, volume.value)
            if (!text_in_list(member.key, PLAIN_VOLUMES))
                return false;
    return true;
}

static bool uses_host_ports(struct text containers)
{
    JSON_ELEMENTS (container, containers)
        JSON_ELEMENTS (port, json_get(container.value, "ports"))
            if (json_get_integer(port.value, "hostPort", 0))
                return true;
    return false;
}

static bool has_hard_spread(struct text spec)
{
    JSON_ELEMENTS (constraint, json_get(spec, "topologySpreadConstraints"))
        if (!text_is(json_get_word(constraint.value, "whenUnsatisfiable"), "ScheduleAnyway"))
            return true;
    return false;
}

/* An apiserver accepts some expressions that its scheduler cannot parse. */
static bool is_readable(struct text term, int minor)
{
    enum { MATCH_FIELDS_SINCE = 11 };
    JSON_ELEMENTS (expression, json_get(term, "matchExpressions")) {
        bool wants_number = text_in_list(json_get_word(expression.value, "operator"), "Gt,Lt");
        JSON_ELEMENTS (value, json_get(expression.value, "values")) {
            int64_t number;
            if (!name_is_label_value(json_word(value.value)) ||
                (wants_number && !text_to_integer(json_word(value.value), &number)))
                return false;
        }
    }
    return minor >= MATCH_FIELDS_SINCE || json_is_empty(json_get(term, "matchFields"));
}

static bool has_readable_node_affinity(struct text spec, int minor)
{
    struct text affinity = json_get(spec, "affinity.nodeAffinity");
    JSON_ELEMENTS (term, json_get(affinity, REQUIRED ".nodeSelectorTerms"))
        if (!is_readable(term.value, minor))
            return false;
    JSON_ELEMENTS (term, json_get(affinity, "preferredDuringSchedulingIgnoredDuringExecution"))
        if (!is_readable(json_get(term.value, "preference"), minor))
            return false;
    return true;
}

const char *fit_unknown_because(struct text pod, int minor)
{
    struct text spec = json_get(pod, "spec");
    if (!has_readable_node_affinity(spec, minor))
        return "the pod has a node affinity that a scheduler may be unable to read";
    if (!json_is_empty(json_get(spec, "affinity.podAffinity." REQUIRED)) ||
        !json_is_empty(json_get(spec, "affinity.podAntiAffinity." REQUIRED)))
        return "the pod requires an affinity or anti-affinity to other pods";
    if (has_hard_spread(spec))
        return "the pod has a hard spread constraint";
    if (!has_plain_volumes(spec))
        return "the pod has a volume claim or a disk";
    if (uses_host_ports(json_get(spec, "containers")) ||
        uses_host_ports(json_get(spec, "initContainers")))
        return "the pod has a host port";
    const char *group = unknowns_group(pod);
    return group ? group : unknowns_in_spec(spec);
}

/* Before 1.17 a scheduler read these conditions itself, and did not wait for their taints. Any
 * other condition is a vendor's, and means nothing to it. */
bool fit_is_open(struct text node)
{
    JSON_ELEMENTS (condition, json_get(node, "status.conditions")) {
        struct text type = json_get_word(condition.value, "type");
        struct text status = json_get_word(condition.value, "status");
        if (text_is(type, "Ready") && !text_is(status, "True"))
            return false;
        if (text_in_list(type, "OutOfDisk,NetworkUnavailable") && !text_is(status, "False"))
            return false;
        if (text_in_list(type, "MemoryPressure,DiskPressure,PIDPressure") &&
            text_is(status, "True"))
            return false;
    }
    return !json_get_bool(node, "spec.unschedulable") &&
           !json_get_word(node, "metadata.deletionTimestamp").size;
}

bool fit_has_room(const amounts *requests, const amounts *used, struct text node)
{
    struct text allocatable = node_allocatable(node);
    VECTOR_EACH (amount, requests)
        if (amounts_get(used, amount->name) + amount->value >
            quantity_from_json(json_member(allocatable, amount->name)))
            return false;
    /* Some releases refuse any pod on a node that is overfull in one of these. */
    VECTOR_EACH (amount, used)
        if (text_in_list(amount->name,
                         "cpu,memory,ephemeral-storage,alpha.kubernetes.io/nvidia-gpu") &&
            amount->value > quantity_from_json(json_member(allocatable, amount->name)))
            return false;
    return true;
}

/* A term that asks for nothing matches no node. */
static bool term_matches(struct text term, struct text node)
{
    struct text fields = json_get(term, "matchFields");
    if (json_is_empty(fields))
        return !json_is_empty(json_get(term, "matchExpressions")) &&
               selector_object_holds(term, json_get(node, "metadata.labels"));
    /* The one field that may be named is tested as a label would be. */
    AUTO_BUFFER as_expressions = {0};
    AUTO_BUFFER as_labels = {0};
    json_write(&as_expressions, "{'matchExpressions':%.*s}", TEXT_ARG(fields));
    json_write(&as_labels, "{'metadata.name':%.*s}", TEXT_ARG(json_get(node, "metadata.name")));
    return selector_object_holds(buffer_text(&as_expressions), buffer_text(&as_labels)) &&
           selector_object_holds(term, json_get(node, "metadata.labels"));
}

static bool affinity_matches(struct text affinity, struct text node)
{
    JSON_ELEMENTS (term, json_get(affinity, "nodeSelectorTerms"))
        if (term_matches(term.value, node))
            return true;
    return json_kind(affinity) != JSON_OBJECT;
}

bool fit_allows(struct text pod, struct text node)
{
    JSON_MEMBERS (label, json_get(pod, "spec.nodeSelector"))
        if (!text_equal(json_member(json_get(node, "metadata.labels"), label.key), label.value))
            return false;
    JSON_ELEMENTS (taint, json_get(node, "spec.taints"))
        if (!pod_tolerates(pod, taint.value))
            return false;
    if (json_get_bool(node, "spec.unschedulable") && !pod_tolerates(pod, TEXT(CORDON)))
        return false;
    return affinity_matches(json_get(pod, NODE_AFFINITY), node);
}

/* The value of the first expression that allows just one. */
static struct pin pin_among(struct text expressions)
{
    JSON_ELEMENTS (expression, expressions) {
        struct json_cursor values = json_open(json_get(expression.value, "values"), JSON_ARRAY);
        struct text first = json_next(&values) ? json_word(values.value) : NO_TEXT;
        if (text_is(json_get_word(expression.value, "operator"), "In") && first.size &&
            !json_next(&values))
            return (struct pin){json_get_word(expression.value, "key"), first};
    }
    return (struct pin){0};
}

struct pin fit_pin_of(struct text pod)
{
    struct json_cursor terms =
        json_open(json_get(pod, NODE_AFFINITY ".nodeSelectorTerms"), JSON_ARRAY);
    struct text term = json_next(&terms) ? terms.value : NO_TEXT;
    if (term.size && json_next(&terms))
        term = NO_TEXT;
    struct pin pin = pin_among(json_get(term, "matchFields"));
    if (pin.value.size)
        return (struct pin){.value = pin.value};
    pin = pin_among(json_get(term, "matchExpressions"));
    JSON_MEMBERS (label, json_get(pod, "spec.nodeSelector"))
        if (!pin.value.size || text_is(label.key, "kubernetes.io/hostname"))
            pin = (struct pin){label.key, json_word(label.value)};
    return pin.value.size ? pin : (struct pin){0};
}

void fit_write_wishes(struct buffer *out, struct text pod)
{
    buffer_printf(out, "%.*s\n%.*s\n%.*s\n", TEXT_ARG(json_get(pod, "spec.nodeSelector")),
                  TEXT_ARG(json_get(pod, "spec.tolerations")),
                  TEXT_ARG(json_get(pod, NODE_AFFINITY)));
}
