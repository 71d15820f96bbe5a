/* Which pods an affinity term or a spread constraint is about. */
#pragma once

#include "checks/scheduler/ternary.h"
#include "common/kube/selector.h"

enum term_kind { TERM_AFFINITY, TERM_SPREAD };

/* What a term reads of a pod. Both are borrowed, and the labels are JSON. */
struct pod_identity {
    struct text namespace, labels;
};

struct term {
    struct text json, topology_key;
    struct text namespace; /* of the pod that has it */
    struct text listed, namespace_selector;
    selector labels;
    selector surmised; /* what only some schedulers add to that */
    bool selects_nothing;
    bool is_unclear; /* schedulers differ about every pod */
    bool knows_namespace_selector;
};

/* The term borrows `json` and the owner's namespace. The server is the release 1.`minor`. */
struct term term_read(enum term_kind kind, struct text json, struct pod_identity owner, int minor);
void term_free(struct term *term);

/* Whether its answer depends on the labels of a pod's namespace. */
bool term_reads_namespaces(const struct term *term);

/* `namespace` is the pod's Namespace as JSON, or absent if that is not known. */
enum fit term_selects(const struct term *term, struct pod_identity pod, struct text namespace);

/* Its label selector, such as "app=web". The caller frees it. */
char *term_describe(const struct term *term);
