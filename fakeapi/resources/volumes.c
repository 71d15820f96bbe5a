#include "fakeapi/resources/volumes.h"

#include "fakeapi/request/state.h"
#include "fakeapi/resources/admission.h"

#define SIZE "spec.resources.requests.storage"
#define ATTRIBUTES "spec.volumeAttributesClassName"

enum { ATTRIBUTES_SINCE = 34 };

static tree *annotated_class(tree *claim)
{
    return tree_member(tree_get(claim, "metadata.annotations"), CLASS_ANNOTATION);
}

static const char *class_of(tree *claim)
{
    tree *said = annotated_class(claim);
    return said ? tree_string(said, "") : tree_string(claim, "spec.storageClassName");
}

/* The admission plugin PersistentVolumeClaimResize. */
bool claim_approve(struct request *request, tree *claim, tree *old)
{
    enum { RESIZE_PLUGIN_SINCE = 11 };
    if (!old || tree_quantity(tree_get(claim, SIZE)) <= tree_quantity(tree_get(old, SIZE)) ||
        request->api->catalog.minor < RESIZE_PLUGIN_SINCE)
        return true;
    struct status_details details = status_details_of(request, request->name);
    const struct object *class =
        store_find(&request->api->store, "storageclasses.storage.k8s.io", class_of(claim));
    if (!class || !json_get_bool(class->json, "allowVolumeExpansion") ||
        !string_equal(class_of(claim), class_of(old)))
        return status_forbidden(request, details,
                                "a claim can be expanded only if its storage class has "
                                "allowVolumeExpansion");
    return true;
}

/* `dataSource` and `dataSourceRef` stand for each other. Alone, the first may name only what it
 * always could. */
static void settle_sources(const struct request *request, tree *spec, tree *old)
{
    enum { SOURCE_REFERENCE_SINCE = 24 };
    tree *source = tree_get(spec, "dataSource");
    const char *group = tree_string(source, "apiGroup");
    bool is_classic = *group ? string_equal(group, "snapshot.storage.k8s.io") &&
                                   tree_is_among(source, "kind", "VolumeSnapshot")
                             : tree_is_among(source, "kind", "PersistentVolumeClaim");
    if (source && !is_classic && !tree_get(spec, "dataSourceRef") &&
        !tree_get(old, "spec.dataSource") && !tree_get(old, "spec.dataSourceRef"))
        tree_set(spec, "dataSource", NULL);
    if (request->api->catalog.minor < SOURCE_REFERENCE_SINCE)
        return;
    tree_default(spec, "dataSourceRef", tree_copy(tree_get(spec, "dataSource")));
    if (!tree_get(spec, "dataSourceRef.namespace"))
        tree_default(spec, "dataSource", tree_copy(tree_get(spec, "dataSourceRef")));
}

bool claim_prepare(struct request *request, tree *claim, tree *old)
{
    if (!request->is_internal && (!old || !tree_same_at(claim, old, "spec")))
        settle_sources(request, tree_get(claim, "spec"), old);
    return true;
}

/* A new tree of the old claim, with those changes of the new one that are allowed. */
static tree *with_allowed_changes(struct validator *self, tree *claim, tree *old)
{
    const char *path = "spec.storageClassName";
    tree *allowed = tree_copy(old), *before = annotated_class(old), *after = annotated_class(claim);
    bool names_class =
        !tree_get(old, path) && (!before || tree_same(before, tree_get(claim, path)));
    if (names_class)
        tree_adopt(allowed, path, claim);
    if (!string_equal(tree_string(before, ""), tree_string(after, "")) &&
        !(before && names_class && !after))
        field_invalid(self, "metadata.annotations." CLASS_ANNOTATION, after, "field is immutable");
    if (!tree_get(old, "spec.volumeName"))
        tree_adopt(allowed, "spec.volumeName", claim);
    if (tree_is_among(claim, "status.phase", "Bound")) {
        if (tree_get(claim, "spec.resources.requests") ||
            rules_sent_empty(self->request, "spec.resources.requests"))
            tree_adopt(allowed, SIZE, claim);
        tree *requests = tree_get(allowed, "spec.resources.requests");
        if (requests && !tree_member_count(requests))
            tree_set(allowed, "spec.resources.requests", NULL);
        tree_adopt(allowed, ATTRIBUTES, claim);
    }
    /* A recorded claim may be from before the server filled this in. */
    if (!tree_get(old, "spec.dataSourceRef") && tree_get(old, "spec.dataSource"))
        tree_adopt(allowed, "spec.dataSourceRef", claim);
    return allowed;
}

