#include "checks/scheduler/rule_checks.h"

#include "checks/canary.h"
#include "checks/scheduler/bind.h"

#include <assert.h>

static const struct rule_check *check_with(const struct check_state *state)
{
    const struct running_check *running = state->judge->checks.items;
    while (running->state != state)
        running++;
    return (const struct rule_check *)running->check;
}

/* Whether every view says no, for every version of the pod that the subject may have queued. */
static bool is_refused(const struct bind *bind, unsigned rule, struct objection *objection)
{
    const struct seen_object *known = view_of(&bind->judge->view, "pods", bind->pod->key);
    for (const struct seen_version *seen = seen_object_first(known);
         seen <= seen_object_last(known); seen++) {
        if (!json_is_empty(json_get(seen->object->spec, "schedulingGates")) &&
            seen != seen_object_last(known))
            continue;
        AUTO_QUERY query = fit_query_of(&bind->views, seen->object);
        if (fit(&query, rule, bind->node, objection) != FIT_NO)
            return false;
    }
    return true;
}

static void report(const struct bind *bind, const char *check, const struct objection *objection)
{
    assert(objection->clause);
    const struct object *other = objection->other;
    story lines = {0};
    if (other && other->collection == bind->pod->collection)
        bind_tell_resident(bind->judge, other, "", &lines);
    else if (other)
        journal_tell_object(bind->judge->journal, collection_name(other->collection), other->key,
                            &lines);
    bind_tell(bind, &lines);
    judge_fail(bind->judge, check, &lines, "%s was bound to node %.*s, although %s", bind->pod->key,
               TEXT_ARG(bind->node), objection->clause);
}

/* For a bind that is wrong by the store. Returns why it cannot be judged, or NULL. */
static const char *blame(struct bind *bind, const struct rule_check *check)
{
    if (!bind_find_views(bind))
        return NOT_SHOWN;
    struct objection objection = {0};
    bool is_wrong = is_refused(bind, RULE_BIT(check->rule), &objection);
    if (is_wrong)
        report(bind, check->check.name, &objection);
    free(objection.clause);
    return is_wrong ? NULL : "the rule is broken, but the subject need not have known";
}

/* Most binds are right by the store, and for those no other view need be looked at. */
static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct check_state *state = context;
    struct bind bind;
    if (!bind_of_change(state->judge, change, request, &bind))
        return;
    const struct rule_check *check = check_with(state);
    struct views store = views_of_store(state->judge);
    AUTO_QUERY query = fit_query_of(&store, bind.pod);
    query.applicant.only_node = placement_node_of(placement_of(state->judge), bind.pod);
    if (!fit_is_at_stake(&query, RULE_BIT(check->rule)))
        return;
    enum fit answer = fit(&query, RULE_BIT(check->rule), bind.node, NULL);
    const char *reason = NULL;
    if (answer == FIT_NO)
        reason = blame(&bind, check);
    else if (answer == FIT_UNKNOWN)
        reason = query.applicant.only_node ? query.doubt : "the node is not there";
    if (answer != FIT_NO && canary_is(bind.pod->name))
        return;
    if (reason)
        counts_pass_over(&state->counts, reason);
    else
        state->counts.judged++;
}

#define RESPECTS(what, id)                                                                         \
    {                                                                                              \
        {.name = "respects-" what,                                                                 \
         .symptom = "ignored-" what,                                                               \
         .weight = WEIGHT_PART,                                                                    \
         .is_occasional = true,                                                                    \
         .state_size = sizeof(struct check_state),                                                 \
         .observer.on_change = on_change},                                                         \
            id                                                                                     \
    }

const struct rule_check respects_cordon = RESPECTS("cordon", RULE_CORDON);
const struct rule_check respects_taints = RESPECTS("taints", RULE_TAINTS);
const struct rule_check respects_node_selector = RESPECTS("node-selector", RULE_NODE_SELECTOR);
const struct rule_check respects_node_affinity = RESPECTS("node-affinity", RULE_NODE_AFFINITY);
const struct rule_check respects_pod_affinity = RESPECTS("pod-affinity", RULE_POD_AFFINITY);
const struct rule_check respects_anti_affinity = RESPECTS("anti-affinity", RULE_ANTI_AFFINITY);
const struct rule_check respects_spread = RESPECTS("topology-spread", RULE_SPREAD);
const struct rule_check respects_host_ports = RESPECTS("host-ports", RULE_HOST_PORTS);
const struct rule_check respects_volume_affinity =
    RESPECTS("volume-affinity", RULE_VOLUME_AFFINITY);
const struct rule_check respects_single_pod_claim =
    RESPECTS("single-pod-claim", RULE_SINGLE_POD_CLAIM);
