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

static void undo_additions(struct buffer *pod, const struct change *change, const char *path)
{
    AUTO_TREE *now = tree_parse(json_get(buffer_text(pod), path));
    if (!tree_is_object(now))
        return;
    AUTO_TREE *before = tree_parse(json_get(change->previous->json, path));
    AUTO_TREE *after = tree_parse(json_get(change->object->json, path));
    TREE_MEMBERS (key, value, now)
        if (value && tree_member(after, key) && !tree_member(before, key))
            tree_remove(now, key);
    AUTO_BUFFER json = {0};
    tree_print(&json, now);
    json_edit(pod, path, tree_member_count(now) ? buffer_text(&json) : NO_TEXT);
}

/* What the run's programs have noted on a pod, such as its group, does not hold for the next. */
static void forget_notes(const struct object *old, struct buffer *pod)
{
    for (const struct change *change = store_last_change(old->collection, old->key);
         change && change->previous && text_equal(change->previous->uid, old->uid);
         change = TAILQ_PREV(change, changes, in_entry)) {
        if (change->author == AUTHOR_SUBJECT || change->author == AUTHOR_COMPANION) {
            undo_additions(pod, change, "metadata.annotations");
            undo_additions(pod, change, "metadata.labels");
        }
    }
}

/* A pod comes back as its controller would create it: not started, and with no node unless asked.
 */
static void reset_pod(const struct fault *fault, const struct object *old, struct buffer *pod)
{
    forget_notes(old, pod);
    json_edit(pod, "status", TEXT("{\"phase\":\"Pending\"}"));
    json_edit(pod, "status.qosClass", json_get(old->json, "status.qosClass"));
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
        reset_pod(fault, old, &json);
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
