/* The parts of a value that server-side apply tells apart: an object's members, or a list's
 * elements. */
#pragma once

#include "fakeapi/managedfields/shape.h"

/* A value that is JSON's null is there, and NULL. */
struct value_part {
    struct text name; /* a member's key, or an element's whole step */
    tree *value;
    bool is_member, lacks_key;
    bool is_repeated; /* an earlier element has the same step */
};

/* It borrows from the value. */
struct parts {
    struct shape shape;
    size_t count;
    struct value_part *items;   /* as the value has them */
    struct value_part **sorted; /* by step, and then as the value has them */
    struct buffer steps;
};

/* None, if the value is one whole. */
struct parts parts_of(struct shape shape, tree *value);
void parts_free(struct parts *parts);
#define AUTO_PARTS SCOPED(parts_free) struct parts

#define PARTS_EACH(part, parts)                                                                    \
    for (const struct value_part *part = (parts)->items;                                           \
         part && part < (parts)->items + (parts)->count; part++)

/* In the order of their steps. */
int part_compare(const struct value_part *a, const struct value_part *b);

/* The first with the same step, or NULL. */
const struct value_part *parts_find(const struct parts *parts, const struct value_part *part);

struct shape part_shape(const struct parts *parts, const struct value_part *part);

/* What its step has before its name. */
static inline const char *part_prefix(const struct value_part *part)
{
    return part->is_member ? "f:" : "";
}
