#include "checks/lag.h"

#include "fakeapi/faults/fault.h"
#include "fakeapi/watch/watches.h"

/* No event tells that a watch has caught up by passing over what it does not select. */
#define LOOK_AGAIN_AFTER (250 * MILLISECOND)

static struct text program_of(const struct request *request)
{
    return (struct text){request->agent, strcspn(request->agent, "/ ")};
}

static void free_set(void *set)
{
    map_clear(set, NULL);
    free(set);
}

static struct lag_span *open_span(const struct lag *lag)
{
    struct lag_span *last = lag->spans.count ? &lag->spans.items[lag->spans.count - 1] : NULL;
    return last && last->until == NEVER ? last : NULL;
}

static void begin_span(struct lag *lag, nanoseconds from)
{
    if (!open_span(lag))
        VECTOR_PUSH(&lag->spans, (struct lag_span){from, NEVER});
}

static bool is_behind(struct lag *lag, const watch_status_list *watches, struct text program,
                      struct text collection)
{
    bool has_watch = false, has_events_left = false;
    VECTOR_EACH (watch, watches) {
        const struct request *request = watch->request;
        if (request->author != AUTHOR_SUBJECT || !text_equal(program_of(request), program) ||
            !text_is(collection, collection_name(request->collection)))
            continue;
        has_watch = true;
        has_events_left |= watch->behind > 0;
        if (!watch->is_held)
            lag->longest_delay = MAX(lag->longest_delay, watch->lag);
    }
    return has_watch ? has_events_left : fakeapi_clock(lag->api)->now < lag->returns_by;
}

static bool is_uneven(struct lag *lag, const watch_status_list *watches, struct text collection)
{
    bool has_one_behind = false;
    size_t followers = 0;
    MAP_EACH (program, &lag->programs) {
        if (!map_get(program->value, collection))
            continue;
        followers++;
        has_one_behind |= is_behind(lag, watches, program->key, collection);
    }
    return followers > 1 && has_one_behind;
}

static void look(void *context)
{
    struct lag *lag = context;
    struct clock *clock = fakeapi_clock(lag->api);
    watch_status_list watches = watches_describe(lag->api);
    MAP_EACH (entry, &lag->uneven)
        if (!is_uneven(lag, &watches, entry->key))
            map_remove(&lag->uneven, entry->key);
    free(watches.items);
    struct lag_span *span = open_span(lag);
    if (lag->uneven.count) {
        begin_span(lag, lag->first_shown);
        timer_after(clock, &lag->look, LOOK_AGAIN_AFTER);
    } else if (span && !lag->is_for_good) {
        span->until = clock->now;
    }
    lag->first_shown = NEVER;
}

static bool is_of_interest(const struct lag *lag, const struct request *request)
{
    return request->author == AUTHOR_SUBJECT && request->collection &&
           (!lag->collections ||
            text_in_list(text_of(collection_name(request->collection)), lag->collections));
}

static void on_request(void *context, const struct request *request)
{
    struct lag *lag = context;
    if (request->verb != VERB_WATCH || !is_of_interest(lag, request))
        return;
    struct map_entry *slot = map_slot(&lag->programs, program_of(request));
    if (!slot->value)
        slot->value = NEW(struct map);
    map_put(slot->value, text_of(collection_name(request->collection)), lag);
}

/* The other watches get their turn before the look. */
static void on_listed(void *context, const struct request *request)
{
    struct lag *lag = context;
    if (lag->programs.count < 2 || !is_of_interest(lag, request))
        return;
    struct clock *clock = fakeapi_clock(lag->api);
    map_put(&lag->uneven, text_of(collection_name(request->collection)), lag);
    if (lag->first_shown != NEVER)
        return;
    lag->first_shown = clock->now;
    timer_after(clock, &lag->look, 0);
}

static void on_shown(void *lag, const struct request *request, UNUSED enum change_type type,
                     UNUSED struct object *object)
{
    on_listed(lag, request);
}

static void on_fault(void *context, const struct fault *fault, UNUSED const char *target)
{
    struct lag *lag = context;
    if (lag->programs.count < 2 || !fault->kind->is_out_of_contract)
        return;
    lag->is_for_good = true;
    begin_span(lag, fakeapi_clock(lag->api)->now);
}

void lag_start(struct lag *lag)
{
    static const struct observer observer = {.on_request = on_request,
                                             .on_listed = on_listed,
                                             .on_shown = on_shown,
                                             .on_fault = on_fault};
    lag->first_shown = NEVER;
    lag->look = (struct timer){.fire = look, .context = lag};
    fakeapi_observe(lag->api, &observer, lag);
}

void lag_forget(struct lag *lag)
{
    timer_stop(fakeapi_clock(lag->api), &lag->look);
    map_clear(&lag->programs, free_set);
    map_clear(&lag->uneven, NULL);
    lag->spans.count = 0;
    lag->first_shown = NEVER;
    lag->longest_delay = 0;
    lag->is_for_good = false;
}

void lag_stop(struct lag *lag)
{
    fakeapi_ignore(lag->api, lag);
    lag_forget(lag);
    free(lag->spans.items);
}

nanoseconds lag_level_by(const struct lag *lag, nanoseconds time)
{
    for (size_t i = lag->spans.count; i-- && lag->spans.items[i].until > time;)
        time = MIN(time, lag->spans.items[i].from - 1);
    return time;
}
