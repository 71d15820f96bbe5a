#include "checks/scheduler/gangs.h"

#include "checks/scheduler/nodes.h"
#include "checks/scheduler/placement.h"
#include "checks/scheduler/unknowns.h"

/* The kinds */

static bool volcano_queue_is_unlimited(struct text queue)
{
    struct text spec = json_get(queue, "spec"), state = json_get_word(queue, "status.state");
    return (!state.size || text_is(state, "Open")) && json_is_empty(json_get(spec, "capability")) &&
           json_is_empty(json_get(spec, "guarantee.resource")) &&
           unknowns_are_absent(spec, "weight,reclaimable,capability,guarantee");
}

static bool kai_queue_is_unlimited(struct text queue)
{
    struct text spec = json_get(queue, "spec");
    TEXT_EACH (name, TEXT("cpu,memory,gpu"), ',') {
        struct text share = json_member(json_get(spec, "resources"), name);
        if (json_get_integer(share, "quota", 0) != -1 || json_get_integer(share, "limit", 0) != -1)
            return false;
    }
    return unknowns_are_absent(spec, "displayName,parentQueue,priority,resources");
}

static const struct gang_kind {
    const char *key; /* of the annotation or label by which a pod names its group */
    bool is_label;
    const char *marks; /* that key, and the others that the group speaks for */
    const char *groups;
    const char *fields; /* of a group's spec: those that are read here, or that have no bearing */
    const char *queues; /* NULL if it has none */
    bool (*is_unlimited)(struct text queue);
    bool may_sleep;
} kinds[] = {
    {"scheduling.k8s.io/group-name",
     .marks = "scheduling.k8s.io/group-name,scheduling.volcano.sh/queue-name,volcano.sh/queue-name",
     .groups = "podgroups.scheduling.volcano.sh",
     .fields = "minMember,minResources,queue,priorityClassName",
     .queues = "queues.scheduling.volcano.sh", .is_unlimited = volcano_queue_is_unlimited},
    {"scheduling.x-k8s.io/pod-group", .is_label = true, .marks = "scheduling.x-k8s.io/pod-group",
     .groups = "podgroups.scheduling.x-k8s.io",
     .fields = "minMember,minResources,scheduleTimeoutSeconds", .may_sleep = true},
    {"pod-group-name", .marks = "pod-group-name,kai.scheduler/queue",
     .groups = "podgroups.scheduling.run.ai",
     .fields = "minMember,queue,priorityClassName,preemptibility,markUnschedulable",
     .queues = "queues.scheduling.run.ai", .is_unlimited = kai_queue_is_unlimited},
};

/* NULL if the pod names no group of that kind, or one that is not there. */
static const struct object *group_of(const struct judge *judge, const struct gang_kind *kind,
                                     const struct object *pod)
{
    struct text name =
        json_word(json_member(kind->is_label ? pod->labels : pod->annotations, text_of(kind->key)));
    if (!name.size)
        return NULL;
    AUTO_FREE char *key = string_format("%s/%.*s", pod->namespace, TEXT_ARG(name));
    return store_find(fakeapi_store(judge->api), kind->groups, key);
}

static const struct gang_kind *kind_of(const struct judge *judge, const struct object *pod)
{
    ARRAY_EACH (kind, kinds)
        if (view_follows(&judge->view, kind->groups) && group_of(judge, kind, pod))
            return unknowns_group(pod, kind->marks) ? NULL : kind;
    return NULL;
}

static int64_t minimum_of(const struct object *group)
{
    return json_get_integer(group->spec, "minMember", 1);
}

bool gang_is_of_one(const struct judge *judge, const struct object *pod)
{
    const struct gang_kind *kind = kind_of(judge, pod);
    return kind && minimum_of(group_of(judge, kind, pod)) <= 1;
}

bool gang_has_namespace_quota(const struct judge *judge, const struct object *pod)
{
    const char *quotas = "elasticquotas.scheduling.x-k8s.io";
    if (view_follows(&judge->view, quotas))
        STORE_EACH (each, store_collection(fakeapi_store(judge->api), quotas))
            if (each.object && string_equal(each.object->namespace, pod->namespace))
                return true;
    return false;
}

/* Their members */

struct entry {
    struct gang gang;
    bool is_weighed;
    int64_t running;
    amounts taken; /* by those that are running */
};

