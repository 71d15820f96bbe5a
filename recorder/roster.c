/* Keeps the captures in step with what the server offers. It asks now and then, and soon after a
 * definition has changed; then less and less often, as discovery lags behind definitions. */
#include "common/json/write.h"
#include "common/kube/names.h"
#include "recorder/session.h"

#define SHORTEST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (5 * MINUTE)
/* A server that is starting hides its custom resources for less than this. */
#define LONGEST_ABSENCE MINUTE
enum { PAUSE_GROWTH = 6 };
/* How long a silent group holds up the start, or the news of a definition. */
#define SHORT_PATIENCE (3 * SECOND)
/* At other times it gets `defaultTimeout` of client-go's discovery/discovery_client.go. */
#define LONG_PATIENCE (32 * SECOND)

/* Two groups show objects that another group has too. */
static bool is_alias(const struct session *session, const struct discovery *discovery,
                     struct discovered resource)
{
    if (!text_in_list(name_group(text_of(resource.api_version)), "extensions,events.k8s.io"))
        return false;
    const struct object_filter *filter = &session->options->filter;
    VECTOR_EACH (other, &discovery->resources)
        if (text_in_list(name_group(text_of(other->api_version)),
                         ",apps,networking.k8s.io,policy") &&
            discovered_is_among(*other, json_get_word(text_of(resource.entry), "name")) &&
            filter_wants(filter, *other))
            return true;
    return false;
}

static void follow(struct capture *capture, const char *reason)
{
    struct session *session = capture->session;
    capture->missing_since = 0;
    if (session->has_begun) {
        capture_start(capture, reason);
    } else {
        capture->gap_reason = reason;
        capture->is_retired = false;
    }
}

static void add_captures(struct session *session, struct discovered resource)
{
    struct text entry = text_of(resource.entry);
    const char *namespaces = session->options->filter.namespaces;
    AUTO_BUFFER declaration = {0};
    json_write(&declaration, "{'apiVersion':%s,'resource':%.*s}", resource.api_version,
               TEXT_ARG(entry));
    struct text rest = text_of(json_get_bool(entry, "namespaced") ? namespaces : NULL);
    do {
        tape_add_stream(session->writer, session_now(session), resource.api_version, entry);
        struct capture *capture = capture_new(session, buffer_text(&declaration));
        capture->whole_until = session->roster.last_asked_at;
        follow(capture, session->has_start ? GAP_NEW : GAP_LATE);
        text_cut(&rest, ',');
    } while (rest.size);
}

/* One version of a resource is followed for as long as it is served. */
static void offer(struct session *session, struct discovered resource)
{
    AUTO_FREE char *name = discovered_name(resource);
    bool is_declared = false, has_other = false;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (!string_equal(capture->name, name) || capture->is_retired ||
            capture_follows(capture, resource))
            continue;
        capture->missing_since = 0;
        if (string_equal(capture->resource.api_version, resource.api_version))
            capture_retire(capture, "it was defined again with another kind or scope");
        else if (capture->refusal == 404)
            capture_retire(capture, "its version was no longer served");
        else
            has_other = true;
    }
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (has_other || !capture_follows(capture, resource))
            continue;
        is_declared = true;
        capture->missing_since = 0;
        if (capture->is_retired)
            follow(capture, GAP_NEW);
        else if (capture->refusal == 404 ||
                 (capture->refusal && session->clock->now - capture->refused_at >= LONGEST_PAUSE))
            follow(capture, GAP_REFUSED);
    }
    if (!is_declared && !has_other)
        add_captures(session, resource);
}

static bool is_undefined(const struct session *session, const struct capture *capture)
{
    VECTOR_EACH (other, &session->captures)
        if (string_equal((*other)->kind, "CustomResourceDefinition") && capture_is_current(*other))
            return !capture_knows(*other, capture->name);
    return false;
}

/* Of "GROUP/VERSION: why". The caller frees it. */
static char *broken_name(const char *line)
{
    return text_copy((struct text){line, strcspn(line, ":")});
}

static bool is_broken(const string_list *broken, const char *api_version)
{
    VECTOR_EACH (line, broken) {
        AUTO_FREE char *name = broken_name(*line);
        if (string_equal(name, api_version))
            return true;
    }
    return false;
}

static void note_broken_groups(struct session *session, const struct discovery *discovery)
{
    MAP_EACH (problem, &session->problems) {
        AUTO_FREE char *title = text_copy(problem->key);
        if ((strchr(title, '/') || string_equal(title, "v1")) &&
            !is_broken(&discovery->broken, title))
            session_recover(session, title);
    }
    /* With --resources, all that is wanted has been found. */
    if (session->options->filter.resources)
        return;
    VECTOR_EACH (line, &discovery->broken) {
        AUTO_FREE char *name = broken_name(*line);
        if (!map_get(&session->problems, text_of(name)))
            session->roster.pause = SHORTEST_PAUSE;
        session_report(session, name, *line + strlen(name) + strlen(": "));
    }
}

