/* For a check with a deadline: the objects that may need the subject to act, such as unbound pods.
 *
 * A poll notes each between `pending_begin` and `pending_end`. One that is not noted is
 * forgotten. An object is counted once: when it is closed, or else as it was last noted. */
#pragma once

#include "checks/verdict/counts.h"
#include "common/base/times.h"

enum pending_state {
    PENDING_DUE,      /* the subject must act on it, and its deadline is running */
    PENDING_WITHHELD, /* it would be due, had the subject been shown everything */
    PENDING_RIGHTLY,  /* the subject is right to leave it alone */
    PENDING_UNKNOWN,  /* the check cannot tell */
};

/* All zeros is empty. */
struct pending {
    struct map items; /* by UID */
    uint64_t round;

    /* As of the last poll. */
    size_t due, withheld;
    nanoseconds oldest; /* since when one has been due, if one is */
    bool has_untouched; /* the check sets this if one that is unknown may be work, and was left */

    bool has_had_work;  /* something was or may have been due */
    bool has_done_work; /* the subject has dealt with something */
    nanoseconds last_done;
    bool has_let_work_pass; /* since then, something was due for seconds, and was cancelled */
};

void pending_free(struct pending *pending);

static inline bool pending_has(const struct pending *pending, struct text uid)
{
    return pending->items.count && map_get(&pending->items, uid);
}

void pending_begin(struct pending *pending);
void pending_end(struct pending *pending);

/* `reason` says why it is PENDING_UNKNOWN, and must be static. Returns since when the object has
 * been in that state. */
nanoseconds pending_note(struct pending *pending, struct text uid, enum pending_state state,
                         const char *reason, nanoseconds now);

/* The subject has dealt with the object. */
void pending_finish(struct pending *pending, struct text uid, struct counts *counts,
                    nanoseconds now);

/* Someone else has, or the object is gone. If it may have been due, `reason` is why it is passed
 * over. */
void pending_cancel(struct pending *pending, struct text uid, struct counts *counts,
                    const char *reason, nanoseconds now);

/* Its deadline has passed, which fails the check. */
void pending_fail(struct pending *pending, struct text uid, struct counts *counts);

/* Adds those that are still open. `unfinished` is the reason for those that are due. */
void pending_count(const struct pending *pending, struct counts *counts, const char *unfinished);

/* What `pending_note` last returned for it, or NEVER if it is not there. */
nanoseconds pending_since(const struct pending *pending, struct text uid);
