#include "scenario/target.h"

#include "common/kube/names.h"

#include <fnmatch.h>

/* Labels are a mapping, or a selector's text. */
static bool read_labels(const struct reading *reading, const struct yaml *node,
                        struct target *target)
{
    if (!node)
        return true;
    AUTO_BUFFER text = {0};
    buffer_add(&text, target->labels_text ? target->labels_text : "");
    const char *written = NULL;
    if (node->kind == YAML_MAPPING) {
        YAML_EACH (label, node) {
            bool is_null = label->is_plain && text_in_list(buffer_text(&label->scalar), "null,~");
            if (label->kind != YAML_SCALAR)
                return reading_fail(reading, label, "a label's value must be a word");
            buffer_separate(&text, ",");
            if (is_null)
                buffer_printf(&text, "!%s", label->key);
            else
                buffer_printf(&text, "%s=%s", label->key, buffer_string(&label->scalar));
        }
    } else if (reading_string(reading, node, &written)) {
        buffer_separate(&text, ",");
        buffer_add(&text, written);
    } else {
        return false;
    }
    string_replace(&target->labels_text, text_copy(buffer_text(&text)));
    selector_free(&target->labels);
    target->labels = (selector){0};
    return selector_parse_labels(buffer_text(&text), &target->labels, reading->error) ||
           reading_blame(reading, node);
}

static bool read_owner(const struct reading *reading, const struct yaml *node,
                       struct target *target)
{
    if (!reading_string(reading, node, &target->owner))
        return false;
    if (!node)
        return true;
    struct text name = text_of(target->owner);
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(reading->api), text_cut(&name, '/'));
    if (!resource || !name.size)
        return reading_fail(reading, node, "\"%s\" is not an owner such as job/backup",
                            target->owner);
    target->owner_kind = string_copy(resource->kind);
    target->owner_name = text_copy(name);
    return true;
}

bool target_read(const struct reading *reading, const struct yaml *fields,
                 const struct yaml *member, bool labels_pick, struct target *target)
{
    const char *key = NULL;
    if (!reading_string(reading, member, &key))
        return false;
    target->resource = member->key;
    const struct resource *resource = target_resource(reading->api, target);
    struct text namespace = name_group(text_of(key));
    if (namespace.size && !resource->is_namespaced)
        return reading_fail(reading, member, "%s have no namespace", resource->plural);
    if (text_contains(namespace, "*"))
        return reading_fail(reading, member,
                            "\"*\" may stand in a name, as in \"NAMESPACE/web-*\", but not in a "
                            "namespace");
    target->name = text_copy(name_version(text_of(key)));
    target->namespace =
        text_copy(namespace.size || !resource->is_namespaced ? namespace : TEXT("default"));
    return read_labels(reading, yaml_get(fields, "where"), target) &&
           (!labels_pick || read_labels(reading, yaml_get(fields, "labels"), target)) &&
           read_owner(reading, yaml_get(fields, "owner"), target) &&
           matching_read(reading, yaml_get(fields, "matches"), resource, &target->matches);
}

void target_free(struct target *target)
{
    free(target->namespace);
    free(target->name);
    free(target->labels_text);
    free(target->owner_kind);
    free(target->owner_name);
    selector_free(&target->labels);
    tree_release(target->matches);
}

const struct resource *target_resource(struct fakeapi *api, const struct target *target)
{
    return catalog_find_word(fakeapi_catalog(api), text_of(target->resource));
}

static bool is_like(const char *pattern, const char *name)
{
    return strchr(pattern, '*') ? fnmatch(pattern, name, FNM_NOESCAPE) == 0
                                : string_equal(pattern, name);
}

static bool has_owner(const struct target *target, const struct object *object)
{
    JSON_ELEMENTS (reference, json_get(object->metadata, "ownerReferences")) {
        AUTO_FREE char *name = json_get_string(reference.value, "name");
        if (text_is(json_get_word(reference.value, "kind"), target->owner_kind) &&
            is_like(target->owner_name, name))
            return true;
    }
    return false;
}

bool target_selects(const struct target *target, const struct object *object)
{
    return object && string_equal(object->namespace, target->namespace) &&
           is_like(target->name, object->name) &&
           !text_starts(text_of(object->name), CANARY_NAME) &&
           selector_matches_labels(&target->labels, object->labels) &&
           (!target->owner || has_owner(target, object));
}

object_list target_select(struct fakeapi *api, const struct target *target)
{
    const struct resource *resource = target_resource(api, target);
    object_list selected = {0};
    if (!resource)
        return selected;
    struct collection *collection = store_collection(fakeapi_store(api), resource->storage);
    if (target_is_pattern(target)) {
        SCOPED(object_list_free) object_list all = store_list_in(collection, target->namespace);
        VECTOR_EACH (object, &all)
            if (target_selects(target, *object))
                object_list_add(&selected, *object);
        return selected;
    }
    AUTO_FREE char *key = name_key(target->namespace, target->name);
    if (target_selects(target, store_get(collection, key)))
        object_list_add(&selected, store_get(collection, key));
    return selected;
}

static int compare_ages(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;
    int order = text_compare(json_get(a->metadata, "creationTimestamp"),
                             json_get(b->metadata, "creationTimestamp"));
    return order ? order : strcmp(a->name, b->name);
}

object_list target_pick(struct fakeapi *api, const struct target *target)
{
    SCOPED(object_list_free) object_list selected = target_select(api, target);
    const struct resource *resource = target_resource(api, target);
    object_list picked = {0};
    if (target->count)
        VECTOR_SORT(&selected, compare_ages);
    VECTOR_EACH (object, &selected)
        if ((!target->count || picked.count < (size_t)target->count) &&
            matching_holds(target->matches, resource, *object))
            object_list_add(&picked, *object);
    return picked;
}

void target_describe(const struct target *target, struct buffer *out)
{
    AUTO_FREE char *key = name_key(target->namespace, target->name);
    buffer_printf(out, "%s %s", target->resource, key);
    if (target->labels.count)
        buffer_printf(out, " with the labels %s", target->labels_text);
    if (target->owner)
        buffer_printf(out, " of %s", target->owner);
}
