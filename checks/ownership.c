#include "checks/ownership.h"

struct owner ownership_resolve(struct fakeapi *api, const char *namespace, struct text reference)
{
    struct owner owner = owner_resolve(api, namespace, reference);
    if (owner.resource &&
        (!owner.resource->is_advertised || !resource_allows(owner.resource, "watch")))
        return (struct owner){.state = OWNER_UNKNOWN_KIND};
    return owner;
}

bool ownership_is_orphan(struct fakeapi *api, const struct object *object)
{
    JSON_ELEMENTS (reference, owner_references(object))
        if (ownership_resolve(api, object->namespace, reference.value).state != OWNER_GONE)
            return false;
    return !json_is_empty(owner_references(object));
}

bool ownership_has_finalizer(struct text object, const char *finalizer)
{
    return json_find(json_get(object, "metadata.finalizers"), "", finalizer).size;
}

bool ownership_waits_for(const struct object *object, const char *finalizer)
{
    return object_is_terminating(object) && object_has_finalizer(object, finalizer);
}

bool ownership_is_collection(const struct change *change, const struct request *request)
{
    return change->author == AUTHOR_SUBJECT && string_equal(request->method, "DELETE") &&
           !object_is_terminating(change->previous);
}

nanoseconds ownership_shown_since(const struct seen_object *known, struct text dependent,
                                  struct text owner, bool *was_otherwise)
{
    AUTO_FREE char *uid = text_copy(owner);
    nanoseconds since = NEVER;
    *was_otherwise = false;
    for (size_t i = known ? known->history.count : 0; i-- && !*was_otherwise;) {
        const struct seen_version *seen = &known->history.items[i];
        if (!seen->object || !text_equal(seen->object->uid, dependent))
            break;
        *was_otherwise = !json_find(owner_references(seen->object), "uid", uid).size;
        since = *was_otherwise ? since : seen->time;
    }
    return since;
}

uint64_t ownership_fingerprint(const struct object *object)
{
    uint64_t sum = text_digest(1, object->uid);
    JSON_ELEMENTS (reference, owner_references(object))
        sum = text_digest(sum, json_get_word(reference.value, "uid"));
    return sum;
}

bool ownership_is_heartbeat(const struct object *before, const struct object *after)
{
    return !object_is_terminating(before) && !object_is_terminating(after) &&
           text_equal(before->uid, after->uid) && text_equal(before->owners, after->owners) &&
           !string_equal(collection_name(after->collection), DEFINITIONS);
}
