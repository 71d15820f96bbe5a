/* fitting-pod-binds. "Surely fits" is kept narrow: whatever a scheduler might weigh beyond
 * resources, a node selector and taints makes the check say nothing. */
#include "replay/canary.h"
#include "replay/checks/placement.h"
#include "replay/checks/suspects.h"

/* A healthy scheduler may sleep on a refused pod until some node changes. */
#define POKE_AFTER (2 * SECOND)

struct state {
    struct judge *judge;
    struct suspects suspects;
};

struct room {
    const struct object *node, *shown;
    amounts used;
};
typedef VECTOR(struct room) rooms;

/* The terms by which placed pods keep others off, which they can do to a whole zone. */
typedef VECTOR(struct text) repulsions;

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
static bool may_be_repelled(const repulsions *terms, const struct object *pod)
{
    VECTOR_EACH (term, terms) {
        bool is_spared = false;
        JSON_MEMBERS (label, json_get(*term, "labelSelector.matchLabels"))
            is_spared |= !text_equal(json_member(pod->labels, label.key), label.value);
        if (!is_spared)
            return true;
    }
    return false;
}

/* False if a pod there may hold more than it asks for. */
static bool add_up(const struct map *pods, amounts *used, repulsions *terms)
{
    bool is_sure = true;
    MAP_EACH (entry, pods) {
        struct text pod = ((const struct object *)entry->value)->json;
        AUTO_AMOUNTS requests = pod_requests(pod);
        VECTOR_EACH (amount, &requests)
            amounts_add(used, amount->name, amount->value);
        JSON_ELEMENTS (term, json_get(pod, "spec.affinity.podAntiAffinity."
                                           "requiredDuringSchedulingIgnoredDuringExecution"))
            VECTOR_PUSH(terms, term.value);
        is_sure &= !text_contains(json_get(pod, "status.conditions"), "PodResize") &&
                   !json_get(pod, "status.resize").size;
    }
    return is_sure;
}

static bool is_promised(const struct map *pending, const char *node)
{
    MAP_EACH (entry, pending)
        if (text_is(json_get_word(((const struct object *)entry->value)->json,
                                  "status.nominatedNodeName"),
                    node))
            return true;
    return false;
}

static void rooms_free(rooms *list)
{
    VECTOR_EACH (room, list)
        amounts_free(&room->used);
    free(list->items);
    *list = (rooms){0};
}

/* The nodes about which nothing is in doubt. */
static rooms survey(const struct judge *judge, const struct map *pending, repulsions *terms)
{
    struct store *store = &judge->api->store;
    rooms list = {0};
    MAP_EACH (entry, &store_collection(store, "nodes")->entries) {
        struct room room = {.node = store_entry_at(entry, store->revision)};
        const struct acquaintance *known =
            knowledge_of(&judge->knowledge, "nodes", entry->key.data);
        room.shown = known ? known->latest : NULL;
        if (add_up(placement_pods_on(judge->placement, entry->key), &room.used, terms) &&
            room.node && room.shown && is_open(room.node) && is_open(room.shown) &&
            !is_promised(pending, room.node->name))
            VECTOR_PUSH(&list, room);
        else
            amounts_free(&room.used);
    }
    return list;
}

static const struct object *find_room(const rooms *list, const struct object *pod)
{
    AUTO_AMOUNTS requests = pod_requests(pod->json);
    VECTOR_EACH (room, list)
        if (fits(pod, &requests, room->node, &room->used) &&
            fits(pod, &requests, room->shown, &room->used))
            return room->node;
    return NULL;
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
    SCOPED(rooms_free) rooms list = {0};
    repulsions terms = {0};
    AUTO_FREE char *to_poke = NULL;
    if (pending->count && knowledge_is_current(&judge->knowledge, "pods"))
        list = survey(judge, pending, &terms);
    suspects_begin(&state->suspects);
    MAP_EACH (entry, pending) {
        const struct object *pod = entry->value;
        const struct object *node =
            list.count && is_plain(judge, pod) && !may_be_repelled(&terms, pod)
                ? find_room(&list, pod)
                : NULL;
        if (!node)
            continue;
        nanoseconds since = suspects_name(&state->suspects, pod->uid, now);
        if (now - since >= POKE_AFTER + SECOND && judge_is_overdue(judge, since))
            report(judge, pod, node, since);
        if (now - since >= POKE_AFTER && !to_poke)
            to_poke = string_copy(node->name);
    }
    free(terms.items);
    if (to_poke)
        canary_poke(judge->api, to_poke);
    return suspects_end(&state->suspects);
}

static void clear(void *state)
{
    suspects_clear(&((struct state *)state)->suspects);
}

const struct check fitting_pod_binds_check = {"fitting-pod-binds", 1U << ROLE_SCHEDULER,
                                              sizeof(struct state), .patrol = patrol,
                                              .clear = clear};
