/* The switches of the reference controller: a bug for each way in which a sweep disturbs it, and
 * for each standing check. */
#pragma once

#include "tools/reference/subject.h"

enum {
    NO_RETRY,
    FEW_RETRIES,
    IGNORE_CONFLICTS,
    REMEMBER_HELPER,
    STATUS_FIRST,
    MISS_DELETIONS,
    TRUST_POD_CACHE,
    TRUST_FLEET_CACHE,
    FORGET_ON_RESTART,
    DELETE_BY_NAME,
    COUNT_PASSES,
    REQUEUE_AT_ONCE,
    KEEP_FINALIZER,
};

extern const struct bug controller_bugs[];
