/* `finalizers-come-off`: an object that is being deleted does not keep the subject's finalizer,
 * unless something is in sight that the subject may be waiting for. A finalizer is the subject's
 * once it has added or removed one of that name. */
#pragma once

#include "checks/judge.h"

extern const struct check finalizers_come_off_check;
