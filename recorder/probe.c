/* A probe lists one object of one resource, to read the main store's revision.
 *
 * A list whose revision is not between those of a probe before it and a probe after it came from
 * another store: an aggregated API, or events kept in an etcd of their own. And a probe that reads
 * less than its own stream has seen shows that the store was restored from a backup, after which a
 * watch would wait in silence for a revision that is far off.
 *
 * Each probe is also a checkpoint for the streams that share the store. */
#include "recorder/session.h"

#define PROBE_PERIOD (10 * SECOND)
/* A stream of another store asks for its own checkpoints, once in so many periods. */
enum { PERIODS_FOR_OWN_CHECKPOINT = 6 };
/* Few, as another resource will do as well. */
enum { PROBE_RETRIES = 3 };

static bool is_fit(const struct capture *capture)
{
    return !capture->is_retired && !capture->refusal && !capture->fails_probes;
}

/* Events are the likeliest to be kept elsewhere. */
static struct capture *choose_target(const struct session *session)
{
    struct capture *fallback = NULL;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (is_fit(capture) && !string_equal(capture->kind, "Event") &&
            (capture->is_ordered || !session->has_start))
            return capture;
        if (is_fit(capture) && !fallback)
            fallback = capture;
    }
    return fallback;
}

static void judge_lists(struct session *session, int64_t ceiling)
{
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (!capture->unjudged || (session->probe.is_wanted && capture->unjudged > ceiling))
            continue; /* the second may have been listed after this probe left */
        capture->is_ordered =
            capture->floor && capture->floor <= capture->unjudged && capture->unjudged <= ceiling;
        if (capture->is_ordered)
            session->probe.newest_list = MAX(session->probe.newest_list, capture->unjudged);
        capture->unjudged = 0;
    }
}

static void start_over(struct session *session)
{
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        capture->revision = 0;
        capture->gap_reason = "the cluster's store went back in time";
        if (capture->reflector && !capture->refusal)
            capture_start(capture, capture->gap_reason);
    }
}

static bool shares_store(const struct capture *capture)
{
    return capture->is_ordered && !capture->unjudged;
}

static void add_checkpoints(struct session *session, int64_t revision)
{
    struct checkpoint checkpoint = {.time = session->probe.sent_at, .revision = revision};
    if (!session->has_start || !shares_store(session->probe.target))
        return;
    VECTOR_EACH (capture, &session->captures)
        if ((*capture)->reflector && shares_store(*capture))
            reflector_add_checkpoint((*capture)->reflector, checkpoint);
}

static void on_answer(void *context, const struct api_answer *answer)
{
    struct session *session = context;
    session->probe.call = NULL;
    if (answer->code >= 400 && answer->code != 401 && session->stop.phase == STOP_NOT_BEGUN) {
        session->probe.target->fails_probes = true;
        probe_send(session);
        return;
    }
    int64_t revision = 0;
    if (!answer->problem)
        text_to_integer(json_get_word(answer->body, "metadata.resourceVersion"), &revision);
    if (revision) {
        session->probe.latest = revision;
        judge_lists(session, revision);
        if (revision < session->probe.expected)
            start_over(session);
        else
            add_checkpoints(session, revision);
    } else if (!session->has_start) {
        judge_lists(session, INT64_MAX); /* the start cannot wait for another */
    }
    if (session->probe.is_wanted)
        probe_send(session);
    else
        session_on_probe(session);
}

void probe_send(struct session *session)
{
    session->probe.is_wanted = session->probe.call != NULL;
    if (session->probe.call)
        return;
    struct capture *target = session->probe.target = choose_target(session);
    if (!target) {
        VECTOR_EACH (capture, &session->captures)
            (*capture)->fails_probes = false;
        session_on_probe(session);
        return;
    }
    AUTO_FREE char *path = string_format("%s?limit=1", target->path);
    session->probe.expected = target->revision;
    session->probe.call = api_send(session->client, "GET", path, NO_TEXT, on_answer, session);
    session->probe.sent_at = session->clock->now;
    api_limit_retries(session->probe.call, PROBE_RETRIES);
}

static void probe_again(void *context)
{
    struct session *session = context;
    timer_after(session->clock, &session->probe.next, PROBE_PERIOD);
    session->probe.rounds++;
    bool has_use = false;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (!capture_is_current(capture))
            continue;
        if (capture->is_ordered)
            has_use = true;
        else if (session->probe.rounds % PERIODS_FOR_OWN_CHECKPOINT == 0)
            reflector_ask_for_checkpoint(capture->reflector);
    }
    if (has_use && !session->probe.call)
        probe_send(session);
}

void probe_repeat(struct session *session)
{
    session->probe.next = (struct timer){.fire = probe_again, .context = session};
    timer_after(session->clock, &session->probe.next, PROBE_PERIOD);
}
