/* --keep and --max-size: folds a tape that has grown too old or too large. */
#pragma once

#include "recorder/session.h"
#include "tape/fold.h"

/* Starts as zeros, apart from `session`. */
struct retention {
    struct session *session;
    struct fold *fold; /* NULL unless one is under way */
    struct timer step;
    int folds_for_room; /* in a row */
    uint64_t folds;
};

/* Begins a fold if one is due. */
void retention_check(struct retention *retention);

void retention_free(struct retention *retention);
