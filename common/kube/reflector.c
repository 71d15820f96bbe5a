#include "common/kube/reflector.h"

#include "common/encoding.h"
#include "common/random.h"

enum { PAGE = 500 };
#define FIRST_BACKOFF (200 * MILLISECOND)
#define LONGEST_BACKOFF (15 * SECOND)
#define STEADY_AFTER SECOND

struct reflector {
    struct api_client *client;
    char *path; /* ends in "?" or "&" */
    const struct reflector_events *events;
    void *context;
    struct api_call *call;
    struct timer next_step, steady;
    char *version; /* the last one seen */
    char *page;    /* the token that continues a list */
    bool must_list, pins_lists, has_failed;
    nanoseconds backoff, asked_at;
};

static void step(void *context);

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
    if (!reflector->events->on_failure || reflector->events->on_failure(reflector->context, answer))
        back_off(reflector, answer->retry_after);
}

static void on_page(void *context, const struct api_answer *answer)
{
    struct reflector *reflector = context;
    const struct reflector_events *events = reflector->events;
    reflector->call = NULL;
    if (answer->problem) {
        if (answer->code == 410)
            string_replace(&reflector->page, string_copy(""));
        report_failure(reflector, answer);
        return;
    }
    if (!*reflector->page && events->on_list_start)
        events->on_list_start(reflector->context);
    if (events->on_item)
        JSON_ELEMENTS (item, json_get(answer->body, "items"))
            events->on_item(reflector->context, item.value);
    struct text metadata = json_get(answer->body, "metadata");
    string_replace(&reflector->page, json_get_string(metadata, "continue"));
    string_replace(&reflector->version, json_get_string(metadata, "resourceVersion"));
    reflector->must_list = *reflector->page;
    reflector->has_failed = false;
    if (!reflector->must_list && events->on_list_end)
        events->on_list_end(reflector->context, text_of(reflector->version));
    step_after(reflector, 0);
}

static void on_event(void *context, struct text type, struct text object)
{
    struct reflector *reflector = context;
    reflector->backoff = 0;
    string_replace(&reflector->version, json_get_string(object, "metadata.resourceVersion"));
    if (text_in_list(type, "ADDED,MODIFIED,DELETED") && reflector->events->on_event)
        reflector->events->on_event(reflector->context, type, object);
    else if (text_is(type, "BOOKMARK") && reflector->events->on_bookmark)
        reflector->events->on_bookmark(reflector->context, text_of(reflector->version));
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
    if (api_client_clock(reflector->client)->now - reflector->asked_at > LONGEST_BACKOFF)
        reflector->backoff = 0;
    /* The history has moved on, or the server has lost some and is behind us, or it names no
     * versions, so that another watch would skip what happened in between. */
    struct text causes = json_get(answer->body, "details.causes");
    reflector->must_list = answer->code == 410 || !*reflector->version ||
                           json_find(causes, "reason", "ResourceVersionTooLarge").size;
    if (answer->problem && answer->code != 410)
        report_failure(reflector, answer);
    else
        back_off(reflector, 0);
}

static void add_parameter(struct buffer *path, const char *name, const char *value)
{
    if (*value) {
        buffer_printf(path, "&%s=", name);
        url_encode(path, text_of(value));
    }
}

static void step(void *context)
{
    struct reflector *reflector = context;
    AUTO_BUFFER path = {0};
    reflector->asked_at = api_client_clock(reflector->client)->now;
    if (reflector->must_list) {
        buffer_printf(&path, "%slimit=%d", reflector->path, PAGE);
        add_parameter(&path, "continue", reflector->page);
        if (reflector->pins_lists && !*reflector->page)
            add_parameter(&path, "resourceVersion", reflector->version);
        reflector->call =
            api_send(reflector->client, "GET", path.data, NO_TEXT, on_page, reflector);
    } else {
        /* Spread out, so that the watches do not all come back at once. */
        int seconds = 300 + (int)(random_entropy() % 300);
        buffer_printf(&path, "%swatch=true&allowWatchBookmarks=true&timeoutSeconds=%d",
                      reflector->path, seconds);
        add_parameter(&path, "resourceVersion", reflector->version);
        reflector->call =
            api_watch(reflector->client, path.data, on_event, on_watch_end, reflector);
        timer_after(api_client_clock(reflector->client), &reflector->steady, STEADY_AFTER);
    }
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
    api_cancel(reflector->call);
    timer_stop(api_client_clock(reflector->client), &reflector->next_step);
    timer_stop(api_client_clock(reflector->client), &reflector->steady);
    free(reflector->path);
    free(reflector->version);
    free(reflector->page);
    free(reflector);
}
