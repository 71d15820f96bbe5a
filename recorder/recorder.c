/* The steps: ask what cluster this is, discover, probe, list everything, probe again, and write
 * that the starting state is whole. Each resource is watched from the moment that its list has
 * ended. */
#include "recorder/recorder.h"

#include "common/json/write.h"
#include "common/os/terminal.h"
#include "recorder/metrics.h"
#include "recorder/opening.h"
#include "recorder/problems.h"
#include "recorder/stop.h"

#define COMMIT_PERIOD (100 * MILLISECOND)
/* When no list has moved for this long, the start goes ahead without those that are left. */
#define LIST_PATIENCE (15 * SECOND)

struct recorder {
    struct session session;
    struct probe probe;
    struct discoverer discoverer;
    struct retention retention;
    struct stop stop;
    struct metrics_endpoint metrics;
    struct timer commit;
};

static void finish(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    progress_clear(&session->progress);
    retention_free(&recorder->retention);
    if (session->has_start && session->phase >= SESSION_LISTING) {
        stop_close_tape(&recorder->stop);
        return;
    }
    if (session->writer && session->is_continued)
        tape_release(session->writer);
    else if (session->writer)
        tape_discard(session->writer);
    if (session->outcome == OUTCOME_PASSED)
        session_give_up_on_server(session, "stopped before the first lists were stored");
}

/* Starting */

struct capture_counts {
    size_t awaited, followed, objects;
};

static struct capture_counts count_captures(const struct session *session)
{
    struct capture_counts counts = {0};
    const char *last_name = NULL;
    VECTOR_EACH (each, &session->captures) {
        const struct capture *capture = *each;
        counts.awaited += capture->is_awaited;
        counts.objects += capture->known.count;
        if (capture->has_listed && !string_equal(capture->name, last_name)) {
            counts.followed++;
            last_name = capture->name;
        }
    }
    return counts;
}

/* Once all lists are in, a probe judges them, and its end ends the start. */
static void check_start(void *context)
{
    struct recorder *recorder = context;
    if (recorder->session.phase == SESSION_LISTING && !count_captures(&recorder->session).awaited)
        probe_send(&recorder->probe);
}

static void await_lists(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    struct capture_counts counts = count_captures(session);
    progress_tell(&session->progress, "listing: %zu objects so far, %zu resources to go",
                  counts.objects, counts.awaited);
    if (!counts.awaited || session->clock->now - session->last_listed < LIST_PATIENCE)
        return;
    VECTOR_EACH (capture, &session->captures) {
        if ((*capture)->is_awaited)
            problem_report(session, (*capture)->title, "its list has not come");
        (*capture)->is_awaited = false;
    }
    check_start(recorder);
}

static void commit(void *context)
{
    struct recorder *recorder = context;
    struct session *session = &recorder->session;
    timer_after(session->clock, &recorder->commit, COMMIT_PERIOD);
    VECTOR_EACH (capture, &session->captures)
        capture_mark_progress(*capture);
    if (!tape_commit(session->writer, session_now(session), session->error))
        session_give_up(session, OUTCOME_INCONCLUSIVE);
    else if (session->phase >= SESSION_RECORDING)
        retention_check(&recorder->retention);
    else
        await_lists(recorder);
}

static void write_start(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'unordered':[");
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        /* One that has not been listed has no events yet, and can still be judged. */
        capture->is_ordered &= capture->has_listed && !capture->unjudged;
        if (capture->has_listed && !capture->is_ordered) {
            json_comma(&json);
            json_write(&json, "%d", (int)capture->stream);
        }
    }
    buffer_add(&json, "]}");
    tape_append(session->writer, (struct record){RECORD_READY, 0, session_now(session),
                                                 recorder->probe.newest_list, buffer_text(&json)});
    session->has_start = true;
}

static void announce(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    struct capture_counts counts = count_captures(session);
    if (!counts.followed) {
        session_give_up_on_server(session, "no resource could be listed");
        return;
    }
    bool is_new = !session->has_start;
    if (is_new)
        write_start(recorder);
    if (!tape_commit(session->writer, session_now(session), session->error)) {
        session->has_start = !is_new;
        session_give_up(session, OUTCOME_INCONCLUSIVE);
        return;
    }
    session_enter(session, SESSION_RECORDING);
    session->began = session->clock->now;
    progress_clear(&session->progress);
    if (is_new)
        redactor_warn_of_unused(session->redactor);
    terminal_tell("recording %zu resource%s of %s to %s, %s from %zu object%s", counts.followed,
                  noun_ending((long long)counts.followed), session->config.server,
                  session->options->output, is_new ? "starting" : "going on", counts.objects,
                  noun_ending((long long)counts.objects));
    if (session->options->duration)
        stop_after(&recorder->stop, session->options->duration);
    probe_repeat(&recorder->probe);
    /* A definition may have come while the lists were being made. */
    if (is_new && session->has_definitions)
        discoverer_hurry(&recorder->discoverer);
}

static void begin(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    session->last_listed = session->clock->now;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        capture->is_ordered |= !session->has_start;
        if (!session->has_start || !*session->cluster)
            capture->revision = 0;
        capture->is_awaited = !capture->is_retired;
        if (!capture->is_retired)
            capture_start(capture, NULL);
    }
    session_enter(session, SESSION_LISTING);
    commit(recorder);
    if (!count_captures(session).awaited)
        announce(recorder);
}

