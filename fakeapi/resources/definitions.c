#include "fakeapi/resources/definitions.h"

#include "fakeapi/request/state.h"
#include "fakeapi/validation/cel_definition.h"
#include "fakeapi/validation/structure.h"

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
        tree_set_string(definition, "spec.version",
                        tree_string(json_object_array_get_idx(versions, 0), "name"));
    tree_default(definition, "spec.conversion", tree_format("{'strategy':'None'}"));
    tree_default(definition, "spec.preserveUnknownFields", json_object_new_boolean(true));
}

void definition_complete(const struct request *request, tree *definition)
{
    if (text_ends(text_of(request->resource->api_version), "beta1"))
        complete_beta(request, definition);
    const char *kind = tree_string(definition, "spec.names.kind");
    AUTO_FREE char *singular = string_lower(string_copy(kind));
    AUTO_FREE char *list_kind = string_format("%sList", kind);
    tree_default(definition, "spec.names.singular", json_object_new_string(singular));
    tree_default(definition, "spec.names.listKind", json_object_new_string(list_kind));
    TREE_ELEMENTS (version, tree_get(definition, "spec.versions"))
        drop_newer_rule_fields(tree_get(version, "schema.openAPIV3Schema"),
                               request->api->catalog.minor);
}

static void check_versions(struct validator *self, tree *definition, tree *old)
{
    tree *versions = tree_get(definition, "spec.versions");
    bool needs_schemas =
        text_ends(text_of(self->request->resource->api_version), "/v1") &&
        !json_object_get_boolean(tree_get(definition, "spec.preserveUnknownFields"));
    int stored = *tree_string(definition, "spec.version") && !versions;
    tree *first =
        tree_length(versions) ? tree_get(json_object_array_get_idx(versions, 0), "schema") : NULL;
    bool is_unchanged =
        old != definition && json_object_equal(versions, tree_get(old, "spec.versions"));
    bool are_alike = true;
    TREE_ELEMENTS (version, versions)
        are_alike &= json_object_equal(tree_get(version, "schema"), first);
    TREE_ELEMENTS (version, versions) {
        stored += json_object_get_boolean(tree_get(version, "storage"));
        validate_word(self, AT("spec.versions[%zu].name", version_index),
                      tree_string(version, "name"), problem_as_label);
        tree *schema = tree_get(version, "schema.openAPIV3Schema");
        /* The real server keeps a schema that all versions share in one place. */
        size_t mark = validator_enter(
            self, schema && are_alike
                      ? "spec.validation.openAPIV3Schema"
                      : AT("spec.versions[%zu].schema.openAPIV3Schema", version_index));
        if (needs_schemas && !schema)
            field_required(self, "");
        else if (needs_schemas && !is_unchanged && (!are_alike || !version_index))
            validate_schema(self, schema);
        validator_leave(self, mark);
    }
    if (stored != 1 && versions)
        field_error(self, FIELD_INVALID, "status.storedVersions",
                    "%d: must have the one storage version", stored);
    if (stored != 1)
        field_error(self, FIELD_INVALID, "spec.versions",
                    "%d: must have exactly one version marked as storage version", stored);
    TREE_ELEMENTS (name, versions ? tree_get(definition, "status.storedVersions") : NULL)
        if (!tree_find(versions, "name", tree_string(name, "")))
            field_invalid(self, AT("status.storedVersions[%zu]", name_index), name,
                          "must appear in spec.versions");
}

void definition_check(struct validator *self, tree *definition, tree *old)
{
    const char *group = tree_string(definition, "spec.group"),
               *plural = tree_string(definition, "spec.names.plural");
    AUTO_FREE char *name = string_format("%s.%s", plural, group);
    if (!string_equal(tree_string(definition, "metadata.name"), name))
        field_invalid(self, "metadata.name", tree_get(definition, "metadata.name"),
                      "must be spec.names.plural+\".\"+spec.group");
    if (!strchr(group, '.'))
        field_invalid(self, "spec.group", tree_get(definition, "spec.group"),
                      "should be a domain with at least one dot");
    validate_word(self, "spec.names.plural", plural, problem_as_label);
    if (!*tree_string(definition, "spec.names.kind"))
        field_required(self, "spec.names.kind");
    if (*tree_string(definition, "spec.scope"))
        validate_among(self, "spec.scope", tree_get(definition, "spec.scope"),
                       TEXT("Cluster,Namespaced"));
    else if (tree_get(definition, "spec.versions"))
        field_required(self, "spec.scope");
    check_versions(self, definition, old);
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
        if (json_object_get_boolean(tree_get(version, "storage")) &&
            !tree_find(tree_get(definition, "status.storedVersions"), "", name))
            tree_append(definition, "status.storedVersions", json_object_new_string(name));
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
        tree_append(definition, "metadata.finalizers", json_object_new_string(DEFINITION_CLEANUP));
    return true;
}
