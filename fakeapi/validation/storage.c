#include "fakeapi/validation/storage.h"

void check_projection(struct validator *self, UNUSED const struct type *type, tree *volume)
{
    static const char *const lists[] = {"secret.items", "configMap.items", "downwardAPI.items"};
    WORD_SET(paths);
    TREE_ELEMENTS (source, tree_get(volume, "sources")) {
        if (tree_is_object(source) && tree_member_count(source) > 1)
            field_error(self, FIELD_FORBIDDEN, AT("sources[%zu]", source_index),
                        "may not specify more than 1 volume type");
        ARRAY_EACH (list, lists)
            TREE_ELEMENTS (item, tree_get(source, *list))
                if (*tree_string(item, "path") &&
                    word_set_repeats(&paths, tree_string(item, "path")))
                    field_invalid(self, "", tree_get(item, "path"), "two sources have this path");
    }
}

void check_claim_spec(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    enum { SOURCE_REFERENCE_SINCE = 24 };
    tree *size = tree_get(spec, "resources.requests.storage");
    tree *source = tree_get(spec, "dataSource"), *reference = tree_get(spec, "dataSourceRef");
    if (!size)
        field_required(self, "resources[storage]");
    else if (tree_quantity(size) <= 0)
        field_invalid(self, "resources[storage]", size, "must be greater than zero");
    if (source && reference && !tree_same(source, reference) &&
        validator_release(self) >= SOURCE_REFERENCE_SINCE)
        field_invalid(self, "", source, "`dataSource` must match `dataSourceRef`");
}

void check_claim_status(struct validator *self, UNUSED const struct type *type, tree *status)
{
    enum { ALLOCATIONS_SINCE = 32 };
    static const char *const maps[] = {"allocatedResources", "allocatedResourceStatuses"};
    if (validator_release(self) < ALLOCATIONS_SINCE)
        return;
    ARRAY_EACH (map, maps) {
        TREE_EACH (entry, tree_get(status, *map)) {
            const char *name = entry.member->key.data;
            if (problem_as_key(text_of(name)))
                validate_word(self, *map, name, problem_as_key);
            else if (!string_equal(name, "storage") &&
                     (!strchr(name, '/') || strstr(name, "kubernetes.io/")))
                field_error(self, FIELD_UNSUPPORTED, *map, "\"%s\": supported values: \"storage\"",
                            name);
        }
    }
}

void check_claim_template(struct validator *self, UNUSED const struct type *type, tree *template)
{
    size_t mark = validator_enter(self, "metadata");
    validate_labels(self, "labels", tree_get(template, "metadata.labels"));
    validate_annotations(self, "annotations", tree_get(template, "metadata.annotations"));
    TREE_EACH (entry, tree_get(template, "metadata"))
        if (entry.member->value && !text_in_list(entry.member->key, "labels,annotations"))
            field_error(self, FIELD_FORBIDDEN, entry.member->key.data,
                        "a template has only labels and annotations");
    validator_leave(self, mark);
}

void check_volume_spec(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    enum { AFFINITY_SINCE = 10 };
    tree *capacity = tree_get(spec, "capacity");
    if (!tree_get(capacity, "storage") || tree_member_count(capacity) > 1)
        field_error(self, FIELD_UNSUPPORTED, "capacity", "supported values: \"storage\"");
    if (tree_get(spec, "local") && !tree_get(spec, "nodeAffinity") &&
        !validator_has_flaw(self, "local") && validator_release(self) >= AFFINITY_SINCE)
        field_error(self, FIELD_REQUIRED, "nodeAffinity", "a local volume needs it");
    if (tree_is_among(spec, "hostPath.path", "/,//,/.") &&
        tree_is_among(spec, "persistentVolumeReclaimPolicy", "Recycle"))
        field_error(self, FIELD_FORBIDDEN, "persistentVolumeReclaimPolicy",
                    "the host's root may not be recycled");
}

void check_topologies(struct validator *self, UNUSED const struct type *type, tree *class)
{
    WORD_SET(seen);
    TREE_ELEMENTS (term, tree_get(class, "allowedTopologies")) {
        AUTO_BUFFER json = {0};
        tree_print(&json, term);
        /* The real server counts an empty term as a copy of itself. */
        if (word_set_repeats(&seen, json.data) || !tree_get(term, "matchLabelExpressions"))
            field_error(self, FIELD_DUPLICATE,
                        AT("allowedTopologies[%zu].matchLabelExpressions", term_index), "\"\"");
    }
}
