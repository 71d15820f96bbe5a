/* The ServiceAccount plugin: a pod needs its account, and gets that account's token and pull
 * secrets. */
#pragma once

#include "fakeapi/admission/attributes.h"

bool accounts_mutate(struct admission *admission);
bool accounts_validate(struct admission *admission);
