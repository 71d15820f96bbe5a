#include "fakeapi/resources/rule.h"

struct status_details rules_details(const struct request *request, tree *object)
{
    const struct resource *resource = request->resource;
    return (struct status_details){resource->group, resource->kind,
                                   tree_string(object, "metadata.name")};
}

void rules_default_spec(const struct request *request, tree *object, tree *taken)
{
    AUTO_TREE *defaults = taken;
    const struct type *spec = type_field(request->resource->type, TEXT("spec"))->type;
    TREE_MEMBERS (key, value, defaults)
        if (type_field(spec, text_of(key)))
            tree_default(tree_get(object, "spec"), key, json_object_get(value));
}

void rules_set_entry(tree *object, const char *path, const char *key, const char *value)
{
    tree_default(object, path, json_object_new_object());
    json_object_object_add(tree_get(object, path), key, json_object_new_string(value));
}
