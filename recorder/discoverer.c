#include "recorder/discoverer.h"

#include "common/json/write.h"
#include "common/kube/gaps.h"
#include "common/kube/names.h"
#include "recorder/opening.h"
#include "recorder/problems.h"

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
    if (session->phase >= SESSION_LISTING) {
        capture_start(capture, reason);
    } else {
        capture->gap_reason = reason;
        capture->is_retired = false;
    }
}

static void add_captures(struct discoverer *discoverer, struct discovered resource)
{
    struct session *session = discoverer->session;
    struct text entry = text_of(resource.entry);
    const char *namespaces = session->options->filter.namespaces;
    AUTO_BUFFER declaration = {0};
    json_write(&declaration, "{'apiVersion':%s,'resource':%.*s}", resource.api_version,
               TEXT_ARG(entry));
    struct text rest = text_of(json_get_bool(entry, "namespaced") ? namespaces : NULL);
    do {
        tape_add_stream(session->writer, session_now(session), resource.api_version, entry);
        struct capture *capture = capture_new(session, buffer_text(&declaration));
        capture->whole_until = discoverer->last_asked_at;
        follow(capture, session->has_start ? GAP_NEW : GAP_LATE);
        text_cut(&rest, ',');
    } while (rest.size);
}

/* One version of a resource is followed for as long as it is served. */
static void offer(struct discoverer *discoverer, struct discovered resource)
{
    struct session *session = discoverer->session;
    AUTO_FREE char *name = discovered_name(resource);
    bool is_declared = false, has_other = false;
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (!string_equal(capture->name, name) || capture->is_retired ||
            capture_follows(capture, resource))
            continue;
        capture->missing_since = 0;
        if (string_equal(capture->resource.api_version, resource.api_version))
            capture_retire(capture, discoverer->asked_at,
                           "it was defined again with another kind or scope");
        else if (capture->refusal == 404)
            capture_retire(capture, discoverer->asked_at, "its version was no longer served");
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
        add_captures(discoverer, resource);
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

static void note_broken_groups(struct discoverer *discoverer, const struct discovery *discovery)
{
    struct session *session = discoverer->session;
    MAP_EACH (problem, &session->problems) {
        AUTO_FREE char *title = text_copy(problem->key);
        if ((strchr(title, '/') || string_equal(title, "v1")) &&
            !is_broken(&discovery->broken, title))
            problem_resolve(session, title);
    }
    /* With --resources, all that is wanted has been found. */
    if (session->options->filter.resources)
        return;
    VECTOR_EACH (line, &discovery->broken) {
        AUTO_FREE char *name = broken_name(*line);
        if (!map_get(&session->problems, text_of(name)))
            discoverer->pause = SHORTEST_PAUSE;
        problem_report(session, name, *line + strlen(name) + strlen(": "));
    }
}

static void reconcile(struct discoverer *discoverer, const struct discovery *discovery)
{
    struct session *session = discoverer->session;
    nanoseconds now = session_now(session);
    note_broken_groups(discoverer, discovery);
    VECTOR_EACH (capture, &session->captures)
        if (!(*capture)->missing_since)
            (*capture)->missing_since = now;
    VECTOR_EACH (resource, &discovery->resources)
        if (filter_wants(&session->options->filter, *resource) &&
            !is_alias(session, discovery, *resource))
            offer(discoverer, *resource);
    VECTOR_EACH (each, &session->captures) {
        struct capture *capture = *each;
        if (capture->missing_since && capture->refusal == 404 && !capture->is_retired &&
            !is_broken(&discovery->broken, capture->resource.api_version) &&
            (is_undefined(session, capture) || now - capture->missing_since >= LONGEST_ABSENCE))
            capture_retire(capture, discoverer->asked_at, GAP_REMOVED);
    }
    discoverer->last_asked_at = discoverer->asked_at;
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
    return opening_start_tape(session);
}

static void on_discovery(void *context, const struct discovery *discovery);

static void ask(struct discoverer *discoverer, bool is_hurried)
{
    struct session *session = discoverer->session;
    discoverer->is_stale = false;
    discoverer->is_hurried = is_hurried;
    discoverer->asked_at = session_now(session);
    discoverer->run = discovery_start(session->client, on_discovery, discoverer);
    discovery_set_timeout(discoverer->run, is_hurried ? SHORT_PATIENCE : LONG_PATIENCE);
}

/* Whether a group that was given too little time may have what --resources names. */
static bool was_too_hasty(const struct discoverer *discoverer, const struct discovery *discovery)
{
    const struct session *session = discoverer->session;
    struct error ignored;
    return !session->writer && discoverer->is_hurried && discovery->broken.count &&
           !filter_check_resources(&session->options->filter, discovery->resources.items,
                                   discovery->resources.count, &ignored);
}

static void on_discovery(void *context, const struct discovery *discovery)
{
    struct discoverer *discoverer = context;
    struct session *session = discoverer->session;
    discoverer->run = NULL;
    if (was_too_hasty(discoverer, discovery)) {
        ask(discoverer, false);
        return;
    }
    if (session->phase == SESSION_DISCOVERING && !accept_first(session, discovery))
        return;
    if (!discovery->problem)
        reconcile(discoverer, discovery);
    probe_send(discoverer->probe);
    nanoseconds *pause = &discoverer->pause;
    *pause = discoverer->is_stale ? SHORTEST_PAUSE : MIN(PAUSE_GROWTH * *pause, LONGEST_PAUSE);
    timer_after(session->clock, &discoverer->next, *pause);
}

static void discover(void *context)
{
    struct discoverer *discoverer = context;
    struct session *session = discoverer->session;
    /* The first probe may take its time, and all captures are to start together. */
    if (session->phase == SESSION_DISCOVERING && discoverer->probe->call) {
        timer_after(session->clock, &discoverer->next, SECOND);
        return;
    }
    ask(discoverer, discoverer->is_stale);
}

void discoverer_start(struct discoverer *discoverer)
{
    struct session *session = discoverer->session;
    discoverer->next = (struct timer){.fire = discover, .context = discoverer};
    discoverer->pause = LONGEST_PAUSE;
    discoverer->last_asked_at =
        session->writer ? tape_extent(session->writer).end : session_now(session);
    ask(discoverer, true);
}

void discoverer_hurry(struct discoverer *discoverer)
{
    struct session *session = discoverer->session;
    struct timer *next = &discoverer->next;
    discoverer->pause = SHORTEST_PAUSE;
    discoverer->is_stale = true;
    bool is_leisurely = discoverer->run && !discoverer->is_hurried;
    if (is_leisurely) {
        discovery_cancel(discoverer->run);
        discoverer->run = NULL;
    }
    if (is_leisurely || (timer_is_set(next) && next->due > session->clock->now + SHORTEST_PAUSE))
        timer_after(session->clock, next, SHORTEST_PAUSE);
}

bool discoverer_is_behind(const struct discoverer *discoverer)
{
    return discoverer->is_stale || (discoverer->run && discoverer->is_hurried);
}

void discoverer_free(struct discoverer *discoverer)
{
    struct session *session = discoverer->session;
    discovery_cancel(discoverer->run);
    timer_stop(session->clock, &discoverer->next);
}