void claim_check(struct validator *self, tree *claim, tree *old)
{
    enum { MAY_SHRINK_SINCE = 32 }; /* RecoverVolumeExpansionFailure */
    if (!old)
        return;
    AUTO_TREE *allowed = with_allowed_changes(self, claim, old);
    if (!tree_same_at(allowed, claim, "spec"))
        field_error(self, FIELD_FORBIDDEN, "spec",
                    "spec is immutable after creation except resources.requests and "
                    "volumeAttributesClassName for bound claims");
    quantity asked = tree_quantity(tree_get(claim, SIZE));
    bool may_shrink = validator_release(self) >= MAY_SHRINK_SINCE &&
                      asked > tree_quantity(tree_get(old, "status.capacity.storage"));
    if (asked < tree_quantity(tree_get(old, SIZE)) && !may_shrink)
        field_error(self, FIELD_FORBIDDEN, SIZE, "field can not be less than status.capacity");
    if (*tree_string(old, ATTRIBUTES) && !*tree_string(claim, ATTRIBUTES) &&
        tree_get(old, "status.currentVolumeAttributesClassName"))
        field_error(self, FIELD_FORBIDDEN, ATTRIBUTES, "may not be cleared once it is in force");
}

/* A new tree of the volume's node affinity, with today's names for the labels that had beta ones.
 */
static tree *affinity_of(tree *volume)
{
    static const struct {
        const char *beta, *stable;
    } renamed[] = {
        {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
        {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
        {"beta.kubernetes.io/os", "kubernetes.io/os"},
        {"beta.kubernetes.io/arch", "kubernetes.io/arch"},
        {"beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"},
    };
    tree *affinity = tree_copy(tree_get(volume, "spec.nodeAffinity"));
    TREE_ELEMENTS (term, tree_get(affinity, "required.nodeSelectorTerms"))
        TREE_ELEMENTS (expression, tree_get(term, "matchExpressions"))
            ARRAY_EACH (row, renamed)
                if (tree_is_among(expression, "key", row->beta))
                    tree_set_string(expression, "key", row->stable);
    return affinity;
}

/* The real server takes an empty key for the new name of any label that has none. */
static void fill_empty_keys(tree *after, tree *before)
{
    const char *terms = "required.nodeSelectorTerms";
    TREE_ELEMENTS (term, tree_get(before, terms)) {
        if (term_index >= tree_length(tree_get(after, terms)))
            return;
        tree *later =
            tree_get(tree_element(tree_get(after, terms), term_index), "matchExpressions");
        TREE_ELEMENTS (expression, tree_get(term, "matchExpressions")) {
            tree *same = expression_index < tree_length(later)
                             ? tree_element(later, expression_index)
                             : NULL;
            if (same && !*tree_string(same, "key"))
                tree_adopt(same, "key", expression);
        }
    }
}

void volume_check(struct validator *self, tree *volume, tree *old)
{
    const char *secret = "csi.controllerExpandSecretRef";
    if (!old)
        return;
    const struct type *type =
        schema_type(self->request->view.schema, "core/v1.PersistentVolumeSource");
    tree *spec = tree_get(volume, "spec");
    AUTO_TREE *allowed = tree_copy(tree_get(old, "spec"));
    if (tree_get(allowed, "csi"))
        tree_default(allowed, secret, tree_copy(tree_get(spec, secret)));
    bool has_moved = false;
    VECTOR_EACH (field, &type->fields)
        has_moved |=
            !tree_same(tree_member_at(spec, field->name), tree_member_at(allowed, field->name));
    if (has_moved)
        field_error(self, FIELD_FORBIDDEN, "spec.persistentvolumesource",
                    "is immutable after creation");
    AUTO_TREE *before = affinity_of(old);
    AUTO_TREE *after = affinity_of(volume);
    fill_empty_keys(after, before);
    if (before && !tree_same(before, after))
        field_invalid(self, "nodeAffinity", after, "field is immutable");
    if (tree_get(old, ATTRIBUTES) && !tree_get(volume, ATTRIBUTES) &&
        validator_release(self) >= ATTRIBUTES_SINCE)
        field_error(self, FIELD_FORBIDDEN, ATTRIBUTES, "may not be cleared");
}

/* It has no generation until its spec first changes. */
bool csi_driver_prepare(UNUSED struct request *request, tree *driver, tree *old)
{
    const char *path = "metadata.generation";
    if (old && !tree_same_at(driver, old, "spec"))
        tree_set_integer(driver, path, MIN(tree_integer(old, path, 0), INT64_MAX - 1) + 1);
    return true;
}

void csi_node_check(struct validator *self, tree *node, tree *old)
{
    enum { MUTABLE_COUNT_SINCE = 35 }; /* MutableCSINodeAllocatableCount */
    TREE_ELEMENTS (driver, old ? tree_get(node, "spec.drivers") : NULL) {
        AUTO_TREE *allowed = tree_copy(
            tree_find(tree_get(old, "spec.drivers"), "name", tree_string(driver, "name")));
        if (allowed && validator_release(self) >= MUTABLE_COUNT_SINCE)
            tree_adopt(allowed, "allocatable", driver);
        if (allowed && !tree_same(allowed, driver))
            field_invalid(self, "spec.drivers", driver, "field is immutable");
    }
}
