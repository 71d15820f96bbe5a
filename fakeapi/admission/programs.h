/* The compiled expressions of the store's policies and webhooks. */
#pragma once

#include "fakeapi/request/state.h"
#include "fakeapi/validation/policy_program.h"

#define POLICIES "validatingadmissionpolicies.admissionregistration.k8s.io"
#define POLICY_BINDINGS "validatingadmissionpolicybindings.admissionregistration.k8s.io"

struct programs *programs_new(void);
void programs_free(struct programs *programs);

/* It must hear of each change to the store. */
void programs_note_change(struct programs *programs, const struct change *change);

/* For the JSON of a policy's spec, or of an object with a webhook's `matchConditions`. It is
 * compiled once, and borrowed until the store next changes. */
const struct policy_program *programs_get(struct programs *programs, struct text spec);
