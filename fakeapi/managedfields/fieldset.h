/* Sets of paths into an object. A set is held as FieldsV1 spells it, so that a write opens only the
 * part of an object's record that it touches. Each key is a step (f:spec, k:{"name":"a"}, v:"a"). A
 * path is in the set if it leads to an object that is empty, or that has the key ".".
 *
 * A single path is its steps, each ended by a NUL. */
#pragma once

#include "common/base/map.h"
#include "common/json/tree.h"

/* All zeros is an empty set. */
typedef struct {
    tree *root;
} fieldset;

void fieldset_free(fieldset *set);
#define AUTO_FIELDSET SCOPED(fieldset_free) fieldset

/* Appends a step, which is `prefix` and then `rest`. Returns the size that the path had. */
size_t path_descend(struct buffer *path, const char *prefix, struct text rest);

/* As errors spell it: .spec.containers[name="a"].image */
void path_describe(struct buffer *out, struct text path);

bool fieldset_is_empty(const fieldset *set);
void fieldset_add(fieldset *set, struct text path);
bool fieldset_has(const fieldset *set, struct text path);
/* Whether it has the path, or anything below it. */
bool fieldset_reaches(const fieldset *set, struct text path);

/* Adds the paths that both sets have to the keys of `paths`. */
void fieldset_list_shared(const fieldset *a, const fieldset *b, struct map *paths);

void fieldset_join(fieldset *set, const fieldset *other);
void fieldset_subtract(fieldset *set, const fieldset *other);
/* Removes a dotted path of plain fields; and with `is_deep`, all below it. */
void fieldset_drop(fieldset *set, struct text dotted, bool is_deep);

/* Each adds FieldsV1. The first takes whatever a client has sent. The second is quick, and is for
 * what a server has written: its keys are in order, and it has no "." that is not needed. */
void fieldset_read(fieldset *set, tree *fields);
void fieldset_take(fieldset *set, tree *taken);
