#include "checks/canary.h"

#include "fakeapi/watch/watches.h"

bool canary_is(const char *name)
{
    return text_starts(text_of(name), CANARY_NAME);
}

bool canary_release(struct canary *canary, struct error *error)
{
    canary->number++;
    canary->released = fakeapi_clock(canary->api)->now;
    canary->settled = NEVER;
    AUTO_FREE char *name = string_format(CANARY_NAME "-%d", canary->number);
    return canary->kind->release(canary, name, error);
}

bool canary_has_returned(struct canary *canary)
{
    AUTO_FREE char *key = string_format("default/" CANARY_NAME "-%d", canary->number);
    nanoseconds now = fakeapi_clock(canary->api)->now;
    if (canary->settled == NEVER && canary->kind->has_returned(canary, key))
        canary->settled = now + CANARY_SETTLING;
    return now >= canary->settled;
}

bool canary_is_held_back(const struct canary *canary)
{
    return watches_are_held(canary->api, AUTHOR_SUBJECT, canary->kind->streams);
}
