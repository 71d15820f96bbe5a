#include "checks/canary.h"

#include "common/json/write.h"
#include "common/kube/pod.h"
#include "fakeapi/load.h"
#include "fakeapi/request/upstream.h"
#include "fakeapi/watch/watch.h"

#define NAME "kubetape-canary"
#define LABEL "kubetape-poke"

bool canary_is(const char *name)
{
    return text_starts(text_of(name), NAME);
}

static void set_field(struct fakeapi *api, const char *name, const char *path, const char *value)
{
    const struct object *node = store_find(&api->store, "nodes", name);
    if (!node)
        return;
    AUTO_BUFFER json = {0};
    buffer_append(&json, api->upstream ? TEXT("{}") : node->json);
    json_edit_string(&json, path, value);
    if (api->upstream)
        api->upstream->poke(api->upstream, node->name, buffer_text(&json));
    else
        store_put(&api->store, node->collection, buffer_text(&json), true, AUTHOR_SERVER);
}

void canary_label(struct fakeapi *api, const char *name, const char *label, const char *value)
{
    AUTO_FREE char *path = string_format("metadata.labels.%s", label);
    set_field(api, name, path, value);
}

/* Two writes, since some releases heed only one change in an update. They would then not retry a
 * pod that they had refused for its node selector. */
void canary_poke(struct fakeapi *api, const char *name)
{
    AUTO_FREE char *own_name = string_copy(name); /* it may be part of the node that is replaced */
    AUTO_FREE char *value = string_format("%lld", (long long)api->store.revision);
    canary_label(api, own_name, LABEL, value);
    const struct object *node = store_find(&api->store, "nodes", own_name);
    struct text pods = node ? json_get(node->json, "status.allocatable.pods") : NO_TEXT;
    if (pods.size)
        set_field(api, own_name, "status.allocatable.pods",
                  quantity_format(quantity_from_json(pods) + QUANTITY_ONE, QUANTITY_DECIMAL).text);
}

static bool release_pod(struct canary *canary, const char *name, struct error *error)
{
    struct fakeapi *api = canary->api;
    /* The node must have room. The last canary may be late, and the taint keeps off other pods that
     * ask for nothing. */
    AUTO_FREE char *last_key = string_format("default/" NAME "-%d", canary->number - 1);
    struct object *last = store_find(&api->store, "pods", last_key);
    if (last)
        store_remove(&api->store, last, NO_TEXT, AUTHOR_SERVER);
    AUTO_BUFFER json = {0};
    json_write(&json, "{'apiVersion':'v1','kind':'Node','metadata':{'name':'" NAME "'},"
                      "'spec':{'taints':[{'key':'" NAME "','effect':'NoSchedule'}]},'status':{"
                      "'capacity':{'cpu':'2m','memory':'1Mi','pods':'110'},"
                      "'conditions':[{'type':'Ready','status':'True'}]}}");
    if (!store_find(&api->store, "nodes", NAME) &&
        !load_object(api, buffer_text(&json), AUTHOR_SERVER, error))
        return false;
    canary_label(api, NAME, NAME, name);
    buffer_truncate(&json, 0);
    json_write(&json,
               "{'apiVersion':'v1','kind':'Pod','metadata':{'name':%s},'spec':{'schedulerName':%s,"
               "'tolerations':[{'key':'" NAME "','operator':'Exists'}],"
               "'nodeSelector':{'" NAME "':%s},'containers':[{'name':'main','image':'pause',"
               "'resources':{'requests':{'cpu':'1m'}}}]}}",
               name, canary->scheduler_name, name);
    return load_object(api, buffer_text(&json), AUTHOR_SERVER, error);
}

bool canary_release(struct canary *canary, struct error *error)
{
    AUTO_FREE char *name = string_format(NAME "-%d", ++canary->number);
    if (canary->role == ROLE_SCHEDULER)
        return release_pod(canary, name, error);
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s,'ownerReferences':["
               "{'apiVersion':'v1','kind':'ConfigMap','name':'" NAME "','uid':%s}]}}",
               name, fakeapi_new_uid(canary->api, TEXT("owner")).text);
    return load_object(canary->api, buffer_text(&json), AUTHOR_SERVER, error);
}

bool canary_has_returned(struct canary *canary)
{
    struct store *store = &canary->api->store;
    AUTO_FREE char *key = string_format("default/" NAME "-%d", canary->number);
    if (canary->role != ROLE_SCHEDULER)
        return !store_find(store, "configmaps", key);
    struct object *pod = store_find(store, "pods", key);
    if (!pod || !json_get_word(pod->json, "spec.nodeName").size)
        return false;
    store_remove(store, pod, NO_TEXT, AUTHOR_SERVER);
    return true;
}

bool canary_is_held_back(const struct canary *canary)
{
    const char *streams = canary->role == ROLE_SCHEDULER ? "pods,nodes" : "configmaps";
    const struct watch *watch;
    TAILQ_FOREACH (watch, &canary->api->watches, of_server)
        if (watch->request->author == AUTHOR_SUBJECT && watch_is_held(watch) &&
            text_in_list(text_of(watch->request->collection->name), streams))
            return true;
    return false;
}

const char *canary_shortfall(const struct canary *canary)
{
    return canary->role == ROLE_SCHEDULER ? "did not bind a first small pod"
                                          : "did not delete a ConfigMap whose owner does not exist";
}
