#include "checks/scheduler/placement.h"

#include "checks/canary.h"
#include "common/base/random.h"

#include <stdio.h>

enum { MOST_SCHEDULERS = 10 };

static struct text node_of(const struct object *pod)
{
    return json_word(pod->node);
}

static void free_pods(void *pods)
{
    if (pods)
        map_clear(pods, NULL);
    free(pods);
}

static void move(struct placement *placement, const struct change *change)
{
    struct object *pod = change->object;
    struct map *pods =
        change->previous ? map_get(&placement->by_node, node_of(change->previous)) : NULL;
    if (pods)
        map_remove(pods, text_of(pod->key));
    if (pods && !pods->count)
        free_pods(map_remove(&placement->by_node, node_of(change->previous)));
    if (change->type == CHANGE_DELETED || pod_is_finished(pod->json))
        return;
    struct map_entry *slot = map_slot(&placement->by_node, node_of(pod));
    if (!slot->value)
        slot->value = NEW(struct map);
    map_put(slot->value, text_of(pod->key), pod);
}

static struct pod_decisions *decisions_of(struct placement *placement, const struct object *pod)
{
    struct map_entry *slot = map_slot(&placement->decisions, pod->uid);
    if (!slot->value) {
        struct pod_decisions *made = NEW(struct pod_decisions);
        *made = (struct pod_decisions){.refused = -1};
        slot->value = made;
    }
    return slot->value;
}

static void note_scheduler(struct placement *placement, const struct object *pod)
{
    struct text name = pod_scheduler(pod->json);
    placement->has_had_own_pod |=
        !node_of(pod).size && text_is(name, placement->judge->options.scheduler_name);
    if (placement->schedulers.count < MOST_SCHEDULERS)
        map_put(&placement->schedulers, name, placement);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct placement *placement = context;
    const struct object *pod = change->object;
    if (string_equal(collection_name(pod->collection), "nodes"))
        placement->has_had_nodes |= !canary_is(pod->name);
    if (!string_equal(collection_name(pod->collection), "pods"))
        return;
    move(placement, change);
    if (change->type == CHANGE_ADDED && !canary_is(pod->name))
        note_scheduler(placement, pod);
    if (change->author == AUTHOR_SUBJECT) {
        struct text scheduled =
            json_find(json_get(pod->json, "status.conditions"), "type", "PodScheduled");
        bool is_refusal = string_equal(request->endpoint->subresource, "status") &&
                          text_is(json_get_word(scheduled, "reason"), "Unschedulable");
        struct pod_decisions *decisions = decisions_of(placement, pod);
        if (placement_is_bind(request) || request->verb == VERB_DELETE ||
            (is_refusal && decisions->refused < 0))
            placement->judge->progressed = change->time;
        if (is_refusal)
            decisions->refused = request->arrived;
    }
    if (change->type == CHANGE_DELETED)
        free(map_remove(&placement->decisions, pod->uid));
}

static void on_answer(void *context, const struct request *request)
{
    if (request->author != AUTHOR_SUBJECT || !placement_is_bind(request) ||
        request->answer.code != 201)
        return;
    /* The answer may have been held while another pod took the name. */
    const struct object *pod = request_object(request);
    if (pod && map_get(&((struct placement *)context)->decisions, pod->uid))
        decisions_of(context, pod)->has_bound = true;
}

void *placement_start(struct judge *judge)
{
    static const struct observer observer = {.on_change = on_change, .on_answer = on_answer};
    struct placement *placement = NEW(struct placement);
    placement->judge = judge;
    fakeapi_observe(judge->api, &observer, placement);
    return placement;
}

void placement_forget(void *placement)
{
    map_clear(&((struct placement *)placement)->decisions, free);
}

void placement_stop(void *shared)
{
    struct placement *placement = shared;
    fakeapi_ignore(placement->judge->api, placement);
    placement_forget(placement);
    map_clear(&placement->by_node, free_pods);
    map_clear(&placement->schedulers, NULL);
    free(placement);
}