/* What is known of all the groups of one kind. */
struct roll {
    bool is_called;
    struct map entries; /* by a group's key */
    amounts promised;   /* to the groups that have been admitted, beyond what their pods take */
    bool is_limited;    /* a queue has a limit, or shares the cluster with another */
};

struct gangs {
    const struct judge *judge;
    struct roll rolls[COUNT(kinds)];
    bool has_room_counted;
    amounts room; /* what the nodes that take pods have, less what all pods take */
};

static void add_all(amounts *sum, const amounts *more, int sign)
{
    VECTOR_EACH (amount, more)
        amounts_add(sum, amount->name, sign * amount->value);
}

static struct entry *entry_of(struct roll *roll, const struct object *group)
{
    struct map_entry *slot = map_slot(&roll->entries, text_of(group->key));
    if (!slot->value) {
        struct entry *entry = NEW(struct entry);
        entry->gang.group = group;
        slot->value = entry;
    }
    return slot->value;
}

static void add_member(struct entry *entry, const struct object *pod)
{
    if (!json_word(pod->node).size) {
        VECTOR_PUSH(&entry->gang.waiting, pod);
        return;
    }
    AUTO_AMOUNTS requests = pod_requests(pod->json);
    add_all(&entry->taken, &requests, 1);
    entry->running++;
}

/* What the group's `minResources` ask for beyond what its pods take. The caller frees the list. */
static amounts shortfall_of(const struct entry *entry)
{
    amounts wanted = {0};
    JSON_MEMBERS (member, json_get(entry->gang.group->json, "spec.minResources")) {
        /* Volcano repeats the amounts under the names that a ResourceQuota has for them. */
        bool is_repeat = text_starts(member.key, "requests.") ||
                         text_starts(member.key, "limits.") || text_starts(member.key, "count/");
        quantity more = quantity_from_json(member.value) - amounts_get(&entry->taken, member.key);
        if (!is_repeat && more > 0)
            amounts_add(&wanted, member.key, more);
    }
    return wanted;
}

static struct text phase_of(const struct object *group)
{
    return json_get_word(group->status, "phase");
}

static bool is_admitted(const struct object *group)
{
    return phase_of(group).size && !text_in_list(phase_of(group), "Pending,Completed");
}

static struct text queue_of(const struct object *group)
{
    struct text name = json_get_word(group->spec, "queue");
    return name.size ? name : TEXT("default");
}

static void weigh_queues(struct store *store, const struct gang_kind *kind, struct roll *roll)
{
    STORE_EACH (each, store_collection(store, kind->queues))
        roll->is_limited |= each.object && !kind->is_unlimited(each.object->json);
    struct text first = NO_TEXT;
    STORE_EACH (each, store_collection(store, kind->groups)) {
        if (!each.object)
            continue;
        if (!first.size)
            first = queue_of(each.object);
        roll->is_limited |= !text_equal(first, queue_of(each.object));
        if (is_admitted(each.object)) {
            AUTO_AMOUNTS shortfall = shortfall_of(entry_of(roll, each.object));
            add_all(&roll->promised, &shortfall, 1);
        }
    }
}

static void call_roll(const struct judge *judge, const struct gang_kind *kind, struct roll *roll)
{
    roll->is_called = true;
    MAP_EACH (node, &census_of(judge)->by_node) {
        MAP_EACH (each, (const struct map *)node->value) {
            const struct object *pod = census_pod(each);
            const struct object *group = group_of(judge, kind, pod);
            if (group && !object_is_terminating(pod))
                add_member(entry_of(roll, group), pod);
        }
    }
    if (kind->queues)
        weigh_queues(fakeapi_store(judge->api), kind, roll);
}

/* Whether they may be held back */

static const amounts *room_of_cluster(struct gangs *gangs)
{
    if (gangs->has_room_counted)
        return &gangs->room;
    gangs->has_room_counted = true;
    STORE_EACH (each, store_collection(fakeapi_store(gangs->judge->api), "nodes")) {
        if (!each.object || !node_is_healthy(each.object->json) ||
            json_get_bool(each.object->spec, "unschedulable"))
            continue;
        AUTO_AMOUNTS limits = load_limits_of(each.object->json);
        add_all(&gangs->room, &limits, 1);
    }
    struct census *census = census_of(gangs->judge);
    MAP_EACH (node, &census->by_node)
        if (node->key.size)
            add_all(&gangs->room, &census_load(census, node->key)->used, -1);
    return &gangs->room;
}

