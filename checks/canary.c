#include "checks/canary.h"

#include "fakeapi/watch/watch.h"

bool canary_is(const char *name)
{
    return text_starts(text_of(name), CANARY_NAME);
}

bool canary_release(struct canary *canary, struct error *error)
{
    canary->number++;
    AUTO_FREE char *name = string_format(CANARY_NAME "-%d", canary->number);
    return canary->kind->release(canary, name, error);
}

bool canary_has_returned(struct canary *canary)
{
    AUTO_FREE char *key = string_format("default/" CANARY_NAME "-%d", canary->number);
    return canary->kind->has_returned(canary, key);
}

bool canary_is_held_back(const struct canary *canary)
{
    const struct watch *watch;
    TAILQ_FOREACH (watch, &canary->api->watches, of_server)
        if (watch->request->author == AUTHOR_SUBJECT && watch_is_held(watch) &&
            text_in_list(text_of(watch->request->collection->name), canary->kind->streams))
            return true;
    return false;
}
