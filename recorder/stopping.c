/* Ends a recording. Events from before the stop may still be on their way, so it probes for the
 * store's revision, and then lets each stream go on until it is known to be whole. */
#include "common/os/terminal.h"
#include "recorder/session.h"

#include <inttypes.h>

#define POLL_PERIOD (10 * MILLISECOND)
/* After this, each stream asks for the revision itself. */
#define PROBE_PATIENCE (3 * SECOND)

/* One that was never listed, and whose problem is on the tape, has nothing more to tell. */
static bool is_expected(const struct capture *capture)
{
    const struct map *problems = &capture->session->problems;
    if (capture->is_retired ||
        (capture->refusal == 404 && !capture->known.count && !capture->misfits))
        return false;
    return capture->has_listed || capture->known.count ||
           !map_get(problems, text_of(capture->title));
}

static bool is_drained(const struct session *session)
{
    if (session->stop.phase != STOP_DRAINING || roster_is_behind(session))
        return false;
    VECTOR_EACH (capture, &session->captures)
        if (is_expected(*capture) && (*capture)->reflector &&
            !reflector_has_stopped((*capture)->reflector))
            return false;
    return true;
}

static void poll_drained(void *context)
{
    struct session *session = context;
    if (session->stop.phase == STOP_PROBING &&
        session->clock->now - session->stop.drain.began >= PROBE_PATIENCE)
        stop_drain(session);
    if (is_drained(session) || !drain_goes_on(&session->stop.drain, session->client))
        loop_stop(session->loop);
    else
        timer_after(session->clock, &session->stop.next, POLL_PERIOD);
}

static void begin_stop(void *context)
{
    struct session *session = context;
    session->stop.phase = STOP_PROBING;
    session->stop.drain = drain_begin(session->client);
    session->stop.next.fire = poll_drained;
    timer_after(session->clock, &session->stop.next, 0);
    probe_send(session);
}

void stop_after(struct session *session, nanoseconds delay)
{
    session->stop.next.fire = begin_stop;
    session->stop.next.context = session;
    timer_after(session->clock, &session->stop.next, delay);
}

void stop_on_interrupt(void *context, UNUSED int signal)
{
    struct session *session = context;
    if (session->is_announced && session->stop.phase == STOP_NOT_BEGUN)
        stop_after(session, 0);
    else
        loop_stop(session->loop);
}

void stop_drain(struct session *session)
{
    session->stop.phase = STOP_DRAINING;
    VECTOR_EACH (capture, &session->captures)
        if ((*capture)->reflector)
            reflector_finish((*capture)->reflector, session->stop.drain.began);
}

static void mark_what_is_missing(struct capture *capture)
{
    const struct session *session = capture->session;
    const struct drain *drain = &session->stop.drain;
    bool has_drained = session->stop.phase != STOP_NOT_BEGUN;
    capture_mark_progress(capture);
    if (!is_expected(capture) || (has_drained && capture->whole_until >= session_now(session)))
        return;
    bool is_reachable =
        capture->reflector && !capture->failures && drain->last_input > drain->began;
    capture_mark_gap(capture, is_reachable ? GAP_BEHIND_AT_STOP : GAP_UNREACHED_AT_STOP);
}

void stop_close_tape(struct session *session)
{
    uint64_t events = 0, gaps = 0;
    VECTOR_EACH (capture, &session->captures) {
        mark_what_is_missing(*capture);
        events += (*capture)->events;
        gaps += (*capture)->gaps;
    }
    struct error error;
    bool is_writable = tape_commit(session->writer, session_now(session), &error);
    nanoseconds saved_until = tape_extent(session->writer).saved_until;
    if (!tape_close(session->writer, session_now(session), &error)) {
        *session->error = error;
        if (!is_writable && saved_until)
            error_set(session->error,
                      "%s. The tape is whole up to %s. With room for it, --append goes on.",
                      error.message, time_format(saved_until, 3).text);
        session->outcome = OUTCOME_INCONCLUSIVE;
        return;
    }
    AUTO_BUFFER ending = {0};
    if (gaps)
        buffer_printf(&ending, ", with %" PRIu64 " gap%s that `kubetape tape info` lists", gaps,
                      noun_ending((long long)gaps));
    terminal_tell(
        "saved %" PRIu64 " event%s over %s to %s%s", events, noun_ending((long long)events),
        duration_format(session_now(session) - session->clock->epoch - session->began).text,
        session->options->output, buffer_string(&ending));
}
