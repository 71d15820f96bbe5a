#include "checks/scheduler/canary.h"

#include "checks/scheduler/poke.h"
#include "common/json/write.h"
#include "fakeapi/load.h"

#define NAME CANARY_NAME

/* A canary asks for a little, since some schedulers treat a pod that asks for nothing apart. But a
 * queue that is at its quota refuses even that. So one that is late gets help for both kinds of
 * quota: against a fixed one, a twin that asks for nothing and will do as well; and against a share
 * of the cluster, a huge node that takes no pod. */
#define TWIN "-light"
#define BALLAST NAME "-ballast"
#define HELP_AFTER (5 * SECOND)

static bool create_node(struct fakeapi *api, const char *name, const char *capacity,
                        struct error *error)
{
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'apiVersion':'v1','kind':'Node','metadata':{'name':%s},"
               "'spec':{'taints':[{'key':'" NAME "','effect':'NoSchedule'}]},'status':{"
               "'capacity':%.*s,'conditions':[{'type':'Ready','status':'True'}]}}",
               name, TEXT_ARG(text_of(capacity)));
    return store_find(fakeapi_store(api), "nodes", name) ||
           load_object(api, buffer_text(&json), AUTHOR_SERVER, error);
}

/* It tolerates everything, so that if it comes before its node it is refused for a label. Some
 * releases try a pod again only after a change that bears on why they refused it. */
static bool create_pod(const struct canary *canary, bool is_twin, struct error *error)
{
    AUTO_FREE char *label = string_format(NAME "-%d", canary->number);
    AUTO_FREE char *name = string_format("%s%s", label, is_twin ? TWIN : "");
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'apiVersion':'v1','kind':'Pod','metadata':{'name':%s},'spec':{'schedulerName':%s,"
               "'tolerations':[{'operator':'Exists'}],"
               "'nodeSelector':{'" NAME "':%s},'containers':[{'name':'main','image':'pause',"
               "'resources':%.*s}]}}",
               name, canary->scheduler_name, label,
               TEXT_ARG(is_twin ? TEXT("{}") : TEXT("{\"requests\":{\"cpu\":\"1m\"}}")));
    return load_object(canary->api, buffer_text(&json), AUTHOR_SERVER, error);
}

static struct object *find_pod(const struct canary *canary, const char *key, bool is_twin)
{
    AUTO_FREE char *own_key = string_format("%s%s", key, is_twin ? TWIN : "");
    return store_find(fakeapi_store(canary->api), "pods", own_key);
}

static void remove_pods(const struct canary *canary, const char *key)
{
    for (int is_twin = 0; is_twin < 2; is_twin++) {
        struct object *pod = find_pod(canary, key, is_twin);
        if (pod)
            store_remove(fakeapi_store(canary->api), pod, NO_TEXT, AUTHOR_SERVER);
    }
}

static bool release(struct canary *canary, const char *name, struct error *error)
{
    struct fakeapi *api = canary->api;
    /* The node must have room. The last canary may be late, and the taint keeps off other pods that
     * ask for nothing. */
    AUTO_FREE char *last = string_format("default/" NAME "-%d", canary->number - 1);
    remove_pods(canary, last);
    if (!create_node(api, NAME, "{\"cpu\":\"2m\",\"memory\":\"1Mi\",\"pods\":\"110\"}", error))
        return false;
    poke_label(api, NAME, NAME, name);
    return create_pod(canary, false, error);
}

static bool is_bound(const struct object *pod)
{
    return pod && json_word(pod->node).size;
}

static bool has_returned(struct canary *canary, const char *key)
{
    const struct object *twin = find_pod(canary, key, true);
    if (is_bound(find_pod(canary, key, false)) || is_bound(twin)) {
        remove_pods(canary, key);
        struct object *ballast = store_find(fakeapi_store(canary->api), "nodes", BALLAST);
        if (ballast)
            store_remove(fakeapi_store(canary->api), ballast, NO_TEXT, AUTHOR_SERVER);
        return true;
    }
    if (twin || fakeapi_clock(canary->api)->now - canary->released < HELP_AFTER)
        return false;
    struct error ignored; /* they are as the first two, which could be created */
    create_node(canary->api, BALLAST, "{\"cpu\":\"100k\",\"memory\":\"1Pi\",\"pods\":\"0\"}",
                &ignored);
    create_pod(canary, true, &ignored);
    return false;
}

const struct canary_kind pod_canary = {
    .release = release,
    .has_returned = has_returned,
    .streams = "pods,nodes",
    .first_shortfall = "did not bind a first small pod",
    .later_shortfall = "has not bound a small pod that has a node to itself",
};
