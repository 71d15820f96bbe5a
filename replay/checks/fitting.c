/* fitting-pod-binds. "Surely fits" is kept narrow: whatever a scheduler might weigh beyond
 * resources, a node selector and taints makes the check say nothing. */
#include "replay/checks/canary.h"
#include "replay/checks/placement.h"
#include "replay/checks/suspects.h"

/* A healthy scheduler may sleep on a refused pod until some node changes. */
#define POKE_AFTER (2 * SECOND)

struct state {
    struct judge *judge;
    struct suspects suspects;
    struct map loads; /* by node; one is dropped when a change may alter it */
};

/* What the pods on a node come to. */
struct load {
    amounts used;
    string_list names; /* which `used` borrows */
    /* The labels by which they keep others off, which they can do to a whole zone. */
    string_list repulsions;
    bool is_in_doubt;
};

struct room {
    const struct object *node, *shown;
    const amounts *used;
};

/* The cluster as one patrol finds it. */
struct survey {
    VECTOR(struct room) rooms; /* the nodes about which nothing is in doubt */
    struct map repulsions;     /* a set */
    struct map found;          /* by what a pod needs: the node that it fits on, or NULL */
};

static bool has_plain_volumes(struct text spec)
{
    JSON_ELEMENTS (volume, json_get(spec, "volumes"))
        JSON_MEMBERS (member, volume.value)
            if (!text_in_list(member.key,
                              "name,configMap,secret,emptyDir,downwardAPI,projected,hostPath"))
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

static bool is_plain(const struct judge *judge, const struct object *pod)
{
    struct text spec = json_get(pod->json, "spec");
    JSON_MEMBERS (member, spec)
        if (text_in_list(member.key, "affinity,topologySpreadConstraints,schedulingGates,"
                                     "resourceClaims,workloadRef") &&
            !json_is_empty(member.value))
            return false;
    const struct acquaintance *known = knowledge_of(&judge->knowledge, "pods", pod->key);
    return known && known->latest == pod && !object_is_terminating(pod) &&
           text_is(pod_scheduler(pod->json), judge->options.scheduler_name) &&
           has_plain_volumes(spec) && !uses_host_ports(json_get(spec, "containers")) &&
           !uses_host_ports(json_get(spec, "initContainers"));
}

/* Older schedulers read a node's conditions themselves. */
static bool is_open(const struct object *node)
{
    JSON_ELEMENTS (condition, json_get(node->json, "status.conditions")) {
        bool is_ready = text_is(json_get_word(condition.value, "type"), "Ready");
        if (!text_is(json_get_word(condition.value, "status"), is_ready ? "True" : "False"))
            return false;
    }
    return !json_get_bool(node->json, "spec.unschedulable") && !object_is_terminating(node);
}

static bool fits(const struct object *pod, const amounts *requests, const struct object *node,
                 const amounts *used)
{
    struct text allocatable = node_allocatable(node->json);
    VECTOR_EACH (amount, requests)
        if (amounts_get(used, amount->name) + amount->value >
            quantity_from_json(json_member(allocatable, amount->name)))
            return false;
    /* Some releases refuse any pod on a node that is overfull in something else. */
    VECTOR_EACH (amount, used)
        if (amount->value > quantity_from_json(json_member(allocatable, amount->name)))
            return false;
    JSON_MEMBERS (label, json_get(pod->json, "spec.nodeSelector"))
        if (!text_equal(json_member(node->labels, label.key), label.value))
            return false;
    JSON_ELEMENTS (taint, json_get(node->json, "spec.taints"))
        if (!pod_tolerates(pod->json, taint.value))
            return false;
    return true;
}

/* A term spares the pod for sure only if it asks for a label that the pod lacks. */
static bool may_be_repelled(const struct survey *survey, const struct object *pod)
{
    MAP_EACH (term, &survey->repulsions) {
        bool is_spared = false;
        JSON_MEMBERS (label, term->key)
            is_spared |= !text_equal(json_member(pod->labels, label.key), label.value);
        if (!is_spared)
            return true;
    }
    return false;
}

static void free_load(void *value)
{
    struct load *load = value;
    if (load) {
        amounts_free(&load->used);
        string_list_free(&load->names);
        string_list_free(&load->repulsions);
    }
    free(load);
}

/* Whether it may hold more than it asks for. */
static bool is_resizing(struct text status)
{
    return text_contains(json_get(status, "conditions"), "PodResize") ||
           json_get(status, "resize").size;
}

static const struct load *load_of(struct state *state, struct text node)
{
    struct map_entry *slot = map_slot(&state->loads, node);
    if (slot->value)
        return slot->value;
    struct load *load = slot->value = NEW(struct load);
    MAP_EACH (entry, placement_pods_on(state->judge->placement, node)) {
        struct text pod = ((const struct object *)entry->value)->json;
        AUTO_AMOUNTS requests = pod_requests(pod);
        VECTOR_EACH (amount, &requests)
            amounts_add(&load->used, amount->name, amount->value);
        JSON_ELEMENTS (term, json_get(pod, "spec.affinity.podAntiAffinity."
                                           "requiredDuringSchedulingIgnoredDuringExecution"))
            VECTOR_PUSH(&load->repulsions,
                        text_copy(json_get(term.value, "labelSelector.matchLabels")));
        load->is_in_doubt |= is_resizing(json_get(pod, "status"));
    }
    VECTOR_EACH (amount, &load->used) {
        VECTOR_PUSH(&load->names, text_copy(amount->name));
        amount->name.data = load->names.items[load->names.count - 1];
    }
    return load;
}

/* Most changes are a kubelet's news, after which a pod weighs what it did. */
static bool weighs_the_same(const struct object *before, const struct object *after)
{
    struct text old = json_get(before->json, "status"), new = json_get(after->json, "status");
    return text_equal(json_get(before->json, "spec"), json_get(after->json, "spec")) &&
           text_equal(json_get(old, "phase"), json_get(new, "phase")) &&
           is_resizing(old) == is_resizing(new);
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct state *state = context;
    if (!state->loads.count ||
        (change->type == CHANGE_MODIFIED && weighs_the_same(change->previous, change->object)))
        return;
    const struct object *versions[] = {change->previous, change->object};
    ARRAY_EACH (object, versions) {
        if (*object && string_equal((*object)->collection->name, "pods"))
            free_load(map_remove(&state->loads, json_word((*object)->node)));
        else if (*object && string_equal((*object)->collection->name, "nodes"))
            free_load(map_remove(&state->loads, text_of((*object)->key)));
    }
}

static void survey_free(struct survey *survey)
{
    free(survey->rooms.items);
    map_clear(&survey->repulsions, NULL);
    map_clear(&survey->found, NULL);
}

static void survey_nodes(struct state *state, const struct map *pending, struct survey *survey)
{
    const struct judge *judge = state->judge;
    struct store *store = &judge->api->store;
    struct map promised = {0};
    MAP_EACH (entry, pending)
        map_put(
            &promised,
            json_get_word(((const struct object *)entry->value)->json, "status.nominatedNodeName"),
            state);
    MAP_EACH (entry, &store_collection(store, "nodes")->entries) {
        const struct load *load = load_of(state, entry->key);
        const struct acquaintance *known =
            knowledge_of(&judge->knowledge, "nodes", entry->key.data);
        struct room room = {store_entry_at(entry, store->revision), known ? known->latest : NULL,
                            &load->used};
        VECTOR_EACH (labels, &load->repulsions)
            map_slot(&survey->repulsions, text_of(*labels));
        if (!load->is_in_doubt && room.node && room.shown && is_open(room.node) &&
            is_open(room.shown) && !map_get(&promised, text_of(room.node->name)))
            VECTOR_PUSH(&survey->rooms, room);
    }
    map_clear(&promised, NULL);
}

/* Replicas ask for the same, so the nodes are gone through once for all of them. */
static const struct object *find_room(struct survey *survey, const struct object *pod)
{
    AUTO_AMOUNTS requests = pod_requests(pod->json);
    AUTO_BUFFER needs = {0}; /* all that `fits` reads of the pod */
    buffer_printf(&needs, "%.*s\n%.*s\n", TEXT_ARG(json_get(pod->json, "spec.nodeSelector")),
                  TEXT_ARG(json_get(pod->json, "spec.tolerations")));
    VECTOR_EACH (amount, &requests) {
        buffer_printf(&needs, "%.*s\n", TEXT_ARG(amount->name));
        buffer_append(&needs, (struct text){(const char *)&amount->value, sizeof amount->value});
    }
    size_t asked_before = survey->found.count;
    struct map_entry *slot = map_slot(&survey->found, buffer_text(&needs));
    if (survey->found.count > asked_before)
        VECTOR_EACH (room, &survey->rooms)
            if (fits(pod, &requests, room->node, room->used) &&
                fits(pod, &requests, room->shown, room->used))
                return slot->value = (void *)room->node;
    return slot->value;
}

static void report(struct judge *judge, const struct object *pod, const struct object *node,
                   nanoseconds since)
{
    story lines = {0};
    journal_tell_latest(judge->journal, &lines);
    journal_tell_object(judge->journal, "pods", pod->key, &lines);
    judge_fail(judge, fitting_pod_binds_check.name, &lines,
               "%s is still unbound, although it has fitted on node %s for %s", pod->key,
               node->name, duration_format(judge->api->clock->now - since).text);
}

static bool patrol(void *context)
{
    struct state *state = context;
    struct judge *judge = state->judge;
    nanoseconds now = judge->api->clock->now;
    const struct map *pending = placement_pods_on(judge->placement, NO_TEXT);
    SCOPED(survey_free) struct survey survey = {0};
    AUTO_FREE char *to_poke = NULL;
    if (pending->count && knowledge_is_current(&judge->knowledge, "pods"))
        survey_nodes(state, pending, &survey);
    suspects_begin(&state->suspects);
    MAP_EACH (entry, pending) {
        const struct object *pod = entry->value;
        const struct object *node =
            survey.rooms.count && is_plain(judge, pod) && !may_be_repelled(&survey, pod)
                ? find_room(&survey, pod)
                : NULL;
        if (!node)
            continue;
        nanoseconds since = suspects_name(&state->suspects, pod->uid, now);
        if (now - since >= POKE_AFTER + SECOND && judge_is_overdue(judge, since))
            report(judge, pod, node, since);
        if (now - since >= POKE_AFTER && !to_poke)
            to_poke = string_copy(node->name);
    }
    if (to_poke)
        canary_poke(judge->api, to_poke);
    return suspects_end(&state->suspects);
}

static void clear(void *state)
{
    suspects_clear(&((struct state *)state)->suspects);
    map_clear(&((struct state *)state)->loads, free_load);
}

const struct check fitting_pod_binds_check = {
    .name = "fitting-pod-binds",
    .symptom = "unbound-pod",
    .roles = 1U << ROLE_SCHEDULER,
    .state_size = sizeof(struct state),
    .observer.on_change = on_change,
    .patrol = patrol,
    .clear = clear,
};
