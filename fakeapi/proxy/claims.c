/* Tells which of a cluster's events a client's write has caused. An event names no author. */
#include "common/kube/names.h"
#include "fakeapi/proxy/mirror.h"
#include "fakeapi/proxy/wire.h"

bool request_binds(const struct request *request)
{
    return request->endpoint && string_equal(request->endpoint->kind, "Binding") &&
           request->verb == VERB_CREATE;
}

/* These are answered with a Status, or with an object whose version is not the event's. */
static bool deletes(const struct request *request)
{
    return request->verb == VERB_DELETE || string_equal(request->endpoint->subresource, "eviction");
}

static struct text node_of(const struct object *pod)
{
    return pod ? json_get_word(pod->json, "spec.nodeName") : NO_TEXT;
}

static bool may_have_caused(const struct claim *claim, const struct arrival *arrival)
{
    const struct request *request = claim->request;
    const struct object *object = arrival->object;
    const struct object *before = store_get(object->collection, object->key);
    if (claim->is_met || claim->sent > arrival->time ||
        !(claim->key ? string_equal(claim->key, object->key)
                     : !before && string_equal(request->namespace, object->namespace)))
        return false;
    bool is_same = before && text_equal(before->uid, object->uid);
    if (request_binds(request))
        return is_same && !node_of(before).size &&
               text_equal(node_of(object),
                          json_get_word(buffer_text(&request->body), "target.name"));
    if (deletes(request))
        return is_same && (arrival->is_deletion ||
                           (object_is_terminating(object) && !object_is_terminating(before)));
    return !claim->is_answered || claim->version == wire_version(object->metadata);
}

static struct claim *find(const struct mirrored *mirrored, const struct arrival *arrival,
                          bool is_answered)
{
    struct claim *claim;
    LIST_FOREACH (claim, &mirrored->claims, link)
        if (claim->is_answered == is_answered && may_have_caused(claim, arrival))
            return claim;
    return NULL;
}

bool claims_hold_up(const struct mirrored *mirrored, const struct arrival *arrival)
{
    return !find(mirrored, arrival, true) && find(mirrored, arrival, false);
}

struct claim *claims_find_cause(const struct mirrored *mirrored, const struct arrival *arrival)
{
    return find(mirrored, arrival, true);
}

void claim_lodge(struct claim *claim, struct mirrored *mirrored, const struct request *request)
{
    AUTO_FREE char *given = json_get_string(buffer_text(&request->body), "metadata.name");
    const char *name = *request->name ? request->name : given;
    *claim = (struct claim){request, mirrored, *name ? name_key(request->namespace, name) : NULL,
                            .sent = request->api->clock->now};
    const struct object *stored = request_object(request);
    claim->was_going = !stored || object_is_terminating(stored);
    LIST_INSERT_HEAD(&mirrored->claims, claim, link);
}

static void look_again(struct mirrored *mirrored)
{
    if (!TAILQ_EMPTY(&mirrored->arrivals))
        timer_after(mirrored->mirror->api->clock, &mirrored->patience, 0);
}

void claim_confirm(struct claim *claim, const struct object *result)
{
    claim->is_answered = true;
    claim->version = result ? wire_version(result->metadata) : 0;
    if (!claim->key && result)
        claim->key = string_copy(result->key);
    look_again(claim->mirrored);
}

bool claim_is_settled(const struct claim *claim)
{
    const struct mirrored *mirrored = claim->mirrored;
    if (claim->is_met || !claim->key)
        return true;
    const struct object *stored = store_get(mirrored->collection, claim->key);
    if (request_binds(claim->request))
        return !stored || node_of(stored).size;
    if (deletes(claim->request))
        return !stored || object_is_terminating(stored);
    return mirrored->position >= claim->version;
}

void claim_withdraw(struct claim *claim)
{
    if (!claim->mirrored)
        return;
    LIST_REMOVE(claim, link);
    look_again(claim->mirrored);
    free(claim->key);
    *claim = (struct claim){0};
}
