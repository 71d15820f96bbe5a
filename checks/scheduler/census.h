/* The store's pods that have not finished, indexed so that no rule has to look at all of them.
 *
 * A group is a map from a pod's key to its entry in the store, so a kubelet's news changes nothing
 * here. One that a function returns is never NULL. All that is returned is borrowed, and valid
 * until the store changes. */
#pragma once

#include "checks/scheduler/load.h"
#include "checks/scheduler/terms.h"
#include "fakeapi/store/store.h"

/* The pod that an entry of a group stands for. */
static inline const struct object *census_pod(const struct map_entry *entry)
{
    return store_entry_object(entry->value);
}

/* One required anti-affinity term. Replicas share theirs. */
struct repeller {
    struct term term;
    struct map pods; /* the group that has it */
};

/* Set `minor`; the rest starts as zeros. */
struct census {
    int minor;
    struct map by_node;       /* to groups; "" holds the unbound */
    struct map by_claim;      /* by a claim's key, to groups */
    struct map by_label;      /* by a label's key, once it is asked for, then by value, to groups */
    struct map repellers;     /* by a label that they need, or "", then by spelling */
    struct map repelled_keys; /* a set of the label keys that they have ever read */
    struct map loads;         /* by node, once it is asked for */
    struct map domains;       /* by a label's key, once it is asked for, then by value, to sets */
    struct map node_memos;
    size_t tainted_nodes, cordoned_nodes; /* other than a canary's */
};

/* It must hear of each change to the store. */
void census_note(struct census *census, const struct change *change);
void census_free(struct census *census);

static inline struct pod_identity identity_of(const struct object *pod)
{
    return (struct pod_identity){text_of(pod->namespace), pod->labels};
}

/* The key of the claim that one of the pod's volumes uses, which the caller frees; or NULL. */
char *claim_key_of(const struct object *pod, struct text volume);

/* With an absent name, the unbound pods. */
const struct map *census_on(const struct census *census, struct text node);
const struct map *census_using(const struct census *census, const char *claim_key);
const struct load *census_load(struct census *census, struct text node);

typedef VECTOR(const struct map *) group_list;

/* Groups that between them have, once, each pod that the term may select. The caller frees the
 * list's items. */
group_list census_candidates(struct census *census, const struct term *term);

typedef VECTOR(const struct repeller *) repeller_list;

/* Those that may be aimed at a pod with these labels. The caller frees the list's items. */
repeller_list census_repellers(const struct census *census, struct text labels);

/* A map for what follows from the nodes' labels and specs. It is empty until the caller fills it,
 * and again after those change. Its values are not freed. */
struct map *census_node_memo(struct census *census, struct text name);

/* The set of the nodes whose label `key` has this value, which is JSON. There are none for an
 * absent value. */
const struct map *census_domain(struct census *census, const struct collection *nodes,
                                struct text key, struct text value);
