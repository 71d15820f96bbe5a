/* How writes to one resource differ from writes to any other.
 *
 * A write goes through `complete`, the record of field managers, `prepare`, and `check`, in the
 * real server's order. So a client owns the defaults, and not what admission adds. */
#pragma once

#include "fakeapi/request/state.h"
#include "fakeapi/validation/validator.h"

#define CLAIM_PROTECTION "kubernetes.io/pvc-protection"
#define DEFINITION_CLEANUP "customresourcecleanup.apiextensions.k8s.io"
#define VOLUME_PROTECTION "kubernetes.io/pv-protection"

enum rule_flags {
    COUNTS_GENERATIONS = 1 << 0,
    KEEPS_STATUS_ON_CREATE = 1 << 1,
    CREATES_ON_UPDATE = 1 << 2,
    NEEDS_VERSION_ON_UPDATE = 1 << 3,
    RETURNS_DELETED = 1 << 4, /* and not a Status */
    ORPHANS_BY_DEFAULT = 1 << 5,
    NAME_IS_LABEL = 1 << 6, /* a DNS label, and not a subdomain */
    NAME_IS_FREE = 1 << 7,  /* anything that a path can hold */
    TAKES_ANY_FINALIZER = 1 << 8,

};

/* `old` is NULL on creation. Lists of paths are comma-separated. Trees are borrowed, and all but
 * `check` may change `object`. */
struct rules {
    const char *storage;
    unsigned flags;
    /* Defaults that depend on more than defaults.txt can say. */
    void (*complete)(const struct request *request, tree *object);
    /* What admission and the server itself add, or refuse. */
    bool (*prepare)(struct request *request, tree *object, tree *old);
    void (*check)(struct validator *self, tree *object, tree *old);
    const char *immutable;
    const char *also_counted;  /* a path in the metadata whose changes make a new generation */
    const char *beyond_status; /* what a write to the status cannot change; "spec" if NULL */
    const char *idle;          /* what kubetape fails to do with such an object, for a warning */
    int64_t generations_since; /* the release from which it has COUNTS_GENERATIONS too, or 0 */
    /* The seconds that it gets to stop. `asked` is negative if the request does not say. */
    int64_t (*grace_period)(const struct object *object, int64_t asked);
    /* Starts a deletion, on an object that has just been marked. */
    bool (*begin_deletion)(struct request *request, tree *object);
};

struct rules rules_of(const struct request *request);

/* Answers 422 unless `object` may be stored in place of `old`, which is NULL for a new one. */
bool rules_validate(struct request *request, tree *object, tree *old);

/* The paths that a write to the request's endpoint leaves as they are. */
const char *rules_out_of_reach(const struct request *request);

/* The request's Kind, and the object's name. It borrows from both. */
struct status_details rules_details(const struct request *request, tree *object);

/* Adds each member of `taken` that the spec lacks, if this release has such a field. */
void rules_default_spec(const struct request *request, tree *object, tree *taken);

/* Sets an entry of the map at `path`, whose key may hold dots. */
void rules_set_entry(tree *object, const char *path, const char *key, const char *value);

typedef void rule_complete(const struct request *request, tree *object);
typedef bool rule_prepare(struct request *request, tree *object, tree *old);
typedef void rule_check(struct validator *self, tree *object, tree *old);
typedef bool rule_begin_deletion(struct request *request, tree *object);

/* admission.c */
rule_prepare admit_pod, admit_claim, admit_volume, admit_ingress;

/* cluster.c */
rule_complete namespace_complete, node_complete, policy_complete, limit_range_complete;
rule_prepare namespace_prepare, limit_range_prepare;
rule_check node_check, priority_class_check;
rule_begin_deletion namespace_begin_deletion;
/* Whether the request's namespace takes new objects. */
bool namespace_admits(struct request *request, const char *name);

/* data.c */
rule_complete secret_complete;
rule_check secret_check, config_map_check;

/* definitions.c */
rule_complete definition_complete;
rule_prepare definition_prepare, custom_prepare;
rule_check definition_check;
rule_begin_deletion definition_begin_deletion;

/* pods.c */
rule_complete pod_complete;
rule_prepare pod_prepare;
rule_check pod_check;
int64_t pod_grace_period(const struct object *pod, int64_t asked);
/* Adds or replaces a condition. Its time of transition stays if its status does. */
void pod_set_condition(tree *pod, const char *now, tree *taken);

/* services.c */
rule_complete service_complete;
rule_prepare service_prepare;
rule_check service_check;

/* volumes.c */
rule_check claim_check, volume_check;

/* workloads.c */
rule_complete job_complete, controller_complete, daemon_set_complete;
rule_prepare job_prepare, daemon_set_prepare;
rule_check workload_check, deployment_check, stateful_set_check, job_check, cron_job_check,
    budget_check;
