#include "common/kube/reflector.h"

#include "common/base/encoding.h"
#include "common/base/random.h"

#include <assert.h>

enum { PAGE = 500, MOST_CHECKPOINTS = 32, MOST_FAILURES_WHILE_FINISHING = 4 };
#define FIRST_BACKOFF (200 * MILLISECOND)
#define LONGEST_BACKOFF (15 * SECOND)
#define STEADY_AFTER SECOND
#define FINISH_POLL (50 * MILLISECOND)
/* A watch that has had bytes so recently needs no witness. */
#define QUIET_AFTER (250 * MILLISECOND)

struct reflector {
    struct api_client *client;
    char *path; /* ends in "?" or "&" */
    const struct reflector_events *events;
    void *context;
    struct api_call *call;
    struct timer next_step, steady;
    char *version; /* the last one seen */
    char *page;    /* the token that continues a list */
    bool must_list, pins_lists, has_failed, has_stopped;
    bool lists_at_once; /* the next list has no pages */
    int failures;       /* in a row, since it began to finish */
    nanoseconds backoff, asked_at, list_asked_at;

    nanoseconds whole_until;
    VECTOR(struct checkpoint) checkpoints; /* that are yet to be passed, the oldest first */
    struct api_call *inquiry;              /* for one more */
    nanoseconds inquired_at;

    nanoseconds goal; /* once it is to finish */
    struct timer finish;
    struct api_call *witness;
    nanoseconds witness_asked_at;
    bool has_expired_witness;
};

static void step(void *context);

static nanoseconds now(const struct reflector *reflector)
{
    return api_client_clock(reflector->client)->now;
}

static void dismiss_witness(struct reflector *reflector)
{
    api_cancel(reflector->witness);
    reflector->witness = NULL;
}

void reflector_stop(struct reflector *reflector)
{
    struct timer *timers[] = {&reflector->next_step, &reflector->steady, &reflector->finish};
    ARRAY_EACH (timer, timers)
        timer_stop(api_client_clock(reflector->client), *timer);
    dismiss_witness(reflector);
    api_cancel(reflector->call);
    api_cancel(reflector->inquiry);
    reflector->call = NULL;
    reflector->inquiry = NULL;
    reflector->has_stopped = true;
}

/* Checkpoints */

static void pass_checkpoints(struct reflector *reflector)
{
    int64_t revision;
    if (!reflector->checkpoints.count || reflector->must_list || reflector->has_stopped ||
        !text_to_integer(text_of(reflector->version), &revision))
        return;
    while (reflector->checkpoints.count && reflector->checkpoints.items[0].revision <= revision) {
        reflector->whole_until = MAX(reflector->whole_until, reflector->checkpoints.items[0].time);
        VECTOR_REMOVE(&reflector->checkpoints, 0);
    }
}

void reflector_add_checkpoint(struct reflector *reflector, struct checkpoint checkpoint)
{
    if (reflector->checkpoints.count == MOST_CHECKPOINTS)
        VECTOR_REMOVE(&reflector->checkpoints, 0);
    VECTOR_PUSH(&reflector->checkpoints, checkpoint);
    pass_checkpoints(reflector);
}

static void on_checkpoint(void *context, const struct api_answer *answer)
{
    struct reflector *reflector = context;
    reflector->inquiry = NULL;
    struct checkpoint checkpoint = {.time = reflector->inquired_at};
    struct text version = json_get_word(answer->body, "metadata.resourceVersion");
    if (!answer->problem && text_to_integer(version, &checkpoint.revision) && checkpoint.revision)
        reflector_add_checkpoint(reflector, checkpoint);
}

void reflector_ask_for_checkpoint(struct reflector *reflector)
{
    if (reflector->inquiry || reflector->must_list || reflector->has_stopped)
        return;
    /* With a selector, the server might read the whole collection to find one object. */
    AUTO_FREE char *path =
        string_format("%.*s?limit=1", (int)strcspn(reflector->path, "?"), reflector->path);
    reflector->inquired_at = now(reflector);
    reflector->inquiry =
        api_send(reflector->client, "GET", path, NO_TEXT, on_checkpoint, reflector);
}

nanoseconds reflector_whole_until(const struct reflector *reflector)
{
    return reflector->whole_until;
}

/* Listing and watching */

static void step_after(struct reflector *reflector, nanoseconds delay)
{
    timer_after(api_client_clock(reflector->client), &reflector->next_step, delay);
}

static void back_off(struct reflector *reflector, nanoseconds at_least)
{
    reflector->backoff = MIN(MAX(2 * reflector->backoff, FIRST_BACKOFF), LONGEST_BACKOFF);
    double jitter = 0.5 + random_fraction(random_entropy()) / 2;
    step_after(reflector, MAX((nanoseconds)((double)reflector->backoff * jitter), at_least));
}

static void report_failure(struct reflector *reflector, const struct api_answer *answer)
{
    reflector->has_failed = true;
    reflector->failures++;
    if (!reflector->events->on_failure || reflector->events->on_failure(reflector->context, answer))
        back_off(reflector, answer->retry_after);
    else
        reflector_stop(reflector);
}