static void on_probe(void *context)
{
    struct recorder *recorder = context;
    struct session *session = &recorder->session;
    if (session->phase == SESSION_STOP_PROBING) {
        stop_drain(&recorder->stop);
    } else if (session->phase == SESSION_DISCOVERING) {
        begin(recorder);
    } else if (session->phase == SESSION_LISTING && !count_captures(session).awaited) {
        announce(recorder);
    }
}

/* Running */

static void send_probe(void *context)
{
    struct recorder *recorder = context;
    probe_send(&recorder->probe);
}

static void hurry_discovery(void *context)
{
    struct recorder *recorder = context;
    discoverer_hurry(&recorder->discoverer);
}

/* The first interrupt begins the stop, and the second ends it. */
static void on_interrupt(void *context, UNUSED int signal)
{
    struct recorder *recorder = context;
    if (recorder->session.phase == SESSION_RECORDING)
        stop_after(&recorder->stop, 0);
    else
        loop_stop(recorder->session.loop);
}

static void on_identity(void *context, const struct api_answer *answer)
{
    struct recorder *recorder = context;
    struct session *session = &recorder->session;
    session->cluster = json_get_string(answer->problem ? NO_TEXT : answer->body, "metadata.uid");
    struct text recorded = session->writer
                               ? json_get_word(tape_extent(session->writer).header, "cluster")
                               : text_of(session->cluster);
    if (recorded.size && *session->cluster && !text_is(recorded, session->cluster)) {
        error_set(session->error, "%s is a recording of another cluster than %s",
                  session->options->output, session->config.server);
        session_give_up(session, OUTCOME_BAD_INPUT);
        return;
    }
    /* Without that proof, the revisions on the tape are not to be trusted. */
    if (!recorded.size)
        *session->cluster = '\0';
    discoverer_start(&recorder->discoverer);
}

static void on_version(void *context, const struct api_answer *answer)
{
    struct recorder *recorder = context;
    struct session *session = &recorder->session;
    if (answer->problem && answer->code != 403) {
        session_give_up_on_server(session, answer->problem);
        return;
    }
    session->kubernetes = json_get_string(answer->body, "gitVersion");
    api_send(session->client, "GET", "/api/v1/namespaces/kube-system", NO_TEXT, on_identity,
             recorder);
}

static bool prepare(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    const struct record_options *options = session->options;
    struct error *error = session->error;
    if (options->appends && options->redaction.anonymises && !options->redaction.key_file)
        return fail(error, "--append with --anonymise needs --key FILE, for the same pseudonyms");
    if (!filter_check(&options->filter, error))
        return false;
    if (!options->appends && !tape_check_new(options->output, error))
        return false;
    if (!kubeconfig_load(options->kubeconfig, options->context, &session->config, error))
        return false;
    session->client = api_client_new(session->loop, &session->config, "kubetape-recorder", error);
    if (!session->client || !opening_make_redactor(session))
        return false;
    if (options->appends && !opening_reopen_tape(session))
        return false;
    return !options->metrics || metrics_endpoint_start(&recorder->metrics, error);
}

static void recorder_free(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    discoverer_free(&recorder->discoverer);
    VECTOR_EACH (capture, &session->captures)
        capture_free(*capture);
    free(session->captures.items);
    map_clear(&session->problems, NULL);
    free(session->kubernetes);
    free(session->cluster);
    timer_stop(session->clock, &recorder->commit);
    stop_free(&recorder->stop);
    probe_free(&recorder->probe);
    metrics_endpoint_free(&recorder->metrics);
    opening_free_redactor(session);
    api_client_free(session->client);
    kubeconfig_free(&session->config);
    loop_free(session->loop);
}

static void connect_parts(struct recorder *recorder)
{
    static const struct capture_events events = {
        .on_settled = check_start, .needs_probe = send_probe, .needs_discovery = hurry_discovery};
    struct session *session = &recorder->session;
    session->capture_events = &events;
    session->context = recorder;
    recorder->probe = (struct probe){.session = session, .on_done = on_probe, .context = recorder};
    recorder->discoverer = (struct discoverer){.session = session, .probe = &recorder->probe};
    recorder->retention = (struct retention){.session = session};
    recorder->stop = (struct stop){
        .session = session, .probe = &recorder->probe, .discoverer = &recorder->discoverer};
    recorder->metrics =
        (struct metrics_endpoint){.session = session, .retention = &recorder->retention};
    recorder->commit = (struct timer){.fire = commit, .context = recorder};
}

enum outcome recorder_run(const struct record_options *options, struct error *error)
{
    struct recorder recorder = {.session = {.options = options, .error = error}};
    struct session *session = &recorder.session;
    session->loop = loop_new(error);
    if (!session->loop)
        return OUTCOME_INCONCLUSIVE;
    session->clock = loop_clock(session->loop);
    connect_parts(&recorder);
    if (prepare(&recorder)) {
        api_client_be_gentle(session->client,
                             options->rate > 0 ? options->rate : RECORD_DEFAULT_RATE);
        api_client_be_persistent(session->client);
        loop_on_interrupt(session->loop, on_interrupt, &recorder);
        loop_refresh(session->loop);
        api_send(session->client, "GET", "/version", NO_TEXT, on_version, &recorder);
        loop_run(session->loop);
    } else {
        session->outcome = OUTCOME_BAD_INPUT;
    }
    finish(&recorder);
    recorder_free(&recorder);
    return session->outcome;
}
