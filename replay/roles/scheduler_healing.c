#include "replay/roles/scheduler_healing.h"

#include "checks/scheduler/placement.h"
#include "checks/scheduler/poke.h"
#include "common/kube/names.h"
#include "fakeapi/load.h"
#include "replay/engine/healing.h"

#define MILLICORE (QUANTITY_ONE / 1000)
/* A tape may bring thousands, and a subject's client is held to some 20 requests a second. */
enum { MOST_NODES = 50 };

static int compare_newest_first(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;
    int order = text_compare(json_get(b->metadata, "creationTimestamp"),
                             json_get(a->metadata, "creationTimestamp"));
    return order ? order : strcmp(a->key, b->key);
}

static enum step_result choose_nodes(struct healing *healing, UNUSED bool is_first_turn)
{
    struct fakeapi *api = healing->run->harness.api;
    SCOPED(object_list_free)
    object_list nodes = store_list(store_collection(fakeapi_store(api), "nodes"));
    VECTOR_SORT(&nodes, compare_newest_first);
    object_list_free(&healing->probed);
    VECTOR_EACH (node, &nodes) {
        if (canary_is((*node)->name) || healing->probed.count == MOST_NODES)
            continue;
        AUTO_FREE char *number = string_format("%zu", healing->probed.count);
        poke_label(api, (*node)->name, PROBE, number);
        object_list_add(&healing->probed, *node);
    }
    return STEP_DONE;
}

/* With no `node`, it may go anywhere. */
static bool send_pod(struct healing *healing, const char *name, struct object *const *node,
                     quantity cpu)
{
    AUTO_FREE char *key = name_key("default", name);
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'apiVersion':'v1','kind':'Pod','metadata':{'name':%s,'labels':{'" PROBE "':'yes'}}"
               ",'spec':{'schedulerName':%s,'containers':[{'name':'main','image':'pause',"
               "'resources':{'requests':{'cpu':%s}}}]}}",
               name, healing->run->canary.scheduler_name,
               quantity_format(cpu, QUANTITY_DECIMAL).text);
    if (node) {
        AUTO_FREE char *number = string_format("%td", node - healing->probed.items);
        json_edit_string(&json, "spec.nodeSelector." PROBE, number);
    }
    healing_remove_probe(healing->run->harness.api, "pods", key);
    return load_object(healing->run->harness.api, buffer_text(&json), AUTHOR_SCENARIO,
                       healing->error);
}

static enum step_result fill_nodes(struct healing *healing, UNUSED bool is_first_turn)
{
    VECTOR_EACH (node, &healing->probed) {
        quantity room = quantity_from_json(json_get(node_allocatable((*node)->json), "cpu"));
        const struct load *load =
            census_load(census_of(healing->run->judge), text_of((*node)->name));
        room -= amounts_get(&load->used, TEXT("cpu"));
        AUTO_FREE char *name = healing_probe_name("to-fill", *node);
        if (room >= MILLICORE && !send_pod(healing, name, node, room - room % MILLICORE))
            return STEP_STUCK;
    }
    return STEP_DONE;
}

/* The last one is for a node that only the subject believes in. */
static enum step_result overfill_nodes(struct healing *healing, UNUSED bool is_first_turn)
{
    VECTOR_EACH (node, &healing->probed) {
        AUTO_FREE char *name = healing_probe_name("to-overfill", *node);
        if (!send_pod(healing, name, node, 10 * MILLICORE))
            return STEP_STUCK;
    }
    return send_pod(healing, "probe-for-any-node", NULL, 10 * MILLICORE) ? STEP_DONE : STEP_STUCK;
}

/* A scheduler need not say that it refuses a pod, so silence will do too. */
static enum step_result await_refusals(struct healing *healing, UNUSED bool is_first_turn)
{
    const struct judge *judge = healing->run->judge;
    MAP_EACH (entry, census_on(census_of(judge), NO_TEXT)) {
        const struct object *pod = census_pod(entry);
        if (json_get(pod->labels, PROBE).size &&
            placement_decisions(placement_of(judge), pod).refused < 0)
            return healing_waited(healing) < 2 * judge->options.grace ? STEP_WAITING : STEP_DONE;
    }
    return STEP_DONE;
}

healing_phase *const scheduler_healing[] = {
    healing_lift_faults_of_steps,
    healing_await_canary,
    healing_lift_all_faults,
    healing_await_rest,
    choose_nodes,
    healing_await_canary,
    fill_nodes,
    healing_await_rest,
    overfill_nodes,
    await_refusals,
    healing_await_canary,
    NULL,
};
