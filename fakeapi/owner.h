/* What an owner reference points at. */
#pragma once

#include "fakeapi/schema/catalog.h"
#include "fakeapi/store/object.h"

struct fakeapi;

enum owner_state {
    OWNER_THERE,
    OWNER_GONE,         /* or another object has its name */
    OWNER_UNKNOWN_KIND, /* nothing serves it, so nobody can tell */
    OWNER_OUT_OF_SCOPE, /* a namespaced kind, named by a cluster-scoped object */
};

struct owner {
    enum owner_state state;
    const struct resource *resource; /* unless its kind is unknown */
    struct object *object;           /* if it is there; the store's, until that changes */
};

/* Borrowed from the object; absent if it has none, or is NULL. */
struct text owner_references(const struct object *object);

/* `reference` is one of the `ownerReferences` of an object in `namespace`. */
struct owner owner_resolve(struct fakeapi *api, const char *namespace, struct text reference);

/* Where an owner of a known kind would be in its collection. The caller frees it. */
char *owner_key(struct owner owner, const char *namespace, struct text reference);
