#include "checks/scheduler/preemption.h"

#include "checks/scheduler/bind.h"
#include "checks/scheduler/eviction.h"

/* So many other nodes that seem to have room are looked at closely. */
enum { MOST_ALTERNATIVES = 8 };

struct state {
    struct check_state base;
    struct map own_pods; /* a set of the UIDs of those that the subject created */
    /* For no-needless-eviction: the victims that the subject has just evicted from one node. */
    struct map victims; /* a set of their UIDs */
    char *attempt;      /* the UID of the pod that they were for, and the node; or NULL */
    nanoseconds first_evicted, last_evicted;
    bool is_second_try;
    /* What the subject was shown that makes a scheduler try a pod again: when it last was anything
     * but the end of one of those victims, or 0; and the UID of the first such victim, or NULL. */
    nanoseconds stirred;
    char *ended_victim;
};

/* Whether there is an eviction to judge, which the caller then frees. */
static bool take_eviction(struct state *state, const struct change *change,
                          const struct request *request, struct eviction *eviction)
{
    const struct object *object = change->object;
    /* A scheduler may keep room with pods of its own making, and delete those as it likes. */
    if (change->author == AUTHOR_SUBJECT && change->type == CHANGE_ADDED &&
        string_equal(collection_name(object->collection), "pods"))
        map_put(&state->own_pods, object->uid, state);
    bool is_own = change->type == CHANGE_DELETED && map_remove(&state->own_pods, object->uid);
    if (change->author != AUTHOR_SUBJECT || is_own || map_get(&state->own_pods, object->uid))
        return false;
    if (!eviction_of_change(state->base.judge, change, request, eviction))
        return false;
    if (eviction->excuse) {
        counts_pass_over(&state->base.counts, eviction->excuse);
        eviction_free(eviction);
    }
    return !eviction->excuse;
}

static void clear(void *context)
{
    struct state *state = context;
    map_clear(&state->own_pods, NULL);
    map_clear(&state->victims, NULL);
    free(state->attempt);
    free(state->ended_victim);
}

/* Takes `clause`. */
static void report(struct judge *judge, const struct check *check, const struct eviction *eviction,
                   const struct request *request, const struct waiter *waiter, char *clause)
{
    story lines = {0};
    bind_tell_resident(judge, eviction->victim, "", &lines);
    if (waiter)
        journal_tell_object(judge->journal, "pods", waiter->pod->key, &lines);
    story_blame(&lines, line_of_request(request));
    judge_fail(judge, check->name, &lines,
               "%s (priority %lld) was evicted from node %.*s, although %s", eviction->victim->key,
               (long long)eviction->priority, TEXT_ARG(eviction->node), clause);
    free(clause);
}

/* The one of the highest priority among those that are at least so able to use the room; or NULL.
 */
static const struct waiter *foremost(const struct eviction *eviction, enum fit can_use,
                                     bool must_preempt)
{
    const struct waiter *found = NULL;
    VECTOR_EACH (waiter, &eviction->waiters)
        if ((!found || waiter->priority > found->priority) &&
            (!must_preempt || waiter_may_preempt(eviction, waiter)) &&
            (can_use == FIT_NO || waiter_can_use(eviction, waiter) >= can_use))
            found = waiter;
    return found;
}

static char *explain_rank(const struct eviction *eviction, const struct waiter *first)
{
    if (!first)
        return string_copy("no pod was waiting");
    if (first->priority <= eviction->priority)
        return string_format("no waiting pod has a higher priority; %s has %lld", first->pod->key,
                             (long long)first->priority);
    return string_format("no waiting pod of a higher priority, such as %s, can use the room",
                         first->pod->key);
}

static void check_priority(void *context, const struct change *change,
                           const struct request *request)
{
    struct state *state = context;
    struct eviction eviction;
    if (!take_eviction(state, change, request, &eviction))
        return;
    bool may_be_right = foremost(&eviction, FIT_UNKNOWN, false);
    if (may_be_right && !foremost(&eviction, FIT_YES, false))
        counts_pass_over(&state->base.counts, "the eviction may have made way on another node");
    else
        state->base.counts.judged++;
    const struct waiter *first = foremost(&eviction, FIT_NO, false);
    if (!may_be_right)
        report(state->base.judge, &respects_priority_check, &eviction, request, first,
               explain_rank(&eviction, first));
    eviction_free(&eviction);
}

