#include "fakeapi/watch/audience.h"

/* An audience's key is one of these, then the name that it is bound to. */
enum bond { UNBOUND = '*', TO_NODE = 'o', TO_NAME = 'a', TO_NAMESPACE = 's' };

struct audience {
    struct text key; /* the map's */
    LIST_HEAD(, watch) watches;
};

/* "" unless the field selector allows just one value. */
static const char *only_value(const struct request *request, const char *field)
{
    VECTOR_EACH (requirement, &request->fields)
        if (requirement->test == SELECT_IN && requirement->values.count == 1 &&
            string_equal(requirement->key, field))
            return requirement->values.items[0];
    return "";
}

static char *key_for(const struct request *request)
{
    const struct {
        enum bond bond;
        const char *name;
    } bonds[] = {{TO_NAME, request->name},
                 {TO_NAME, only_value(request, "metadata.name")},
                 {TO_NODE, only_value(request, "spec.nodeName")},
                 {TO_NAMESPACE, request->namespace}};
    ARRAY_EACH (each, bonds)
        if (*each->name)
            return string_format("%c%s", each->bond, each->name);
    return string_format("%c", UNBOUND);
}

void audience_join(struct watch *watch)
{
    AUTO_FREE char *key = key_for(watch->request);
    struct map_entry *slot = map_slot(&watch->request->collection->audiences, text_of(key));
    if (!slot->value)
        *(struct audience *)(slot->value = NEW(struct audience)) =
            (struct audience){.key = slot->key};
    watch->audience = slot->value;
    LIST_INSERT_HEAD(&watch->audience->watches, watch, of_audience);
}

void audience_leave(struct watch *watch)
{
    struct audience *audience = watch->audience;
    if (!audience)
        return;
    watch->audience = NULL;
    LIST_REMOVE(watch, of_audience);
    if (LIST_EMPTY(&audience->watches))
        free(map_remove(&watch->request->collection->audiences, audience->key));
}

struct round {
    const struct change *change;
    void (*visit)(struct watch *watch, const struct change *change);
    struct buffer key;
};

static void visit_bound(struct round *round, enum bond bond, struct text name)
{
    buffer_truncate(&round->key, 0);
    buffer_put(&round->key, (char)bond);
    buffer_append(&round->key, name);
    const struct audience *audience =
        map_get(&round->change->object->collection->audiences, buffer_text(&round->key));
    struct watch *watch, *following;
    if (audience)
        LIST_FOREACH_SAFE (watch, &audience->watches, of_audience, following)
            round->visit(watch, round->change);
}

/* As a field selector sees it. */
static struct text node_of(const struct object *object, struct buffer *room)
{
    if (json_kind(object->node) != JSON_STRING)
        return object->node;
    json_unquote(room, object->node);
    return buffer_text(room);
}

void audience_visit(const struct change *change,
                    void (*visit)(struct watch *watch, const struct change *change))
{
    const struct object *object = change->object;
    if (!object->collection->audiences.count)
        return;
    struct round round = {change, visit, {0}};
    AUTO_BUFFER room = {0}, earlier_room = {0};
    struct text node = node_of(object, &room);
    struct text earlier_node = change->previous ? node_of(change->previous, &earlier_room) : node;
    visit_bound(&round, UNBOUND, NO_TEXT);
    visit_bound(&round, TO_NAMESPACE, text_of(object->namespace));
    visit_bound(&round, TO_NAME, text_of(object->name));
    visit_bound(&round, TO_NODE, node);
    if (!text_equal(node, earlier_node))
        visit_bound(&round, TO_NODE, earlier_node);
    buffer_free(&round.key);
}
