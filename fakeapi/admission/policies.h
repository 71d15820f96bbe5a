/* The plugin that enforces ValidatingAdmissionPolicies through their bindings. */
#pragma once

#include "fakeapi/admission/attributes.h"

/* A plugin's function, as chain.c describes them. */
bool policies_validate(struct admission *admission);
