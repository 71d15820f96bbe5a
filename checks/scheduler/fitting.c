#include "checks/scheduler/fitting.h"

#include "checks/scheduler/fingerprint.h"
#include "checks/scheduler/fit.h"
#include "checks/scheduler/poke.h"
#include "checks/scheduler/unknowns.h"
#include "checks/scheduler/vacancies.h"

/* A healthy scheduler may sleep on a refused pod until some node changes. */
#define POKE_AFTER (2 * SECOND)

/* A poke makes no difference to a pod that waits for other pods or for a volume. If kube-scheduler
 * misses the event that it was waiting for, it looks at the pod again after 5 minutes, which it
 * tests every 30 s. */
#define LONGEST_SLEEP (5 * MINUTE + 30 * SECOND)

struct state {
    struct check_state base;
    /* A set of the UIDs of waiting pods that were refused while an anti-affinity was aimed at them.
     * By the time that such a pod fits, the pod that had it is gone. */
    struct map repelled;
    /* For `note_if_misfit`, or NULL. It is kept while only waiting pods go, as thousands may. */
    struct survey *survey;
};

static bool is_waiting(const struct object *pod)
{
    return pod && !json_word(pod->node).size && !object_is_terminating(pod) &&
           !pod_is_finished(pod->json);
}

static bool is_ours(const struct judge *judge, const struct object *pod)
{
    return text_is(pod_scheduler(pod->json), judge->options.scheduler_name);
}

static void count_bind(struct check_state *state, const struct object *pod)
{
    struct counts uncounted = {0};
    const struct object *node = placement_node_of(placement_of(state->judge), pod);
    bool is_unknown = node && placement_rests_on_unlisted(pod, node);
    pending_finish(&state->pending, pod->uid, is_unknown ? &uncounted : &state->counts,
                   fakeapi_clock(state->judge->api)->now);
    if (is_unknown)
        counts_pass_over(&state->counts, "the pod asks only for what its node does not list");
}

/* A pod that comes and goes between two polls is taken for work that was missed. While that can
 * still decide the verdict, it is worth a look. */
static void note_if_misfit(struct state *state, const struct object *pod)
{
    const struct judge *judge = state->base.judge;
    struct pending *pending = &state->base.pending;
    if (pending->has_had_work || pending->has_done_work)
        return;
    if (!state->survey)
        state->survey = survey_new(judge);
    if (survey_find(state->survey, pod).kind == VACANCY_NONE && placement_of(judge)->has_had_nodes)
        pending_note(pending, pod->uid, PENDING_RIGHTLY, NULL, fakeapi_clock(judge->api)->now);
}

/* Whether the change leaves the nodes, and what is on them, as a survey has them. */
static bool leaves_nodes_alone(const struct change *change)
{
    const struct object *before = change->previous, *after = change->object;
    if (!before || !string_equal(collection_name(after->collection), "pods"))
        return false;
    if (!json_word(before->node).size && !json_word(after->node).size)
        return change->type == CHANGE_DELETED || object_is_terminating(after);
    return change->type == CHANGE_MODIFIED &&
           scheduler_fingerprint(before) == scheduler_fingerprint(after);
}

static void drop_survey(struct state *state)
{
    survey_free(state->survey);
    state->survey = NULL;
}

