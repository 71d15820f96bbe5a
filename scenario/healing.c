#include "scenario/healing.h"

#include "checks/ownership.h"
#include "checks/scheduler/placement.h"
#include "common/kube/names.h"
#include "fakeapi/load.h"
#include "replay/harness/activity.h"

#define PROBE "kubetape-probe"
#define MILLICORE (QUANTITY_ONE / 1000)
/* A tape may bring thousands, and a subject's client is held to some 20 requests a second. */
enum { MOST_NODES = 50, MOST_OWNERS = 20 };

/* Called again and again while it gives STEP_WAITING. */
typedef enum step_result phase(struct step_context *steps, bool is_first_turn);

static nanoseconds waited(const struct step_context *steps)
{
    return steps->harness->clock->now - steps->healing.since;
}

/* Backing off doubles, so it lasts about as long as the trouble did. */
static bool is_overdue(const struct step_context *steps)
{
    const struct judge *judge = steps->judge;
    nanoseconds trouble = MIN(steps->began - judge->barriers.items[0], MINUTE);
    nanoseconds start = MAX(steps->healing.since, steps->began + trouble);
    return steps->harness->clock->now - MAX(start, judge->progressed) >= judge->options.deadline;
}

static enum step_result lift_from(struct step_context *steps, size_t first)
{
    struct faults *faults = steps->harness->api->faults;
    for (size_t i = first; i < faults->all.count; i++)
        if (!faults->all.items[i]->kind->is_mode)
            fault_stop(faults->all.items[i]);
    return STEP_DONE;
}

static enum step_result lift_faults_of_steps(struct step_context *steps, UNUSED bool is_first_turn)
{
    return lift_from(steps, steps->standing_faults);
}

static enum step_result lift_all_faults(struct step_context *steps, UNUSED bool is_first_turn)
{
    return lift_from(steps, 0);
}

static enum step_result await_canary(struct step_context *steps, bool is_first_turn)
{
    if (is_first_turn && !canary_release(&steps->canary, steps->reading.error))
        return STEP_STUCK;
    if (canary_has_returned(&steps->canary)) {
        judge_barrier(steps->judge);
        return STEP_DONE;
    }
    if (!is_overdue(steps))
        return STEP_WAITING;
    story lines = {0};
    journal_tell_latest(steps->judge->journal, &lines);
    judge_fail(steps->judge, HEALING_CHECK, &lines, "for %s the subject has not %s",
               duration_format(waited(steps)).text,
               steps->canary.role == ROLE_SCHEDULER
                   ? "bound a small pod that has a node to itself"
                   : "deleted a ConfigMap whose owner does not exist");
    return STEP_FAILED;
}

/* Until it has been shown everything, and no check is waiting for it. Those have deadlines. */
static enum step_result await_rest(struct step_context *steps, bool is_first_turn)
{
    struct healing *healing = &steps->healing;
    nanoseconds now = steps->harness->clock->now;
    if (is_first_turn)
        healing->next_look = 0;
    if (now < healing->next_look)
        return STEP_WAITING;
    if (activity_has_settled(steps->activity, 0)) {
        /* Each look may poke a node. */
        healing->next_look = now + MIN(waited(steps) / 2, SECOND);
        return judge_is_waiting(steps->judge) ? STEP_WAITING : STEP_DONE;
    }
    if (!is_overdue(steps) || waited(steps) < 2 * MINUTE)
        return STEP_WAITING;
    error_set(steps->reading.error, "the subject %s after the faults were lifted",
              activity_shortfall(steps->activity));
    return STEP_STUCK;
}

static void remove_probe(struct fakeapi *api, const char *collection, const char *key)
{
    struct object *old = store_find(&api->store, collection, key);
    if (old)
        store_remove(&api->store, old, NO_TEXT, AUTHOR_SERVER);
}

/* A scheduler: each node is filled to the brim, and must then refuse the least bit more. */

static int compare_newest_first(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;
    int order = text_compare(json_get(b->metadata, "creationTimestamp"),
                             json_get(a->metadata, "creationTimestamp"));
    return order ? order : strcmp(a->key, b->key);
}

static enum step_result choose_nodes(struct step_context *steps, UNUSED bool is_first_turn)
{
    struct fakeapi *api = steps->harness->api;
    SCOPED(object_list_free) object_list nodes = store_list(store_collection(&api->store, "nodes"));
    VECTOR_SORT(&nodes, compare_newest_first);
    object_list_free(&steps->healing.probed);
    VECTOR_EACH (node, &nodes) {
        if (canary_is((*node)->name) || steps->healing.probed.count == MOST_NODES)
            continue;
        AUTO_FREE char *number = string_format("%zu", steps->healing.probed.count);
        canary_label(api, (*node)->name, PROBE, number);
        object_list_add(&steps->healing.probed, *node);
    }
    return STEP_DONE;
}

