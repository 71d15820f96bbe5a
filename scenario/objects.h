/* The objects of a scenario: whole manifests, files of them, or shorthand such as `pod: {name: p,
 * cpu: 1}`. */
#pragma once

#include "common/json/tree.h"
#include "scenario/reading.h"

/* What becomes of an object that has the name already. */
enum storing { STORE_NEW, STORE_REPLACING, STORE_APPLYING };

/* Creates what the node describes. */
bool objects_create(const struct reading *reading, const struct yaml *node,
                    const char *scheduler_name, enum storing how);

/* The keys by which both shorthand and a patch set an object's fields. */
#define OBJECT_FIELDS "labels,annotations,finalizers,owners,with"

/* New: the merge patch that those keys of a mapping spell, for an object in `namespace`. An empty
 * value clears its field. NULL on failure. */
tree *objects_read_patch(const struct reading *reading, const struct yaml *fields,
                         const char *namespace);

/* Edits such a patch so that a strategic merge into `object` does what it says. An empty list then
 * clears any list, and finalizers and owners are replaced. Other lists merge by their keys. */
void objects_make_strategic(tree *patch, const struct object *object);
