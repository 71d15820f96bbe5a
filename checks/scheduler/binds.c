#include "checks/scheduler/binds.h"

#include "checks/scheduler/placement.h"

enum { PODS_TOLD = 6 };

/* The bind under judgement. */
struct bind {
    struct judge *judge;
    const struct object *pod;
    char *node;
    nanoseconds arrived, known_by;
};

/* The server keeps fields that its release lacks, and no scheduler of that release counts those. */
static quantity requested(const struct bind *bind, const struct object *pod, struct text resource)
{
    AUTO_AMOUNTS requests = pod_requests_in(pod->json, fakeapi_catalog(bind->judge->api)->minor);
    return amounts_get(&requests, resource);
}

/* The oldest version that may have been the subject's view when it decided. */
static const struct seen_version *oldest_in_view(const struct seen_object *known,
                                                 nanoseconds known_by)
{
    const struct seen_version *version = seen_object_last(known);
    while (version > known->history.items && version->time > known_by)
        version--;
    return version;
}

/* How much of a resource the subject must have known a pod to take on the node. That is nothing
 * unless it put the pod there itself, or had been shown it there in good time and ever since. */
static quantity known_share(const struct bind *bind, const struct object *pod, struct text resource)
{
    const struct seen_object *known = view_of(&bind->judge->view, "pods", pod->key);
    bool is_own = pod == bind->pod || placement_decisions(placement_of(bind->judge), pod).has_bound;
    if (!known || !known->latest || !text_equal(known->latest->uid, pod->uid))
        return 0;
    const struct seen_version *oldest = oldest_in_view(known, bind->known_by);
    if (!is_own && oldest->time > (oldest->is_initial ? bind->arrived : bind->known_by))
        return 0;
    quantity least = requested(bind, pod, resource);
    for (const struct seen_version *seen = oldest; seen <= seen_object_last(known); seen++) {
        bool is_same = seen->fingerprint && text_equal(seen->object->uid, pod->uid);
        if (!is_own &&
            !(is_same && text_is(json_get_word(seen->object->json, "spec.nodeName"), bind->node)))
            return 0;
        if (is_same)
            least = MIN(least, requested(bind, seen->object, resource));
    }
    return least;
}

/* The most that the subject can have believed the node to have. */
static quantity known_room(const struct bind *bind, struct text resource)
{
    const struct seen_object *known = view_of(&bind->judge->view, "nodes", bind->node);
    quantity most = 0;
    if (!known)
        return most;
    /* One that was shown to be gone may linger in a cache as it last was. */
    const struct seen_version *seen = oldest_in_view(known, bind->known_by);
    for (seen -= !seen->object && seen > known->history.items; seen <= seen_object_last(known);
         seen++)
        if (seen->object)
            most = MAX(most, quantity_from_json(
                                 json_member(node_allocatable(seen->object->json), resource)));
    return most;
}

/* The bind has not been answered yet, so the journal does not have it. */
static void tell_bind(const struct bind *bind, story *lines)
{
    journal_tell_object(bind->judge->journal, "nodes", bind->node, lines);
    journal_tell_object(bind->judge->journal, "pods", bind->pod->key, lines);
    story_add(
        lines, fakeapi_clock(bind->judge->api)->now,
        string_format("%-8s POST pods/%s/binding %s", "subject", bind->pod->name, bind->node));
}

static void report_overcommit(const struct bind *bind, struct text resource, quantity load,
                              quantity room)
{
    struct judge *judge = bind->judge;
    story lines = {0};
    int told = 0;
    MAP_EACH (entry, placement_pods_on(placement_of(judge), text_of(bind->node))) {
        const struct object *pod = entry->value;
        quantity share = known_share(bind, pod, resource);
        if (pod == bind->pod || !share || told++ >= PODS_TOLD)
            continue;
        const struct seen_object *known = view_of(&judge->view, "pods", pod->key);
        if (placement_decisions(placement_of(judge), pod).has_bound)
            journal_tell_object(judge->journal, "pods", pod->key, &lines);
        else
            story_add(&lines, seen_object_last(known)->time,
                      string_format("%-8s pod %s (%s) runs on %s%s",
                                    known->is_hidden ? "hidden" : "shown", pod->key,
                                    placement_format(resource, share).text, bind->node,
                                    known->is_hidden ? ", outside the subject's selector" : ""));
    }
    tell_bind(bind, &lines);
    string_replace(&lines.items[lines.count - 1].remark, string_copy("201"));
    judge_fail(judge, no_overcommit_check.name, &lines,
               "%s was bound to node %s, which now holds %s of %s %.*s", bind->pod->key, bind->node,
               placement_format(resource, load).text, placement_format(resource, room).text,
               TEXT_ARG(resource));
}

