#include "recorder/probe.h"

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

static void judge_lists(struct probe *probe, int64_t ceiling)
{
    struct session *session = probe->session;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (!capture->unjudged || (probe->is_wanted && capture->unjudged > ceiling))
            continue; /* the second may have been listed after this probe left */
        capture->is_ordered =
            capture->floor && capture->floor <= capture->unjudged && capture->unjudged <= ceiling;
        if (capture->is_ordered)
            probe->newest_list = MAX(probe->newest_list, capture->unjudged);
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

static void add_checkpoints(struct probe *probe, int64_t revision)
{
    struct session *session = probe->session;
    struct checkpoint checkpoint = {.time = probe->sent_at, .revision = revision};
    if (!session->has_start || !shares_store(probe->target))
        return;
    VECTOR_EACH (capture, &session->captures)
        if ((*capture)->reflector && shares_store(*capture))
            reflector_add_checkpoint((*capture)->reflector, checkpoint);
}

static void on_answer(void *context, const struct api_answer *answer)
{
    struct probe *probe = context;
    struct session *session = probe->session;
    probe->call = NULL;
    if (answer->code >= 400 && answer->code != 401 && session->phase < SESSION_STOP_PROBING) {
        probe->target->fails_probes = true;
        probe_send(probe);
        return;
    }
    int64_t revision = 0;
    if (!answer->problem)
        text_to_integer(json_get_word(answer->body, "metadata.resourceVersion"), &revision);
    if (revision) {
        session->probed_revision = revision;
        judge_lists(probe, revision);
        if (revision < probe->expected)
            start_over(session);
        else
            add_checkpoints(probe, revision);
    } else if (!session->has_start) {
        judge_lists(probe, INT64_MAX); /* the start cannot wait for another */
    }
    if (probe->is_wanted)
        probe_send(probe);
    else
        probe->on_done(probe->context);
}

void probe_send(struct probe *probe)
{
    struct session *session = probe->session;
    probe->is_wanted = probe->call != NULL;
    if (probe->call)
        return;
    struct capture *target = choose_target(session);
    probe->target = target;
    if (!target) {
        VECTOR_EACH (capture, &session->captures)
            (*capture)->fails_probes = false;
        probe->on_done(probe->context);
        return;
    }
    AUTO_FREE char *path = string_format("%s?limit=1", target->path);
    probe->expected = target->revision;
    probe->call = api_send(session->client, "GET", path, NO_TEXT, on_answer, probe);
    probe->sent_at = session->clock->now;
    api_limit_retries(probe->call, PROBE_RETRIES);
}

static void probe_again(void *context)
{
    struct probe *probe = context;
    struct session *session = probe->session;
    timer_after(session->clock, &probe->next, PROBE_PERIOD);
    probe->rounds++;
    bool has_use = false;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (!capture_is_current(capture))
            continue;
        if (capture->is_ordered)
            has_use = true;
        else if (probe->rounds % PERIODS_FOR_OWN_CHECKPOINT == 0)
            reflector_ask_for_checkpoint(capture->reflector);
    }
    if (has_use && !probe->call)
        probe_send(probe);
}

void probe_repeat(struct probe *probe)
{
    struct session *session = probe->session;
    probe->next = (struct timer){.fire = probe_again, .context = probe};
    timer_after(session->clock, &probe->next, PROBE_PERIOD);
}

void probe_free(struct probe *probe)
{
    timer_stop(probe->session->clock, &probe->next);
}