static void note_refusal(struct state *state, const struct object *pod, nanoseconds arrived)
{
    if (map_get(&state->repelled, pod->uid))
        return;
    struct views views = views_between(state->base.judge, arrived, arrived);
    AUTO_QUERY query = fit_query_of(&views, pod);
    if (fit_is_at_stake(&query, RULE_BIT(RULE_ANTI_AFFINITY)))
        map_put(&state->repelled, pod->uid, state);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct check_state *state = context;
    const struct object *pod = change->object;
    if (((struct state *)context)->survey && !leaves_nodes_alone(change))
        drop_survey(context);
    if (!string_equal(collection_name(pod->collection), "pods") || judge_ignores(state->judge, pod))
        return;
    bool waited = is_waiting(change->previous);
    bool waits = change->type != CHANGE_DELETED && is_waiting(pod);
    if (waits && change->author == AUTHOR_SUBJECT && request)
        note_refusal(context, pod, request->arrived);
    else if (waited && !waits)
        map_remove(&((struct state *)context)->repelled, pod->uid);
    if (waited == waits)
        return;
    if (!is_ours(state->judge, pod)) {
        AUTO_FREE char *reason = string_format("the pod names the scheduler \"%.*s\"",
                                               TEXT_ARG(pod_scheduler(pod->json)));
        if (waits)
            counts_pass_over(&state->counts, reason);
    } else if (waited && change->author == AUTHOR_SUBJECT && placement_is_bind(request)) {
        count_bind(state, pod);
    } else if (waited && state->judge->has_begun) {
        note_if_misfit(context, change->previous);
        pending_cancel(&state->pending, pod->uid, &state->counts,
                       json_word(pod->node).size ? "someone else bound the pod before its deadline"
                                                 : "the pod was deleted before its deadline",
                       change->time);
    }
}

/* What one poll makes of one pod. */
struct finding {
    enum pending_state state;
    const char *reason;
    const struct object *node;
    bool may_be_work;        /* of PENDING_UNKNOWN */
    const struct gang *gang; /* of PENDING_DUE; or NULL */
};

/* What one poll looks things up in. */
struct lookups {
    struct survey *survey;
    struct gangs *gangs;
    bool is_current; /* the subject has been shown every pod as it is */
};

/* Why a scheduler may refuse the pod whatever the rules say, as a static clause; or NULL. */
static const char *find_doubt(const struct judge *judge, const struct object *pod,
                              const struct gang *gang)
{
    const char *reason = gang ? gang->doubt : unknowns_group(pod, NULL);
    if (!reason && gang_has_namespace_quota(judge, pod))
        reason = IN_QUEUE;
    return reason ? reason : unknowns_in_spec(pod->spec);
}

static struct finding assess(const struct judge *judge, const struct lookups *lookups,
                             const struct object *pod)
{
    const struct seen_object *known = view_of(&judge->view, "pods", pod->key);
    bool is_gated = !json_is_empty(json_get(pod->spec, "schedulingGates"));
    struct vacancy vacancy =
        is_gated ? (struct vacancy){.kind = VACANCY_NONE} : survey_find(lookups->survey, pod);
    const struct gang *gang = vacancy.kind ? gangs_find(lookups->gangs, pod) : NULL;
    /* A scheduler may give up on a group at the first of its pods that does not fit. */
    if (gang && (gang->needed > 1 || gang->waiting.count > 1)) {
        struct vacancy for_all = survey_find_for_gang(lookups->survey, gang);
        if (for_all.kind < vacancy.kind)
            vacancy = for_all;
    }
    if (vacancy.kind == VACANCY_NONE) {
        if (!placement_of(judge)->has_had_nodes)
            return (struct finding){PENDING_UNKNOWN, .reason = "the cluster has no nodes"};
        if (!known || !known->latest || known->is_hidden)
            return (struct finding){PENDING_UNKNOWN,
                                    .reason = "the subject was not shown a pod that fits nowhere"};
        return (struct finding){.state = PENDING_RIGHTLY};
    }
    const char *reason = find_doubt(judge, pod, gang);
    if (!reason)
        reason = vacancy.doubt;
    if (reason)
        return (struct finding){PENDING_UNKNOWN, reason, .may_be_work = true};
    if (vacancy.kind == VACANCY_WITHHELD || !lookups->is_current || !known ||
        known->latest != pod || (gang && !gang->is_shown))
        return (struct finding){.state = PENDING_WITHHELD};
    return (struct finding){PENDING_DUE, .node = vacancy.node, .gang = gang};
}

