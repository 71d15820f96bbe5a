#include "fakeapi/simulate/simulator.h"

#include "fakeapi/load.h"

void simulation_visit(struct simulation *self, struct object *object)
{
    if (!object)
        return;
    AUTO_FREE char *key = string_format("%s/%s", object->collection->name, object->key);
    if (map_put(&self->queued, text_of(key), object))
        return;
    VECTOR_PUSH(&self->queue, object_retain(object));
    if (!timer_is_set(&self->drain))
        timer_after(self->api->clock, &self->drain, 0);
}

void simulation_create(struct simulation *self, const char *format, ...)
{
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    struct error ignored;
    load_object(self->api, buffer_text(&json), AUTHOR_SERVER, &ignored);
}

static void call(struct simulation *self, const char *method, const struct object *object,
                 const char *subresource, struct text body)
{
    const struct resource *resource = catalog_find_kind(&self->api->catalog, object->api_version,
                                                        json_get_word(object->json, "kind"));
    struct own_call own = {.author = AUTHOR_SERVER,
                           .method = method,
                           .resource = resource,
                           .namespace = object->namespace,
                           .name = object->name,
                           .subresource = subresource,
                           .body = body};
    struct error ignored;
    if (resource)
        fakeapi_call(self->api, own, &ignored);
}

void simulation_delete(struct simulation *self, const struct object *object, const char *options)
{
    AUTO_BUFFER body = {0};
    buffer_add(&body, options);
    json_edit(&body, "preconditions.uid", json_get(object->metadata, "uid"));
    call(self, "DELETE", object, NULL, buffer_text(&body));
}

void simulation_put(struct simulation *self, const struct object *object, const char *subresource,
                    tree *changed)
{
    AUTO_BUFFER body = {0};
    tree_print(&body, changed);
    if (!text_equal(buffer_text(&body), object->json))
        call(self, "PUT", object, subresource, buffer_text(&body));
}

void simulation_drop_finalizer(struct simulation *self, const struct object *object,
                               const char *finalizer)
{
    AUTO_TREE *changed = tree_parse(object->json);
    tree_discard(changed, "metadata.finalizers", "", finalizer);
    simulation_put(self, object, NULL, changed);
}
