/* The PodSecurity plugin: it holds pods to the levels that their namespace's labels name. */
#pragma once

#include "fakeapi/admission/attributes.h"

bool pod_security_validate(struct admission *admission);

/* Answers 422 for a privileged container, on a server that forbids those. */
bool pod_security_check_privileged(struct admission *admission);
