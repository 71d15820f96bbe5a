/* One resource of a catalog, and what its CustomResourceDefinition says of it. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/schema/schema.h"

struct catalog;

/* One version of a resource or subresource. It lives as long as its catalog, but see
 * `catalog_forget_unserved`. No string is NULL. A change to its definition replaces its trees, and
 * its strings from `kind` on. */
struct resource {
    const struct catalog *catalog;
    const char *key; /* in its catalog */
    char *api_version, *group;
    char *plural, *subresource;
    char *full_name; /* "deployments.apps", as errors spell it */
    char *storage;   /* the full name under which all its versions and aliases are stored */
    char *kind, *list_kind, *singular;
    char *verbs, *short_names, *categories; /* comma-separated */
    char *selectable;                       /* its field selectors, if it has its own */
    char *storage_hash;
    char *kind_group, *kind_version; /* of a subresource whose kind is another group's */
    char *kind_api_version;          /* those two, or else `api_version` */
    const struct type *type;         /* NULL if it is not built in, and so has no protobuf */
    /* Of a custom resource: its entry among its definition's versions, and the schema of the
     * version that is stored. */
    tree *defined_as, *stored_schema;
    struct compiled_schema *compiled;
    int64_t defined_at; /* the revision at which either schema last changed */
    uint64_t edition;   /* no other resource has the same, and it is new after each definition */
    bool prunes, has_rules, has_conversion_webhook;
    bool is_namespaced, has_status;
    bool is_advertised;
    bool is_usual;  /* the usual release has it, or the real server that the catalog follows */
    bool is_served; /* false once its definition is gone */
    bool is_off;    /* the usual release has it, but only when it is turned on */
    int release;    /* the minor that its line of the table describes; 0 if it has none */

    int holders;      /* see `catalog_hold` */
    bool is_expiring; /* it has not been served since `catalog_forget_unserved` last ran */
};

/* A new tree of a version's entry. The first form of definition said these for all versions. */
tree *resource_read_version(struct text spec, struct text version);

/* Takes over what the definition says of one version. `entry` is that of `resource_read_version`.
 */
void resource_define(struct resource *resource, struct text definition, struct text version,
                     tree *entry);

bool resource_allows(const struct resource *resource, const char *verb);

/* A custom resource's OpenAPI schema, or NULL. */
static inline tree *resource_schema(const struct resource *resource)
{
    return tree_get(resource->defined_as, "schema.openAPIV3Schema");
}

/* The path from which a Scale takes one of its values: `usual`, or the one that a custom resource's
 * definition has under `key`. It is valid until that definition changes. */
const char *resource_scale_path(const struct resource *resource, const char *key,
                                const char *usual);
const char *resource_replicas_path(const struct resource *resource);
/* The replicas that a Scale would show of this object. */
int32_t resource_replicas(const struct resource *resource, tree *object);