static void on_page(void *context, const struct api_answer *answer)
{
    struct reflector *reflector = context;
    const struct reflector_events *events = reflector->events;
    reflector->call = NULL;
    /* As client-go's pager does: the next token might expire just like this one. */
    if (answer->code == 410 && *reflector->page) {
        string_replace(&reflector->page, string_copy(""));
        reflector->lists_at_once = true;
        step_after(reflector, 0);
        return;
    }
    reflector->lists_at_once = false;
    if (answer->problem) {
        report_failure(reflector, answer);
        return;
    }
    if (!*reflector->page && events->on_list_start)
        events->on_list_start(reflector->context);
    JSON_ELEMENTS (item, json_get(answer->body, "items"))
        if (events->on_item && !reflector->has_stopped)
            events->on_item(reflector->context, item.value);
    if (reflector->has_stopped)
        return;
    struct text metadata = json_get(answer->body, "metadata");
    string_replace(&reflector->page, json_get_string(metadata, "continue"));
    string_replace(&reflector->version, json_get_string(metadata, "resourceVersion"));
    reflector->must_list = *reflector->page;
    reflector->has_failed = false;
    reflector->failures = 0;
    step_after(reflector, 0);
    if (reflector->must_list)
        return;
    if (!reflector->pins_lists)
        reflector->whole_until = reflector->list_asked_at;
    pass_checkpoints(reflector);
    if (events->on_list_end)
        events->on_list_end(reflector->context, text_of(reflector->version));
}

static void on_event(void *context, struct text type, struct text object)
{
    struct reflector *reflector = context;
    dismiss_witness(reflector);
    reflector->backoff = 0;
    reflector->failures = 0;
    string_replace(&reflector->version, json_get_string(object, "metadata.resourceVersion"));
    if (text_in_list(type, "ADDED,MODIFIED,DELETED") && reflector->events->on_event)
        reflector->events->on_event(reflector->context, type, object);
    else if (text_is(type, "BOOKMARK") && reflector->events->on_bookmark)
        reflector->events->on_bookmark(reflector->context, text_of(reflector->version));
    pass_checkpoints(reflector);
}

static void check_steady(void *context)
{
    struct reflector *reflector = context;
    if (!api_is_watching(reflector->call))
        timer_after(api_client_clock(reflector->client), &reflector->steady, STEADY_AFTER);
    else if (reflector->events->on_steady)
        reflector->events->on_steady(reflector->context);
}

static void on_watch_end(void *context, const struct api_answer *answer)
{
    struct reflector *reflector = context;
    reflector->call = NULL;
    reflector->has_failed = false;
    timer_stop(api_client_clock(reflector->client), &reflector->steady);
    if (now(reflector) - reflector->asked_at > LONGEST_BACKOFF)
        reflector->backoff = 0;
    /* The history has moved on, or the server has lost some and is behind us, or it names no
     * versions, so that another watch would skip what happened in between. */
    struct text causes = json_get(answer->body, "details.causes");
    reflector->must_list = answer->code == 410 || !*reflector->version ||
                           json_find(causes, "reason", "ResourceVersionTooLarge").size;
    if (reflector->must_list)
        dismiss_witness(reflector);
    if (answer->problem && answer->code != 410)
        report_failure(reflector, answer);
    else
        back_off(reflector, 0);
}

static void add_parameter(struct buffer *path, const char *name, const char *value)
{
    if (*value) {
        bool is_first = text_ends(buffer_text(path), "?") || text_ends(buffer_text(path), "&");
        buffer_printf(path, "%s%s=", is_first ? "" : "&", name);
        url_encode(path, text_of(value));
    }
}

static void start_list(struct reflector *reflector)
{
    AUTO_BUFFER path = {0};
    buffer_add(&path, reflector->path);
    if (!reflector->lists_at_once)
        buffer_printf(&path, "limit=%d", PAGE);
    add_parameter(&path, "continue", reflector->page);
    if ((reflector->pins_lists || string_equal(reflector->version, "0")) && !*reflector->page)
        add_parameter(&path, "resourceVersion", reflector->version);
    if (!*reflector->page)
        reflector->list_asked_at = now(reflector);
    reflector->call = api_send(reflector->client, "GET", path.data, NO_TEXT, on_page, reflector);
}

static struct api_call *start_watch(struct reflector *reflector, int seconds, api_on_event *on_each,
                                    api_on_answer *on_end)
{
    AUTO_BUFFER path = {0};
    buffer_printf(&path, "%swatch=true&allowWatchBookmarks=true&timeoutSeconds=%d", reflector->path,
                  seconds);
    add_parameter(&path, "resourceVersion", reflector->version);
    return api_watch(reflector->client, path.data, on_each, on_end, reflector);
}

static void step(void *context)
{
    struct reflector *reflector = context;
    reflector->asked_at = now(reflector);
    if (reflector->must_list) {
        start_list(reflector);
        return;
    }
    /* Spread out, so that the watches do not all come back at once. */
    int seconds = 300 + (int)(random_entropy() % 300);
    reflector->call = start_watch(reflector, seconds, on_event, on_watch_end);
    timer_after(api_client_clock(reflector->client), &reflector->steady, STEADY_AFTER);
}