static nanoseconds sleep_allowed(const struct state *state, const struct object *pod,
                                 const struct gang *gang)
{
    const struct judge *judge = state->base.judge;
    if (map_get(&state->repelled, pod->uid))
        return LONGEST_SLEEP;
    struct views store = views_of_store(judge);
    AUTO_QUERY query = fit_query_of(&store, pod);
    /* After a restart, a scheduler does not say again that it refuses a pod. */
    bool is_refused =
        placement_decisions(placement_of(judge), pod).has_failed ||
        json_find(json_get(pod->status, "conditions"), "reason", "Unschedulable").size;
    bool may_sleep = (gang && gang->may_sleep && (is_refused || gang->needed > 1)) ||
                     (is_refused && fit_is_at_stake(&query, RULES_OF_PODS | RULES_OF_VOLUMES));
    return may_sleep ? LONGEST_SLEEP : 0;
}

static void report(struct check_state *state, const struct object *pod, const struct finding *found,
                   nanoseconds since)
{
    struct judge *judge = state->judge;
    bool is_hidden = view_of(&judge->view, "pods", pod->key)->is_hidden;
    story lines = {0};
    journal_tell_latest(judge->journal, &lines);
    journal_tell_object(judge->journal, "pods", pod->key, &lines);
    AUTO_FREE char *company =
        found->gang && found->gang->needed > 1
            ? string_format(", with room for the %zu pods that its PodGroup %s needs",
                            found->gang->needed, found->gang->group->name)
            : string_copy("");
    pending_fail(&state->pending, pod->uid, &state->counts);
    judge_fail(judge, fitting_pod_binds_check.name, &lines,
               "%s is still unbound, although it has fitted on node %s for %s%s%s", pod->key,
               found->node->name, duration_format(fakeapi_clock(judge->api)->now - since).text,
               company, is_hidden ? "; the subject's own selector leaves the pod out" : "");
}

static void poll(void *context, bool enforces)
{
    struct check_state *state = context;
    struct judge *judge = state->judge;
    nanoseconds now = fakeapi_clock(judge->api)->now;
    const struct map *unbound = census_on(census_of(judge), NO_TEXT);
    AUTO_FREE char *to_poke = NULL;
    struct lookups lookups = {0};
    MAP_EACH (entry, unbound) {
        const struct object *pod = census_pod(entry);
        if (!is_waiting(pod) || !is_ours(judge, pod) || judge_ignores(judge, pod))
            continue;
        if (!lookups.survey)
            lookups = (struct lookups){survey_new(judge), gangs_new(judge),
                                       view_is_current(&judge->view, "pods")};
        struct finding found = assess(judge, &lookups, pod);
        nanoseconds since = pending_note(&state->pending, pod->uid, found.state, found.reason, now);
        /* A subject that has refused a pod has at least looked at it. */
        state->pending.has_untouched |=
            found.may_be_work && placement_decisions(placement_of(judge), pod).refused < 0;
        if (!enforces || found.state != PENDING_DUE || now - since < POKE_AFTER)
            continue;
        if (now - since >= POKE_AFTER + SECOND && judge_is_overdue(judge, since) &&
            judge_is_overdue(judge, since + sleep_allowed(context, pod, found.gang)))
            report(state, pod, &found, since);
        if (!to_poke)
            to_poke = string_copy(found.node->name);
    }
    survey_free(lookups.survey);
    gangs_free(lookups.gangs);
    if (to_poke)
        poke_node(judge->api, to_poke);
}

static void clear(void *state)
{
    drop_survey(state);
    map_clear(&((struct state *)state)->repelled, NULL);
}

/* Unpoked, a healthy scheduler may leave a pod for minutes. */
static bool can_poke(const struct judge *judge)
{
    return fakeapi_can_poke(judge->api) && !judge->options.never_pokes;
}

const struct check fitting_pod_binds_check = {
    .name = "fitting-pod-binds",
    .symptom = "unbound-pod",
    .can_run = can_poke,
    .state_size = sizeof(struct state),
    .observer.on_change = on_change,
    .poll = poll,
    .prods = true,
    .undone = "pods that may fit stayed unbound",
    .clear = clear,
};
