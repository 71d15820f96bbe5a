/* What the proxy refuses to send to the cluster. */
#pragma once

#include "fakeapi/proxy/relay.h"

/* If this returns false, the refusal is in the answer. */
bool guard_allows(struct relay *relay);
