/* Asks for every group version, to learn what the cluster serves before any client has used it. */
#pragma once

#include "fakeapi/proxy/state.h"

/* Adds what a discovery document of `api_version` describes to the catalog. */
void discovery_learn(struct proxy *proxy, struct text api_version, struct text document);

/* Whether the cluster has answered a moment ago. If not, it is asked. */
bool discovery_refresh(struct proxy *proxy);

/* Whether the cluster has answered at all. If not, it is asked. */
bool discovery_ensure(struct proxy *proxy);
