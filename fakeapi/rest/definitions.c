/* CustomResourceDefinitions. The catalog follows them by itself; here they get their defaults and
 * status, and take their objects with them when they go. */
#include "common/kube/names.h"
#include "fakeapi/fakeapi.h"
#include "fakeapi/rest/rules.h"

#include <ctype.h>

#define CLEANUP "customresourcecleanup.apiextensions.k8s.io"

static void complete_names(tree *definition)
{
    const char *kind = tree_string(definition, "spec.names.kind");
    AUTO_FREE char *singular = string_copy(kind);
    AUTO_FREE char *list_kind = string_format("%sList", kind);
    for (char *letter = singular; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    tree_default(definition, "spec.names.singular", json_object_new_string(singular));
    tree_default(definition, "spec.names.listKind", json_object_new_string(list_kind));
}

static bool check(struct request *request, tree *definition)
{
    struct culprit culprit = rules_culprit(request, definition);
    const char *group = tree_string(definition, "spec.group");
    AUTO_FREE char *name =
        string_format("%s.%s", tree_string(definition, "spec.names.plural"), group);
    if (!string_equal(culprit.name, name))
        return status_invalid(request, culprit, FIELD_INVALID, "metadata.name",
                              "\"%s\": must be spec.names.plural+\".\"+spec.group", culprit.name);
    if (!strchr(group, '.'))
        return status_invalid(request, culprit, FIELD_INVALID, "spec.group",
                              "\"%s\": should be a domain with at least one dot", group);
    if (!*tree_string(definition, "spec.names.kind"))
        return status_invalid(request, culprit, FIELD_REQUIRED, "spec.names.kind", "%s", "");
    int stored = *tree_string(definition, "spec.version") && !tree_get(definition, "spec.versions");
    TREE_ELEMENTS (version, tree_get(definition, "spec.versions")) {
        stored += json_object_get_boolean(tree_get(version, "storage"));
        if (!name_is_dns_label(text_of(tree_string(version, "name"))))
            return status_invalid(request, culprit, FIELD_INVALID, "spec.versions",
                                  "a version's name must be a DNS label");
    }
    return stored == 1 || status_invalid(request, culprit, FIELD_INVALID, "spec.versions",
                                         "must have exactly one version marked as storage version");
}

bool definition_prepare(struct request *request, tree *definition, UNUSED tree *old)
{
    if (!check(request, definition))
        return false;
    complete_names(definition);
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
                        rest_now(request).text));
    tree_set(definition, "metadata.deletionGracePeriodSeconds", NULL);
    if (!tree_find(tree_get(definition, "metadata.finalizers"), "", CLEANUP))
        tree_append(definition, "metadata.finalizers", json_object_new_string(CLEANUP));
    return true;
}

static void patch_definition(struct request *request, const char *name, tree *taken)
{
    AUTO_TREE *patch = taken;
    AUTO_BUFFER body = {0};
    tree_print(&body, patch);
    struct own_call call = {AUTHOR_SERVER, "PATCH", request->resource, .name = name,
                            .body = buffer_text(&body)};
    struct error ignored;
    fakeapi_call(request->api, call, &ignored);
}

void definition_follow_up(struct request *request, struct object *definition)
{
    struct store *store = &request->api->store;
    struct text names = json_get(definition->json, "spec.names");
    if (object_is_terminating(definition)) {
        if (!json_find(json_get(definition->metadata, "finalizers"), "", CLEANUP).size)
            return;
        SCOPED(object_list_free)
        object_list objects = store_list(store_collection(store, definition->name));
        VECTOR_EACH (object, &objects)
            store_remove(store, *object, NO_TEXT, AUTHOR_SERVER);
        patch_definition(
            request, definition->name,
            tree_format("{'metadata':{'$deleteFromPrimitiveList/finalizers':[%s]}}", CLEANUP));
    } else if (!text_equal(names, json_get(definition->json, "status.acceptedNames"))) {
        struct label now = rest_now(request);
        tree *patch = tree_format(
            "{'status':{'acceptedNames':%.*s,'conditions':[{'type':'NamesAccepted','status':'True',"
            "'lastTransitionTime':%s,'reason':'NoConflicts','message':'no conflicts found'},"
            "{'type':'Established','status':'True','lastTransitionTime':%s,"
            "'reason':'InitialNamesAccepted','message':'the initial names have been accepted'}]}}",
            TEXT_ARG(names), now.text, now.text);
        tree_set_string(patch, "status.acceptedNames.$patch", "replace");
        patch_definition(request, definition->name, patch);
    }
}
