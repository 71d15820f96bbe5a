/* CEL's types. A type never changes once it is in use, and lasts as long as its arena. */
#pragma once

#include "cel/values/arena.h"
#include "common/base/map.h"
#include "common/json/tree.h"

enum cel_kind {
    CEL_NULL,
    CEL_BOOL,
    CEL_INT,
    CEL_UINT,
    CEL_DOUBLE,
    CEL_STRING,
    CEL_BYTES,
    CEL_DURATION,
    CEL_TIMESTAMP,
    CEL_LIST,
    CEL_MAP,
    CEL_TYPE,
    CEL_OPTIONAL,
    CEL_IP,
    CEL_CIDR,
    CEL_URL,
    CEL_QUANTITY,
    CEL_SEMVER,
    CEL_FORMAT,
    CEL_AUTHORIZER,
    CEL_PATH_CHECK,
    CEL_GROUP_CHECK,
    CEL_RESOURCE_CHECK,
    CEL_DECISION,
    CEL_UNTYPED, /* what a schema preserves without giving it a type */
    CEL_ERROR,
    /* Only types are of these kinds. The value of an object is a map. */
    CEL_OBJECT,
    CEL_DYN,
    CEL_PARAMETER,
    /* Only a value is of this kind, and only inside a map. */
    CEL_LAZY,
    CEL_KIND_COUNT
};

struct cel_field {
    const char *key; /* in JSON, which an expression may have to escape */
    const struct cel_type *type;
};

struct cel_type {
    enum cel_kind kind;
    int parameter;                  /* which one, for CEL_PARAMETER */
    const struct cel_type *key;     /* of a map */
    const struct cel_type *element; /* of a list, a map or an optional; what a type stands for */
    const char *name;               /* of an object */
    const struct map *fields;       /* of an object: a `struct cel_field` by its escaped name */

    /* What a schema adds. */
    tree *schema;           /* borrowed */
    uint64_t most_elements; /* or bytes, of a string */
    uint64_t least_json;    /* the size of the shortest JSON of a value */
    bool is_hidden;         /* no expression can name a field of this type */
};

/* The name may have dots in it. */
struct cel_variable {
    const char *name;
    const struct cel_type *type;
};

/* The type of a kind. That of a list, a map or an optional holds `dyn`. */
const struct cel_type *cel_type_of(enum cel_kind kind);

/* A list, an optional or a type of `element`, or a map from `key` to it. */
const struct cel_type *cel_type_holding(struct cel_arena *arena, enum cel_kind kind,
                                        const struct cel_type *key, const struct cel_type *element);

/* An object with no fields yet. */
struct cel_type *cel_type_object(struct cel_arena *arena, const char *name);

/* Gives an object a field that an expression calls `name`, in place of any that it had. */
void cel_type_add_field(struct cel_arena *arena, struct cel_type *object, const char *name,
                        struct cel_field field);

/* As `type(x)` names it: "int", "list", "google.protobuf.Duration". */
const char *cel_kind_name(enum cel_kind kind);

/* As a compiler's message names it: "list(duration)". */
void cel_type_print(struct buffer *out, const struct cel_type *type);
