#include "checks/scheduler/poke.h"

#include "common/json/write.h"
#include "common/kube/pod.h"

#define LABEL "kubetape-poke"

static void set_field(struct fakeapi *api, const char *name, const char *path, const char *value)
{
    const struct object *node = store_find(fakeapi_store(api), "nodes", name);
    if (!node)
        return;
    AUTO_BUFFER json = {0};
    buffer_append(&json, fakeapi_is_proxy(api) ? TEXT("{}") : node->json);
    json_edit_string(&json, path, value);
    if (fakeapi_is_proxy(api))
        fakeapi_poke(api, node->name, buffer_text(&json));
    else
        store_put(fakeapi_store(api), node->collection, buffer_text(&json), true, AUTHOR_SERVER);
}

void poke_label(struct fakeapi *api, const char *name, const char *label, const char *value)
{
    AUTO_FREE char *path = string_format("metadata.labels.%s", label);
    set_field(api, name, path, value);
}

/* Two writes, since some releases heed only one change in an update. They would then not retry a
 * pod that they had refused for its node selector. */
void poke_node(struct fakeapi *api, const char *name)
{
    AUTO_FREE char *own_name = string_copy(name); /* it may be part of the node that is replaced */
    AUTO_FREE char *value = string_format("%lld", (long long)store_revision(fakeapi_store(api)));
    poke_label(api, own_name, LABEL, value);
    const struct object *node = store_find(fakeapi_store(api), "nodes", own_name);
    struct text pods = node ? json_get(node->status, "allocatable.pods") : NO_TEXT;
    if (pods.size)
        set_field(api, own_name, "status.allocatable.pods",
                  quantity_format(quantity_from_json(pods) + QUANTITY_ONE, QUANTITY_DECIMAL).text);
}
