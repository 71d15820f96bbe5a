/* What the real server's own controllers do for CustomResourceDefinitions: they establish them, and
 * delete their objects with them. */
#include "fakeapi/resources/definitions.h"
#include "fakeapi/request/state.h"
#include "fakeapi/verbs/call.h"
#include "fakeapi/verbs/rest.h"

static void patch_definition(struct fakeapi *api, const char *name, const char *subresource,
                             tree *taken)
{
    AUTO_TREE *patch = taken;
    AUTO_BUFFER body = {0};
    tree_print(&body, patch);
    const struct resource *definitions = catalog_find_word(&api->catalog, TEXT(DEFINITIONS));
    struct own_call call = {.author = AUTHOR_SERVER,
                            .method = "PATCH",
                            .resource = definitions,
                            .name = name,
                            .subresource = subresource,
                            .body = buffer_text(&body)};
    struct error ignored;
    fakeapi_call(api, call, &ignored);
}

static void release_if_empty(struct fakeapi *api, const char *name)
{
    const struct object *definition = store_find(&api->store, DEFINITIONS, name);
    if (!definition ||
        !json_find(json_get(definition->metadata, "finalizers"), "", DEFINITION_CLEANUP).size)
        return;
    if (!collection_count(store_collection(&api->store, name)))
        patch_definition(api, name, NULL,
                         tree_format("{'metadata':{'$deleteFromPrimitiveList/finalizers':[%s]}}",
                                     DEFINITION_CLEANUP));
}

void rest_release_definition(struct request *request)
{
    if (!request->resource->type)
        release_if_empty(request->api, request->resource->storage);
}

/* Objects with finalizers keep their definition until they go. */
static void delete_objects(struct fakeapi *api, const char *name)
{
    const struct resource *resource = catalog_find_word(&api->catalog, text_of(name));
    SCOPED(object_list_free) object_list objects = store_list(store_collection(&api->store, name));
    struct error ignored;
    VECTOR_EACH (object, &objects) {
        if (resource)
            fakeapi_call(api,
                         (struct own_call){AUTHOR_SERVER, "DELETE", resource, (*object)->namespace,
                                           .name = (*object)->name},
                         &ignored);
        else
            store_remove(&api->store, *object, NO_TEXT, AUTHOR_SERVER);
    }
}

void rest_follow_definition(struct request *request, struct object *stored)
{
    AUTO_OBJECT *definition = object_retain(stored);
    struct text names = json_get(definition->json, "spec.names");
    if (object_is_terminating(definition)) {
        delete_objects(request->api, definition->name);
        release_if_empty(request->api, definition->name);
    } else if (!text_equal(names, json_get(definition->json, "status.acceptedNames"))) {
        struct short_string now = fakeapi_now(request->api);
        tree *patch = tree_format(
            "{'status':{'acceptedNames':%.*s,'conditions':[{'type':'NamesAccepted','status':'True',"
            "'lastTransitionTime':%s,'reason':'NoConflicts','message':'no conflicts found'},"
            "{'type':'Established','status':'True','lastTransitionTime':%s,"
            "'reason':'InitialNamesAccepted','message':'the initial names have been accepted'}]}}",
            TEXT_ARG(names), now.text, now.text);
        tree_set_string(patch, "status.acceptedNames.$patch", "replace");
        patch_definition(request->api, definition->name, "status", patch);
    }
}
