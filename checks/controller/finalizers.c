#include "checks/controller/finalizers.h"

#include "checks/controller/mentions.h"
#include "checks/routine.h"
#include "common/json/write.h"
#include "fakeapi/owner.h"

struct state {
    struct check_state base;
    struct map own;         /* a set of the subject's finalizers */
    struct map terminating; /* by UID, to objects */
    /* By the same UIDs, to an object that was last found to name it, or to itself if none did. */
    struct map referrers;
    struct map deleted_at; /* by the same, to the revision of its deletion */
};

static void clear(void *context)
{
    struct state *state = context;
    map_clear(&state->own, NULL);
    map_clear(&state->deleted_at, free);
    map_clear(&state->terminating, object_release_value);
    map_clear(&state->referrers, object_release_value);
}

static struct text finalizers_of(const struct object *object)
{
    return object ? json_get(object->metadata, "finalizers") : NO_TEXT;
}

/* The first of the subject's, or nothing. */
static struct text own_finalizer(const struct state *state, const struct object *object)
{
    JSON_ELEMENTS (finalizer, finalizers_of(object))
        if (map_get(&state->own, json_word(finalizer.value)))
            return json_word(finalizer.value);
    return NO_TEXT;
}

static bool has_foreign_finalizer(const struct state *state, const struct object *object)
{
    JSON_ELEMENTS (finalizer, finalizers_of(object))
        if (!map_get(&state->own, json_word(finalizer.value)))
            return true;
    return false;
}

/* Learns of those that `with` has and `without` lacks. */
static void learn(struct state *state, const struct object *with, const struct object *without)
{
    JSON_ELEMENTS (finalizer, finalizers_of(with)) {
        AUTO_FREE char *name = text_copy(json_word(finalizer.value));
        if (!json_has_string(finalizers_of(without), name) &&
            !text_in_list(text_of(name), "orphan,foregroundDeletion"))
            map_put(&state->own, text_of(name), state);
    }
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct state *state = context;
    struct judge *judge = state->base.judge;
    struct object *object = change->object;
    bool is_gone = change->type == CHANGE_DELETED;
    bool is_own = change->author == AUTHOR_SUBJECT && request;
    /* What a new object has, or a deletion adds, may come from admission. */
    if (is_own && (request->verb == VERB_UPDATE || request->verb == VERB_PATCH)) {
        learn(state, is_gone ? NULL : object, change->previous);
        learn(state, change->previous, is_gone ? NULL : object);
    }
    AUTO_OBJECT *before = map_remove(&state->terminating, object->uid);
    if (!is_gone && object_is_terminating(object))
        map_put(&state->terminating, object->uid, object_retain(object));
    if (!is_gone && !before && object_is_terminating(object)) {
        int64_t *revision = NEW(int64_t);
        *revision = object->revision;
        free(map_put(&state->deleted_at, object->uid, revision));
    }
    if (is_gone)
        free(map_remove(&state->deleted_at, object->uid));
    if ((!before && !state->terminating.count) || object_is_routine(object))
        return;
    judge->is_stale = true;
    if (is_gone)
        object_release(map_remove(&state->referrers, object->uid));
    if (is_own && change->type != CHANGE_MODIFIED)
        judge->progressed = change->time;
    if (!own_finalizer(state, before).size || (!is_gone && own_finalizer(state, object).size))
        return;
    if (is_own)
        pending_finish(&state->base.pending, object->uid, &state->base.counts, change->time);
    else
        pending_cancel(&state->base.pending, object->uid, &state->base.counts,
                       "someone else removed the finalizer", change->time);
}

/* Whether it has the name or the UID as a value, or at the end of one such as "default/web". */
static bool mentions(struct text json, const struct object *object)
{
    AUTO_FREE char *uid = text_copy(object->uid);
    if (text_contains(json, uid))
        return true;
    for (const char *before = ":\",\"[\""; *before; before += 2) {
        AUTO_FREE char *value = string_format("%.2s%s\"", before, object->name);
        const char *found = memmem(json.data, json.size, value, strlen(value));
        while (found && found[strlen(value)] == ':') /* that is a key */
            found = memmem(found + 1, (size_t)(json.data + json.size - found - 1), value,
                           strlen(value));
        if (found)
            return true;
    }
    AUTO_FREE char *ending = string_format("/%s\"", object->name);
    return text_contains(json, ending);
}

