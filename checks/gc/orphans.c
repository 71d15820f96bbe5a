#include "checks/gc/orphans.h"

#include "checks/gc/agents.h"
#include "checks/ownership.h"

struct state {
    struct check_state base;
    /* The values of both are borrowed entries of the store, which hold those objects. */
    struct map dependents; /* by the UID of each owner, then "/" and the object's own */
    struct map candidates; /* the objects that may be orphans, by collection and key */
};

/* What the subject is to do about a dependent, by one of its references. Later ones ask less. */
struct duty {
    enum {
        DUTY_DUE,
        DUTY_WITHHELD,
        DUTY_UNKNOWN,
        DUTY_NONE_YET, /* it depends on which kinds are served */
        DUTY_NONE,
    } kind;
    const char *reason; /* why it is unknown */
};

/* What one poll has found out about owners, each of which has many dependents. */
struct inquiry {
    const struct judge *judge;
    struct map duties; /* by namespace and reference */
    /* The collections that have been gone through, and their UIDs after a space. */
    struct map present;
    struct buffer key;
};

static struct text key_in(struct inquiry *inquiry, const char *scope, struct text name)
{
    buffer_truncate(&inquiry->key, 0);
    buffer_add(&inquiry->key, scope);
    buffer_put(&inquiry->key, ' ');
    buffer_append(&inquiry->key, name);
    return buffer_text(&inquiry->key);
}

/* An owner in another namespace is as good as gone, but collectors before 1.20 did not hold so. */
static bool is_anywhere(struct inquiry *inquiry, const char *collection, struct text uid)
{
    if (!map_put(&inquiry->present, text_of(collection), inquiry)) {
        SCOPED(object_list_free)
        object_list all =
            store_list(store_collection(fakeapi_store(inquiry->judge->api), collection));
        VECTOR_EACH (object, &all)
            map_put(&inquiry->present, key_in(inquiry, collection, (*object)->uid), inquiry);
    }
    return map_get(&inquiry->present, key_in(inquiry, collection, uid));
}

static struct duty find_duty(struct inquiry *inquiry, const char *namespace, struct text reference)
{
    const struct judge *judge = inquiry->judge;
    struct owner owner = ownership_resolve(judge->api, namespace, reference);
    /* A stock collector may overlook a dependent that comes after such a deletion. */
    if (owner.object && ownership_waits_for(owner.object, "foregroundDeletion"))
        return (struct duty){DUTY_UNKNOWN, "the owner is being deleted in the foreground"};
    if (owner.state != OWNER_GONE)
        return (struct duty){.kind = owner.state == OWNER_THERE ? DUTY_NONE : DUTY_NONE_YET};
    const char *collection = owner.resource->storage;
    struct text uid = json_get_word(reference, "uid");
    if (is_anywhere(inquiry, collection, uid))
        return (struct duty){DUTY_UNKNOWN, "the owner is in another namespace"};
    if (!view_follows(&judge->view, collection))
        return (struct duty){DUTY_UNKNOWN, "the subject does not watch the owner's kind"};
    AUTO_FREE char *key = owner_key(owner, namespace, reference);
    const struct seen_object *known = view_of(&judge->view, collection, key);
    bool is_believed_in = known && known->latest && text_equal(known->latest->uid, uid);
    return (struct duty){.kind = is_believed_in ? DUTY_WITHHELD : DUTY_DUE};
}

static struct duty duty_for(struct inquiry *inquiry, const struct object *object)
{
    struct text references = owner_references(object);
    if (json_is_empty(references) || object_is_terminating(object))
        return (struct duty){.kind = DUTY_NONE};
    struct duty least = {.kind = DUTY_DUE};
    JSON_ELEMENTS (reference, references) {
        struct map_entry *slot =
            map_slot(&inquiry->duties, key_in(inquiry, object->namespace, reference.value));
        if (!slot->value) {
            struct duty *found = slot->value = NEW(struct duty);
            *found = find_duty(inquiry, object->namespace, reference.value);
        }
        const struct duty *duty = slot->value;
        if (duty->kind > least.kind)
            least = *duty;
    }
    return least;
}

static void report_orphan(struct judge *judge, const struct object *object, nanoseconds since)
{
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_object(judge->journal, collection_name(object->collection), object->key, &lines);
    JSON_ELEMENTS (reference, owner_references(object)) {
        struct owner owner = ownership_resolve(judge->api, object->namespace, reference.value);
        AUTO_FREE char *key = owner_key(owner, object->namespace, reference.value);
        journal_tell_object(judge->journal, owner.resource->storage, key, &lines);
    }
    judge_fail(judge, orphans_collected_check.name, &lines,
               "%s is still there, although all its owners have been gone for %s", name,
               duration_format(fakeapi_clock(judge->api)->now - since).text);
}

