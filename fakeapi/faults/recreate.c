#include "fakeapi/faults/recreate.h"

#include "common/base/random.h"
#include "common/json/write.h"
#include "fakeapi/faults/engine.h"
#include "fakeapi/request/state.h"

/* One of those that match, as the seed picks; or NULL. */
static struct object *pick(struct fault *fault, const char *collection)
{
    SCOPED(object_list_free)
    object_list all = store_list(store_collection(&fault->api->store, collection));
    SCOPED(object_list_free) object_list matching = {0};
    VECTOR_EACH (object, &all)
        if (fault_matches_object(fault, *object))
            object_list_add(&matching, *object);
    uint64_t bits = random_mix(fault_seed(fault), (uint64_t)fault->fired);
    return matching.count ? matching.items[bits % matching.count] : NULL;
}

/* A pod comes back as its controller would create it: not started, and with no node unless asked.
 */
static void reset_pod(const struct fault *fault, struct text old, struct buffer *pod)
{
    json_edit(pod, "status", TEXT("{\"phase\":\"Pending\"}"));
    json_edit(pod, "status.qosClass", json_get(old, "status.qosClass"));
    if (fault->node)
        json_edit_string(pod, "spec.nodeName", fault->node);
    else
        json_edit(pod, "spec.nodeName", NO_TEXT);
}

static void revive(void *context)
{
    struct fault *fault = context;
    struct fakeapi *api = fault->api;
    AUTO_OBJECT *old = fault->removed;
    fault->removed = NULL;
    if (store_get(old->collection, old->key))
        return; /* someone else has created it meanwhile */
    AUTO_BUFFER json = {0};
    buffer_append(&json, old->json);
    json_edit_string(&json, "metadata.uid", fakeapi_new_uid(api, old->uid).text);
    json_edit_string(&json, "metadata.creationTimestamp", fakeapi_now(api).text);
    json_edit(&json, "metadata.deletionTimestamp", NO_TEXT);
    json_edit(&json, "metadata.deletionGracePeriodSeconds", NO_TEXT);
    if (string_equal(old->collection->name, "pods"))
        reset_pod(fault, old->json, &json);
    store_put(&api->store, old->collection, buffer_text(&json), true, AUTHOR_FAULT);
}

static void remove_pods_on(struct store *store, const char *node)
{
    SCOPED(object_list_free) object_list pods = store_list(store_collection(store, "pods"));
    VECTOR_EACH (pod, &pods)
        if (text_is(json_get_word((*pod)->json, "spec.nodeName"), node))
            store_remove(store, *pod, NO_TEXT, AUTHOR_FAULT);
}

void recreate(struct fault *fault)
{
    const char *collection = fault->kind->recreates;
    struct store *store = &fault->api->store;
    struct object *object = pick(fault, collection);
    fault->is_active = false;
    if (!object || fault->removed || !fault_chooses(fault))
        return;
    AUTO_FREE char *target = string_format("%s/%s", collection, object->name);
    fault_note(fault, target);
    fault->removed = object_retain(object);
    store_remove(store, object, NO_TEXT, AUTHOR_FAULT);
    if (fault->deletes_pods)
        remove_pods_on(store, object->name);
    fault->revive = (struct timer){.fire = revive, .context = fault};
    if (fault->span)
        timer_after(fault->api->clock, &fault->revive, fault->span);
    else
        revive(fault);
}
