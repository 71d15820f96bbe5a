/* --keep and --max-size: compacts a tape that has grown too old or too large. */
#pragma once

#include "recorder/session.h"
#include "tape/compaction.h"

/* Starts as zeros, apart from `session`. */
struct retention {
    struct session *session;
    struct compaction *compaction; /* NULL unless one is under way */
    struct timer step;
    int compactions_for_room; /* in a row */
    uint64_t compactions;
};

/* Begins a compaction if one is due. */
void retention_check(struct retention *retention);

void retention_free(struct retention *retention);