/* Returns whether it must be looked at again, even if neither it nor an owner changes. */
static bool assess(struct check_state *state, struct inquiry *inquiry, const struct object *object,
                   bool enforces)
{
    struct judge *judge = state->judge;
    struct duty duty = duty_for(inquiry, object);
    if (duty.kind == DUTY_NONE)
        return false;
    if (duty.kind == DUTY_NONE_YET || judge_ignores(judge, object))
        return true;
    const struct seen_object *known =
        view_of(&judge->view, collection_name(object->collection), object->key);
    if (!known && !view_watches(&judge->view, object))
        duty = (struct duty){DUTY_UNKNOWN, "the subject does not watch the orphan"};
    else if (duty.kind == DUTY_DUE && !view_matches(&judge->view, known, object))
        duty.kind = DUTY_WITHHELD;
    state->pending.has_untouched |= duty.kind == DUTY_UNKNOWN;
    static const enum pending_state states[] = {[DUTY_DUE] = PENDING_DUE,
                                                [DUTY_WITHHELD] = PENDING_WITHHELD,
                                                [DUTY_UNKNOWN] = PENDING_UNKNOWN};
    nanoseconds since = pending_note(&state->pending, object->uid, states[duty.kind], duty.reason,
                                     fakeapi_clock(judge->api)->now);
    if (enforces && duty.kind == DUTY_DUE && judge_is_overdue(judge, since)) {
        pending_fail(&state->pending, object->uid, &state->counts);
        report_orphan(judge, object, since);
    }
    return true;
}

static void poll(void *context, bool enforces)
{
    struct state *state = context;
    struct inquiry inquiry = {.judge = state->base.judge};
    MAP_EACH (entry, &state->candidates)
        if (!assess(&state->base, &inquiry, store_entry_object(entry->value), enforces))
            map_remove(&state->candidates, entry->key);
    map_clear(&inquiry.duties, free);
    map_clear(&inquiry.present, NULL);
    buffer_free(&inquiry.key);
}

/* Whether a collector has the right to delete it. */
static bool is_collectable(struct fakeapi *api, const struct object *object)
{
    JSON_ELEMENTS (reference, owner_references(object)) {
        struct owner owner = ownership_resolve(api, object->namespace, reference.value);
        if (owner.state != OWNER_GONE &&
            !(owner.object && ownership_waits_for(owner.object, "foregroundDeletion")))
            return false;
    }
    return !json_is_empty(owner_references(object));
}

/* Puts an entry of the store under the key, which it takes; or with NULL, removes the key. */
static void file(struct map *index, char *key, struct map_entry *entry)
{
    if (entry)
        map_put(index, text_of(key), entry);
    else
        map_remove(index, text_of(key));
    free(key);
}

static void file_candidate(struct state *state, const struct object *object,
                           struct map_entry *entry)
{
    file(&state->candidates,
         string_format("%s %s", collection_name(object->collection), object->key), entry);
}

static void file_dependent(struct state *state, const struct object *object,
                           struct map_entry *entry)
{
    JSON_ELEMENTS (reference, object->owners)
        file(&state->dependents,
             string_format("%.*s/%.*s", TEXT_ARG(json_get_word(reference.value, "uid")),
                           TEXT_ARG(object->uid)),
             entry);
}

/* An object can become an orphan only when it changes, or when an owner goes or begins to. */
static void follow_owners(struct state *state, const struct change *change)
{
    const struct object *before = change->previous;
    const struct object *after = change->type == CHANGE_DELETED ? NULL : change->object;
    bool stays = before && after && text_equal(after->uid, before->uid);
    if (stays && ownership_is_heartbeat(before, after))
        return;
    if (before)
        file_dependent(state, before, NULL);
    if (after)
        file_dependent(state, after, change->entry);
    if (after && after->owners.size)
        file_candidate(state, after, change->entry);
    else if (before && before->owners.size)
        file_candidate(state, before, NULL);
    if (!before || (stays && !object_is_terminating(after)))
        return;
    AUTO_FREE char *prefix = string_format("%.*s/", TEXT_ARG(before->uid));
    MAP_EACH_UNDER (dependent, &state->dependents, prefix)
        file_candidate(state, store_entry_object(dependent->value), dependent->value);
}

static void clear(void *context)
{
    struct state *state = context;
    map_clear(&state->dependents, NULL);
    map_clear(&state->candidates, NULL);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    follow_owners(context, change);
    struct check_state *state = context;
    struct judge *judge = state->judge;
    const struct object *before = change->previous;
    bool is_deleted = change->type == CHANGE_DELETED || object_is_terminating(change->object);
    bool is_freed =
        change->author == AUTHOR_SUBJECT && json_is_empty(owner_references(change->object));
    if (!before || !(is_deleted || is_freed) || object_is_terminating(before) ||
        judge_ignores(judge, before) || !is_collectable(judge->api, before))
        return;
    if (ownership_is_collection(change, request) &&
        agents_identify(agents_of(judge), request) == AGENT_COLLECTOR)
        pending_finish(&state->pending, before->uid, &state->counts, change->time);
    else if (judge->has_begun)
        pending_cancel(&state->pending, before->uid, &state->counts,
                       is_deleted ? "someone else deleted the orphan before its deadline"
                                  : "the subject took the orphan's owners away, and kept it",
                       change->time);
}

const struct check orphans_collected_check = {
    .name = "orphans-collected",
    .symptom = "uncollected-orphan",
    .state_size = sizeof(struct state),
    .observer.on_change = on_change,
    .poll = poll,
    .undone = "orphans stayed uncollected",
    .clear = clear,
};