/* With no `node`, it may go anywhere. */
static bool send_pod(struct step_context *steps, const char *name, struct object *const *node,
                     quantity cpu)
{
    AUTO_FREE char *key = name_key("default", name);
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'apiVersion':'v1','kind':'Pod','metadata':{'name':%s,'labels':{'" PROBE "':'yes'}}"
               ",'spec':{'schedulerName':%s,'containers':[{'name':'main','image':'pause',"
               "'resources':{'requests':{'cpu':%s}}}]}}",
               name, steps->canary.scheduler_name, quantity_format(cpu, QUANTITY_DECIMAL).text);
    if (node) {
        AUTO_FREE char *number = string_format("%td", node - steps->healing.probed.items);
        json_edit_string(&json, "spec.nodeSelector." PROBE, number);
    }
    remove_probe(steps->harness->api, "pods", key);
    return load_object(steps->harness->api, buffer_text(&json), AUTHOR_SCENARIO,
                       steps->reading.error);
}

/* A node's own name may be as long as a name can be. */
static char *probe_name(const char *purpose, const struct object *object)
{
    return strlen(object->name) < 200 && name_is_dns_subdomain(text_of(object->name))
               ? string_format("probe-%s-%s", purpose, object->name)
               : string_format("probe-%s-%lld", purpose, (long long)object->revision);
}

static enum step_result fill_nodes(struct step_context *steps, UNUSED bool is_first_turn)
{
    VECTOR_EACH (node, &steps->healing.probed) {
        quantity room = quantity_from_json(json_get(node_allocatable((*node)->json), "cpu"));
        MAP_EACH (entry, placement_pods_on(steps->judge->placement, text_of((*node)->name))) {
            AUTO_AMOUNTS requests =
                pod_requests_at_most(((const struct object *)entry->value)->json);
            room -= amounts_get(&requests, TEXT("cpu"));
        }
        AUTO_FREE char *name = probe_name("to-fill", *node);
        if (room >= MILLICORE && !send_pod(steps, name, node, room - room % MILLICORE))
            return STEP_STUCK;
    }
    return STEP_DONE;
}

/* The last one is for a node that only the subject believes in. */
static enum step_result overfill_nodes(struct step_context *steps, UNUSED bool is_first_turn)
{
    VECTOR_EACH (node, &steps->healing.probed) {
        AUTO_FREE char *name = probe_name("to-overfill", *node);
        if (!send_pod(steps, name, node, 10 * MILLICORE))
            return STEP_STUCK;
    }
    return send_pod(steps, "probe-for-any-node", NULL, 10 * MILLICORE) ? STEP_DONE : STEP_STUCK;
}

/* A scheduler need not say that it refuses a pod, so silence will do too. */
static enum step_result await_refusals(struct step_context *steps, UNUSED bool is_first_turn)
{
    const struct judge *judge = steps->judge;
    MAP_EACH (entry, placement_pods_on(judge->placement, NO_TEXT)) {
        const struct object *pod = entry->value;
        if (json_get(pod->labels, PROBE).size &&
            placement_decisions(judge->placement, pod).refused < 0)
            return waited(steps) < 2 * judge->options.grace ? STEP_WAITING : STEP_DONE;
    }
    return STEP_DONE;
}

/* A collector: each owner gets a new dependent, which must stay; then the owners go, and all their
 * dependents must follow. */

static bool can_be_probed(const struct object *owner)
{
    return owner && !object_is_terminating(owner) &&
           !text_in_list(text_of(owner->collection->name), "namespaces," DEFINITIONS);
}

static enum step_result choose_owners(struct step_context *steps, UNUSED bool is_first_turn)
{
    struct fakeapi *api = steps->harness->api;
    struct map owners = {0}; /* by UID */
    MAP_EACH (collection, &api->store.collections) {
        SCOPED(object_list_free) object_list all = store_list(collection->value);
        VECTOR_EACH (object, &all) {
            JSON_ELEMENTS (reference, ownership_references(*object)) {
                /* The scope of a dependent that has none is anyone's guess. */
                const char *namespace = *(*object)->namespace ? (*object)->namespace : "default";
                struct object *owner = ownership_resolve(api, namespace, reference.value).object;
                if (can_be_probed(owner) && owners.count < MOST_OWNERS)
                    map_put(&owners, owner->uid, owner);
            }
        }
    }
    object_list_free(&steps->healing.probed);
    MAP_EACH (entry, &owners)
        object_list_add(&steps->healing.probed, entry->value);
    map_clear(&owners, NULL);
    return STEP_DONE;
}

