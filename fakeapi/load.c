#include "fakeapi/load.h"

#include "common/base/embedded.h"
#include "common/json/repeats.h"
#include "common/json/yaml.h"
#include "common/kube/names.h"
#include "common/os/file.h"
#include "fakeapi/recipes.h"

#include "fakeapi/request/service_range.h"
#include "fakeapi/request/state.h"
#include <unistd.h>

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

static bool send_object(struct fakeapi *api, struct text json, enum author author, bool applies,
                        struct error *error)
{
    const struct resource *resource = resource_of(api, json, error);
    if (!resource)
        return false;
    AUTO_FREE char *given = json_get_string(json, "metadata.namespace");
    AUTO_FREE char *name = json_get_string(json, "metadata.name");
    if (applies && !*name)
        return fail(error, "only an object that has a name can be applied");
    struct own_call call = {author,
                            applies ? "PATCH" : "POST",
                            resource,
                            *given ? given : "default",
                            applies ? name : NULL,
                            .body = json,
                            .applies = applies};
    return (!resource->is_namespaced || load_namespace(api, call.namespace, error)) &&
           fakeapi_call(api, call, error);
}

bool load_object(struct fakeapi *api, struct text json, enum author author, struct error *error)
{
    return send_object(api, json, author, false, error);
}

bool load_apply(struct fakeapi *api, struct text json, enum author author, struct error *error)
{
    return send_object(api, json, author, true, error);
}

/* A dump of a cluster has its own copy of what we start with. And as with `kubectl apply`, the last
 * of two manifests of one object stands. */
static void make_way(const struct loader *loader, struct text json)
{
    struct store *store = &loader->api->store;
    struct error ignored;
    const struct resource *resource = resource_of(loader->api, json, &ignored);
    if (!resource)
        return;
    AUTO_FREE char *given = json_get_string(json, "metadata.namespace");
    AUTO_FREE char *name = json_get_string(json, "metadata.name");
    AUTO_FREE char *key = name_key(!resource->is_namespaced ? ""
                                   : *given                 ? given
                                                            : "default",
                                   name);
    struct object *present = store_find(store, resource->storage, key);
    if (!present)
        return;
    if (present->revision > loader->first_revision)
        fakeapi_warn(loader->api, json, "it replaces an earlier manifest of the same object");
    store_remove(store, present, NO_TEXT, AUTHOR_SERVER);
}

/* kubectl would take only the last of two objects that have run together, and lose the other. */
static bool check_is_one(struct text json, struct error *error)
{
    struct text kind = json_member(json, TEXT("kind"));
    JSON_MEMBERS (member, json)
        if (text_is(member.key, "kind") && member.value.data != kind.data)
            return fail(error,
                        "the key \"kind\" is repeated; is a --- missing between two objects?");
    return true;
}

static bool load_manifest(struct loader *loader, struct text json, struct error *error)
{
    if (text_in_list(json_get_word(json, "kind"), FOUNDATIONS) != loader->wants_foundations)
        return true;
    SCOPED(string_list_free) string_list repeats = {0};
    AUTO_BUFFER last = {0};
    json_list_repeats(json, &repeats);
    if (repeats.count) {
        json_drop_repeats(&last, json);
        json = buffer_text(&last);
    }
    VECTOR_EACH (path, &repeats) {
        AUTO_FREE char *warning = string_format("duplicate field \"%s\"", *path);
        fakeapi_warn(loader->api, json, warning);
    }
    make_way(loader, json);
    return load_object(loader->api, json, AUTHOR_SERVER, error);
}

static bool load_document(void *context, struct text json, struct error *error)
{
    struct loader *loader = context;
    loader->documents++;
    if (!check_is_one(json, error))
        return false;
    struct text kind = json_get_word(json, "kind"), items = NO_TEXT;
    JSON_MEMBERS (member, text_ends(kind, "List") ? json : NO_TEXT)
        if (text_is(member.key, "items"))
            items = member.value;
    if (json_kind(items) != JSON_ARRAY && json_kind(items) != JSON_NULL) {
        if (text_is(kind, "List"))
            return fail(error, "a List needs \"items\", which is a list of objects");
        return load_manifest(loader, json, error);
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

static bool load_file(struct loader *loader, const char *path, const char *text,
                      struct error *error)
{
    string_list *warnings = loader->api->own_warnings;
    size_t earlier = warnings ? warnings->count : 0;
    bool ok = yaml_each_document(path, text_of(text), load_document, loader, error);
    for (size_t i = earlier; warnings && i < warnings->count; i++)
        string_replace(&warnings->items[i], string_format("%s: %s", path, warnings->items[i]));
    return ok;
}

/* An older release lacks some of these, and goes without. */
static bool load_each_known(void *api, struct text list, struct error *error)
{
    JSON_ELEMENTS (item, json_get(list, "items")) {
        AUTO_BUFFER json = {0};
        buffer_append(&json, item.value);
        if (text_is(json_get_word(item.value, "kind"), "Service"))
            json_edit_string(&json, "spec.clusterIP", service_range_address(api, 1).text);
        load_object(api, buffer_text(&json), AUTHOR_SERVER, error);
    }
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
        /* The one name of a kustomization that has no extension. */
        AUTO_FREE char *bare =
            string_format("%s%sKustomization", *path, text_ends(text_of(*path), "/") ? "" : "/");
        if (access(bare, F_OK) == 0 && !file_is_folder(bare))
            VECTOR_PUSH(&files, string_copy(bare));
        if (files.count == before)
            return fail(error, "%s holds no .yaml, .yml or .json file", *path);
    }
    VECTOR_EACH (file, &files) {
        AUTO_BUFFER text = {0};
        if (!file_read_text(*file, &text, error))
            return false;
        if (strlen(buffer_string(&text)) != text.size)
            return fail(error, "%s is not text", *file);
        if (!text_ends(buffer_text(&text), "\n"))
            buffer_put(&text, '\n'); /* as kubectl does, which shows in a last block scalar */
        VECTOR_PUSH(&texts, buffer_take(&text));
    }
    if (!recipes_check_none(&files, &texts, error))
        return false;
    struct loader loader = {.api = api, .first_revision = api->store.revision};
    for (int pass = 0; pass < 2; pass++) {
        loader.wants_foundations = pass == 0;
        for (size_t i = 0; i < texts.count; i++)
            if (!load_file(&loader, files.items[i], texts.items[i], error))
                return false;
    }
    /* A command that failed leaves such a file, or such a pipe. */
    if (loader.documents || !files.count)
        return true;
    return fail(error, "%s holds no objects", files.items[0]);
}

bool load_preload(struct fakeapi *api, const struct preload *preload, struct error *error)
{
    if (!preload)
        return true;
    if (!load_paths(api, &preload->paths, error))
        return false;
    VECTOR_EACH (json, &preload->objects)
        if (!load_object(api, text_of(*json), AUTHOR_SERVER, error))
            return fail_within(error, "object %td of the launcher",
                               json - preload->objects.items + 1);
    return true;
}
