/* The roles and bindings that kube-apiserver starts with, from fixtures/api/roles.txt. */
#pragma once

#include "fakeapi/auth/state.h"

#define RBAC_GROUP "rbac.authorization.k8s.io"
#define ROLES "roles." RBAC_GROUP
#define CLUSTER_ROLES "clusterroles." RBAC_GROUP
#define ROLE_BINDINGS "rolebindings." RBAC_GROUP
#define CLUSTER_ROLE_BINDINGS "clusterrolebindings." RBAC_GROUP

/* The `defaults` of `struct auth`. It is empty once they have been stored. */
const struct map *auth_defaults(struct fakeapi *api);
