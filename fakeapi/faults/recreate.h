/* The faults that delete an object and create it again, with the same name and a new UID. */
#pragma once

#include "fakeapi/faults/fault.h"

void recreate(struct fault *fault);