static void reconcile(struct session *session, const struct discovery *discovery)
{
    nanoseconds now = session_now(session);
    note_broken_groups(session, discovery);
    VECTOR_EACH (capture, &session->captures)
        if (!(*capture)->missing_since)
            (*capture)->missing_since = now;
    VECTOR_EACH (resource, &discovery->resources)
        if (filter_wants(&session->options->filter, *resource) &&
            !is_alias(session, discovery, *resource))
            offer(session, *resource);
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (capture->missing_since && capture->refusal == 404 && !capture->is_retired &&
            !is_broken(&discovery->broken, capture->resource.api_version) &&
            (is_undefined(session, capture) || now - capture->missing_since >= LONGEST_ABSENCE))
            capture_retire(capture, GAP_REMOVED);
    }
    session->roster.last_asked_at = session->roster.asked_at;
}

static bool accept_first(struct session *session, const struct discovery *discovery)
{
    if (discovery->problem || !discovery->resources.count) {
        session_give_up_on_server(session, discovery->problem        ? discovery->problem
                                           : discovery->broken.count ? discovery->broken.items[0]
                                                                     : "it has nothing to watch");
        return false;
    }
    /* What an earlier run found may have been removed since. */
    if (!session->is_continued &&
        !filter_check_resources(&session->options->filter, discovery->resources.items,
                                discovery->resources.count, session->error)) {
        if (discovery->broken.count)
            error_prefix(session->error, "discovery failed for %s", discovery->broken.items[0]);
        session_give_up(session, OUTCOME_BAD_INPUT);
        return false;
    }
    return session_open_tape(session);
}

static void on_discovery(void *context, const struct discovery *discovery);

static void ask(struct session *session, bool is_hurried)
{
    session->roster.is_stale = false;
    session->roster.is_hurried = is_hurried;
    session->roster.asked_at = session_now(session);
    session->roster.run = discovery_start(session->client, on_discovery, session);
    discovery_set_patience(session->roster.run, is_hurried ? SHORT_PATIENCE : LONG_PATIENCE);
}

/* Whether a group that was given too little time may have what --resources names. */
static bool was_too_hasty(const struct session *session, const struct discovery *discovery)
{
    struct error ignored;
    return !session->writer && session->roster.is_hurried && discovery->broken.count &&
           !filter_check_resources(&session->options->filter, discovery->resources.items,
                                   discovery->resources.count, &ignored);
}

static void on_discovery(void *context, const struct discovery *discovery)
{
    struct session *session = context;
    session->roster.run = NULL;
    if (was_too_hasty(session, discovery)) {
        ask(session, false);
        return;
    }
    if (!session->has_begun && !accept_first(session, discovery))
        return;
    if (!discovery->problem)
        reconcile(session, discovery);
    probe_send(session);
    nanoseconds *pause = &session->roster.pause;
    *pause = session->roster.is_stale ? SHORTEST_PAUSE : MIN(PAUSE_GROWTH * *pause, LONGEST_PAUSE);
    timer_after(session->clock, &session->roster.next, *pause);
}

static void discover(void *context)
{
    struct session *session = context;
    /* The first probe may take its time, and all captures are to start together. */
    if (!session->has_begun && session->probe.call) {
        timer_after(session->clock, &session->roster.next, SECOND);
        return;
    }
    ask(session, session->roster.is_stale);
}

void roster_start(struct session *session)
{
    session->roster.next = (struct timer){.fire = discover, .context = session};
    session->roster.pause = LONGEST_PAUSE;
    session->roster.last_asked_at =
        session->writer ? tape_extent(session->writer).end : session_now(session);
    ask(session, true);
}

void roster_hurry(struct session *session)
{
    struct timer *next = &session->roster.next;
    session->roster.pause = SHORTEST_PAUSE;
    session->roster.is_stale = true;
    bool is_leisurely = session->roster.run && !session->roster.is_hurried;
    if (is_leisurely) {
        discovery_cancel(session->roster.run);
        session->roster.run = NULL;
    }
    if (is_leisurely || (timer_is_set(next) && next->due > session->clock->now + SHORTEST_PAUSE))
        timer_after(session->clock, next, SHORTEST_PAUSE);
}

bool roster_is_behind(const struct session *session)
{
    return session->roster.is_stale || (session->roster.run && session->roster.is_hurried);
}

void roster_free(struct session *session)
{
    discovery_cancel(session->roster.run);
    timer_stop(session->clock, &session->roster.next);
}