char *placement_explain_silence(const void *shared, bool has_judged)
{
    const struct placement *placement = shared;
    const struct judge *judge = placement->judge;
    /* In a replay, a bind of any other pod only races with the recorded one. */
    if (placement->has_had_own_pod || (has_judged && !judge->options.is_replay))
        return NULL;
    const char *own = judge->options.scheduler_name;
    const struct map *names = &placement->schedulers;
    struct buffer out = {0};
    buffer_printf(&out, "no pod waited for the scheduler \"%s\"", own);
    if (names->count == (map_get(names, text_of(own)) ? 1U : 0U))
        return buffer_take(&out);
    const char *joint = ". The pods name ";
    MAP_EACH (name, names) {
        buffer_printf(&out, "%s\"%s\"", joint, name->key.data);
        joint = ", ";
    }
    buffer_add(&out, "; choose with --scheduler-name");
    return buffer_take(&out);
}

const struct map *placement_pods_on(const struct placement *placement, struct text node)
{
    static const struct map none;
    const struct map *pods = map_get(&placement->by_node, node);
    return pods ? pods : &none;
}

const struct object *placement_node_of(const struct placement *placement, const struct object *pod)
{
    AUTO_FREE char *name = json_get_string(pod->json, "spec.nodeName");
    return store_find(fakeapi_store(placement->judge->api), "nodes", name);
}

bool placement_is_unlisted(const struct object *node, struct text resource)
{
    return !resource_is_standard(resource) &&
           !json_member(node_allocatable(node->json), resource).size;
}

bool placement_rests_on_unlisted(const struct object *pod, const struct object *node)
{
    bool has_unlisted = false;
    AUTO_AMOUNTS requests = pod_requests(pod->json);
    VECTOR_EACH (amount, &requests) {
        if (amount->value <= 0 || text_is(amount->name, "pods"))
            continue;
        if (!placement_is_unlisted(node, amount->name))
            return false;
        has_unlisted = true;
    }
    return has_unlisted;
}

struct pod_decisions placement_decisions(const struct placement *placement,
                                         const struct object *pod)
{
    const struct pod_decisions *decisions = map_get(&placement->decisions, pod->uid);
    return decisions ? *decisions : (struct pod_decisions){.refused = -1};
}

bool placement_known_by(const struct placement *placement, const struct object *pod,
                        nanoseconds *time)
{
    const struct judge *judge = placement->judge;
    const struct seen_object *known = view_of(&judge->view, "pods", pod->key);
    if (!known || !known->latest || !text_equal(known->latest->uid, pod->uid))
        return false;
    *time = MAX(judge_known_by(judge, seen_object_first_shown(known)),
                placement_decisions(placement, pod).refused - judge->options.grace);
    return true;
}

bool placement_is_bind(const struct request *request)
{
    return request && request->endpoint && string_equal(request->endpoint->kind, "Binding");
}

uint64_t placement_fingerprint(const struct object *object)
{
    uint64_t sum = random_mix_text(1, object->uid);
    if (string_equal(collection_name(object->collection), "nodes"))
        return random_mix_text(sum, node_allocatable(object->json));
    if (pod_is_finished(object->json))
        return 0;
    AUTO_AMOUNTS least = pod_requests(object->json);
    AUTO_AMOUNTS most = pod_requests_at_most(object->json);
    sum = random_mix_text(sum, node_of(object));
    VECTOR_EACH (amount, &most) {
        uint64_t both =
            random_mix((uint64_t)amount->value, (uint64_t)amounts_get(&least, amount->name));
        sum += random_mix_text(both, amount->name);
    }
    return sum;
}

struct short_string placement_format(struct text resource, quantity amount)
{
    if (!text_is(resource, "cpu") || amount / QUANTITY_ONE > INT32_MAX) {
        bool is_round = amount % (QUANTITY_ONE * 1024 * 1024) == 0;
        return quantity_format(amount, is_round ? QUANTITY_BINARY : QUANTITY_DECIMAL);
    }
    const quantity milli = QUANTITY_ONE / 1000;
    struct short_string label;
    snprintf(label.text, sizeof label.text, "%lldm", (long long)((amount + milli - 1) / milli));
    return label;
}
