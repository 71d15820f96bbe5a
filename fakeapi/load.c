#include "fakeapi/load.h"

#include "common/embedded.h"
#include "common/file.h"
#include "common/json/yaml.h"
#include "common/kube/names.h"

#define BOOTSTRAP "fixtures/api/bootstrap.yaml"
/* What other objects may need to exist first. */
#define FOUNDATIONS "Namespace,CustomResourceDefinition,PriorityClass"

struct loader {
    struct fakeapi *api;
    bool wants_foundations;
    int64_t first_revision;
    size_t documents;
};

bool load_namespace(struct fakeapi *api, const char *name, struct error *error)
{
    if (store_find(&api->store, "namespaces", name))
        return true;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'apiVersion':'v1','kind':'Namespace','metadata':{'name':%s}}", name);
    return load_object(api, buffer_text(&json), AUTHOR_SERVER, error);
}

static const struct resource *resource_of(struct fakeapi *api, struct text json,
                                          struct error *error)
{
    struct text version = json_get_word(json, "apiVersion"), kind = json_get_word(json, "kind");
    const struct resource *resource = catalog_find_kind(&api->catalog, version, kind);
    if (resource)
        return resource;
    const struct resource *similar = catalog_find_word(&api->catalog, kind);
    if (!version.size || !kind.size)
        error_set(error, "this is no Kubernetes object: it needs an apiVersion and a kind");
    else if (similar)
        error_set(error, "%.*s has no kind \"%.*s\"; %s has %s", TEXT_ARG(version), TEXT_ARG(kind),
                  similar->api_version, similar->kind);
    else
        error_set(error, "%.*s has no kind \"%.*s\"; is its CustomResourceDefinition missing?",
                  TEXT_ARG(version), TEXT_ARG(kind));
    return NULL;
}

bool load_object(struct fakeapi *api, struct text json, enum author author, struct error *error)
{
    const struct resource *resource = resource_of(api, json, error);
    if (!resource)
        return false;
    AUTO_FREE char *given = json_get_string(json, "metadata.namespace");
    struct own_call call = {author, "POST", resource, *given ? given : "default", .body = json};
    return (!resource->is_namespaced || load_namespace(api, call.namespace, error)) &&
           fakeapi_call(api, call, error);
}

/* A dump of a cluster has its own copy of what we start with. */
static void make_way(const struct loader *loader, struct text json)
{
    struct store *store = &loader->api->store;
    struct error ignored;
    const struct resource *resource = resource_of(loader->api, json, &ignored);
    AUTO_FREE char *key = name_key_of(json);
    struct object *present = resource ? store_find(store, resource->storage, key) : NULL;
    if (present && present->revision <= loader->first_revision)
        store_remove(store, present, NO_TEXT, AUTHOR_SERVER);
}

static bool load_document(void *context, struct text json, struct error *error)
{
    struct loader *loader = context;
    loader->documents++;
    struct text kind = json_get_word(json, "kind"), items = json_get(json, "items");
    if (!text_ends(kind, "List") || !items.size) {
        if (text_in_list(kind, FOUNDATIONS) != loader->wants_foundations)
            return true;
        make_way(loader, json);
        return load_object(loader->api, json, AUTHOR_SERVER, error);
    }
    /* The items of a PodList, as the API gives it, do not say that they are pods. */
    AUTO_FREE char *item_kind = text_copy((struct text){kind.data, kind.size - strlen("List")});
    size_t number = 1;
    JSON_ELEMENTS (item, items) {
        AUTO_BUFFER whole = {0};
        buffer_append(&whole, item.value);
        if (!json_get(item.value, "kind").size) {
            json_edit_string(&whole, "kind", item_kind);
            json_edit(&whole, "apiVersion", json_get(json, "apiVersion"));
        }
        if (!load_document(context, buffer_text(&whole), error))
            return fail_within(error, "item %zu", number);
        number++;
    }
    return true;
}

/* An older release lacks some of these, and goes without. */
static bool load_each_known(void *api, struct text list, struct error *error)
{
    JSON_ELEMENTS (item, json_get(list, "items"))
        load_object(api, item.value, AUTHOR_SERVER, error);
    return true;
}

void load_bootstrap(struct fakeapi *api)
{
    struct error ignored;
    yaml_each_document(BOOTSTRAP, embedded_find(BOOTSTRAP), load_each_known, api, &ignored);
}

bool load_paths(struct fakeapi *api, const string_list *paths, struct error *error)
{
    SCOPED(string_list_free) string_list files = {0}, texts = {0};
    VECTOR_EACH (path, paths) {
        size_t before = files.count;
        if (!file_is_folder(*path))
            VECTOR_PUSH(&files, string_copy(string_equal(*path, "-") ? "/dev/stdin" : *path));
        else if (!folder_list_documents(*path, &files, error))
            return false;
        if (files.count == before)
            return fail(error, "%s holds no .yaml, .yml or .json file", *path);
    }
    VECTOR_EACH (file, &files) {
        AUTO_BUFFER text = {0};
        if (!file_read_text(*file, &text, error))
            return false;
        if (strlen(buffer_string(&text)) != text.size)
            return fail(error, "%s is not text", *file);
        VECTOR_PUSH(&texts, buffer_take(&text));
    }
    struct loader loader = {.api = api, .first_revision = api->store.revision};
    for (int pass = 0; pass < 2; pass++) {
        loader.wants_foundations = pass == 0;
        for (size_t i = 0; i < texts.count; i++)
            if (!yaml_each_document(files.items[i], text_of(texts.items[i]), load_document, &loader,
                                    error))
                return false;
    }
    /* A command that failed leaves such a file, or such a pipe. */
    return loader.documents || !files.count || fail(error, "%s holds no objects", files.items[0]);
}
