#include "scenario/orders.h"

#include "checks/canary.h"
#include "checks/ownership.h"
#include "common/base/random.h"
#include "common/json/write.h"

struct trail {
    uint64_t last, before_last;
    uint64_t identity; /* of the object that was last shown under its name */
};

struct orders {
    struct fakeapi *api;
    struct map trails; /* by name alone, which is all that a reference shares with its owner */
    struct map seen;
};

static struct trail *trail_of(struct orders *orders, struct text name)
{
    struct map_entry *slot = map_slot(&orders->trails, name);
    if (!slot->value)
        slot->value = NEW(struct trail);
    return slot->value;
}

static void extend(struct orders *orders, struct text name, uint64_t mark)
{
    struct trail *trail = name.size ? trail_of(orders, name) : NULL;
    if (!trail || trail->last == mark)
        return;
    uint64_t order = random_mix(random_mix(trail->before_last, trail->last), mark);
    AUTO_FREE char *key = string_format("%08x", (unsigned)order);
    map_put(&orders->seen, text_of(key), orders);
    trail->before_last = trail->last;
    trail->last = mark;
}

static void leave_mark(struct orders *orders, const struct object *object, uint64_t mark)
{
    struct text node = json_get_word(object->json, "spec.nodeName");
    mark = random_mix(mark, (node.size > 0) + 2U * object_is_terminating(object) +
                                4U * !*object->namespace);
    extend(orders, text_of(object->name), mark);
    extend(orders, node, ~mark);
    JSON_ELEMENTS (reference, owner_references(object))
        extend(orders, json_get_word(reference.value, "name"), ~mark);
}

static void show(struct orders *orders, const struct request *request, const char *how,
                 const struct object *object)
{
    if (request->author != AUTHOR_SUBJECT || canary_is(object->name))
        return;
    struct trail *trail = trail_of(orders, text_of(object->name));
    uint64_t identity = random_mix_text(0, object->uid);
    bool is_replaced = trail->identity && trail->identity != identity;
    trail->identity = identity;
    leave_mark(orders, object, random_mix_text(is_replaced, text_of(how)));
}

static void on_shown(void *orders, const struct request *request, enum change_type type,
                     struct object *object)
{
    /* Pokes come by the clock, and would make every run look new. */
    bool is_poke =
        type == CHANGE_MODIFIED && string_equal(collection_name(object->collection), "nodes");
    if (!is_poke && !string_equal(collection_name(object->collection), "events"))
        show(orders, request, change_type_name(type), object);
}

static void on_listed(void *orders, const struct request *request)
{
    VECTOR_EACH (object, &request->listing.objects)
        show(orders, request, "listed", *object);
}

/* A request is marked when it arrives and, with its code, when it is answered. */
static void on_traffic(void *orders, const struct request *request)
{
    if (request->author != AUTHOR_SUBJECT || !request->resource || request->is_housekeeping ||
        canary_is(request->name))
        return;
    uint64_t mark =
        random_mix_text((uint64_t)request->answer.code, text_of(verb_name(request->verb)));
    extend(orders, text_of(request->name), mark);
    extend(orders, json_get_word(buffer_text(&request->body), "target.name"), ~mark);
}

struct orders *orders_new(struct fakeapi *api)
{
    static const struct observer observer = {.on_request = on_traffic,
                                             .on_answer = on_traffic,
                                             .on_listed = on_listed,
                                             .on_shown = on_shown};
    struct orders *orders = NEW(struct orders);
    orders->api = api;
    fakeapi_observe(api, &observer, orders);
    return orders;
}

void orders_stop(struct orders *orders)
{
    if (orders && orders->api)
        fakeapi_ignore(orders->api, orders);
    if (orders)
        orders->api = NULL;
}

void orders_free(struct orders *orders)
{
    if (!orders)
        return;
    orders_stop(orders);
    map_clear(&orders->trails, free);
    map_clear(&orders->seen, NULL);
    free(orders);
}

void orders_list(const struct orders *orders, string_list *list)
{
    MAP_EACH (entry, &orders->seen)
        VECTOR_PUSH(list, text_copy(entry->key));
}
