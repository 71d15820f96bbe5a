/* The plugins that call admission webhooks. */
#pragma once

#include "fakeapi/admission/attributes.h"

/* Calls them one after the other, each with what the last has made. */
bool webhooks_mutate(struct admission *admission);

/* Calls them all at once. The first to refuse gives the answer. */
bool webhooks_validate(struct admission *admission);

/* What they keep while a write waits. It accepts NULL. */
void webhook_round_free(struct webhook_round *round);
