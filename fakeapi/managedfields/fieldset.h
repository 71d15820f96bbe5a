/* Sets of paths into an object. A path is its steps as FieldsV1 spells them (f:spec,
 * k:{"name":"a"}, v:"a"), each ended by a NUL, so that a parent is a prefix of its children and
 * sorts before them. */
#pragma once

#include "common/base/map.h"
#include "common/json/tree.h"

/* All zeros is an empty set. It copies its paths. */
typedef struct map fieldset;

void fieldset_free(fieldset *set);
#define AUTO_FIELDSET SCOPED(fieldset_free) fieldset

/* Appends a step, which is `prefix` and then `rest`. Returns the size that the path had. */
size_t path_descend(struct buffer *path, const char *prefix, const char *rest);

/* As errors spell it: .spec.containers[name="a"].image */
void path_describe(struct buffer *out, struct text path);

void fieldset_add(fieldset *set, struct text path);
bool fieldset_has(const fieldset *set, struct text path);
/* Whether it has the path, or anything below it. */
bool fieldset_reaches(const fieldset *set, struct text path);

void fieldset_join(fieldset *set, const fieldset *other);
void fieldset_subtract(fieldset *set, const fieldset *other);
/* Removes a dotted path of plain fields; and with `is_deep`, all below it. */
void fieldset_drop(fieldset *set, struct text dotted, bool is_deep);

/* From and to FieldsV1. The tree that is returned is new, and sealed: it can only be printed. */
void fieldset_read(fieldset *set, tree *fields);
tree *fieldset_write(const fieldset *set);
