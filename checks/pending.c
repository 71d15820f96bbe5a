#include "checks/pending.h"

#include <assert.h>

/* A working subject needs less than this, unless it is backing off. */
#define NOTICEABLE (3 * SECOND)

struct item {
    enum pending_state state;
    const char *reason;
    nanoseconds since;
    uint64_t round;
};

void pending_free(struct pending *pending)
{
    map_clear(&pending->items, free);
}

static bool is_work(const struct item *item)
{
    return item->state == PENDING_DUE || item->state == PENDING_WITHHELD;
}

void pending_begin(struct pending *pending)
{
    pending->round++;
    pending->due = 0;
    pending->withheld = 0;
    pending->oldest = NEVER;
    pending->has_untouched = false;
}

nanoseconds pending_note(struct pending *pending, struct text uid, enum pending_state state,
                         const char *reason, nanoseconds now)
{
    assert((state == PENDING_UNKNOWN) == (reason != NULL));
    struct item noted = {state, reason, now, pending->round};
    struct map_entry *slot = map_slot(&pending->items, uid);
    struct item *item = slot->value;
    if (!item)
        item = slot->value = NEW(struct item);
    else if (item->state == state)
        noted.since = item->since;
    *item = noted;
    pending->has_had_work |= is_work(item);
    pending->withheld += state == PENDING_WITHHELD;
    if (state == PENDING_DUE) {
        pending->due++;
        pending->oldest = MIN(pending->oldest, item->since);
    }
    return item->since;
}

nanoseconds pending_since(const struct pending *pending, struct text uid)
{
    const struct item *item = map_get(&pending->items, uid);
    return item ? item->since : NEVER;
}

void pending_end(struct pending *pending)
{
    MAP_EACH (entry, &pending->items)
        if (((const struct item *)entry->value)->round != pending->round)
            free(map_remove(&pending->items, entry->key));
}

void pending_fail(struct pending *pending, struct text uid, struct counts *counts)
{
    free(map_remove(&pending->items, uid));
    counts->judged++;
}

void pending_finish(struct pending *pending, struct text uid, struct counts *counts,
                    nanoseconds now)
{
    free(map_remove(&pending->items, uid));
    counts->judged++;
    pending->has_done_work = true;
    pending->last_done = now;
    pending->has_let_work_pass = false;
}

static void count_item(const struct item *item, struct counts *counts, const char *if_due)
{
    if (item->state == PENDING_RIGHTLY)
        counts->judged++;
    else if (item->state == PENDING_WITHHELD)
        counts_pass_over(counts, "the subject had not been shown all that it needed");
    else
        counts_pass_over(counts, item->state == PENDING_DUE ? if_due : item->reason);
}

void pending_cancel(struct pending *pending, struct text uid, struct counts *counts,
                    const char *reason, nanoseconds now)
{
    AUTO_FREE struct item *noted = map_remove(&pending->items, uid);
    /* It came and went between two polls. */
    const struct item *item = noted ? noted : &(struct item){PENDING_DUE, .since = now};
    count_item(item, counts, reason);
    pending->has_had_work |= is_work(item);
    pending->has_let_work_pass |=
        is_work(item) && now - MAX(item->since, pending->last_done) >= NOTICEABLE;
}

void pending_count(const struct pending *pending, struct counts *counts, const char *unfinished)
{
    MAP_EACH (entry, &pending->items)
        count_item(entry->value, counts, unfinished);
}
