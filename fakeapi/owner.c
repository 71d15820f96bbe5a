#include "fakeapi/owner.h"

#include "common/kube/names.h"
#include "fakeapi/request/state.h"
#include <assert.h>

struct text owner_references(const struct object *object)
{
    return object ? object->owners : NO_TEXT;
}

char *owner_key(struct owner owner, const char *namespace, struct text reference)
{
    assert(owner.resource);
    AUTO_FREE char *name = json_get_string(reference, "name");
    return name_key(owner.resource->is_namespaced ? namespace : "", name);
}

struct owner owner_resolve(struct fakeapi *api, const char *namespace, struct text reference)
{
    const struct resource *resource = catalog_find_kind(
        &api->catalog, json_get_word(reference, "apiVersion"), json_get_word(reference, "kind"));
    if (!resource)
        return (struct owner){.state = OWNER_UNKNOWN_KIND};
    if (resource->is_namespaced && !*namespace)
        return (struct owner){.state = OWNER_OUT_OF_SCOPE, .resource = resource};
    struct owner owner = {.state = OWNER_GONE, .resource = resource};
    AUTO_FREE char *key = owner_key(owner, namespace, reference);
    struct object *object = store_find(&api->store, resource->storage, key);
    if (object && text_equal(object->uid, json_get_word(reference, "uid"))) {
        owner.state = OWNER_THERE;
        owner.object = object;
    }
    return owner;
}
