#include "checks/gc/canary.h"

#include "common/json/write.h"
#include "fakeapi/load.h"

static bool release(struct canary *canary, const char *name, struct error *error)
{
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s,'ownerReferences':["
               "{'apiVersion':'v1','kind':'ConfigMap','name':'" CANARY_NAME "','uid':%s}]}}",
               name, fakeapi_new_uid(canary->api, TEXT("owner")).text);
    return load_object(canary->api, buffer_text(&json), AUTHOR_SERVER, error);
}

static bool has_returned(struct canary *canary, const char *key)
{
    return !store_find(fakeapi_store(canary->api), "configmaps", key);
}

const struct canary_kind orphan_canary = {
    .release = release,
    .has_returned = has_returned,
    .streams = "configmaps",
    .first_shortfall = "did not delete a ConfigMap whose owner does not exist",
    .later_shortfall = "has not deleted a ConfigMap whose owner does not exist",
};
