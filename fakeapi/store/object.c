#include "fakeapi/store/object.h"

#include "common/json/write.h"

#include <inttypes.h>
#include <stdio.h>

static void lay_out(struct buffer *out, struct text json, struct text version)
{
    json_write(out, "{'kind':%.*s,'apiVersion':%.*s", TEXT_ARG(json_get(json, "kind")),
               TEXT_ARG(json_get(json, "apiVersion")));
    JSON_MEMBERS (member, json) {
        if (text_is(member.key, "kind") || text_is(member.key, "apiVersion"))
            continue;
        json_key(out, member.key);
        if (text_is(member.key, "metadata"))
            json_replace(out, member.value, "resourceVersion", version);
        else
            buffer_append(out, member.value);
    }
    buffer_put(out, '}');
}

struct object *object_new_as(struct collection *collection, struct text json, int64_t revision,
                             struct text version, bool is_verbatim)
{
    /* The data are the JSON, the namespace and the key, each ended by a NUL. */
    AUTO_BUFFER data = {0};
    buffer_reserve(&data, json.size + 256);
    lay_out(&data, json, version);
    size_t json_size = data.size;
    struct text metadata = json_get(json, "metadata");
    buffer_put(&data, '\0');
    json_unquote(&data, json_get(metadata, "namespace"));
    size_t namespace_size = data.size - json_size - 1;
    buffer_put(&data, '\0');
    json_unquote(&data, json_get(metadata, "namespace"));
    if (namespace_size)
        buffer_put(&data, '/');
    size_t name_at = data.size;
    json_unquote(&data, json_get(metadata, "name"));

    struct object *object = memory_resize(NULL, sizeof *object + data.size + 1, 1);
    *object = (struct object){.references = 1,
                              .revision = revision,
                              .collection = collection,
                              .is_verbatim = is_verbatim,
                              .json = {object->data, json_size},
                              .namespace = object->data + json_size + 1,
                              .key = object->data + json_size + namespace_size + 2,
                              .name = object->data + name_at};
    memcpy(object->data, data.data, data.size + 1);
    object->api_version = json_get_word(object->json, "apiVersion");
    object->metadata = json_get(object->json, "metadata");
    object->uid = json_get_word(object->metadata, "uid");
    object->labels = json_get(object->metadata, "labels");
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
        buffer_free(&object->encoded);
        free(object);
    }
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