/* Finishing */

/* Both watches have the same events in the same order, so either can go on for the other. */
static void on_witness_event(void *context, struct text type, struct text object)
{
    struct reflector *reflector = context;
    timer_stop(api_client_clock(reflector->client), &reflector->next_step);
    api_cancel(reflector->call);
    reflector->call = reflector->witness;
    reflector->witness = NULL;
    api_redirect(reflector->call, on_event, on_watch_end);
    on_event(reflector, type, object);
}

/* The version of a quiet collection may be older than the history. Its watch is then believed if
 * it has stayed silent on a connection that has answered twice since the goal. */
static void on_witness_expired(struct reflector *reflector)
{
    if (!api_is_watching(reflector->call))
        return; /* the watch will be told the same */
    if (!api_is_multiplexed(reflector->call)) {
        api_cancel(reflector->call);
        on_watch_end(reflector, &(struct api_answer){.code = 410});
    } else if (reflector->has_expired_witness &&
               api_last_input(reflector->call) < reflector->witness_asked_at - QUIET_AFTER) {
        reflector->whole_until = reflector->witness_asked_at;
    }
    reflector->has_expired_witness = true;
}

static void on_witness_end(void *context, const struct api_answer *answer)
{
    struct reflector *reflector = context;
    reflector->witness = NULL;
    /* A server that could not send the head in time may have had no time for events either. */
    if (!answer->problem && !answer->has_stray_bytes && answer->open_for >= SECOND / 2)
        reflector->whole_until = reflector->witness_asked_at;
    else if (answer->code == 410)
        on_witness_expired(reflector);
}

static bool has_checkpoint_for_goal(const struct reflector *reflector)
{
    size_t count = reflector->checkpoints.count;
    return count && reflector->checkpoints.items[count - 1].time >= reflector->goal;
}

static bool needs_witness(const struct reflector *reflector)
{
    return !reflector->witness && !reflector->must_list && reflector->call && *reflector->version &&
           now(reflector) - api_last_input(reflector->call) >= QUIET_AFTER &&
           now(reflector) - reflector->witness_asked_at >= SECOND;
}

static void go_on_finishing(void *context)
{
    struct reflector *reflector = context;
    if (reflector->whole_until >= reflector->goal ||
        reflector->failures >= MOST_FAILURES_WHILE_FINISHING) {
        reflector_stop(reflector);
        return;
    }
    timer_after(api_client_clock(reflector->client), &reflector->finish, FINISH_POLL);
    bool has_just_asked = reflector->inquired_at >= MAX(reflector->goal, now(reflector) - SECOND);
    if (!has_checkpoint_for_goal(reflector) && !has_just_asked)
        reflector_ask_for_checkpoint(reflector);
    if (needs_witness(reflector)) {
        reflector->witness_asked_at = now(reflector);
        reflector->witness = start_watch(reflector, 1, on_witness_event, on_witness_end);
    }
}

void reflector_finish(struct reflector *reflector, nanoseconds time)
{
    assert(time <= now(reflector));
    if (reflector->has_stopped)
        return;
    reflector->goal = time;
    reflector->failures = 0;
    reflector->backoff = 0;
    if (timer_is_set(&reflector->next_step))
        step_after(reflector, 0);
    timer_after(api_client_clock(reflector->client), &reflector->finish, 0);
}

bool reflector_has_stopped(const struct reflector *reflector)
{
    return reflector->has_stopped;
}

struct reflector *reflector_new(struct api_client *client, const char *path,
                                const struct reflector_events *events, void *context)
{
    struct reflector *reflector = NEW(struct reflector);
    *reflector = (struct reflector){
        .client = client,
        .path = string_format("%s%c", path, strchr(path, '?') ? '&' : '?'),
        .events = events,
        .context = context,
        .next_step = {.fire = step, .context = reflector},
        .steady = {.fire = check_steady, .context = reflector},
        .version = string_copy(""),
        .page = string_copy(""),
        .must_list = true,
        .whole_until = -NEVER,
        .inquired_at = -NEVER,
        .finish = {.fire = go_on_finishing, .context = reflector},
        .witness_asked_at = -NEVER,
    };
    step_after(reflector, 0);
    return reflector;
}

void reflector_resume(struct reflector *reflector, const char *resource_version)
{
    string_replace(&reflector->version, string_copy(resource_version));
    reflector->must_list = false;
    reflector->has_failed = true;
}

bool reflector_is_current(const struct reflector *reflector)
{
    return !reflector->must_list && (!reflector->has_failed || api_is_watching(reflector->call));
}

void reflector_pin_lists(struct reflector *reflector)
{
    reflector->pins_lists = true;
}

void reflector_free(struct reflector *reflector)
{
    if (!reflector)
        return;
    reflector_stop(reflector);
    free(reflector->checkpoints.items);
    free(reflector->path);
    free(reflector->version);
    free(reflector->page);
    free(reflector);
}

void reflector_start_from_any_state(struct reflector *reflector)
{
    string_replace(&reflector->version, string_copy("0"));
}