static void check_policy(void *context, const struct change *change, const struct request *request)
{
    struct state *state = context;
    struct eviction eviction;
    if (!take_eviction(state, change, request, &eviction))
        return;
    const struct waiter *waiter = foremost(&eviction, FIT_UNKNOWN, false);
    state->base.counts.judged += waiter != NULL;
    if (waiter && !foremost(&eviction, FIT_UNKNOWN, true))
        report(state->base.judge, &respects_preemption_policy_check, &eviction, request, waiter,
               string_format("%s, which could use the room, has the preemptionPolicy Never",
                             waiter->pod->key));
    eviction_free(&eviction);
}

/* Another node on which the waiters would go as it is; or absent. */
static struct text find_alternative(const struct eviction *eviction, const struct waiter *waiter)
{
    const struct judge *judge = eviction->views.judge;
    struct views store = views_of_store(judge);
    AUTO_QUERY query = fit_query_of(&store, waiter->pod);
    AUTO_AMOUNTS requests = pod_requests_at_most(waiter->pod->json);
    int tries = 0;
    STORE_EACH (each, store_collection(fakeapi_store(judge->api), "nodes")) {
        if (!each.object || text_equal(each.key, eviction->node))
            continue;
        AUTO_AMOUNTS limits = load_limits_of(each.object->json);
        if (!load_has_room(&census_load(census_of(judge), each.key)->used, &requests, &limits) ||
            fit(&query, ALL_RULES, each.key, NULL) != FIT_YES)
            continue;
        const struct seen_object *known = view_of(&judge->view, "nodes", each.key.data);
        if (known && !known->is_hidden &&
            eviction_could_spare(eviction, each.key, &(struct map){0}))
            return each.key;
        if (++tries == MOST_ALTERNATIVES)
            break;
    }
    return NO_TEXT;
}

/* The pod that the eviction must have been for; NULL if there are several, or none. */
static const struct object *sole_preemptor(const struct eviction *eviction)
{
    const struct object *found = NULL;
    VECTOR_EACH (waiter, &eviction->waiters) {
        if (!waiter_may_preempt(eviction, waiter) || waiter_can_use(eviction, waiter) == FIT_NO)
            continue;
        if (found && !text_equal(found->uid, waiter->pod->uid))
            return NULL;
        found = waiter->pod;
    }
    return found;
}

/* Only the victims of one try at one pod count as gone. To kube-scheduler a pod takes room until it
 * has terminated, so at another try it may rightly choose others. */
static void begin_or_continue(struct state *state, const struct eviction *eviction)
{
    const struct judge *judge = state->base.judge;
    const struct object *pod = sole_preemptor(eviction);
    nanoseconds arrived = eviction->views.latest;
    char *attempt =
        pod ? string_format("%.*s %.*s", TEXT_ARG(pod->uid), TEXT_ARG(eviction->node)) : NULL;
    if (!pod || !string_equal(attempt, state->attempt) ||
        arrived - state->last_evicted > judge->options.grace / 2 ||
        MAX(judge->disturbed, placement_decisions(placement_of(judge), pod).refused) >
            state->last_evicted) {
        map_clear(&state->victims, NULL);
        state->first_evicted = arrived;
        state->is_second_try = false;
        string_replace(&state->ended_victim, NULL);
    }
    string_replace(&state->attempt, attempt);
    state->last_evicted = arrived;
}

/* Whether the event may have made room for some pod. A heartbeat leaves the fingerprint alone. */
static bool is_stir(const struct judge *judge, enum change_type type, const struct object *object)
{
    const char *collection = collection_name(object->collection);
    if (string_equal(collection, "pods")) {
        /* A pod that is bound also leaves a watch of the unbound ones. */
        const struct object *stored = store_get(object->collection, object->key);
        return type == CHANGE_DELETED &&
               (!stored || !text_equal(stored->uid, object->uid) || pod_is_finished(stored->json));
    }
    const struct seen_object *known = view_of(&judge->view, collection, object->key);
    const struct seen_version *last = known ? seen_object_last(known) : NULL;
    return last && last->object == object && last->revision == object->revision;
}

