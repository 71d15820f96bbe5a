#include "fakeapi/proxy/owner_lookup.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"
#include "fakeapi/owner.h"

static void on_owner(void *context, const struct api_answer *answer)
{
    struct relay *relay = context;
    struct text metadata = json_get(answer->body, "metadata");
    relay->lookup = NULL;
    if (answer->problem && answer->code != 404)
        relay->owner_lookup = LOOKUP_FAILED;
    else if (map_get(&relay->owners, json_get_word(metadata, "uid")) == relay->asked)
        *relay->asked = wire_version(metadata);
    relay->step(relay);
}

static void ask_for(struct relay *relay, const struct mirrored *mirrored,
                    const struct object *owner)
{
    AUTO_BUFFER path = {0};
    name_collection_path(&path, text_of(mirrored->resource->api_version), text_of(owner->namespace),
                         text_of(mirrored->resource->plural));
    buffer_put(&path, '/');
    url_encode(&path, text_of(owner->name));
    relay->asked = NEW(int64_t);
    *relay->asked = NEVER;
    map_put(&relay->owners, owner->uid, relay->asked);
    relay->lookup = api_send(relay->proxy->client, "GET", path.data, NO_TEXT, on_owner, relay);
}

/* Returns false if the relay must wait. */
static bool look_up_reference(struct relay *relay, struct text reference)
{
    const struct object *owner =
        owner_resolve(relay->proxy->api, relay->request->namespace, reference).object;
    struct mirrored *mirrored = owner ? mirror_find(relay->proxy->mirror, owner->collection) : NULL;
    if (!mirrored || map_get(&mirrored->overlay, text_of(owner->key)))
        return true;
    const int64_t *version = map_get(&relay->owners, owner->uid);
    if (!version) {
        ask_for(relay, mirrored, owner);
        return false;
    }
    return mirrored->position >= *version || relay_await_in(relay, mirrored, false);
}

static void look_up(struct relay *relay)
{
    const struct object *dependent = request_object(relay->request);
    if (relay->lookup)
        return;
    if (relay->owner_lookup != LOOKUP_FAILED)
        JSON_ELEMENTS (reference, owner_references(dependent))
            if (!look_up_reference(relay, reference.value))
                return;
    relay->step = relay->after_lookup;
    relay->step(relay);
}

void owner_lookup_start(struct relay *relay, void (*next)(struct relay *relay))
{
    relay->owner_lookup = LOOKUP_BEGUN;
    relay->after_lookup = next;
    relay->step = look_up;
    look_up(relay);
}
