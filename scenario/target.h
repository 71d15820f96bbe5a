/* The objects that a step or a condition is about: `pod: p`, `pod: other/p`, `pods: "web-*"`, and
 * the keys that narrow those down. */
#pragma once

#include "scenario/matching.h"

/* The keys that narrow a target in any step. `labels` does too, where it sets none. */
#define PICKING_KEYS "where,owner"

struct target {
    const char *resource;   /* as it was written; borrowed from the node */
    char *namespace, *name; /* its own. The name may be a pattern */
    selector labels;
    char *labels_text;             /* as a query spells them, or NULL */
    const char *owner;             /* as it was written, or NULL */
    char *owner_kind, *owner_name; /* the name may be a pattern */
    tree *matches; /* what a step's objects must have; a condition tests it instead */
    int64_t count; /* how many of them a step takes; 0 for all */
};

/* `member` is `RESOURCE: NAME` within `fields`, which also has any keys that narrow it. `target`
 * starts as zeros. Free it even after a failure. */
bool target_read(const struct reading *reading, const struct yaml *fields,
                 const struct yaml *member, bool labels_pick, struct target *target);
void target_free(struct target *target);

static inline bool target_is_pattern(const struct target *target)
{
    return strchr(target->name, '*');
}

/* NULL if it is no longer served. */
const struct resource *target_resource(struct fakeapi *api, const struct target *target);

/* By its namespace, name, labels and owner. `object` may be NULL. */
bool target_selects(const struct target *target, const struct object *object);

/* All that it selects, by name. The caller frees the list. */
object_list target_select(struct fakeapi *api, const struct target *target);

/* Those of them that have `matches`; the oldest, if it has a `count`. The caller frees the list. */
object_list target_pick(struct fakeapi *api, const struct target *target);

/* Appends words such as "pods default/web-* with the labels app=web of job/j". */
void target_describe(const struct target *target, struct buffer *out);
