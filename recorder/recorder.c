/* The steps: ask what cluster this is, discover, probe, list everything, probe again, and write
 * that the starting state is whole. Each resource is watched from the moment that its list has
 * ended. */
#include "common/json/write.h"
#include "common/os/terminal.h"
#include "recorder/session.h"

#define COMMIT_PERIOD (100 * MILLISECOND)
/* When no list has moved for this long, the start goes ahead without those that are left. */
#define LIST_PATIENCE (15 * SECOND)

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

static void finish(struct session *session)
{
    progress_clear(&session->progress);
    keeper_free(session);
    if (session->has_start && session->has_begun) {
        stop_close_tape(session);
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

struct census {
    size_t awaited, followed, objects;
};

static struct census take_census(const struct session *session)
{
    struct census census = {0};
    const char *last_name = NULL;
    VECTOR_EACH (each, &session->captures) {
        const struct capture *capture = *each;
        census.awaited += capture->is_awaited;
        census.objects += capture->known.count;
        if (capture->has_listed && !string_equal(capture->name, last_name)) {
            census.followed++;
            last_name = capture->name;
        }
    }
    return census;
}

static void await_lists(struct session *session)
{
    struct census census = take_census(session);
    progress_tell(&session->progress, "listing: %zu objects so far, %zu resources to go",
                  census.objects, census.awaited);
    if (!census.awaited || session->clock->now - session->last_listed < LIST_PATIENCE)
        return;
    VECTOR_EACH (capture, &session->captures) {
        if ((*capture)->is_awaited)
            session_report(session, (*capture)->title, "its list has not come");
        (*capture)->is_awaited = false;
    }
    session_check_start(session);
}

static void commit(void *context)
{
    struct session *session = context;
    timer_after(session->clock, &session->commit, COMMIT_PERIOD);
    VECTOR_EACH (capture, &session->captures)
        capture_mark_progress(*capture);
    if (!tape_commit(session->writer, session_now(session), session->error))
        session_give_up(session, OUTCOME_INCONCLUSIVE);
    else if (session->is_announced)
        keeper_check(session);
    else
        await_lists(session);
}

static void write_start(struct session *session)
{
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
                                                 session->probe.newest_list, buffer_text(&json)});
    session->has_start = true;
}

static void announce(struct session *session)
{
    struct census census = take_census(session);
    if (!census.followed) {
        session_give_up_on_server(session, "no resource could be listed");
        return;
    }
    bool is_new = !session->has_start;
    if (is_new)
        write_start(session);
    if (!tape_commit(session->writer, session_now(session), session->error)) {
        session->has_start = !is_new;
        session_give_up(session, OUTCOME_INCONCLUSIVE);
        return;
    }
    session->is_announced = true;
    session->began = session->clock->now;
    progress_clear(&session->progress);
    if (is_new)
        redactor_warn_of_unused(session->redactor);
    terminal_tell("recording %zu resource%s of %s to %s, %s from %zu object%s", census.followed,
                  noun_ending((long long)census.followed), session->config.server,
                  session->options->output, is_new ? "starting" : "going on", census.objects,
                  noun_ending((long long)census.objects));
    if (session->options->duration)
        stop_after(session, session->options->duration);
    probe_repeat(session);
    /* A definition may have come while the lists were being made. */
    if (is_new && session->roster.has_news)
        roster_hurry(session);
}

void session_check_start(struct session *session)
{
    if (session->has_begun && !session->is_announced && !take_census(session).awaited)
        probe_send(session);
}

static void begin(struct session *session)
{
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
    session->has_begun = true;
    commit(session);
    if (!take_census(session).awaited)
        announce(session);
}

void session_on_probe(struct session *session)
{
    if (session->stop.phase == STOP_PROBING) {
        stop_drain(session);
    } else if (!session->has_begun) {
        begin(session);
    } else if (!session->is_announced && !take_census(session).awaited) {
        announce(session);
    }
}

/* Running */

static void on_identity(void *context, const struct api_answer *answer)
{
    struct session *session = context;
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
    roster_start(session);
}

static void on_version(void *context, const struct api_answer *answer)
{
    struct session *session = context;
    if (answer->problem && answer->code != 403) {
        session_give_up_on_server(session, answer->problem);
        return;
    }
    session->kubernetes = json_get_string(answer->body, "gitVersion");
    api_send(session->client, "GET", "/api/v1/namespaces/kube-system", NO_TEXT, on_identity,
             session);
}

static bool prepare(struct session *session)
{
    const struct record_options *options = session->options;
    struct error *error = session->error;
    if (options->appends && options->redaction.anonymises && !options->redaction.key_file)
        return fail(error, "--append with --anonymise needs --key FILE, for the same pseudonyms");
    return filter_check(&options->filter, error) &&
           (options->appends || tape_check_new(options->output, error)) &&
           kubeconfig_load(options->kubeconfig, options->context, &session->config, error) &&
           (session->client =
                api_client_new(session->loop, &session->config, "kubetape-recorder", error)) &&
           session_make_redactor(session) && (!options->appends || session_reopen_tape(session)) &&
           (!options->metrics || metrics_start(session));
}

static void session_free(struct session *session)
{
    roster_free(session);
    VECTOR_EACH (capture, &session->captures)
        capture_free(*capture);
    free(session->captures.items);
    map_clear(&session->problems, NULL);
    free(session->kubernetes);
    free(session->cluster);
    timer_stop(session->clock, &session->commit);
    timer_stop(session->clock, &session->stop.next);
    timer_stop(session->clock, &session->probe.next);
    http_server_free(session->metrics);
    session_free_redactor(session);
    api_client_free(session->client);
    kubeconfig_free(&session->config);
    loop_free(session->loop);
}

enum outcome recorder_run(const struct record_options *options, struct error *error)
{
    struct session session = {.options = options,
                              .loop = loop_new(error),
                              .commit = {.fire = commit, .context = &session},
                              .error = error};
    if (!session.loop)
        return OUTCOME_INCONCLUSIVE;
    session.clock = loop_clock(session.loop);
    if (prepare(&session)) {
        api_client_be_gentle(session.client,
                             options->rate > 0 ? options->rate : RECORD_DEFAULT_RATE);
        api_client_be_persistent(session.client);
        loop_on_interrupt(session.loop, stop_on_interrupt, &session);
        loop_refresh(session.loop);
        api_send(session.client, "GET", "/version", NO_TEXT, on_version, &session);
        loop_run(session.loop);
    } else {
        session.outcome = OUTCOME_BAD_INPUT;
    }
    finish(&session);
    session_free(&session);
    return session.outcome;
}
