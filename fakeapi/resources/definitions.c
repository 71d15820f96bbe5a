#include "fakeapi/resources/definitions.h"

#include "fakeapi/request/state.h"
#include "fakeapi/validation/cel_definition.h"

/* The first form of definition may name one version, which 1.11 made the first of a list. */
static void complete_beta(const struct request *request, tree *definition)
{
    enum { FIRST_WITH_VERSIONS = 11 };
    if (!*tree_string(definition, "spec.scope"))
        tree_set_string(definition, "spec.scope", "Namespaced");
    if (request->api->catalog.minor < FIRST_WITH_VERSIONS)
        return;
    const char *version = tree_string(definition, "spec.version");
    if (*version)
        tree_default(definition, "spec.versions",
                     tree_format("[{'name':%s,'served':true,'storage':true}]", version));
    tree *versions = tree_get(definition, "spec.versions");
    if (!*version && tree_length(versions))
        tree_set_string(definition, "spec.version", tree_string(tree_element(versions, 0), "name"));
    tree_default(definition, "spec.conversion", tree_format("{'strategy':'None'}"));
    tree_default(definition, "spec.preserveUnknownFields", tree_new_bool(true));
}

void definition_complete(const struct request *request, tree *definition)
{
    if (text_ends(text_of(request->resource->api_version), "beta1"))
        complete_beta(request, definition);
    const char *kind = tree_string(definition, "spec.names.kind");
    AUTO_FREE char *singular = string_lower(string_copy(kind));
    AUTO_FREE char *list_kind = string_format("%sList", kind);
    if (*kind) {
        tree_default(definition, "spec.names.singular", tree_new_string(singular));
        tree_default(definition, "spec.names.listKind", tree_new_string(list_kind));
    }
    TREE_ELEMENTS (version, tree_get(definition, "spec.versions"))
        drop_newer_rule_fields(tree_get(version, "schema.openAPIV3Schema"),
                               request->api->catalog.minor);
}

bool custom_prepare(struct request *request, UNUSED tree *object, tree *old)
{
    const struct object *definition =
        store_find(&request->api->store, DEFINITIONS, request->resource->storage);
    if (old || !definition || !object_is_terminating(definition))
        return true;
    return status_fail(request, 403, "Forbidden",
                       "create not allowed while custom resource definition is terminating");
}

bool definition_prepare(UNUSED struct request *request, tree *definition, UNUSED tree *old)
{
    TREE_ELEMENTS (version, tree_get(definition, "spec.versions")) {
        const char *name = tree_string(version, "name");
        if (tree_as_bool(tree_get(version, "storage")) &&
            !tree_find(tree_get(definition, "status.storedVersions"), "", name))
            tree_append(definition, "status.storedVersions", tree_new_string(name));
        if (tree_is_true(version, "storage"))
            break;
    }
    return true;
}

bool definition_begin_deletion(struct request *request, tree *definition)
{
    const struct object *stored = request_object(request);
    if (stored)
        tree_set(definition, "metadata.generation",
                 tree_parse(json_get(stored->metadata, "generation")));
    if (!tree_find(tree_get(definition, "status.conditions"), "type", "Terminating"))
        tree_append(
            definition, "status.conditions",
            tree_format("{'type':'Terminating','status':'True','lastTransitionTime':%s,"
                        "'reason':'InstanceDeletionPending','message':'CustomResourceDefinition "
                        "marked for deletion; CustomResource deletion will begin soon'}",
                        fakeapi_now(request->api).text));
    tree_set(definition, "metadata.deletionGracePeriodSeconds", NULL);
    if (!tree_find(tree_get(definition, "metadata.finalizers"), "", DEFINITION_CLEANUP))
        tree_append(definition, "metadata.finalizers", tree_new_string(DEFINITION_CLEANUP));
    return true;
}
