/* What a server's owner can choose about who is asking and what they may do. */
#pragma once

#include "common/base/times.h"

/* Whichever it is, the group system:masters may do anything. */
enum authorization { AUTHORIZE_BY_RBAC, AUTHORIZE_ALWAYS, AUTHORIZE_NEVER };

/* All zeros is how a new server behaves. Each string may be NULL. */
struct auth_options {
    enum authorization authorization;
    bool wants_node_authorizer; /* there is none, which a node that is refused is told */
    bool allows_anonymous;
    /* As with no controller manager, a ClusterRole gains nothing by its aggregationRule. */
    bool skips_aggregation;
    const char *client_authority; /* PEM; it is published, and TLS checks clients against it */
    const char *static_tokens;    /* the lines of kube-apiserver's --token-auth-file */

    /* Of service accounts' tokens. Without keys, the server makes a pair. */
    const char *signing_key, *verifying_keys; /* PEM */
    const char *issuers, *audiences;          /* comma-separated */
    nanoseconds longest_life;                 /* or 0 */
};