static void note_stir(void *context, const struct request *request, enum change_type type,
                      struct object *object)
{
    struct state *state = context;
    const struct judge *judge = state->base.judge;
    if (request->author != AUTHOR_SUBJECT || request->listing.objects.count ||
        !is_stir(judge, type, object))
        return;
    if (!map_get(&state->victims, object->uid))
        state->stirred = fakeapi_clock(judge->api)->now;
    else if (!state->ended_victim)
        state->ended_victim = text_copy(object->uid);
}

/* From 1.33 kube-scheduler tries a pod again at once after a stir, and may not yet have taken in
 * its own evictions. Nothing tells that second try from the first, but that it has refused the pod
 * in between. Returns whether one may begin here; the victims are then those that it must know of.
 */
static bool begin_second_try(struct state *state, const struct waiter *waiter)
{
    const struct judge *judge = state->base.judge;
    bool is_by_other =
        state->stirred && state->stirred > state->first_evicted - judge->options.grace / 2;
    if (state->is_second_try || !state->victims.count || !(is_by_other || state->ended_victim) ||
        !placement_decisions(placement_of(judge), waiter->pod).has_failed)
        return false;
    state->is_second_try = true;
    map_clear(&state->victims, NULL);
    if (!is_by_other)
        map_put(&state->victims, text_of(state->ended_victim), state);
    return true;
}

/* Returns a clause that says why it was needless, which the caller frees; or NULL. */
static char *explain_excess(const struct state *state, const struct eviction *eviction,
                            const struct waiter *waiter)
{
    size_t count = state->victims.count;
    if (eviction_could_spare(eviction, eviction->node, &state->victims))
        return count ? string_format("%s already had room there, after %zu eviction%s",
                                     waiter->pod->key, count, noun_ending((long long)count))
                     : string_format("%s had room beside it", waiter->pod->key);
    struct text other = count ? NO_TEXT : find_alternative(eviction, waiter);
    return other.size ? string_format("%s fitted on node %.*s as it was", waiter->pod->key,
                                      TEXT_ARG(other))
                      : NULL;
}

static void check_need(void *context, const struct change *change, const struct request *request)
{
    struct state *state = context;
    struct eviction eviction;
    if (!take_eviction(state, change, request, &eviction))
        return;
    begin_or_continue(state, &eviction);
    const struct waiter *waiter = foremost(&eviction, FIT_UNKNOWN, true);
    struct eviction in_store = eviction;
    in_store.views = views_of_store(state->base.judge);
    AUTO_FREE char *suspicion = waiter ? explain_excess(state, &in_store, waiter) : NULL;
    char *clause = suspicion ? explain_excess(state, &eviction, waiter) : NULL;
    if (clause && begin_second_try(state, waiter))
        string_replace(&clause, explain_excess(state, &eviction, waiter));
    if (suspicion && !clause)
        counts_pass_over(&state->base.counts,
                         "the eviction may be needless, but the subject need not have known");
    else
        state->base.counts.judged += waiter != NULL;
    if (clause)
        report(state->base.judge, &no_needless_eviction_check, &eviction, request, waiter, clause);
    map_put(&state->victims, eviction.victim->uid, state);
    eviction_free(&eviction);
}

#define OF_EVICTIONS(judge_change)                                                                 \
    .weight = WEIGHT_PART, .is_occasional = true, .state_size = sizeof(struct state),              \
    .observer.on_change = (judge_change), .clear = clear

const struct check respects_priority_check = {
    .name = "respects-priority",
    .symptom = "ignored-priority",
    OF_EVICTIONS(check_priority),
};

const struct check respects_preemption_policy_check = {
    .name = "respects-preemption-policy",
    .symptom = "ignored-preemption-policy",
    OF_EVICTIONS(check_policy),
};

const struct check no_needless_eviction_check = {
    .name = "no-needless-eviction",
    .symptom = "needless-eviction",
    OF_EVICTIONS(check_need),
    .observer.on_shown = note_stir,
};
