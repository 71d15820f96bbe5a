#include "fakeapi/watch/watches.h"

#include "fakeapi/request/state.h"
#include "fakeapi/watch/watch.h"

#define STALLED_AFTER (10 * SECOND)

bool watches_are_congested(const struct fakeapi *api)
{
    const struct store *store = &api->store;
    const struct watch *watch;
    TAILQ_FOREACH (watch, &api->watches, of_server) {
        bool is_moving = watch->is_waiting || api->clock->now - watch->progressed < STALLED_AFTER;
        bool is_behind =
            (size_t)(store->revision - watch->next_revision) > store->history_limit / 2 ||
            store->outdated_bytes - watch->next_bytes > store->byte_limit / 2;
        if (watch->next && !watch_is_held(watch) && is_moving && is_behind)
            return true;
    }
    return false;
}

watch_status_list watches_describe(const struct fakeapi *api)
{
    watch_status_list list = {0};
    const struct watch *watch;
    TAILQ_FOREACH (watch, &api->watches, of_server) {
        struct watch_lag lag = watch_lag(watch);
        struct watch_status status = {.request = watch->request,
                                      .sent = watch->sent,
                                      .behind = lag.events,
                                      .lag = lag.events ? api->clock->now - lag.since : 0,
                                      .is_held = watch_is_held(watch)};
        VECTOR_PUSH(&list, status);
    }
    return list;
}

bool watches_follow(const struct collection *collection, enum author author)
{
    const struct watch *watch;
    LIST_FOREACH (watch, &collection->watches, of_collection)
        if (watch->request->author == author && !watch->is_listing)
            return true;
    return false;
}

bool watches_are_held(const struct fakeapi *api, enum author author, const char *collections)
{
    const struct watch *watch;
    TAILQ_FOREACH (watch, &api->watches, of_server)
        if (watch->request->author == author && watch_is_held(watch) &&
            (!collections || text_in_list(text_of(watch->request->collection->name), collections)))
            return true;
    return false;
}

bool watches_are_caught_up(const struct fakeapi *api, enum author author)
{
    const struct watch *watch;
    TAILQ_FOREACH (watch, &api->watches, of_server)
        if (watch->request->author == author && !watch_is_caught_up(watch))
            return false;
    return true;
}

void watches_merge_since(struct fakeapi *api, int64_t revision)
{
    api->merged.after = revision;
    api->merged.until = api->store.revision;
}
