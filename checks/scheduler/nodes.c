#include "checks/scheduler/nodes.h"

#include "checks/scheduler/unknowns.h"
#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/kube/selector.h"

#define CORDON "{\"key\":\"node.kubernetes.io/unschedulable\",\"effect\":\"NoSchedule\"}"

enum { MATCH_FIELDS_SINCE = 11 };

/* Before 1.17 a scheduler read these conditions itself, and did not wait for their taints. Any
 * other condition is a vendor's, and means nothing to it. */
bool node_is_healthy(struct text node)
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
    return !json_get_word(node, "metadata.deletionTimestamp").size;
}

static enum fit toleration_covers(struct text toleration, struct text taint)
{
    struct text key = json_get_word(toleration, "key"),
                test = json_get_word(toleration, "operator");
    struct text effect = json_get_word(toleration, "effect");
    if ((effect.size && !text_equal(effect, json_get_word(taint, "effect"))) ||
        (key.size && !text_equal(key, json_get_word(taint, "key"))))
        return FIT_NO;
    if (text_is(test, "Exists"))
        return FIT_YES;
    /* 1.35 has Lt and Gt, behind a feature gate. An empty key is valid only with Exists. */
    if (!key.size || (test.size && !text_is(test, "Equal")))
        return FIT_UNKNOWN;
    return fit_if(text_equal(json_get_word(toleration, "value"), json_get_word(taint, "value")));
}

static enum fit tolerates(struct text spec, struct text taint)
{
    enum fit fit = FIT_NO;
    JSON_ELEMENTS (toleration, json_get(spec, "tolerations"))
        fit = fit_either(fit, toleration_covers(toleration.value, taint));
    return fit;
}

/* Early releases refuse a cordoned node even to a pod that tolerates the cordon. */
enum fit node_cordon_allows(struct text spec, struct text node)
{
    if (!json_get_bool(node, "spec.unschedulable"))
        return FIT_YES;
    return fit_both(FIT_UNKNOWN, tolerates(spec, TEXT(CORDON)));
}

enum fit node_taints_allow(struct text spec, struct text node, struct text *taint)
{
    enum fit fit = FIT_YES;
    JSON_ELEMENTS (each, json_get(node, "spec.taints")) {
        struct text effect = json_get_word(each.value, "effect");
        if (text_is(effect, "PreferNoSchedule"))
            continue;
        enum fit least = text_in_list(effect, "NoSchedule,NoExecute") ? FIT_NO : FIT_UNKNOWN;
        fit = fit_both(fit, fit_either(least, tolerates(spec, each.value)));
        *taint = each.value;
        if (fit == FIT_NO)
            break;
    }
    return fit;
}

enum fit node_selector_allows(struct text spec, struct text node, struct text *key)
{
    JSON_MEMBERS (label, json_get(spec, "nodeSelector")) {
        *key = label.key;
        if (!text_equal(json_member(json_get(node, "metadata.labels"), label.key), label.value))
            return FIT_NO;
    }
    return FIT_YES;
}

bool expressions_are_readable(struct text holder)
{
    JSON_ELEMENTS (expression, json_get(holder, "matchExpressions")) {
        struct text test = json_get_word(expression.value, "operator");
        bool wants_number = text_in_list(test, "Gt,Lt");
        if (!wants_number && !text_in_list(test, "In,NotIn,Exists,DoesNotExist"))
            return false;
        JSON_ELEMENTS (value, json_get(expression.value, "values")) {
            int64_t number;
            if (!name_is_label_value(json_word(value.value)) ||
                (wants_number && !text_to_integer(json_word(value.value), &number)))
                return false;
        }
    }
    return true;
}

bool node_affinity_is_unreadable(struct text term, int minor)
{
    return !expressions_are_readable(term) ||
           !unknowns_are_absent(term, "matchExpressions,matchFields") ||
           (minor < MATCH_FIELDS_SINCE && !json_is_empty(json_get(term, "matchFields")));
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

enum fit node_affinity_allows(struct text required, struct text node, int minor)
{
    enum fit fit = fit_if(json_kind(required) != JSON_OBJECT);
    JSON_ELEMENTS (term, json_get(required, "nodeSelectorTerms")) {
        if (node_affinity_is_unreadable(term.value, minor))
            return FIT_UNKNOWN;
        if (fit == FIT_NO)
            fit = fit_if(term_matches(term.value, node));
    }
    return fit;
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

struct pin node_pin_of(struct text spec)
{
    struct json_cursor terms = json_open(
        json_get(spec, "affinity.nodeAffinity." REQUIRED ".nodeSelectorTerms"), JSON_ARRAY);
    struct text term = json_next(&terms) ? terms.value : NO_TEXT;
    if (term.size && json_next(&terms))
        term = NO_TEXT;
    struct pin pin = pin_among(json_get(term, "matchFields"));
    if (pin.value.size)
        return (struct pin){.value = pin.value};
    pin = pin_among(json_get(term, "matchExpressions"));
    JSON_MEMBERS (label, json_get(spec, "nodeSelector"))
        if (!pin.value.size || text_is(label.key, "kubernetes.io/hostname"))
            pin = (struct pin){label.key, json_word(label.value)};
    return pin.value.size ? pin : (struct pin){0};
}
