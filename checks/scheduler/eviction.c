#include "checks/scheduler/eviction.h"

#include "checks/scheduler/gangs.h"
#include "checks/scheduler/residents.h"
#include "checks/scheduler/unknowns.h"

/* The first release whose scheduler honours `preemptionPolicy` by default. */
enum { POLICY_SINCE = 19 };

/* How long before it sends an eviction a subject may have decided on it, if nothing held it up. It
 * evicts one pod after another, within a rate limit. */
#define LONGEST_LEAD MINUTE

static int64_t priority_of(const struct object *pod)
{
    return json_get_integer(pod->spec, "priority", 0);
}

/* Who was waiting */

static void add_waiter(struct eviction *eviction, const struct object *pod, nanoseconds shown)
{
    if (json_word(pod->node).size || (placement_has_gates(eviction->views.judge) &&
                                      !json_is_empty(json_get(pod->spec, "schedulingGates"))))
        return;
    struct waiter waiter = {pod, .priority = priority_of(pod)};
    VECTOR_PUSH(&eviction->waiters, waiter);
    if (waiter.priority > eviction->priority)
        eviction->views.earliest = MIN(eviction->views.earliest, shown);
}

/* Notes a version that the subject may have had, and the store has not. */
static void add_outdated(struct eviction *eviction, struct former_pod former)
{
    const struct object *pod = former.object, *victim = eviction->victim;
    add_waiter(eviction, pod, former.first_shown);
    if (!string_equal(pod->key, victim->key))
        return;
    if (!text_equal(pod->uid, victim->uid))
        eviction->settled = NEVER;
    else if (!text_equal(placement_assumed_node(placement_of(eviction->views.judge), pod, victim),
                         eviction->node))
        eviction->settled = MAX(eviction->settled, former.until);
}

static void find_waiters(struct eviction *eviction, nanoseconds since)
{
    const struct judge *judge = eviction->views.judge;
    const struct placement *placement = placement_of(judge);
    MAP_EACH (entry, census_on(&placement->census, NO_TEXT)) {
        const struct seen_object *known = view_of(&judge->view, "pods", entry->key.data);
        add_waiter(eviction, census_pod(entry),
                   known ? seen_object_first_shown(known) : eviction->views.latest);
    }
    seen_list stale = {0};
    view_list_stale(&judge->view, "pods", &stale);
    VECTOR_EACH (known, &stale)
        if ((*known)->latest)
            add_outdated(eviction, (struct former_pod){(*known)->latest,
                                                       seen_object_first_shown(*known), NEVER});
    free(stale.items);
    for (size_t i = placement->former.count; i-- && placement->former.items[i].until > since;)
        add_outdated(eviction, placement->former.items[i]);
}

/* Who can use the room */

/* What the waiters of one eviction are weighed against. */
struct weighing {
    struct views views;
    struct residents residents; /* of the victim's node */
    struct map staying;         /* by a priority and a resource, to the result of `staying_load` */
};

/* What the pods take that would stay on the node, whatever a pod of that priority evicts. */
static quantity staying_load(struct weighing *weighing, int64_t priority, struct text resource)
{
    AUTO_FREE char *key = string_format("%lld %.*s", (long long)priority, TEXT_ARG(resource));
    struct map_entry *slot = map_slot(&weighing->staying, text_of(key));
    if (!slot->value) {
        quantity *load = NEW(quantity);
        slot->value = load;
        VECTOR_EACH (resident, &weighing->residents.list)
            if (resident->is_earlier && !resident->is_terminating &&
                priority_of(resident->pod) >= priority)
                *load += resident_least_share(&weighing->views, resident, resource);
    }
    return *(quantity *)slot->value;
}

/* Whether the node has too little for the pod: beside those that would stay, or without `beside`,
 * even if it were empty. */
static bool is_too_large(const struct views *views, struct text name, const struct object *pod,
                         struct weighing *beside)
{
    AUTO_AMOUNTS requests = pod_requests_in(pod->json, fakeapi_catalog(views->judge->api)->minor);
    VECTOR_EACH (amount, &requests) {
        quantity load =
            amount->value + (beside ? staying_load(beside, priority_of(pod), amount->name) : 0);
        bool is_short = amount->value > 0;
        VERSIONS_EACH (node, views, "nodes", name) {
            if (!node.object)
                continue;
            struct text room = json_member(node_allocatable(node.object->json), amount->name);
            is_short &= !placement_is_unlisted(node.object, amount->name) &&
                        load > resource_round_up(amount->name, quantity_from_json(room));
        }
        if (is_short)
            return true;
    }
    return false;
}

