/* The types of the built-in API: their fields, in JSON and in protobuf. */
#pragma once

#include "common/base/map.h"

enum value_kind {
    VALUE_STRING,
    VALUE_BOOL,
    VALUE_INT32,
    VALUE_INT64,
    VALUE_DOUBLE,
    VALUE_BYTES,
    VALUE_TIME,
    VALUE_MICROTIME,
    VALUE_QUANTITY,
    VALUE_INT_OR_STRING,
    VALUE_RAW,       /* any JSON, which protobuf carries as bytes */
    VALUE_FIELD_SET, /* objects within objects, as in 1.15's managedFields */
    VALUE_STRINGS,   /* a list of strings that protobuf wraps in a message */
    VALUE_MESSAGE,
};

enum field_shape { FIELD_VALUE, FIELD_POINTER, FIELD_LIST, FIELD_MAP };

struct field {
    struct text name;
    int number;
    enum field_shape shape;
    enum value_kind kind;    /* of the value, or of each element */
    int release;             /* the minor whose tables it is taken from */
    const struct type *type; /* of a message */
    bool is_foreign;         /* only other releases than its type's have it */
    bool omits_empty, omits_zero;
    bool is_inline; /* JSON has its members in the parent; protobuf nests it */
    bool merges;    /* in a strategic patch */
    bool retains_keys, is_replaced;
    struct text merge_key;
    struct text fallback, fallback_unless; /* from defaults.txt */
    struct text checks;                    /* from validation.txt */
    struct field_program *program;         /* those, once they have been needed */

    /* What OpenAPI says of it, from traits.txt. Lists of words are comma-separated. */
    bool is_required;
    struct text list_type, list_keys, map_type, declared_default, values;
};

struct type {
    const char *name;
    int release;
    VECTOR(struct field) fields;
    /* Foreign fields that the server does not have. Protobuf knows them, so that a tape's objects
     * lose none. */
    VECTOR(struct field) hidden;
    bool is_atomic; /* to server-side apply */
    bool is_union;  /* in JSON it is just one of its fields, told apart by kind */
    bool has_inline;

    /* What its JSON may have, in order: `fields`, with each inline one replaced by its own. */
    VECTOR(const struct field *) members;
    uint64_t always_there; /* a bit for each member that JSON has even if none was given */
    uint8_t
        *positions; /* a hash table of the members, counted from 1. Only a schema's types have it */
    size_t position_mask;
    bool is_object; /* it has `metadata`, and the tables leave out its `kind` and `apiVersion` */
    struct type_program *program; /* how it is validated, once that has been needed */
};

enum { MOST_MEMBERS = 64 };

struct schema {
    struct map types;
};

/* Each type is that of the release `base`, or else of the newest that has it. It also knows the
 * fields that only other releases have, unless it has their name or number already. Unless
 * `is_exact`, those of `advertised` and of releases after `base` are among its `fields`. */
struct schema_choice {
    int base, advertised;
    bool is_exact;
};

/* Texts point into the compiled-in tables. The schema owns its types and their fields. */
void schema_load(struct schema *schema, struct schema_choice choice);
void schema_free(struct schema *schema);

/* By a name such as "core/v1.Pod". NULL if no release has it. */
const struct type *schema_type(const struct schema *schema, const char *name);

/* Among the type's own fields; and among those of its inline members too. `type` may be NULL. */
const struct field *type_own_field(const struct type *type, struct text name);
const struct field *type_field(const struct type *type, struct text name);

/* Among the type's `members`, or -1. */
int type_position(const struct type *type, struct text name);

/* Whether Go leaves the field out of JSON when it is zero or empty. */
bool field_is_omitted(const struct field *field);

/* As `type_field`, but among the hidden fields too. */
const struct field *type_wire_field(const struct type *type, struct text name);

/* Whether the key is `kind` or `apiVersion` and no field: the tables leave an object's own out. */
bool type_implies(const struct type *type, struct text key);