/* Returns false if the node is overfull, and the subject need not have known. */
static bool weigh(const struct bind *bind, struct text resource, quantity room)
{
    const struct map *pods = placement_pods_on(placement_of(bind->judge), text_of(bind->node));
    quantity load = 0, known_load = 0;
    MAP_EACH (entry, pods)
        load += requested(bind, entry->value, resource);
    if (load <= resource_round_up(resource, room))
        return true;
    MAP_EACH (entry, pods)
        known_load += known_share(bind, entry->value, resource);
    if (!known_share(bind, bind->pod, resource) ||
        known_load <= resource_round_up(resource, MAX(room, known_room(bind, resource))))
        return false;
    report_overcommit(bind, resource, load, room);
    return true;
}

/* Returns why the bind cannot be judged, or NULL. */
static const char *judge_room(struct check_state *state, struct bind *bind)
{
    const struct object *node = placement_node_of(placement_of(bind->judge), bind->pod);
    if (!node)
        return "the node is not there";
    if (!placement_known_by(placement_of(bind->judge), bind->pod, &bind->known_by))
        return "the subject had not been shown the pod";
    bool is_excused = false;
    AUTO_AMOUNTS requests =
        pod_requests_in(bind->pod->json, fakeapi_catalog(bind->judge->api)->minor);
    VECTOR_EACH (amount, &requests) {
        if (amount->value <= 0)
            continue;
        if (placement_is_unlisted(node, amount->name)) {
            AUTO_FREE char *reason = string_format(
                "the node lists no %.*s, which an extender may manage", TEXT_ARG(amount->name));
            counts_pass_over(&state->counts, reason);
            continue;
        }
        struct text room = json_member(node_allocatable(node->json), amount->name);
        is_excused |= !weigh(bind, amount->name, quantity_from_json(room));
    }
    if (is_excused)
        return "the node is overfull, but the subject need not have known";
    state->counts.judged += !placement_rests_on_unlisted(bind->pod, node);
    return NULL;
}

static void check_room(void *context, const struct change *change, const struct request *request)
{
    struct check_state *state = context;
    if (change->author != AUTHOR_SUBJECT || !placement_is_bind(request) ||
        judge_ignores(state->judge, change->object))
        return;
    AUTO_FREE char *name = json_get_string(change->object->json, "spec.nodeName");
    struct bind bind = {state->judge, change->object, name, .arrived = request->arrived};
    const char *reason = judge_room(state, &bind);
    if (reason)
        counts_pass_over(&state->counts, reason);
}

const struct check no_overcommit_check = {
    .name = "no-overcommit",
    .symptom = "overcommit",
    .state_size = sizeof(struct check_state),
    .observer.on_change = check_room,
};

static void check_node_exists(void *context, const struct request *request)
{
    struct check_state *state = context;
    struct judge *judge = state->judge;
    if (request->author != AUTHOR_SUBJECT || !placement_is_bind(request))
        return;
    AUTO_FREE char *name = json_get_string(buffer_text(&request->body), "target.name");
    struct bind bind = {judge, request_object(request), name, .arrived = request->arrived};
    if (!bind.pod || !*name || judge_ignores(judge, bind.pod))
        return;
    if (store_find(fakeapi_store(judge->api), "nodes", name)) {
        state->counts.judged++;
        return;
    }
    const struct seen_object *node = view_of(&judge->view, "nodes", name);
    if (node &&
        (node->latest || !placement_known_by(placement_of(judge), bind.pod, &bind.known_by) ||
         seen_object_last(node)->time > bind.known_by)) {
        counts_pass_over(&state->counts,
                         "the node is not there, but the subject need not have known");
        return;
    }
    state->counts.judged++;
    story lines = {0};
    tell_bind(&bind, &lines);
    if (node)
        judge_fail(judge, no_bind_to_deleted_node_check.name, &lines,
                   "%s was bound to node %s, %s after the subject was shown that the node is gone",
                   bind.pod->key, name,
                   duration_format(request->arrived - seen_object_last(node)->time).text);
    else
        judge_fail(judge, no_bind_to_deleted_node_check.name, &lines,
                   "%s was bound to node %s, which is not there and was never shown to the subject",
                   bind.pod->key, name);
}

const struct check no_bind_to_deleted_node_check = {
    .name = "no-bind-to-deleted-node",
    .symptom = "bind-to-deleted-node",
    .weight = WEIGHT_PART,
    .state_size = sizeof(struct check_state),
    .observer.on_request = check_node_exists,
};
