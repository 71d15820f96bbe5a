#include "recorder/stop.h"

#include "common/kube/gaps.h"
#include "common/os/terminal.h"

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

static bool is_drained(const struct stop *stop)
{
    const struct session *session = stop->session;
    if (session->phase != SESSION_STOP_DRAINING || discoverer_is_behind(stop->discoverer))
        return false;
    VECTOR_EACH (capture, &session->captures)
        if (is_expected(*capture) && (*capture)->reflector &&
            !reflector_has_stopped((*capture)->reflector))
            return false;
    return true;
}

static void poll_drained(void *context)
{
    struct stop *stop = context;
    struct session *session = stop->session;
    if (session->phase == SESSION_STOP_PROBING &&
        session->clock->now - session->stopped >= PROBE_PATIENCE)
        stop_drain(stop);
    if (is_drained(stop) || !drain_goes_on(&stop->drain, session->client))
        loop_stop(session->loop);
    else
        timer_after(session->clock, &stop->next, POLL_PERIOD);
}

static void begin_stop(void *context)
{
    struct stop *stop = context;
    struct session *session = stop->session;
    session_enter(session, SESSION_STOP_PROBING);
    stop->drain = drain_begin(session->client);
    session->stopped = stop->drain.began;
    stop->next.fire = poll_drained;
    timer_after(session->clock, &stop->next, 0);
    probe_send(stop->probe);
}

void stop_after(struct stop *stop, nanoseconds delay)
{
    struct session *session = stop->session;
    stop->next.fire = begin_stop;
    stop->next.context = stop;
    timer_after(session->clock, &stop->next, delay);
}

void stop_drain(struct stop *stop)
{
    struct session *session = stop->session;
    session_enter(session, SESSION_STOP_DRAINING);
    VECTOR_EACH (capture, &session->captures)
        if ((*capture)->reflector)
            reflector_finish((*capture)->reflector, session->stopped);
}

static void mark_what_is_missing(const struct drain *drain, struct capture *capture)
{
    const struct session *session = capture->session;
    bool has_drained = session->phase >= SESSION_STOP_PROBING;
    capture_mark_progress(capture);
    if (!is_expected(capture) || (has_drained && capture->whole_until >= session_now(session)))
        return;
    bool is_reachable =
        capture->reflector && !capture->failures && drain->last_input > drain->began;
    capture_mark_gap(capture, is_reachable ? GAP_BEHIND_AT_STOP : GAP_UNREACHED_AT_STOP);
}

void stop_close_tape(struct stop *stop)
{
    struct session *session = stop->session;
    uint64_t events = 0, gaps = 0;
    VECTOR_EACH (capture, &session->captures) {
        mark_what_is_missing(&stop->drain, *capture);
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

void stop_free(struct stop *stop)
{
    timer_stop(stop->session->clock, &stop->next);
}
