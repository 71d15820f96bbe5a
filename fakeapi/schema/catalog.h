/* The resources that the server answers for: built-in, custom, and those a tape brings. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/json/tree.h"
#include "fakeapi/schema/resource.h"
#include "fakeapi/schema/schema.h"
#include "fakeapi/schema/tables.h"

#define DEFINITIONS "customresourcedefinitions.apiextensions.k8s.io"
#define RESOURCE_TABLE "fixtures/api/resources.txt"

/* It borrows them. */
typedef VECTOR(struct resource *) resource_list;

static inline void resource_list_free(resource_list *list)
{
    free(list->items);
}
#define AUTO_RESOURCES SCOPED(resource_list_free) resource_list

struct catalog {
    int minor;      /* that the server says it is */
    bool is_exact;  /* it has only what that release has */
    bool is_behind; /* it was asked for a release that is newer than all its tables */
    char *version;  /* "v1.34.3" */
    char *order;    /* the built-in group versions, most preferred first */
    struct schema schema;
    struct map resources;   /* by "APIVERSION/PLURAL[/SUBRESOURCE]" */
    resource_list built_in; /* those of them that have a release, in that order */
    struct map words;       /* the others; see words.h */
};

/* Reads "1.NN", "v1.NN" or "1.NN.P", and accepts a release that the tables have. */
bool catalog_parse_release(const char *text, int *minor, struct error *error);

/* With ANY_RELEASE it advertises the usual release, and also serves what only others have. */
void catalog_load(struct catalog *catalog, int minor);

/* Advertises that release, which may be any, and also serves what only others have. For a release
 * that the tables lack, the next newer one's stand in, or else the newest's. */
void catalog_load_like(struct catalog *catalog, int minor);

/* Serves a built-in group version or not, as a setting of kube-apiserver's --runtime-config does.
 * "api/all", "api/beta" and "api/alpha" can only be turned on. False if the tables cannot say what
 * it would serve. */
bool catalog_switch(struct catalog *catalog, struct text api_version, bool is_on);

void catalog_free(struct catalog *catalog);

/* These find only what is served. `path` is "PLURAL" or "PLURAL/SUBRESOURCE". */
const struct resource *catalog_find(const struct catalog *catalog, struct text api_version,
                                    struct text path);
const struct resource *catalog_find_kind(const struct catalog *catalog, struct text api_version,
                                         struct text kind);

/* By plural, singular, short name or full name, in a usual version if there is one. */
const struct resource *catalog_find_word(const struct catalog *catalog, struct text word);

/* All that the word may name, served or not, and subresources too: whatever is built in, and then
 * the custom resources with that kind, plural, full name, storage or short name. The caller frees
 * the list. */
resource_list catalog_candidates(const struct catalog *catalog, struct text word);

/* Whether the group is built in. */
bool catalog_has_group(const struct catalog *catalog, struct text group);

/* The plurals that are served, each once, comma-separated. */
void catalog_list_plurals(const struct catalog *catalog, struct buffer *out);

/* Advertises what a discovery entry describes, and serves it unless it is served already. A custom
 * resource whose definition the catalog has not seen takes the entry's kind and scope. */
const struct resource *catalog_add(struct catalog *catalog, struct text api_version,
                                   struct text entry);

/* Each makes the catalog advertise what a real server does: the resources of one group version's
 * discovery document; and no group version but those of the groups under /apis. */
void catalog_follow(struct catalog *catalog, struct text api_version, struct text entries);
void catalog_follow_groups(struct catalog *catalog, struct text groups);

/* Follows a CustomResourceDefinition, as JSON, that now exists or is gone. */
void catalog_define(struct catalog *catalog, struct text definition, bool exists);

/* Frees the custom resources that have not been served since the last call, unless they or another
 * version of theirs is held. */
void catalog_forget_unserved(struct catalog *catalog);

/* Whoever keeps a resource beyond one turn of the loop holds it. `catalog_hold` returns it. */
void *catalog_hold(const struct resource *resource);
void catalog_let_go(void *resource);