/* Evicting a pod cannot change what the node's own rules say. But it may free a domain or a claim,
 * and so make way on another node. */
static enum fit can_use(struct weighing *weighing, struct text node, const struct object *pod)
{
    const unsigned far_reaching =
        RULE_BIT(RULE_ANTI_AFFINITY) | RULE_BIT(RULE_SPREAD) | RULE_BIT(RULE_SINGLE_POD_CLAIM);
    AUTO_QUERY query = fit_query_of(&weighing->views, pod);
    if (fit(&query, RULES_OF_NODES, node, NULL) != FIT_NO &&
        !is_too_large(&weighing->views, node, pod, weighing))
        return FIT_YES;
    return fit_is_at_stake(&query, far_reaching) ? FIT_UNKNOWN : FIT_NO;
}

enum fit waiter_can_use(const struct eviction *eviction, struct waiter *waiter)
{
    if (!waiter->is_weighed)
        waiter->can_use = waiter->priority > eviction->priority
                              ? can_use(eviction->weighing, eviction->node, waiter->pod)
                              : FIT_NO;
    waiter->is_weighed = true;
    return waiter->can_use;
}

static bool is_grouped(const struct judge *judge, const struct object *pod)
{
    return unknowns_group(pod, NULL) || gang_has_namespace_quota(judge, pod);
}

static const char *find_excuse(const struct eviction *eviction, const struct residents *residents,
                               const struct request *request)
{
    const struct judge *judge = eviction->views.judge;
    const struct seen_object *known = view_of(&judge->view, "pods", eviction->victim->key);
    if (!map_get(&placement_of(judge)->agents, text_of(request->agent)))
        return "the pod was deleted by a client that does not watch nodes, such as kubectl";
    if (!known || seen_object_first_shown(known) > eviction->views.latest)
        return "the subject had not been shown the pod";
    if (eviction->settled > eviction->views.known_by)
        return "the subject may have meant the pod as it was before";
    if (views_have(&eviction->views, "nodes", eviction->node) != FIT_YES)
        return "the pod's node may have been gone";
    AUTO_QUERY query = fit_query_of(&eviction->views, eviction->victim);
    if (fit(&query, RULES_OF_NODES & ~RULES_OF_VOLUMES, eviction->node, NULL) != FIT_YES)
        return "the pod may have been evicted for its node's taints, labels or state";
    /* From 1.37 a pod may also preempt in order to grow where it is. */
    VECTOR_EACH (resident, &residents->list)
        if (text_contains(json_get(resident->pod->status, "conditions"), "PodResizePending"))
            return "a pod on the node is waiting to be resized";
    bool has_group = is_grouped(judge, eviction->victim);
    VECTOR_EACH (waiter, &eviction->waiters)
        has_group = has_group || is_grouped(judge, waiter->pod);
    return has_group ? "a gang or a queue may have had a claim to the room" : NULL;
}

bool eviction_of_change(const struct judge *judge, const struct change *change,
                        const struct request *request, struct eviction *eviction)
{
    const struct object *victim = change->previous;
    if (change->author != AUTHOR_SUBJECT || !request || !victim ||
        !string_equal(collection_name(victim->collection), "pods") ||
        !json_word(victim->node).size ||
        (change->type != CHANGE_DELETED && !object_is_terminating(change->object)) ||
        object_is_terminating(victim) || pod_is_finished(victim->json) ||
        judge_ignores(judge, victim))
        return false;
    *eviction = (struct eviction){views_between(judge, request->arrived, request->arrived), victim,
                                  json_word(victim->node), .priority = priority_of(victim),
                                  .settled = INT64_MIN};
    nanoseconds since = request->arrived - LONGEST_LEAD;
    if (judge->disturbed >= 0 && judge->disturbed > since)
        since = MIN(since, judge->first_disturbed - LONGEST_LEAD);
    find_waiters(eviction, since);
    eviction->views = views_between(judge, eviction->views.earliest, request->arrived);
    struct weighing *weighing = NEW(struct weighing);
    *weighing =
        (struct weighing){eviction->views, .residents = {&weighing->views, .beside = victim}};
    eviction->weighing = weighing;
    residents_add_group(&weighing->residents, census_on(census_of(judge), eviction->node));
    nanoseconds forgotten = placement_of(judge)->forgotten;
    eviction->excuse =
        (forgotten >= 0 && forgotten > since) || !views_are_complete(&eviction->views)
            ? "kubetape no longer knows all the pods that the subject may have had"
            : find_excuse(eviction, &weighing->residents, request);
    return true;
}

