#include "replay/harness/activity.h"

#include "fakeapi/faults/faults.h"
#include "fakeapi/watch/watch.h"

/* Informers start together. A client that never stops listing is ready after the longer time. */
#define READY_PAUSE (250 * MILLISECOND)
#define READY_AT_LAST (5 * SECOND)
/* A watch that it once had may be late, or never needed again: some start at the first read. */
#define READY_WITHOUT_ALL (3 * SECOND)

static bool counts(const struct request *request)
{
    return request->author == AUTHOR_SUBJECT && request->resource && !request->is_housekeeping;
}

static void on_request(void *context, const struct request *request)
{
    struct activity *activity = context;
    activity->requests += request->author == AUTHOR_SUBJECT;
    activity->unanswered += counts(request);
    if (request->author == AUTHOR_SUBJECT &&
        (request->verb == VERB_LIST || request->verb == VERB_WATCH))
        map_put(&activity->listed, text_of(request->resource->plural), activity);
}

static void on_answer(void *context, const struct request *request)
{
    struct activity *activity = context;
    nanoseconds now = activity->api->clock->now;
    if (!counts(request))
        return;
    activity->unanswered--;
    if (request_is_write(request))
        activity->last_stir = now;
    else if (request->verb != VERB_GET)
        activity->last_read = now;
    if (request->verb == VERB_WATCH && request->answer.code == 200) {
        map_put(&activity->watched, text_of(request->collection->name), activity);
        map_put(&activity->watched_anew, text_of(request->collection->name), activity);
        if (activity->first_watch < 0)
            activity->last_stir = activity->first_watch = now;
    }
}

bool activity_is_routine(const struct object *object)
{
    return text_in_list(text_of(object->collection->name), "events,leases.coordination.k8s.io") ||
           text_contains(object->metadata, LEADER_ANNOTATION);
}

static void on_shown(void *context, const struct request *request, UNUSED enum change_type type,
                     struct object *object)
{
    struct activity *activity = context;
    /* A scheduler's own lease and events come back to one that watches everything. */
    if (request->author == AUTHOR_SUBJECT && !activity_is_routine(object))
        activity->last_stir = activity->api->clock->now;
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct activity *activity = context;
    if (string_equal(change->object->collection->name, DEFINITIONS) &&
        !catalog_find_word(&activity->api->catalog, text_of(change->object->name))) {
        map_remove(&activity->watched, text_of(change->object->name));
        map_remove(&activity->watched_anew, text_of(change->object->name));
    }
}

void activity_start(struct activity *activity, struct fakeapi *api, struct needed_watches needed,
                    bool is_judged)
{
    static const struct observer observer = {on_change, on_request, on_answer,
                                             .on_shown = on_shown};
    *activity =
        (struct activity){.api = api, .needed = needed, .is_judged = is_judged, .first_watch = -1};
    fakeapi_observe(api, &observer, activity);
}

void activity_stop(struct activity *activity)
{
    if (activity->api)
        fakeapi_ignore(activity->api, activity);
    map_clear(&activity->watched, NULL);
    map_clear(&activity->watched_anew, NULL);
    map_clear(&activity->listed, NULL);
}

void activity_restarted(struct activity *activity)
{
    activity->first_watch = -1;
    map_clear(&activity->watched_anew, NULL);
}

bool activity_has_watched(const struct activity *activity)
{
    TEXT_EACH (collection, text_of(activity->needed.collections), ',')
        if (!map_get(&activity->watched, collection))
            return false;
    return activity->watched.count;
}

static bool has_open_watch(const struct activity *activity, const char *collection)
{
    const struct watch *watch;
    LIST_FOREACH (watch, &store_collection(&activity->api->store, collection)->watches,
                  of_collection)
        if (watch->request->author == AUTHOR_SUBJECT && !watch->is_listing)
            return true;
    return false;
}

static size_t count_open(const struct activity *activity, const struct map *collections)
{
    size_t count = 0;
    MAP_EACH (entry, collections)
        count += has_open_watch(activity, entry->key.data);
    return count;
}

/* Each of these collections that its role needs is watched now. Between a 410 and the next list
 * one is not. */
static bool is_watching_all(const struct activity *activity, const struct map *collections)
{
    if (activity->first_watch < 0 || !activity_has_watched(activity))
        return false;
    if (activity->needed.collections) {
        MAP_EACH (entry, &activity->watched)
            if (text_in_list(entry->key, activity->needed.collections) &&
                !has_open_watch(activity, entry->key.data))
                return false;
        return true;
    }
    return (!activity->is_judged && !activity->api->faults->all.count) ||
           count_open(activity, collections) == collections->count;
}

static bool is_watching(const struct activity *activity)
{
    return is_watching_all(activity, &activity->watched_anew);
}

bool activity_is_ready(const struct activity *activity)
{
    nanoseconds now = activity->api->clock->now;
    if (is_watching_all(activity, &activity->watched))
        return now - activity->last_read >= READY_PAUSE ||
               now - activity->first_watch >= READY_AT_LAST;
    return !activity->needed.collections && count_open(activity, &activity->watched_anew) &&
           (now - activity->last_read >= READY_WITHOUT_ALL ||
            now - activity->first_watch >= READY_WITHOUT_ALL + READY_AT_LAST);
}

bool activity_has_settled(const struct activity *activity, nanoseconds quiet)
{
    const struct watch *watch;
    TAILQ_FOREACH (watch, &activity->api->watches, of_server)
        if (watch->request->author == AUTHOR_SUBJECT && !watch_is_caught_up(watch))
            return false;
    return !activity->unanswered && is_watching(activity) &&
           !faults_are_busy(activity->api->faults) &&
           activity->api->clock->now - activity->last_stir >= quiet;
}

const char *activity_shortfall(const struct activity *activity)
{
    if (!activity->requests)
        return "never connected";
    if (!activity_has_watched(activity))
        return activity->needed.collections ? activity->needed.shortfall : "never watched anything";
    return is_watching(activity) ? "never came to rest" : "stopped watching";
}
