#include "explore/sweep/manifests.h"

#include "common/json/repeats.h"
#include "common/json/yaml.h"
#include "common/os/file.h"

#define FOUNDATIONS "Namespace,CustomResourceDefinition,PriorityClass"
#define SETTINGS                                                                                   \
    "Node,ServiceAccount,Role,RoleBinding,ClusterRole,ClusterRoleBinding,StorageClass,"            \
    "MutatingWebhookConfiguration,ValidatingWebhookConfiguration"

struct reader {
    manifest_list *manifests;
    size_t file;
};

void manifest_list_free(manifest_list *manifests)
{
    VECTOR_EACH (manifest, manifests)
        free(manifest->json);
    free(manifests->items);
}

static bool add_document(void *context, struct text json, struct error *error)
{
    struct reader *reader = context;
    struct text kind = json_get_word(json, "kind"), items = json_get(json, "items");
    if (text_ends(kind, "List") && items.size) {
        JSON_ELEMENTS (item, items)
            if (!add_document(reader, item.value, error))
                return false;
        return true;
    }
    if (!kind.size || !json_get_word(json, "apiVersion").size)
        return fail(error, "this is no Kubernetes object: it needs an apiVersion and a kind");
    SCOPED(string_list_free) string_list repeats = {0};
    json_list_repeats(json, &repeats);
    if (repeats.count)
        return fail(error, "the key \"%s\" is repeated%s", repeats.items[0],
                    text_in_list(text_of(repeats.items[0]), "apiVersion,kind")
                        ? "; is a --- missing between two objects?"
                        : "");
    VECTOR_PUSH(reader->manifests, (struct manifest){text_copy(json), reader->file});
    return true;
}

bool manifests_read(const char *path, manifest_list *manifests, struct error *error)
{
    SCOPED(string_list_free) string_list files = {0};
    if (!file_is_folder(path))
        VECTOR_PUSH(&files, string_copy(path));
    else if (!folder_list_documents(path, &files, error))
        return false;
    size_t before = manifests->count;
    struct reader reader = {.manifests = manifests};
    for (; reader.file < files.count; reader.file++) {
        const char *file = files.items[reader.file];
        AUTO_BUFFER text = {0};
        if (!file_read_text(file, &text, error))
            return false;
        if (!text_ends(buffer_text(&text), "\n"))
            buffer_put(&text, '\n'); /* as kubectl does, which shows in a last block scalar */
        if (!yaml_each_document(file, buffer_text(&text), add_document, &reader, error))
            return false;
    }
    return manifests->count > before || fail(error, "%s holds no objects", path);
}

static struct text kind_of(const struct manifest *manifest)
{
    return json_get_word(text_of(manifest->json), "kind");
}

bool manifest_is_foundation(const struct manifest *manifest)
{
    return text_in_list(kind_of(manifest), FOUNDATIONS);
}

bool manifest_is_setting(const struct manifest *manifest)
{
    return manifest_is_foundation(manifest) || text_in_list(kind_of(manifest), SETTINGS);
}
