/* One version of an object: immutable, shared bytes, and where its important fields are. */
#pragma once

#include "common/base/buffer.h"

struct object {
    int64_t revision;
    struct collection *collection;
    int references;
    /* It came from a tape and not through our codecs, so it may have fields that we do not know. */
    bool is_verbatim;
    bool is_encoded_whole; /* in `encoded_form`, no field is left out */
    bool is_terminating;

    /* The checks' cache: hashes of what matters to them, so that they read an object only once. */
    bool has_digest;
    struct digest {
        uint64_t fingerprint, outline;
    } digest;

    struct text json; /* compact; starts with `kind`, then `apiVersion` */
    struct text api_version, uid;
    struct text metadata, labels, annotations, finalizers, owners, spec, status; /* JSON */
    struct text node; /* spec.nodeName as JSON, which each kubelet's watch asks of every change */
    const char *namespace, *name;
    const char *key; /* "NAMESPACE/NAME" or "NAME" */

    /* The renderer's cache, and what it remembers of a protobuf form that has left the cache. */
    struct rendition *renditions;
    uint64_t encoded_form;
    size_t encoded_size;

    char data[];
};

/* Copies `json`, which is compact and has a kind and a version, giving it `revision` as its
 * resourceVersion, or none for 0. The caller holds one reference. */
struct object *object_new(struct collection *collection, struct text json, int64_t revision,
                          bool is_verbatim);

/* The same with a resourceVersion of another server's: `version` is JSON, or absent. */
struct object *object_new_as(struct collection *collection, struct text json, int64_t revision,
                             struct text version, bool is_verbatim);

/* A new copy of `object` with the revision and resourceVersion of `stamped`. */
struct object *object_restamp(const struct object *object, const struct object *stamped);

/* Both accept NULL. */
struct object *object_retain(struct object *object);
void object_release(struct object *object);

/* The same, for `map_clear`. */
void object_release_value(void *object);

/* Makes `*slot` hold `object`, or nothing. */
void object_assign(struct object **slot, struct object *object);

static inline void object_release_variable(struct object **variable)
{
    object_release(*variable);
}
#define AUTO_OBJECT SCOPED(object_release_variable) struct object

static inline bool object_is_terminating(const struct object *object)
{
    return object->is_terminating;
}

bool object_has_finalizer(const struct object *object, const char *finalizer);

/* Holds a reference to each. */
typedef VECTOR(struct object *) object_list;
void object_list_add(object_list *list, struct object *object);
void object_list_free(object_list *list);
