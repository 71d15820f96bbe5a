#include "checks/scheduler/node_rules.h"

#include "checks/scheduler/nodes.h"

static bool has_cordons(const struct applicant *applicant)
{
    return census_of(applicant->views->judge)->cordoned_nodes;
}

static enum fit test_cordon(const struct applicant *applicant, UNUSED const void *prepared,
                            const struct object *node, struct objection *objection)
{
    enum fit fit = node_cordon_allows(applicant->spec, node->json);
    return fit != FIT_NO ? fit : objection_raise(objection, NULL, "the node is cordoned");
}

const struct rule cordon_rule = {
    .doubt = "the pod tolerates a cordon, which not every scheduler honours",
    .is_at_stake = has_cordons,
    .test = test_cordon,
};

static bool has_taints(const struct applicant *applicant)
{
    return census_of(applicant->views->judge)->tainted_nodes;
}

static enum fit test_taints(const struct applicant *applicant, UNUSED const void *prepared,
                            const struct object *node, struct objection *objection)
{
    struct text taint = NO_TEXT;
    enum fit fit = node_taints_allow(applicant->spec, node->json, &taint);
    if (fit != FIT_NO || !objection)
        return fit;
    struct text value = json_get_word(taint, "value");
    return objection_raise(objection, NULL, "it does not tolerate the node's taint %.*s%s%.*s:%.*s",
                           TEXT_ARG(json_get_word(taint, "key")), value.size ? "=" : "",
                           TEXT_ARG(value), TEXT_ARG(json_get_word(taint, "effect")));
}

const struct rule taints_rule = {
    .doubt = "schedulers differ about whether the pod tolerates a taint",
    .is_at_stake = has_taints,
    .test = test_taints,
};

static bool has_selector(const struct applicant *applicant)
{
    return !json_is_empty(json_get(applicant->spec, "nodeSelector"));
}

static enum fit test_selector(const struct applicant *applicant, UNUSED const void *prepared,
                              const struct object *node, struct objection *objection)
{
    struct text key = NO_TEXT;
    enum fit fit = node_selector_allows(applicant->spec, node->json, &key);
    if (fit != FIT_NO || !objection)
        return fit;
    struct text wanted = json_member(json_get(applicant->spec, "nodeSelector"), key);
    struct text value = json_member(node->labels, key);
    return objection_raise(objection, NULL,
                           "its node selector asks for %.*s=%.*s, and the node has %.*s",
                           TEXT_ARG(key), TEXT_ARG(json_word(wanted)),
                           TEXT_ARG(value.size ? value : TEXT("no such label")));
}

const struct rule node_selector_rule = {
    .doubt = "the node's labels have just changed",
    .is_at_stake = has_selector,
    .test = test_selector,
};

static bool has_affinity(const struct applicant *applicant)
{
    return json_kind(json_get(applicant->spec, "affinity.nodeAffinity." REQUIRED)) == JSON_OBJECT;
}

static enum fit test_affinity(const struct applicant *applicant, UNUSED const void *prepared,
                              const struct object *node, struct objection *objection)
{
    struct text affinity = json_get(applicant->spec, "affinity.nodeAffinity");
    enum fit fit = node_affinity_allows(json_get(affinity, REQUIRED), node->json, applicant->minor);
    if (fit == FIT_NO)
        return objection_raise(objection, NULL,
                               "the node matches no term of its node affinity %.*s",
                               TEXT_ARG(json_get(affinity, REQUIRED ".nodeSelectorTerms")));
    /* A scheduler gives up on a pod whose preferences it cannot parse. */
    JSON_ELEMENTS (term, json_get(affinity, "preferredDuringSchedulingIgnoredDuringExecution"))
        if (node_affinity_is_unreadable(json_get(term.value, "preference"), applicant->minor))
            return FIT_UNKNOWN;
    return fit;
}

const struct rule node_affinity_rule = {
    .doubt = "the pod has a node affinity that a scheduler may be unable to read",
    .is_at_stake = has_affinity,
    .test = test_affinity,
};

static enum fit test_health(UNUSED const struct applicant *applicant, UNUSED const void *prepared,
                            const struct object *node, UNUSED struct objection *objection)
{
    return node_is_healthy(node->json) ? FIT_YES : FIT_UNKNOWN;
}

const struct rule node_health_rule = {.doubt = REFUSABLE_NODES, .test = test_health};
