#include "checks/scheduler/fit.h"

#include "checks/scheduler/anti_affinity.h"
#include "checks/scheduler/node_rules.h"
#include "checks/scheduler/pod_affinity.h"
#include "checks/scheduler/ports.h"
#include "checks/scheduler/spread.h"
#include "checks/scheduler/volumes.h"

static const struct rule *const all_rules[RULES] = {
    [RULE_NODE_SELECTOR] = &node_selector_rule,
    [RULE_CORDON] = &cordon_rule,
    [RULE_TAINTS] = &taints_rule,
    [RULE_NODE_AFFINITY] = &node_affinity_rule,
    [RULE_NODE_HEALTH] = &node_health_rule,
    [RULE_VOLUME_AFFINITY] = &volume_affinity_rule,
    [RULE_VOLUME_READINESS] = &volume_readiness_rule,
    [RULE_SINGLE_POD_CLAIM] = &single_pod_claim_rule,
    [RULE_POD_AFFINITY] = &pod_affinity_rule,
    [RULE_ANTI_AFFINITY] = &anti_affinity_rule,
    [RULE_SPREAD] = &spread_rule,
    [RULE_HOST_PORTS] = &host_ports_rule,
};

struct fit_query fit_query_of(const struct views *views, const struct object *pod)
{
    return (struct fit_query){
        .applicant = {views, pod, pod->spec, fakeapi_catalog(views->judge->api)->minor, NULL}};
}

void fit_query_free(struct fit_query *query)
{
    for (enum rule_id id = 0; id < RULES; id++)
        if (query->prepared[id])
            all_rules[id]->release(query->prepared[id]);
}

/* Returns whether the rule needs testing. */
static bool prepare(struct fit_query *query, enum rule_id id)
{
    const struct rule *rule = all_rules[id];
    if (rule->prepare && !(query->is_prepared & RULE_BIT(id)))
        query->prepared[id] = rule->prepare(&query->applicant);
    query->is_prepared |= RULE_BIT(id);
    return !rule->prepare || query->prepared[id];
}

/* A subject cannot have chosen a node at a moment when it had none of that name. */
static bool was_chosen(const struct views *views, struct text name)
{
    AUTO_FREE char *key = views->kind == VIEWS_DECISION ? text_copy(name) : NULL;
    const struct seen_object *known = key ? view_of(&views->judge->view, "nodes", key) : NULL;
    return known && known->latest;
}

static enum fit test(const struct fit_query *query, enum rule_id id, struct versions nodes,
                     bool is_there, struct objection *objection)
{
    const struct rule *rule = all_rules[id];
    const struct applicant *applicant = &query->applicant;
    if (rule->needs_every_pod && !views_are_complete(applicant->views))
        return FIT_UNKNOWN;
    struct opinions opinions = {0};
    while (versions_next(&nodes)) {
        if (nodes.object)
            opinions_add(&opinions,
                         rule->test(applicant, query->prepared[id], nodes.object, objection));
        else if (!is_there)
            opinions_add(&opinions, FIT_UNKNOWN);
    }
    enum fit answer = opinions_sum(opinions);
    return applicant->minor >= rule->since ? answer : fit_either(answer, FIT_UNKNOWN);
}

enum fit fit(struct fit_query *query, unsigned rules, struct text node, struct objection *objection)
{
    const struct views *views = query->applicant.views;
    struct versions nodes = views_versions(views, "nodes", node);
    bool is_there = was_chosen(views, node);
    enum fit all = FIT_YES;
    for (enum rule_id id = 0; id < RULES && all != FIT_NO; id++) {
        if (!(rules & RULE_BIT(id)) || !prepare(query, id))
            continue;
        enum fit answer = test(query, id, nodes, is_there, objection);
        if (answer == FIT_UNKNOWN && all == FIT_YES)
            query->doubt = all_rules[id]->doubt;
        all = fit_both(all, answer);
    }
    return all;
}

bool fit_is_at_stake(struct fit_query *query, unsigned rules)
{
    for (enum rule_id id = 0; id < RULES; id++) {
        const struct rule *rule = all_rules[id];
        if (rules & RULE_BIT(id) && (rule->is_at_stake ? rule->is_at_stake(&query->applicant)
                                                       : rule->prepare && prepare(query, id)))
            return true;
    }
    return false;
}

/* Replicas differ in labels that no term reads, and in the name of their token's volume. */
void fit_write_needs(struct buffer *out, const struct fit_query *query)
{
    static const char *const lists[] = {"containers", "initContainers"};
    const struct object *pod = query->applicant.pod;
    const struct census *census = census_of(query->applicant.views->judge);
    struct text spec = query->applicant.spec;
    size_t start = out->size;
    JSON_MEMBERS (member, spec)
        if (text_in_list(member.key, "nodeSelector,tolerations,affinity,topologySpreadConstraints"))
            buffer_printf(out, "%.*s%.*s\n", TEXT_ARG(member.key), TEXT_ARG(member.value));
    size_t size = out->size - start;
    JSON_MEMBERS (label, pod->labels)
        if (map_get(&census->repelled_keys, label.key) ||
            (size && memmem(out->data + start, size, label.key.data, label.key.size)))
            buffer_printf(out, "%.*s%.*s\n", TEXT_ARG(label.key), TEXT_ARG(label.value));
    JSON_ELEMENTS (volume, json_get(spec, "volumes"))
        if (!volume_is_plain(volume.value))
            buffer_printf(out, "%.*s%s\n", TEXT_ARG(volume.value),
                          json_get(volume.value, "ephemeral").size ? pod->name : "");
    ARRAY_EACH (list, lists) {
        buffer_printf(out, "%s\n", *list);
        JSON_ELEMENTS (container, json_get(spec, *list))
            buffer_append(out, json_get(container.value, "ports"));
    }
    buffer_add(out, pod->namespace);
}
