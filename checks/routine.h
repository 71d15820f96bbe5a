/* The objects that change even in a cluster at rest. */
#pragma once

#include "fakeapi/store/object.h"

/* Events, leases and leaders' locks. No role decides anything by them. */
bool object_is_routine(const struct object *object);
