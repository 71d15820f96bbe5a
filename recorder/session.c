#include "recorder/session.h"

#include <assert.h>

void session_enter(struct session *session, enum session_phase phase)
{
    assert(phase >= session->phase);
    assert(phase < SESSION_RECORDING || session->has_start);
    session->phase = phase;
}

nanoseconds session_now(const struct session *session)
{
    if (session->phase >= SESSION_STOP_PROBING)
        return session->clock->epoch + session->stopped;
    return clock_wall(session->clock);
}

void session_give_up(struct session *session, enum outcome outcome)
{
    session->outcome = outcome;
    loop_stop(session->loop);
}

void session_give_up_on_server(struct session *session, const char *problem)
{
    error_set(session->error, "cannot record %s: %s", session->config.server, problem);
    session_give_up(session, OUTCOME_INCONCLUSIVE);
}
