#include "fakeapi/schema/resource.h"

#include "common/base/encoding.h"
#include "fakeapi/schema/compiled.h"

#include <openssl/sha.h>

tree *resource_read_version(struct text spec, struct text version)
{
    tree *entry = version.size ? tree_parse(version) : tree_new_object();
    tree_default(entry, "schema", tree_parse(json_get(spec, "validation")));
    tree_default(entry, "subresources", tree_parse(json_get(spec, "subresources")));
    tree_default(entry, "additionalPrinterColumns",
                 tree_parse(json_get(spec, "additionalPrinterColumns")));
    return entry;
}

static void note_selectable(struct resource *resource)
{
    struct buffer fields = {0};
    buffer_add(&fields,
               resource->is_namespaced ? "metadata.name,metadata.namespace" : "metadata.name");
    TREE_ELEMENTS (field, tree_get(resource->defined_as, "selectableFields"))
        if (*tree_string(field, "jsonPath"))
            buffer_printf(&fields, ",%s", tree_string(field, "jsonPath") + 1);
    string_replace(&resource->selectable, buffer_take(&fields));
}

/* As k8s.io/apiserver's pkg/endpoints/discovery/storageversionhash.go makes it. */
static void note_storage_hash(struct resource *resource, struct text spec)
{
    enum { KEPT_BYTES = 8 };
    struct text stored = json_get_word(spec, "version");
    JSON_ELEMENTS (version, json_get(spec, "versions"))
        if (json_get_bool(version.value, "storage"))
            stored = json_get_word(version.value, "name");
    AUTO_FREE char *kind =
        string_format("%s/%.*s/%s", resource->group, TEXT_ARG(stored), resource->kind);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)kind, strlen(kind), digest);
    struct buffer hash = {0};
    base64_encode(&hash, (struct text){(const char *)digest, KEPT_BYTES});
    string_replace(&resource->storage_hash, buffer_take(&hash));
}

/* `entry` is what `version` says, with what all versions share. */
static void note_schemas(struct resource *resource, struct text definition, struct text version,
                         tree *entry)
{
    struct text spec = json_get(definition, "spec");
    tree *stored_schema = NULL;
    JSON_ELEMENTS (other, json_get(spec, "versions"))
        if (json_get_bool(other.value, "storage") && other.value.data != version.data &&
            !stored_schema)
            stored_schema = tree_parse(json_get(other.value, "schema.openAPIV3Schema"));
    if (!tree_equal(entry, resource->defined_as) ||
        !tree_equal(stored_schema, resource->stored_schema))
        text_to_integer(json_get_word(definition, "metadata.resourceVersion"),
                        &resource->defined_at);
    compiled_schema_free(resource->compiled);
    tree_release(resource->defined_as);
    tree_release(resource->stored_schema);
    resource->defined_as = tree_retain(entry);
    resource->stored_schema = stored_schema;
    resource->has_rules = text_contains(version, "\"" RULES_KEY "\":[") ||
                          text_contains(json_get(spec, "validation"), "\"" RULES_KEY "\":[");
    resource->has_conversion_webhook =
        text_is(json_get_word(spec, "conversion.strategy"), "Webhook");
}

void resource_define(struct resource *resource, struct text definition, struct text version,
                     tree *entry)
{
    struct text spec = json_get(definition, "spec");
    note_schemas(resource, definition, version, entry);
    struct text preserves = json_get(spec, "preserveUnknownFields");
    resource->prunes = preserves.size ? text_is(preserves, "false")
                                      : !text_contains(json_get(definition, "apiVersion"), "beta");
    note_selectable(resource);
    note_storage_hash(resource, spec);
}

bool resource_allows(const struct resource *resource, const char *verb)
{
    return text_in_list(text_of(verb), resource->verbs);
}

const char *resource_scale_path(const struct resource *resource, const char *key, const char *usual)
{
    tree *scale = tree_get(resource->defined_as, "subresources.scale");
    const char *path = tree_string(scale, key); /* with a leading dot */
    return !scale ? usual : *path ? path + 1 : ".";
}

const char *resource_replicas_path(const struct resource *resource)
{
    return resource_scale_path(resource, "specReplicasPath", "spec.replicas");
}

int32_t resource_replicas(const struct resource *resource, tree *object)
{
    return (int32_t)tree_integer(object, resource_replicas_path(resource), 0);
}