enum { DEEPEST = 6 };

static bool descends_from(struct fakeapi *api, const struct object *object,
                          const struct object *ancestor, int depth)
{
    JSON_ELEMENTS (reference, depth < DEEPEST ? owner_references(object) : NO_TEXT) {
        const struct object *owner = owner_resolve(api, object->namespace, reference.value).object;
        if (owner && (owner == ancestor || descends_from(api, owner, ancestor, depth + 1)))
            return true;
    }
    return false;
}

/* A dependent stays until its owner has gone. So it is a reason to wait only if it has changed
 * since the deletion, as one does that cleans up or is scaled down. */
static bool may_hold_up(const struct state *state, const struct object *other,
                        const struct object *object)
{
    const int64_t *deleted = map_get(&state->deleted_at, object->uid);
    if (descends_from(state->base.judge->api, other, object, 0))
        return other->revision > *deleted;
    if (!string_equal(other->name, object->name))
        return mentions(other->json, object);
    AUTO_BUFFER nameless = {0};
    json_replace(&nameless, other->json, "metadata.name", NO_TEXT);
    return mentions(buffer_text(&nameless), object);
}

struct search {
    struct state *state;
    struct map unfound;   /* by UID, the objects that are still looked for */
    struct object *other; /* which is being read */
};

static bool try_other(void *context, struct object *object)
{
    struct search *search = context;
    if (!map_get(&search->unfound, object->uid))
        return true;
    if (search->other == object || !may_hold_up(search->state, search->other, object))
        return false;
    map_remove(&search->unfound, object->uid);
    object_release(map_put(&search->state->referrers, object->uid, object_retain(search->other)));
    return true;
}

static void try_ancestors(struct search *search, const struct object *object, int depth)
{
    struct fakeapi *api = search->state->base.judge->api;
    JSON_ELEMENTS (reference, depth < DEEPEST ? owner_references(object) : NO_TEXT) {
        struct object *owner = owner_resolve(api, object->namespace, reference.value).object;
        if (owner) {
            try_other(search, owner);
            try_ancestors(search, owner, depth + 1);
        }
    }
}

/* Renews their entries in `referrers`. It reads the whole store, once for all of them. */
static void find_referrers(struct state *state, const object_list *objects)
{
    if (!objects->count)
        return;
    struct search search = {.state = state};
    VECTOR_EACH (object, objects) {
        map_put(&search.unfound, (*object)->uid, *object);
        object_release(map_put(&state->referrers, (*object)->uid, object_retain(*object)));
    }
    struct mentions *mentions = mentions_new(objects);
    STORE_EACH_COLLECTION (collection, fakeapi_store(state->base.judge->api)) {
        if (string_equal(collection_name(collection), DEFINITIONS))
            continue;
        STORE_EACH (cursor, collection) {
            search.other = cursor.object;
            if (!search.other || !search.unfound.count || object_is_routine(search.other))
                continue;
            try_ancestors(&search, search.other, 0);
            mentions_visit(mentions, search.other, try_other, &search);
        }
    }
    mentions_free(mentions);
    map_clear(&search.unfound, NULL);
}

/* What was found stands until that object changes. */
static bool needs_search(const struct state *state, const struct object *object)
{
    const struct object *known = map_get(&state->referrers, object->uid);
    return !known || known != store_get(known->collection, known->key);
}

static bool is_referred_to(const struct state *state, const struct object *object)
{
    return map_get(&state->referrers, object->uid) != object;
}

static bool is_running_pod(const struct object *object)
{
    return string_equal(collection_name(object->collection), "pods") && object->node.size &&
           !text_in_list(json_get_word(object->json, "status.phase"), "Succeeded,Failed");
}