void eviction_free(struct eviction *eviction)
{
    free(eviction->waiters.items);
    residents_free(&eviction->weighing->residents);
    map_clear(&eviction->weighing->staying, free);
    free(eviction->weighing);
}

bool waiter_may_preempt(const struct eviction *eviction, const struct waiter *waiter)
{
    return fakeapi_catalog(eviction->views.judge->api)->minor < POLICY_SINCE ||
           !text_is(json_get_word(waiter->pod->spec, "preemptionPolicy"), "Never");
}

/* Whether it was needed */

/* The pods that one node would have to hold. */
struct crowd {
    const struct views *views;
    struct text node;
    struct map largest; /* by UID, to the most that any version of that pod asks for */
    amounts all;
};

static void free_amounts(void *list)
{
    amounts_free(list);
    free(list);
}

static void crowd_free(struct crowd *crowd)
{
    map_clear(&crowd->largest, free_amounts);
    amounts_free(&crowd->all);
}

static bool surely_fits(const struct crowd *crowd)
{
    VERSIONS_EACH (node, crowd->views, "nodes", crowd->node) {
        AUTO_AMOUNTS limits = load_limits_of(node.object ? node.object->json : NO_TEXT);
        if (!load_has_room(&(amounts){0}, &crowd->all, &limits))
            return false;
    }
    return true;
}

/* Returns whether the node surely still has room for them all. */
static bool add_version(struct crowd *crowd, const struct object *pod)
{
    struct map_entry *slot = map_slot(&crowd->largest, pod->uid);
    if (!slot->value)
        slot->value = NEW(amounts);
    AUTO_AMOUNTS requests = pod_requests_at_most(pod->json);
    VECTOR_EACH (amount, &requests) {
        quantity more = MAX(amount->value - amounts_get(slot->value, amount->name), 0);
        amounts_add(slot->value, amount->name, more);
        amounts_add(&crowd->all, amount->name, more);
    }
    return !load_is_unknown(pod->json) && surely_fits(crowd);
}

/* A subject does not choose a node for a pod that could not go there even if it were empty. */
static bool may_be_on(const struct eviction *eviction, const struct object *pod, struct text node)
{
    AUTO_QUERY query = fit_query_of(&eviction->views, pod);
    return fit(&query, RULES_OF_NODES, node, NULL) != FIT_NO &&
           !is_too_large(&eviction->views, node, pod, NULL);
}

/* Every pod that was waiting counts, since the subject may have kept room there for any of them. */
static bool has_room_for_all(const struct eviction *eviction, struct text name,
                             const struct map *gone)
{
    AUTO_RESIDENTS residents = {.views = &eviction->views};
    residents_add_on(&residents, name);
    SCOPED(crowd_free) struct crowd crowd = {&eviction->views, .node = name};
    if (text_equal(name, eviction->node) && !add_version(&crowd, eviction->victim))
        return false;
    VECTOR_EACH (resident, &residents.list)
        if (!map_get(gone, resident->pod->uid) &&
            (resident->node.size || may_be_on(eviction, resident->pod, name)) &&
            !add_version(&crowd, resident->pod))
            return false;
    VECTOR_EACH (waiter, &eviction->waiters)
        if (waiter_can_use(eviction, waiter) != FIT_NO && !add_version(&crowd, waiter->pod))
            return false;
    return true;
}

bool eviction_could_spare(const struct eviction *eviction, struct text node, const struct map *gone)
{
    if (!has_room_for_all(eviction, node, gone))
        return false;
    VECTOR_EACH (waiter, &eviction->waiters) {
        if (!waiter_may_preempt(eviction, waiter) || waiter_can_use(eviction, waiter) == FIT_NO)
            continue;
        AUTO_QUERY query = fit_query_of(&eviction->views, waiter->pod);
        if (unknowns_in_spec(query.applicant.spec) || fit(&query, ALL_RULES, node, NULL) != FIT_YES)
            return false;
    }
    return true;
}
