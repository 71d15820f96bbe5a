#include "checks/scheduler/canary.h"

#include "checks/scheduler/poke.h"
#include "common/json/write.h"
#include "fakeapi/load.h"

#define NAME CANARY_NAME

static bool release(struct canary *canary, const char *name, struct error *error)
{
    struct fakeapi *api = canary->api;
    /* The node must have room. The last canary may be late, and the taint keeps off other pods that
     * ask for nothing. */
    AUTO_FREE char *last_key = string_format("default/" NAME "-%d", canary->number - 1);
    struct object *last = store_find(fakeapi_store(api), "pods", last_key);
    if (last)
        store_remove(fakeapi_store(api), last, NO_TEXT, AUTHOR_SERVER);
    AUTO_BUFFER json = {0};
    json_write(&json, "{'apiVersion':'v1','kind':'Node','metadata':{'name':'" NAME "'},"
                      "'spec':{'taints':[{'key':'" NAME "','effect':'NoSchedule'}]},'status':{"
                      "'capacity':{'cpu':'2m','memory':'1Mi','pods':'110'},"
                      "'conditions':[{'type':'Ready','status':'True'}]}}");
    if (!store_find(fakeapi_store(api), "nodes", NAME) &&
        !load_object(api, buffer_text(&json), AUTHOR_SERVER, error))
        return false;
    poke_label(api, NAME, NAME, name);
    /* It tolerates everything, so that if it comes before its node it is refused for a label. Some
     * releases try a pod again only after a change that bears on why they refused it. */
    buffer_truncate(&json, 0);
    json_write(&json,
               "{'apiVersion':'v1','kind':'Pod','metadata':{'name':%s},'spec':{'schedulerName':%s,"
               "'tolerations':[{'operator':'Exists'}],"
               "'nodeSelector':{'" NAME "':%s},'containers':[{'name':'main','image':'pause',"
               "'resources':{'requests':{'cpu':'1m'}}}]}}",
               name, canary->scheduler_name, name);
    return load_object(api, buffer_text(&json), AUTHOR_SERVER, error);
}

static bool has_returned(struct canary *canary, const char *key)
{
    struct store *store = fakeapi_store(canary->api);
    struct object *pod = store_find(store, "pods", key);
    if (!pod || !json_word(pod->node).size)
        return false;
    store_remove(store, pod, NO_TEXT, AUTHOR_SERVER);
    return true;
}

const struct canary_kind pod_canary = {
    .release = release,
    .has_returned = has_returned,
    .streams = "pods,nodes",
    .first_shortfall = "did not bind a first small pod",
    .later_shortfall = "has not bound a small pod that has a node to itself",
};