/* A queue with no limit still has no more than the cluster, and counts against that the pods of
 * nodes that are gone, and the groups that it has admitted and that fit on no node. */
static bool has_share(struct gangs *gangs, const struct gang_kind *kind, const struct entry *entry)
{
    AUTO_AMOUNTS wanted = shortfall_of(entry);
    AUTO_AMOUNTS promised = {0};
    add_all(&promised, &gangs->rolls[kind - kinds].promised, 1);
    if (kind->queues && is_admitted(entry->gang.group))
        add_all(&promised, &wanted, -1);
    VECTOR_EACH (pod, &entry->gang.waiting) {
        AUTO_AMOUNTS requests = pod_requests_at_most((*pod)->json);
        VECTOR_EACH (amount, &requests) {
            quantity all = amount->value * (quantity)entry->gang.needed;
            amounts_add(&wanted, amount->name, MAX(all - amounts_get(&wanted, amount->name), 0));
        }
    }
    const amounts *room = room_of_cluster(gangs);
    VECTOR_EACH (amount, &wanted)
        if (amount->value + amounts_get(&promised, amount->name) > amounts_get(room, amount->name))
            return false;
    return true;
}

static bool has_only_known_fields(const struct gang_kind *kind, const struct object *group)
{
    JSON_MEMBERS (member, group->spec)
        if (!text_in_list(member.key, kind->fields) && !text_in_list(member.value, "null,{},[]"))
            return false;
    return true;
}

static const char *find_doubt(struct gangs *gangs, const struct gang_kind *kind,
                              const struct entry *entry, const struct object *queue)
{
    const struct object *group = entry->gang.group;
    if (!has_only_known_fields(kind, group))
        return "the pod's PodGroup has a field that kubetape does not know";
    if (object_is_terminating(group) || text_is(phase_of(group), "Completed"))
        return "the pod's PodGroup has ended";
    if (kind->queues && (!queue || gangs->rolls[kind - kinds].is_limited))
        return IN_QUEUE;
    if (entry->gang.waiting.count >= entry->gang.needed && !has_share(gangs, kind, entry))
        return "the pod's group may need more than the cluster has left for it";
    return NULL;
}

static bool is_shown(const struct judge *judge, const struct object *object)
{
    const struct seen_object *known =
        view_of(&judge->view, collection_name(object->collection), object->key);
    return view_matches(&judge->view, known, object);
}

static void weigh(struct gangs *gangs, const struct gang_kind *kind, struct entry *entry)
{
    const struct judge *judge = gangs->judge;
    struct gang *gang = &entry->gang;
    AUTO_FREE char *name = text_copy(queue_of(gang->group));
    const struct object *queue =
        kind->queues ? store_find(fakeapi_store(judge->api), kind->queues, name) : NULL;
    entry->is_weighed = true;
    gang->needed = (size_t)MAX(minimum_of(gang->group) - entry->running, 1);
    gang->may_sleep = kind->may_sleep;
    gang->is_shown = is_shown(judge, gang->group) && (!queue || is_shown(judge, queue));
    if (gang->needed > 1)
        VECTOR_EACH (pod, &gang->waiting)
            gang->is_shown &= is_shown(judge, *pod);
    gang->doubt = find_doubt(gangs, kind, entry, queue);
}

struct gangs *gangs_new(const struct judge *judge)
{
    struct gangs *gangs = NEW(struct gangs);
    gangs->judge = judge;
    return gangs;
}

const struct gang *gangs_find(struct gangs *gangs, const struct object *pod)
{
    const struct gang_kind *kind = kind_of(gangs->judge, pod);
    if (!kind)
        return NULL;
    struct roll *roll = &gangs->rolls[kind - kinds];
    if (!roll->is_called)
        call_roll(gangs->judge, kind, roll);
    struct entry *entry = entry_of(roll, group_of(gangs->judge, kind, pod));
    if (!entry->is_weighed)
        weigh(gangs, kind, entry);
    return &entry->gang;
}

static void free_entry(void *value)
{
    struct entry *entry = value;
    free(entry->gang.waiting.items);
    amounts_free(&entry->taken);
    free(entry);
}

void gangs_free(struct gangs *gangs)
{
    if (!gangs)
        return;
    ARRAY_EACH (roll, gangs->rolls) {
        map_clear(&roll->entries, free_entry);
        amounts_free(&roll->promised);
    }
    amounts_free(&gangs->room);
    free(gangs);
}
