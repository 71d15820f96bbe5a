#include "fakeapi/proxy/pending_writes.h"

#include "common/kube/names.h"
#include "fakeapi/proxy/wire.h"
#include <assert.h>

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

static bool may_have_caused(const struct pending_write *write, const struct incoming_event *event)
{
    const struct request *request = write->request;
    const struct object *object = event->object;
    const struct object *before = store_get(object->collection, object->key);
    if (write->is_met || write->sent > event->time ||
        !(write->key ? string_equal(write->key, object->key)
                     : !before && string_equal(request->namespace, object->namespace)))
        return false;
    bool is_same = before && text_equal(before->uid, object->uid);
    if (request_binds(request))
        return is_same && !node_of(before).size &&
               text_equal(node_of(object),
                          json_get_word(buffer_text(&request->body), "target.name"));
    if (deletes(request))
        return is_same && (event->is_deletion ||
                           (object_is_terminating(object) && !object_is_terminating(before)));
    return !write->is_answered || write->version == wire_version(object->metadata);
}

static struct pending_write *find(const struct mirrored *mirrored,
                                  const struct incoming_event *event, bool is_answered)
{
    struct pending_write *write;
    LIST_FOREACH (write, &mirrored->writes, link)
        if (write->is_answered == is_answered && may_have_caused(write, event))
            return write;
    return NULL;
}

bool pending_writes_hold_up(const struct mirrored *mirrored, const struct incoming_event *event)
{
    return !find(mirrored, event, true) && find(mirrored, event, false);
}

struct pending_write *pending_writes_find_cause(const struct mirrored *mirrored,
                                                const struct incoming_event *event)
{
    return find(mirrored, event, true);
}

void pending_write_begin(struct pending_write *write, struct mirrored *mirrored,
                         const struct request *request)
{
    assert(!write->mirrored && mirrored->state == MIRROR_CURRENT);
    AUTO_FREE char *given = json_get_string(buffer_text(&request->body), "metadata.name");
    const char *name = *request->name ? request->name : given;
    *write =
        (struct pending_write){request, mirrored, *name ? name_key(request->namespace, name) : NULL,
                               .sent = request->api->clock->now};
    const struct object *stored = request_object(request);
    write->was_going = !stored || object_is_terminating(stored);
    LIST_INSERT_HEAD(&mirrored->writes, write, link);
}

static void look_again(struct mirrored *mirrored)
{
    if (!TAILQ_EMPTY(&mirrored->incoming))
        timer_after(mirrored->mirror->api->clock, &mirrored->patience, 0);
}

void pending_write_confirm(struct pending_write *write, const struct object *result)
{
    write->is_answered = true;
    write->version = result ? wire_version(result->metadata) : 0;
    if (!write->key && result)
        write->key = string_copy(result->key);
    look_again(write->mirrored);
}

bool pending_write_is_settled(const struct pending_write *write)
{
    const struct mirrored *mirrored = write->mirrored;
    if (write->is_met || !write->key)
        return true;
    const struct object *stored = store_get(mirrored->collection, write->key);
    if (request_binds(write->request))
        return !stored || node_of(stored).size;
    if (deletes(write->request))
        return !stored || object_is_terminating(stored);
    return mirrored->position >= write->version;
}

void pending_write_end(struct pending_write *write)
{
    if (!write->mirrored)
        return;
    LIST_REMOVE(write, link);
    look_again(write->mirrored);
    free(write->key);
    *write = (struct pending_write){0};
}
