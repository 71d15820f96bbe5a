#include "replay/harness/rest.h"

#include "checks/routine.h"

enum { RESTLESS_WRITES = 5 };
#define RESTLESS_SPAN (15 * SECOND)
/* Writes that change nothing are a resync's, unless they follow each other this closely. */
#define RAPID (100 * MILLISECOND)

struct rewrites {
    nanoseconds first;
    int count;
};

static void stir(struct rest *rest)
{
    rest->last_stir = fakeapi_clock(rest->api)->now;
}

static void see_rewrite(struct rest *rest, const struct object *object)
{
    nanoseconds now = fakeapi_clock(rest->api)->now;
    if (map_get(&rest->restless, object->uid))
        return;
    struct map_entry *slot = map_slot(&rest->rewritten, object->uid);
    struct rewrites *rewrites = slot->value;
    if (!rewrites) {
        rewrites = slot->value = NEW(struct rewrites);
        rewrites->first = now;
    }
    rewrites->count++;
    if (rewrites->count >= RESTLESS_WRITES && now - rewrites->first >= RESTLESS_SPAN)
        map_put(&rest->restless, object->uid, rest);
    stir(rest);
}

static void forget(struct rest *rest, const struct object *object)
{
    free(map_remove(&rest->rewritten, object->uid));
    free(map_remove(&rest->written, object->uid));
    map_remove(&rest->restless, object->uid);
}

static void on_change(void *rest, const struct change *change, UNUSED const struct request *request)
{
    if (object_is_routine(change->object))
        return;
    if (change->type == CHANGE_DELETED)
        forget(rest, change->object);
    if (change->type != CHANGE_MODIFIED)
        stir(rest);
    else
        see_rewrite(rest, change->object);
}

static bool is_rapid(struct rest *rest, const struct object *object)
{
    nanoseconds now = fakeapi_clock(rest->api)->now;
    struct map_entry *slot = map_slot(&rest->written, object->uid);
    bool is_first = !slot->value;
    if (is_first)
        slot->value = NEW(nanoseconds);
    nanoseconds *last = slot->value, gap = now - *last;
    *last = now;
    return !is_first && gap < RAPID;
}

/* A write that is refused will be tried again. */
static void on_answer(void *rest, const struct request *request)
{
    if (request->author != AUTHOR_SUBJECT || !request->resource || request->is_housekeeping)
        return;
    bool rewrites = request->verb == VERB_UPDATE || request->verb == VERB_PATCH;
    const struct object *object = rewrites ? request_object(request) : NULL;
    if (object && (request->answer.code / 100 != 2 || is_rapid(rest, object)))
        see_rewrite(rest, object);
    else if (request->spoiled_by)
        stir(rest);
}

/* A new list may bring work. Those of a subject that polls do not go on counting. */
static void on_listed(void *context, const struct request *request)
{
    struct rest *rest = context;
    if (request->author == AUTHOR_SUBJECT &&
        !map_put(&rest->listed, text_of(collection_name(request->collection)), rest))
        stir(rest);
}

void rest_start(struct rest *rest, struct fakeapi *api)
{
    static const struct observer observer = {
        .on_change = on_change, .on_answer = on_answer, .on_listed = on_listed};
    *rest = (struct rest){.api = api};
    fakeapi_observe(api, &observer, rest);
}

void rest_begin_wait(struct rest *rest)
{
    map_clear(&rest->rewritten, free);
    map_clear(&rest->written, free);
    map_clear(&rest->listed, NULL);
    stir(rest);
}

void rest_stop(struct rest *rest)
{
    if (rest->api)
        fakeapi_ignore(rest->api, rest);
    map_clear(&rest->rewritten, free);
    map_clear(&rest->written, free);
    map_clear(&rest->restless, NULL);
    map_clear(&rest->listed, NULL);
    rest->api = NULL;
}
