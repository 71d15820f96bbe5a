#include "checks/scheduler/placement.h"

#include "checks/canary.h"
#include "checks/scheduler/fingerprint.h"

#include <stdio.h>

enum { MOST_SCHEDULERS = 10, FEWEST_FORMER = 8192 };

static const struct pod_decisions undecided = {.refused = -1, .bound = -1};

static struct text node_of(const struct object *pod)
{
    return json_word(pod->node);
}

static struct pod_decisions *decisions_of(struct placement *placement, const struct object *pod)
{
    struct map_entry *slot = map_slot(&placement->decisions, pod->uid);
    if (!slot->value) {
        struct pod_decisions *made = NEW(struct pod_decisions);
        *made = undecided;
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

static void drop_former(struct placement *placement, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        placement->forgotten = MAX(placement->forgotten, placement->former.items[i].until);
        object_release(placement->former.items[i].object);
    }
    placement->former.count -= count;
    if (count)
        memmove(placement->former.items, placement->former.items + count,
                placement->former.count * sizeof(struct former_pod));
}

static void add_former(struct placement *placement, struct object *pod, nanoseconds first_shown)
{
    if (placement->former.count == 2 * (size_t)FEWEST_FORMER)
        drop_former(placement, FEWEST_FORMER);
    VECTOR_PUSH(&placement->former, (struct former_pod){object_retain(pod), first_shown,
                                                        fakeapi_clock(placement->judge->api)->now});
}

static void on_outdated(void *placement, const struct seen_object *known)
{
    struct object *object = seen_object_last(known)->object;
    if (string_equal(collection_name(object->collection), "pods"))
        add_former(placement, object, seen_object_first_shown(known));
}

/* The caller frees it. */
static char *full_key(const struct object *object)
{
    return string_format("%s %s", collection_name(object->collection), object->key);
}

static void note_looked_up(struct placement *placement, const struct change *change)
{
    if (change->type == CHANGE_MODIFIED &&
        scheduler_fingerprint(change->previous) == scheduler_fingerprint(change->object))
        return;
    AUTO_FREE char *key = full_key(change->object);
    free(map_remove(&placement->changed, text_of(key)));
    if (change->type == CHANGE_DELETED || !placement->judge->has_begun)
        return;
    nanoseconds *time = NEW(nanoseconds);
    *time = change->time;
    map_put(&placement->changed, text_of(key), time);
}

bool placement_has_changed(const struct placement *placement, const struct object *object,
                           nanoseconds since)
{
    AUTO_FREE char *key = full_key(object);
    const nanoseconds *time = map_get(&placement->changed, text_of(key));
    return time && *time > since;
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct placement *placement = context;
    const struct object *pod = change->object;
    const char *collection = collection_name(pod->collection);
    census_note(&placement->census, change);
    if (!string_equal(collection, "pods")) {
        placement->has_had_nodes |= string_equal(collection, "nodes") && !canary_is(pod->name);
        if (text_in_list(text_of(collection), LOOKED_UP))
            note_looked_up(placement, change);
        return;
    }
    if (change->type == CHANGE_ADDED && !canary_is(pod->name))
        note_scheduler(placement, pod);
    if (change->author == AUTHOR_SUBJECT) {
        struct text scheduled =
            json_find(json_get(pod->status, "conditions"), "type", "PodScheduled");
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

static struct text id_of(const struct request *request)
{
    return (struct text){(const char *)&request->id, sizeof request->id};
}

static void on_request(void *context, const struct request *request)
{
    struct placement *placement = context;
    if (request->author != AUTHOR_SUBJECT || !request->collection)
        return;
    struct text collection = text_of(collection_name(request->collection));
    if (request->verb == VERB_LIST || request->verb == VERB_WATCH)
        map_put(&placement->asked, collection, placement);
    if (request->verb == VERB_WATCH && text_is(collection, "nodes"))
        map_put(&placement->agents, text_of(request->agent), placement);
    struct object *pod =
        request_is_write(request) && text_is(collection, "pods") ? request_object(request) : NULL;
    if (pod && placement_is_bind(request))
        map_put(&placement->binding, id_of(request), object_retain(pod));
    else if (pod && !node_of(pod).size && string_equal(request->endpoint->subresource, "status"))
        decisions_of(placement, pod)->has_failed = true;
}

static void on_answer(void *context, const struct request *request)
{
    struct placement *placement = context;
    if (request->author != AUTHOR_SUBJECT || !placement_is_bind(request))
        return;
    AUTO_OBJECT *meant = map_remove(&placement->binding, id_of(request));
    const struct object *pod = request_object(request);
    /* The answer may have been held while another pod took the name. */
    bool is_there = pod && (meant ? text_equal(pod->uid, meant->uid)
                                  : map_get(&placement->decisions, pod->uid) != NULL);
    if (is_there && request->answer.code == 201)
        decisions_of(placement, pod)->bound = request->arrived;
    else if (pod)
        decisions_of(placement, pod)->has_failed = true;
    /* Until now the subject has counted the pod on its node, even if that is long gone. */
    if (meant && !is_there)
        add_former(placement, meant, request->arrived);
    else if (!meant && request->answer.code != 201)
        placement->forgotten = fakeapi_clock(placement->judge->api)->now;
}

void *placement_start(struct judge *judge)
{
    static const struct observer observer = {
        .on_change = on_change, .on_request = on_request, .on_answer = on_answer};
    struct placement *placement = NEW(struct placement);
    placement->judge = judge;
    placement->census.minor = fakeapi_catalog(judge->api)->minor;
    placement->forgotten = -1;
    judge->view.on_outdated = on_outdated;
    judge->view.context = placement;
    fakeapi_observe(judge->api, &observer, placement);
    return placement;
}

void placement_forget(void *shared)
{
    struct placement *placement = shared;
    map_clear(&placement->decisions, free);
    map_clear(&placement->binding, object_release_value);
    drop_former(placement, placement->former.count);
    placement->forgotten = -1;
}

void placement_stop(void *shared)
{
    struct placement *placement = shared;
    fakeapi_ignore(placement->judge->api, placement);
    placement->judge->view.on_outdated = NULL;
    placement_forget(placement);
    census_free(&placement->census);
    free(placement->former.items);
    map_clear(&placement->schedulers, NULL);
    map_clear(&placement->asked, NULL);
    map_clear(&placement->agents, NULL);
    map_clear(&placement->changed, free);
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

const struct object *placement_node_of(const struct placement *placement, const struct object *pod)
{
    AUTO_FREE char *name = json_get_string(pod->spec, "nodeName");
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
    return decisions ? *decisions : undecided;
}

/* A pod that was bound at the first try has never been counted anywhere else. */
struct text placement_assumed_node(const struct placement *placement, const struct object *version,
                                   const struct object *stored)
{
    struct pod_decisions decisions = placement_decisions(placement, stored);
    bool is_as_chosen = !node_of(version).size && decisions.bound >= 0 && !decisions.has_failed;
    return node_of(is_as_chosen ? stored : version);
}

bool placement_has_gates(const struct judge *judge)
{
    enum { GATES_SINCE = 27 };
    return fakeapi_catalog(judge->api)->minor >= GATES_SINCE;
}

bool placement_is_bind(const struct request *request)
{
    return request && request->endpoint && string_equal(request->endpoint->kind, "Binding");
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
