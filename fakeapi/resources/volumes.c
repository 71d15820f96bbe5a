#include "fakeapi/resources/volumes.h"

void claim_check(struct validator *self, tree *claim, tree *old)
{
    static const char *const set_once[] = {"volumeName", "storageClassName"};
    const char *size = "spec.resources.requests.storage";
    if (!old)
        return;
    AUTO_TREE *allowed = tree_copy(tree_get(old, "spec"));
    ARRAY_EACH (key, set_once)
        if (!tree_get(allowed, *key))
            tree_adopt(allowed, *key, tree_get(claim, "spec"));
    if (string_equal(tree_string(claim, "status.phase"), "Bound")) {
        tree_adopt(allowed, "resources.requests", tree_get(claim, "spec"));
        tree_adopt(allowed, "volumeAttributesClassName", tree_get(claim, "spec"));
    }
    if (!json_object_equal(allowed, tree_get(claim, "spec")))
        field_error(self, FIELD_FORBIDDEN, "spec",
                    "spec is immutable after creation except resources.requests and "
                    "volumeAttributesClassName for bound claims");
    quantity asked = tree_quantity(tree_get(claim, size));
    if (asked < tree_quantity(tree_get(old, size)) &&
        asked <= tree_quantity(tree_get(old, "status.capacity.storage")))
        field_error(self, FIELD_FORBIDDEN, size, "field can not be less than status.capacity");
}

void volume_check(struct validator *self, tree *volume, tree *old)
{
    const struct type *type =
        schema_type(self->request->view.schema, "core/v1.PersistentVolumeSource");
    tree *spec = tree_get(volume, "spec");
    size_t mark = validator_enter(self, "spec");
    validate_access_modes(self, spec);
    if (!tree_get(spec, "capacity"))
        field_required(self, "capacity");
    if (!tree_get(spec, "capacity.storage"))
        field_error(self, FIELD_UNSUPPORTED, "capacity", "supported values: \"storage\"");
    int sources = 0;
    bool has_moved = false;
    VECTOR_EACH (field, &type->fields) {
        struct field_path name = field_path_format("%.*s", TEXT_ARG(field->name));
        tree *source = tree_get(spec, name.text);
        if (source && sources++)
            field_error(self, FIELD_FORBIDDEN, name.text,
                        "may not specify more than 1 volume type");
        has_moved |= old && !text_is(field->name, "csi") &&
                     !json_object_equal(source, tree_get(tree_get(old, "spec"), name.text));
    }
    if (!sources)
        field_error(self, FIELD_REQUIRED, "", "must specify a volume type");
    if (has_moved)
        field_error(self, FIELD_FORBIDDEN, "persistentvolumesource", "is immutable after creation");
    validator_leave(self, mark);
}