/* The deletions that are under way, as far as the subject may be waiting for them. */
struct deletions {
    size_t of_others;  /* that it cannot finish by itself */
    struct map owners; /* a set of the UIDs that own any */
};

static bool depends_on_others(const struct state *state, const struct object *object)
{
    return !own_finalizer(state, object).size || has_foreign_finalizer(state, object) ||
           is_running_pod(object);
}

static void survey(const struct state *state, struct deletions *deletions)
{
    MAP_EACH (entry, &state->terminating) {
        deletions->of_others += depends_on_others(state, entry->value);
        JSON_ELEMENTS (reference, owner_references(entry->value))
            map_put(&deletions->owners, json_get_word(reference.value, "uid"), deletions);
    }
}

/* Why the subject may be right to wait, apart from a referrer; or NULL. */
static const char *find_excuse(const struct state *state, const struct deletions *deletions,
                               const struct object *object)
{
    if (has_foreign_finalizer(state, object))
        return "the object has another's finalizer too";
    if (is_running_pod(object))
        return "the pod has not ended";
    if (deletions->of_others || map_get(&deletions->owners, object->uid))
        return "the subject may be waiting for another deletion";
    return NULL;
}

static void find_missing_referrers(struct state *state, const struct deletions *deletions)
{
    SCOPED(object_list_free) object_list unknown = {0};
    MAP_EACH (entry, &state->terminating)
        if (own_finalizer(state, entry->value).size &&
            !find_excuse(state, deletions, entry->value) && needs_search(state, entry->value))
            object_list_add(&unknown, entry->value);
    find_referrers(state, &unknown);
}

static void fail_for(struct state *state, const struct object *object, nanoseconds since)
{
    struct judge *judge = state->base.judge;
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_object(judge->journal, collection_name(object->collection), object->key, &lines);
    pending_fail(&state->base.pending, object->uid, &state->base.counts);
    judge_fail(judge, finalizers_come_off_check.name, &lines,
               "%s was deleted %.0fs ago, and still has the subject's finalizer %.*s, although "
               "nothing refers to it",
               name, time_seconds(fakeapi_clock(judge->api)->now - since),
               TEXT_ARG(own_finalizer(state, object)));
}

static void poll(void *context, bool enforces)
{
    struct state *state = context;
    struct judge *judge = state->base.judge;
    nanoseconds now = fakeapi_clock(judge->api)->now;
    nanoseconds backoff = MIN(judge->options.deadline, LONGEST_BACKOFF);
    struct deletions deletions = {0};
    survey(state, &deletions);
    find_missing_referrers(state, &deletions);
    SCOPED(object_list_free) object_list overdue = {0};
    MAP_EACH (entry, &state->terminating) {
        struct object *object = entry->value;
        if (!own_finalizer(state, object).size)
            continue;
        const char *excuse = find_excuse(state, &deletions, object);
        if (!excuse && is_referred_to(state, object))
            excuse = "another object names it, or a dependent is at work";
        nanoseconds since = pending_note(&state->base.pending, object->uid,
                                         excuse ? PENDING_UNKNOWN : PENDING_DUE, excuse, now);
        if (!excuse && enforces && judge_is_overdue(judge, since + backoff))
            object_list_add(&overdue, object);
    }
    map_clear(&deletions.owners, NULL);
    /* Something may have come to name them since the last search. */
    find_referrers(state, &overdue);
    VECTOR_EACH (object, &overdue) {
        if (!is_referred_to(state, *object))
            fail_for(state, *object, pending_since(&state->base.pending, (*object)->uid));
        judge->is_stale = true;
    }
}

const struct check finalizers_come_off_check = {
    .name = "finalizers-come-off",
    .symptom = "kept-finalizer",
    .weight = WEIGHT_PART,
    .is_occasional = true,
    .state_size = sizeof(struct state),
    .observer.on_change = on_change,
    .poll = poll,
    .undone = "an object kept the subject's finalizer",
    .clear = clear,
};
