#include "fakeapi/codec/custom.h"

struct conformer {
    struct buffer path;
    string_list *unknown;
    bool fills_defaults;
};

static bool says(tree *schema, const char *key)
{
    return tree_as_bool(tree_get(schema, key));
}

static void conform(struct conformer *self, tree *schema, tree *value, bool is_root);

static void fill_defaults(tree *properties, tree *object)
{
    TREE_MEMBERS (key, schema, properties)
        if (tree_get(schema, "default") && !tree_has(object, key))
            tree_put(object, key, tree_copy(tree_get(schema, "default")));
}

static void conform_members(struct conformer *self, tree *schema, tree *object, bool is_resource)
{
    tree *properties = tree_get(schema, "properties"),
         *other = tree_get(schema, "additionalProperties");
    TREE_MEMBERS (name, given, object) {
        tree *own = tree_member(properties, name) ? tree_member(properties, name) : other;
        if (given || !tree_is_object(own) || says(own, "nullable"))
            continue;
        if (self->fills_defaults && tree_member(own, "default"))
            tree_put(object, name, tree_copy(tree_member(own, "default")));
        else
            tree_remove(object, name);
    }
    if (self->fills_defaults && tree_is_object(properties))
        fill_defaults(properties, object);
    TREE_MEMBERS (key, value, object) {
        if (is_resource && text_in_list(text_of(key), "apiVersion,kind,metadata"))
            continue;
        size_t size = self->path.size;
        buffer_printf(&self->path, "%s%s", size ? "." : "", key);
        tree *own = tree_member(properties, key);
        if (own || other) {
            conform(self, own ? own : other, value, false);
        } else if (!says(schema, "x-kubernetes-preserve-unknown-fields")) {
            if (self->unknown)
                VECTOR_PUSH(self->unknown, string_copy(self->path.data));
            tree_remove(object, key);
        }
        buffer_truncate(&self->path, size);
    }
}

static void conform(struct conformer *self, tree *schema, tree *value, bool is_root)
{
    if (!tree_is_object(schema))
        return;
    if (tree_is_object(value))
        conform_members(self, schema, value,
                        is_root || says(schema, "x-kubernetes-embedded-resource"));
    tree *items = tree_member(schema, "items");
    TREE_ELEMENTS (element, value) {
        if (!element && self->fills_defaults && !says(items, "nullable")) {
            element = tree_copy(tree_member(items, "default"));
            tree_put_element(value, element_index, element);
        }
        size_t size = self->path.size;
        buffer_printf(&self->path, "[%zu]", element_index);
        conform(self, items, element, false);
        buffer_truncate(&self->path, size);
    }
}

void custom_conform(const struct resource *resource, tree *object, string_list *unknown)
{
    struct conformer self = {.unknown = unknown, .fills_defaults = true};
    if (resource->prunes)
        conform(&self, resource_schema(resource), object, true);
    buffer_free(&self.path);
}

void custom_prune(const struct resource *resource, tree *object)
{
    struct conformer self = {0};
    if (resource->prunes)
        conform(&self, resource_schema(resource), object, true);
    buffer_free(&self.path);
}

void custom_prune_for_storage(const struct resource *resource, tree *object)
{
    struct conformer self = {.fills_defaults = true};
    tree *stored = resource->stored_schema;
    if (resource->prunes)
        conform(&self, stored ? stored : resource_schema(resource), object, true);
    buffer_free(&self.path);
}

void custom_conform_as_read(const struct resource *resource, tree *object)
{
    if (resource->stored_schema && resource->has_conversion_webhook)
        return;
    custom_prune_for_storage(resource, object);
    if (resource->stored_schema)
        custom_prune(resource, object);
}

bool custom_has_unknown(tree *schema, tree *value)
{
    SCOPED(string_list_free) string_list unknown = {0};
    struct conformer self = {.unknown = &unknown};
    AUTO_TREE *copy = tree_copy(value);
    conform(&self, schema, copy, false);
    buffer_free(&self.path);
    return unknown.count;
}
