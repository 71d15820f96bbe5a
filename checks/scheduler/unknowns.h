/* What a pod may have that bears on its placement, and that no rule here evaluates. */
#pragma once

#include "common/json/scan.h"
#include "fakeapi/store/object.h"

#define IN_QUEUE "the pod is in a queue, which may have a quota"

/* Each function takes JSON, and gives a static clause that names such a thing, or NULL. */

/* The pod is in a gang or a queue. So it may rightly wait although it fits, and rightly be evicted
 * for a pod of any priority. The labels and annotations in the comma-separated `besides`, which may
 * be NULL, do not count. */
const char *unknowns_group(const struct object *pod, const char *besides);

/* Its spec has a field or a claim for which a scheduler may refuse any node. */
const char *unknowns_in_spec(struct text spec);

/* Whether each member of the object is among the comma-separated `fields`. */
bool unknowns_are_absent(struct text object, const char *fields);