static char *dependent_key(const struct object *owner)
{
    struct text resource = text_of(owner->collection->name);
    AUTO_FREE char *purpose = string_format("of-%.*s", TEXT_ARG(text_cut(&resource, '.')));
    AUTO_FREE char *name = probe_name(purpose, owner);
    return name_key(*owner->namespace ? owner->namespace : "default", name);
}

/* A second owner, which is missing, makes a collector examine it at once. */
static enum step_result add_dependents(struct step_context *steps, UNUSED bool is_first_turn)
{
    struct fakeapi *api = steps->harness->api;
    VECTOR_EACH (each, &steps->healing.probed) {
        const struct object *owner = *each;
        AUTO_FREE char *key = dependent_key(owner);
        AUTO_FREE char *namespace = text_copy(name_group(text_of(key)));
        AUTO_BUFFER json = {0};
        json_write(&json,
                   "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s,'namespace':%s,"
                   "'ownerReferences':[{'apiVersion':%.*s,'kind':%.*s,'name':%s,'uid':%.*s},"
                   "{'apiVersion':'v1','kind':'ConfigMap','name':'" PROBE "','uid':%s}]}}",
                   strchr(key, '/') + 1, namespace, TEXT_ARG(json_get(owner->json, "apiVersion")),
                   TEXT_ARG(json_get(owner->json, "kind")), owner->name,
                   TEXT_ARG(json_get(owner->metadata, "uid")),
                   fakeapi_new_uid(api, TEXT(PROBE)).text);
        struct error ignored; /* its namespace may be on its way out */
        remove_probe(api, "configmaps", key);
        load_object(api, buffer_text(&json), AUTHOR_SCENARIO, &ignored);
    }
    return STEP_DONE;
}

/* A collector need not drop the missing owner, so silence will do too. */
static enum step_result await_examination(struct step_context *steps, UNUSED bool is_first_turn)
{
    VECTOR_EACH (owner, &steps->healing.probed) {
        AUTO_FREE char *key = dependent_key(*owner);
        const struct object *probe = store_find(&steps->harness->api->store, "configmaps", key);
        if (probe && json_find(ownership_references(probe), "name", PROBE).size)
            return waited(steps) < 2 * steps->judge->options.grace ? STEP_WAITING : STEP_DONE;
    }
    return STEP_DONE;
}

static enum step_result delete_owners(struct step_context *steps, UNUSED bool is_first_turn)
{
    struct fakeapi *api = steps->harness->api;
    VECTOR_EACH (each, &steps->healing.probed) {
        const struct object *owner = *each;
        struct own_call call = {
            AUTHOR_SCENARIO,
            "DELETE",
            catalog_find_kind(&api->catalog, owner->api_version,
                              json_get_word(owner->json, "kind")),
            owner->namespace,
            owner->name,
            .body = TEXT("{\"propagationPolicy\":\"Background\",\"gracePeriodSeconds\":0}")};
        struct error ignored; /* it may have been collected meanwhile */
        if (call.resource)
            fakeapi_call(api, call, &ignored);
    }
    return STEP_DONE;
}

static phase *const for_scheduler[] = {
    lift_faults_of_steps, await_canary, lift_all_faults, await_rest,     choose_nodes, await_canary,
    fill_nodes,           await_rest,   overfill_nodes,  await_refusals, await_canary, NULL,
};

static phase *const for_collector[] = {
    lift_faults_of_steps, await_canary,  lift_all_faults,
    await_rest,           choose_owners, add_dependents,
    await_examination,    delete_owners, await_rest,
    await_canary,         NULL,
};

enum step_result healing_run(struct step_context *steps, UNUSED struct step *step)
{
    struct healing *healing = &steps->healing;
    phase *const *phases = steps->canary.role == ROLE_SCHEDULER ? for_scheduler : for_collector;
    bool is_first_turn = steps->is_first_turn;
    if (is_first_turn)
        healing->phase = 0;
    for (; phases[healing->phase]; healing->phase++, is_first_turn = true) {
        if (is_first_turn)
            healing->since = steps->harness->clock->now;
        enum step_result result = phases[healing->phase](steps, is_first_turn);
        if (result != STEP_DONE)
            return result;
    }
    return STEP_DONE;
}
