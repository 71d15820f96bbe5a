#include "fakeapi/store/object.h"

#include "common/json/write.h"

#include <inttypes.h>
#include <stdio.h>

/* Where in the JSON these members' values are, which spares looking for them again. */
struct places {
    struct place {
        size_t start, size;
    } metadata, spec;
};

static struct places lay_out(struct buffer *out, struct text json, struct text version)
{
    struct places places = {0};
    json_write(out, "{'kind':%.*s,'apiVersion':%.*s", TEXT_ARG(json_get(json, "kind")),
               TEXT_ARG(json_get(json, "apiVersion")));
    JSON_MEMBERS (member, json) {
        if (text_is(member.key, "kind") || text_is(member.key, "apiVersion"))
            continue;
        json_key(out, member.key);
        size_t start = out->size;
        bool is_metadata = text_is(member.key, "metadata");
        if (is_metadata)
            json_replace(out, member.value, "resourceVersion", version);
        else
            buffer_append(out, member.value);
        struct place *place = is_metadata ? &places.metadata : &places.spec;
        if ((is_metadata || text_is(member.key, "spec")) && !place->size)
            *place = (struct place){start, out->size - start};
    }
    buffer_put(out, '}');
    return places;
}

static struct text text_at(const char *json, struct place place)
{
    return place.size ? (struct text){json + place.start, place.size} : NO_TEXT;
}

struct object *object_new_as(struct collection *collection, struct text json, int64_t revision,
                             struct text version, bool is_verbatim)
{
    AUTO_BUFFER laid = {0}, names = {0};
    buffer_reserve(&laid, json.size + 256);
    struct places places = lay_out(&laid, json, version);
    struct text metadata = text_at(laid.data, places.metadata);
    struct text namespace = json_get(metadata, "namespace");
    json_unquote(&names, namespace);
    size_t namespace_size = names.size;
    buffer_put(&names, '\0');
    json_unquote(&names, namespace);
    if (namespace_size)
        buffer_put(&names, '/');
    size_t name_at = names.size;
    json_unquote(&names, json_get(metadata, "name"));

    /* The data are the JSON, the namespace and the key, each ended by a NUL. */
    struct object *object = memory_resize(NULL, sizeof *object + laid.size + names.size + 2, 1);
    char *own_names = object->data + laid.size + 1;
    *object = (struct object){.references = 1,
                              .revision = revision,
                              .collection = collection,
                              .is_verbatim = is_verbatim,
                              .json = {object->data, laid.size},
                              .metadata = text_at(object->data, places.metadata),
                              .namespace = own_names,
                              .key = own_names + namespace_size + 1,
                              .name = own_names + name_at};
    memcpy(object->data, laid.data, laid.size + 1);
    memcpy(own_names, names.data, names.size + 1);
    object->api_version = json_get_word(object->json, "apiVersion");
    object->uid = json_get_word(object->metadata, "uid");
    object->labels = json_get(object->metadata, "labels");
    object->node = json_get(text_at(object->data, places.spec), "nodeName");
    return object;
}

struct object *object_new(struct collection *collection, struct text json, int64_t revision,
                          bool is_verbatim)
{
    char version[24];
    snprintf(version, sizeof version, "\"%" PRId64 "\"", revision);
    return object_new_as(collection, json, revision, revision ? text_of(version) : NO_TEXT,
                         is_verbatim);
}

struct object *object_restamp(const struct object *object, const struct object *stamped)
{
    return object_new_as(object->collection, object->json, stamped->revision,
                         json_get(stamped->metadata, "resourceVersion"), object->is_verbatim);
}

struct object *object_retain(struct object *object)
{
    if (object)
        object->references++;
    return object;
}

void object_release(struct object *object)
{
    if (object && --object->references == 0) {
        free((char *)object->encoded.data);
        free(object);
    }
}

void object_release_value(void *object)
{
    object_release(object);
}

void object_assign(struct object **slot, struct object *object)
{
    struct object *previous = *slot;
    *slot = object_retain(object);
    object_release(previous);
}

bool object_is_terminating(const struct object *object)
{
    return json_get_word(object->metadata, "deletionTimestamp").size;
}

void object_list_add(object_list *list, struct object *object)
{
    VECTOR_PUSH(list, object_retain(object));
}

void object_list_free(object_list *list)
{
    VECTOR_EACH (object, list)
        object_release(*object);
    free(list->items);
    *list = (object_list){0};
}

bool object_has_finalizer(const struct object *object, const char *finalizer)
{
    return json_find(json_get(object->metadata, "finalizers"), "", finalizer).size;
}
