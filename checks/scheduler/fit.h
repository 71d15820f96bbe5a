/* Whether a pod may go to a node: yes, no or unknown. Every check asks here.
 *
 * Yes means that every correct scheduler agrees, in every one of some views, and so does no. The
 * rules follow what the API documents. Where releases of kube-scheduler depart from that, or from
 * each other, the answer is unknown. Room is a matter of amounts, and is in load.h. */
#pragma once

#include "checks/scheduler/rule.h"

/* The cheapest come first. */
enum rule_id {
    RULE_NODE_SELECTOR,
    RULE_CORDON,
    RULE_TAINTS,
    RULE_NODE_AFFINITY,
    RULE_NODE_HEALTH,
    RULE_VOLUME_AFFINITY,
    RULE_VOLUME_READINESS,
    RULE_SINGLE_POD_CLAIM, /* from here on, they depend on other pods */
    RULE_POD_AFFINITY,
    RULE_ANTI_AFFINITY,
    RULE_SPREAD,
    RULE_HOST_PORTS,
    RULES
};

/* Sets of rules, with a bit for each. */
#define RULE_BIT(id) (1U << (id))
#define ALL_RULES (RULE_BIT(RULES) - 1)
#define RULES_OF_NODES (RULE_BIT(RULE_SINGLE_POD_CLAIM) - 1)
#define RULES_OF_VOLUMES (RULE_BIT(RULE_VOLUME_AFFINITY) | RULE_BIT(RULE_VOLUME_READINESS))
#define RULES_OF_PODS (ALL_RULES & ~RULES_OF_NODES)

/* What has been worked out about one pod. It borrows the pod and the views, and is valid only until
 * the store or the subject's view changes. */
struct fit_query {
    struct applicant applicant;
    void *prepared[RULES];
    unsigned is_prepared;
    /* Of the last answer that was unknown: why, as a static clause. */
    const char *doubt;
};

struct fit_query fit_query_of(const struct views *views, const struct object *pod);
void fit_query_free(struct fit_query *query);
#define AUTO_QUERY SCOPED(fit_query_free) struct fit_query

/* What these rules say of the node, in all its versions. With FIT_NO, `objection` says why, unless
 * it is NULL. The caller frees its clause in any case. */
enum fit fit(struct fit_query *query, unsigned rules, struct text node,
             struct objection *objection);

/* Whether any of these rules has something to say about the pod. */
bool fit_is_at_stake(struct fit_query *query, unsigned rules);

/* Appends all that the rules read of a pod. Two pods that give the same fit the same nodes. */
void fit_write_needs(struct buffer *out, const struct fit_query *query);
