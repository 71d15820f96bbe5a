/* The objects of a scenario: whole manifests, or shorthand such as `pod: {name: p, cpu: 1}`. */
#pragma once

#include "common/json/tree.h"
#include "replay/scenario/reading.h"

/* Creates what the node describes. With `replaces`, it first removes an object of that name. */
bool objects_create(const struct reading *reading, const struct yaml *node,
                    const char *scheduler_name, bool replaces);

/* The keys by which both shorthand and a patch set an object's fields. */
#define OBJECT_FIELDS "labels,annotations,finalizers,owners,with"

/* Applies those of a mapping to `object`, which is borrowed and is in `namespace`. */
bool objects_apply_fields(const struct reading *reading, const struct yaml *fields,
                          const char *namespace, tree *object);
