/* The TaintNodesByCondition plugin: a new node repels pods until a controller has seen it ready. */
#pragma once

#include "fakeapi/admission/attributes.h"

bool taints_mutate(struct admission *admission);
