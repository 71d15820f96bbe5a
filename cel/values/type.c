#include "cel/values/type.h"

#include <assert.h>

const char *cel_kind_name(enum cel_kind kind)
{
    static const char *const names[CEL_KIND_COUNT] = {
        [CEL_NULL] = "null_type",
        [CEL_BOOL] = "bool",
        [CEL_INT] = "int",
        [CEL_UINT] = "uint",
        [CEL_DOUBLE] = "double",
        [CEL_STRING] = "string",
        [CEL_BYTES] = "bytes",
        [CEL_DURATION] = "google.protobuf.Duration",
        [CEL_TIMESTAMP] = "google.protobuf.Timestamp",
        [CEL_LIST] = "list",
        [CEL_MAP] = "map",
        [CEL_TYPE] = "type",
        [CEL_OPTIONAL] = "optional_type",
        [CEL_IP] = "net.IP",
        [CEL_CIDR] = "net.CIDR",
        [CEL_URL] = "kubernetes.URL",
        [CEL_QUANTITY] = "kubernetes.Quantity",
        [CEL_SEMVER] = "kubernetes.Semver",
        [CEL_FORMAT] = "kubernetes.NamedFormat",
        [CEL_AUTHORIZER] = "kubernetes.authorization.Authorizer",
        [CEL_PATH_CHECK] = "kubernetes.authorization.PathCheck",
        [CEL_GROUP_CHECK] = "kubernetes.authorization.GroupCheck",
        [CEL_RESOURCE_CHECK] = "kubernetes.authorization.ResourceCheck",
        [CEL_DECISION] = "kubernetes.authorization.Decision",
        [CEL_UNTYPED] = "unknown",
        [CEL_ERROR] = "!error!",
        [CEL_OBJECT] = "object",
        [CEL_DYN] = "dyn",
        [CEL_PARAMETER] = "dyn",
        [CEL_LAZY] = "dyn",
    };
    return names[kind];
}

const struct cel_type *cel_type_of(enum cel_kind kind)
{
    static const struct cel_type dyn = {.kind = CEL_DYN};
    static struct cel_type types[CEL_KIND_COUNT];
    assert(kind != CEL_OBJECT && kind != CEL_PARAMETER);
    bool holds = kind == CEL_LIST || kind == CEL_MAP || kind == CEL_OPTIONAL;
    types[kind].kind = kind;
    types[kind].key = kind == CEL_MAP ? &dyn : NULL;
    types[kind].element = holds ? &dyn : NULL;
    return &types[kind];
}

const struct cel_type *cel_type_holding(struct cel_arena *arena, enum cel_kind kind,
                                        const struct cel_type *key, const struct cel_type *element)
{
    assert(element && (kind == CEL_MAP) == (key != NULL));
    struct cel_type *type = CEL_NEW(arena, struct cel_type);
    *type = (struct cel_type){.kind = kind, .key = key, .element = element};
    return type;
}

static void free_fields(void *fields)
{
    map_clear(fields, NULL);
    free(fields);
}

struct cel_type *cel_type_object(struct cel_arena *arena, const char *name)
{
    struct map *fields = NEW(struct map);
    cel_adopt(arena, fields, free_fields);
    struct cel_type *type = CEL_NEW(arena, struct cel_type);
    *type = (struct cel_type){.kind = CEL_OBJECT, .name = name, .fields = fields};
    return type;
}

void cel_type_add_field(struct cel_arena *arena, struct cel_type *object, const char *name,
                        struct cel_field field)
{
    struct cel_field *kept = CEL_NEW(arena, struct cel_field);
    *kept = field;
    map_put((struct map *)object->fields, text_of(name), kept);
}

void cel_type_print(struct buffer *out, const struct cel_type *type)
{
    buffer_add(out, type->kind == CEL_OBJECT      ? type->name
                    : type->kind == CEL_NULL      ? "null"
                    : type->kind == CEL_DURATION  ? "duration"
                    : type->kind == CEL_TIMESTAMP ? "timestamp"
                                                  : cel_kind_name(type->kind));
    if (!type->element)
        return;
    buffer_put(out, '(');
    if (type->key) {
        cel_type_print(out, type->key);
        buffer_add(out, ", ");
    }
    cel_type_print(out, type->element);
    buffer_put(out, ')');
}
