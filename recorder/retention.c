#include "recorder/retention.h"

/* Short enough to keep no commit waiting. */
#define SLICE (20 * MILLISECOND)

/* Folding copies what is kept, so it waits until there is a good part to drop. */
static bool is_too_old(const struct session *session, struct tape_extent extent)
{
    nanoseconds keep = session->options->keep;
    return keep && extent.end - extent.start > keep + MAX(keep / 4, SECOND);
}

static bool is_over(const struct session *session, struct tape_extent extent, int percent)
{
    int64_t most = session->options->most_bytes;
    return most && extent.bytes > (uint64_t)most / 100 * (uint64_t)percent;
}

static void step(void *context)
{
    struct retention *retention = context;
    struct session *session = retention->session;
    /* Rather than overrun its limit, it lets the watches wait. */
    bool is_urgent = is_over(session, tape_extent(session->writer), 90);
    enum tape_status status =
        compaction_step(retention->compaction, is_urgent ? NEVER : SLICE, session->error);
    if (status == TAPE_RECORD) {
        loop_refresh(session->loop);
        timer_after(session->clock, &retention->step, MILLISECOND);
        return;
    }
    compaction_free(retention->compaction);
    retention->compaction = NULL;
    retention->compactions++;
    if (status == TAPE_ERROR)
        session_give_up(session, OUTCOME_INCONCLUSIVE);
    else if (!is_over(session, tape_extent(session->writer), 75))
        retention->compactions_for_room = 0;
}

void retention_check(struct retention *retention)
{
    struct session *session = retention->session;
    enum { HALVINGS = 3 };
    struct tape_extent extent = tape_extent(session->writer);
    bool needs_room = is_over(session, extent, 75);
    if (retention->compaction || !session->has_start ||
        (!needs_room && !is_too_old(session, extent)))
        return;
    if (retention->compactions_for_room > HALVINGS) {
        error_set(session->error,
                  "the cluster's state alone takes %lld KB, too much of --max-size; raise that, or "
                  "record less",
                  (long long)(extent.bytes / 1024));
        session_give_up(session, OUTCOME_INCONCLUSIVE);
        return;
    }
    /* For room, half of the events go; and all of them, if that has not helped. */
    uint64_t half = extent.starting_records + (extent.records - extent.starting_records + 1) / 2;
    bool halves = needs_room && retention->compactions_for_room < HALVINGS;
    if (needs_room)
        retention->compactions_for_room++;
    retention->compaction =
        compaction_new(session->writer, needs_room ? NEVER : extent.end - session->options->keep,
                       halves ? half : UINT64_MAX, session->error);
    retention->step.fire = step;
    retention->step.context = retention;
    if (retention->compaction)
        timer_after(session->clock, &retention->step, 0);
    else
        session_give_up(session, OUTCOME_INCONCLUSIVE);
}

void retention_free(struct retention *retention)
{
    struct session *session = retention->session;
    timer_stop(session->clock, &retention->step);
    compaction_free(retention->compaction);
    retention->compaction = NULL;
}
