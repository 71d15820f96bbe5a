#include "checks/scheduler/requests.h"

#include "checks/scheduler/bind.h"

static void check_node_exists(void *context, const struct request *request)
{
    struct check_state *state = context;
    struct judge *judge = state->judge;
    struct bind bind;
    if (!bind_of_request(judge, request, &bind))
        return;
    AUTO_FREE char *name = text_copy(bind.node);
    if (store_find(fakeapi_store(judge->api), "nodes", name)) {
        state->counts.judged++;
        return;
    }
    const struct seen_object *node = view_of(&judge->view, "nodes", name);
    if (node && (node->latest || !bind_find_views(&bind) ||
                 seen_object_last(node)->time > bind.views.known_by)) {
        counts_pass_over(&state->counts,
                         "the node is not there, but the subject need not have known");
        return;
    }
    state->counts.judged++;
    story lines = {0};
    bind_tell(&bind, &lines);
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

/* Absent if it has none. */
static struct text first_gate(const struct object *pod)
{
    JSON_ELEMENTS (gate, pod ? json_get(pod->spec, "schedulingGates") : NO_TEXT)
        return gate.value;
    return NO_TEXT;
}

/* Gates can only be removed, so a pod that has one has had it in every view. */
static void check_gates(void *context, const struct request *request)
{
    struct check_state *state = context;
    struct bind bind;
    if (!bind_of_request(state->judge, request, &bind) || !first_gate(bind.pod).size ||
        !placement_has_gates(state->judge))
        return;
    bool was_gated = bind_find_views(&bind);
    if (was_gated)
        VERSIONS_EACH (pod, &bind.views, "pods", text_of(bind.pod->key))
            was_gated &= !pod.object || first_gate(pod.object).size;
    if (!was_gated) {
        counts_pass_over(&state->counts, NOT_SHOWN);
        return;
    }
    story lines = {0};
    bind_tell(&bind, &lines);
    judge_fail(
        state->judge, respects_gates_check.name, &lines,
        "the subject tried to bind %s to node %.*s, although the pod has the scheduling gate %.*s",
        bind.pod->key, TEXT_ARG(bind.node), TEXT_ARG(json_get_word(first_gate(bind.pod), "name")));
}

static void count_gated(void *context, const struct change *change,
                        UNUSED const struct request *request)
{
    struct check_state *state = context;
    const struct object *pod = change->object;
    if (change->type != CHANGE_ADDED || pod->node.size ||
        !string_equal(collection_name(pod->collection), "pods") || !first_gate(pod).size)
        return;
    if (placement_has_gates(state->judge))
        state->counts.judged++;
    else
        counts_pass_over(&state->counts, "the server's release has no scheduling gates");
}

const struct check respects_gates_check = {
    .name = "respects-gates",
    .symptom = "ignored-gates",
    .weight = WEIGHT_PART,
    .is_occasional = true,
    .state_size = sizeof(struct check_state),
    .observer = {.on_change = count_gated, .on_request = check_gates},
};
