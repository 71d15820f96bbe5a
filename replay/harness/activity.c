#include "replay/harness/activity.h"

#include "checks/routine.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/watch/watches.h"

/* Informers start together. A client that never stops listing is ready after the longer time. */
#define READY_PAUSE (250 * MILLISECOND)
#define READY_AT_LAST (5 * SECOND)
/* A watch that it once had may be late, or never needed again: some start at the first read. */
#define READY_WITHOUT_ALL (3 * SECOND)

/* A subject that reads something again after so long, and has opened no watch, polls. */
#define SHORTEST_POLLING (5 * SECOND)

enum { MOST_FIRST_READS = 10000 };

static bool counts(const struct request *request)
{
    return request->author == AUTHOR_SUBJECT && request->resource && !request->is_housekeeping;
}

static void on_request(void *context, const struct request *request)
{
    struct activity *activity = context;
    activity->requests += request->author == AUTHOR_SUBJECT;
    activity->unanswered += counts(request);
    if (activity->is_judged && request->author == AUTHOR_SUBJECT &&
        (request->verb == VERB_LIST || request->verb == VERB_WATCH))
        map_put(&activity->listed, text_of(request->resource->plural), activity);
}

/* From then on, polling counts as watching. */
static void note_read(struct activity *activity, const struct request *request, nanoseconds now)
{
    AUTO_FREE char *key =
        string_format("%s %s", request->resource->storage, request->name ? request->name : "");
    if (activity->first_reads.count >= MOST_FIRST_READS &&
        !map_get(&activity->first_reads, text_of(key)))
        return;
    struct map_entry *slot = map_slot(&activity->first_reads, text_of(key));
    if (!slot->value) {
        slot->value = NEW(nanoseconds);
        *(nanoseconds *)slot->value = now;
    }
    activity->is_polling |= now - *(nanoseconds *)slot->value >= SHORTEST_POLLING;
    if (activity->is_polling)
        activity->last_stir = activity->first_watch = now;
}

static void on_answer(void *context, const struct request *request)
{
    struct activity *activity = context;
    nanoseconds now = fakeapi_clock(activity->api)->now;
    if (!counts(request))
        return;
    activity->unanswered--;
    if (request_is_write(request))
        activity->last_stir = now;
    else if (request->verb != VERB_GET)
        activity->last_read = now;
    if ((request->verb == VERB_GET || request->verb == VERB_LIST) && request->answer.code == 200 &&
        activity->first_watch < 0 && !activity->watched.count && !activity->needed.collections)
        note_read(activity, request, now);
    if (request->verb == VERB_WATCH && request->answer.code == 200) {
        map_put(&activity->watched, text_of(collection_name(request->collection)), activity);
        map_put(&activity->watched_anew, text_of(collection_name(request->collection)), activity);
        if (activity->first_watch < 0)
            activity->last_stir = activity->first_watch = now;
    }
}

static void on_shown(void *context, const struct request *request, UNUSED enum change_type type,
                     struct object *object)
{
    struct activity *activity = context;
    /* A scheduler's own lease and events come back to one that watches everything. */
    if (request->author == AUTHOR_SUBJECT && !object_is_routine(object))
        activity->last_stir = fakeapi_clock(activity->api)->now;
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct activity *activity = context;
    if (string_equal(collection_name(change->object->collection), DEFINITIONS) &&
        !catalog_find_word(fakeapi_catalog(activity->api), text_of(change->object->name))) {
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
    map_clear(&activity->first_reads, free);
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
    return activity->watched.count || activity->is_polling;
}

static bool has_open_watch(const struct activity *activity, const char *collection)
{
    return watches_follow(store_collection(fakeapi_store(activity->api), collection),
                          AUTHOR_SUBJECT);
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
    return (!activity->is_judged && !faults_all(fakeapi_faults(activity->api))->count) ||
           count_open(activity, collections) == collections->count;
}

static bool is_watching(const struct activity *activity)
{
    return is_watching_all(activity, &activity->watched_anew);
}

bool activity_is_ready(const struct activity *activity)
{
    nanoseconds now = fakeapi_clock(activity->api)->now;
    if (is_watching_all(activity, &activity->watched))
        return now - activity->last_read >= READY_PAUSE ||
               now - activity->first_watch >= READY_AT_LAST;
    return !activity->needed.collections && count_open(activity, &activity->watched_anew) &&
           (now - activity->last_read >= READY_WITHOUT_ALL ||
            now - activity->first_watch >= READY_WITHOUT_ALL + READY_AT_LAST);
}

bool activity_has_settled(const struct activity *activity, nanoseconds quiet)
{
    if (!watches_are_caught_up(activity->api, AUTHOR_SUBJECT))
        return false;
    return !activity->unanswered && is_watching(activity) &&
           !faults_are_busy(fakeapi_faults(activity->api)) &&
           fakeapi_clock(activity->api)->now - activity->last_stir >= quiet;
}

const char *activity_shortfall(const struct activity *activity)
{
    if (!activity->requests)
        return "never connected";
    if (!activity_has_watched(activity))
        return activity->needed.collections ? activity->needed.shortfall : "never watched anything";
    return is_watching(activity) ? "never came to rest" : "stopped watching";
}
