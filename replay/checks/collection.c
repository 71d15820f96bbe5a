/* The collector's checks: owned-objects-survive, no-stale-delete and orphans-collected. */
#include "common/kube/names.h"
#include "replay/checks/judge.h"
#include "replay/checks/ownership.h"
#include "replay/checks/suspects.h"

/* What has happened to an object that may be an owner. */
struct life {
    nanoseconds born;
    bool is_doubtful; /* it was deleted in the foreground, or a fault said that it is not there */
};

struct survival {
    struct judge *judge;
    struct map lives; /* by UID */
};

/* Whether the subject should have heeded this reference. It can always ask whether the owner is
 * there, so it is enough that it knew the reference. One that was added later does not count: the
 * decision may be older, and a delete can wait long behind a rate limit. */
static bool was_known(const struct survival *state, const struct object *dependent,
                      struct text reference, nanoseconds *since)
{
    const struct judge *judge = state->judge;
    const struct acquaintance *known =
        knowledge_of(&judge->knowledge, dependent->collection->name, dependent->key);
    bool was_otherwise;
    *since = ownership_shown_since(known, dependent->uid, json_get_word(reference, "uid"),
                                   &was_otherwise);
    if (*since == NEVER || !was_otherwise)
        return *since != NEVER;
    /* Unless it had no owner before, and so was never a candidate. */
    VECTOR_EACH (seen, &known->history)
        if (seen->object && seen->time < *since &&
            !json_is_empty(ownership_references(seen->object)))
            return false;
    return true;
}

static void report_deletion(struct judge *judge, const struct check *check,
                            const struct object *dependent, struct owner owner,
                            struct text reference)
{
    AUTO_FREE char *name = journal_name(dependent);
    AUTO_FREE char *key = ownership_key(owner, dependent->namespace, reference);
    story lines = {0};
    journal_tell_object(judge->journal, dependent->collection->name, dependent->key, &lines);
    journal_tell_object(judge->journal, owner.resource->storage, key, &lines);
    story_add(&lines, judge->api->clock->now, string_format("%-8s deletes %s", "subject", name));
    judge_fail(judge, check->name, &lines,
               owner.object
                   ? "%s was deleted, although its owner, %s %s, is there"
                   : "%s, which is cluster-scoped, was deleted for want of the namespaced %s %s",
               name, owner.resource->kind, key);
}

static void judge_deletion(struct survival *state, const struct object *dependent)
{
    JSON_ELEMENTS (reference, ownership_references(dependent)) {
        struct owner owner =
            ownership_resolve(state->judge->api, dependent->namespace, reference.value);
        const struct life *life = owner.object ? map_get(&state->lives, owner.object->uid) : NULL;
        nanoseconds since;
        if (was_known(state, dependent, reference.value, &since) &&
            (owner.state == OWNER_OUT_OF_SCOPE ||
             (life && !life->is_doubtful && life->born <= since)))
            report_deletion(state->judge, &owned_objects_survive_check, dependent, owner,
                            reference.value);
    }
}

/* The subject cannot know of every new owner. But it can name the version that it decided on, and
 * then the server refuses a deletion that has been overtaken. */
static void judge_staleness(struct survival *state, const struct object *dependent)
{
    struct judge *judge = state->judge;
    JSON_ELEMENTS (reference, ownership_references(dependent)) {
        struct owner owner = ownership_resolve(judge->api, dependent->namespace, reference.value);
        const struct life *life = owner.object ? map_get(&state->lives, owner.object->uid) : NULL;
        nanoseconds since;
        if (life && !life->is_doubtful && !was_known(state, dependent, reference.value, &since))
            report_deletion(judge, &no_stale_delete_check, dependent, owner, reference.value);
    }
}

static void follow_life(struct survival *state, const struct change *change)
{
    const struct object *object = change->object;
    if (change->type == CHANGE_DELETED) {
        free(map_remove(&state->lives, object->uid));
        return;
    }
    struct map_entry *slot = map_slot(&state->lives, object->uid);
    if (!slot->value)
        *(struct life *)(slot->value = NEW(struct life)) = (struct life){.born = change->time};
    ((struct life *)slot->value)->is_doubtful |= ownership_waits_for(object, "foregroundDeletion");
}

static void on_change(void *state, const struct change *change, const struct request *request)
{
    if (ownership_is_collection(change, request))
        judge_deletion(state, change->previous);
    follow_life(state, change);
}

static void on_change_of_owners(void *state, const struct change *change,
                                const struct request *request)
{
    if (ownership_is_collection(change, request))
        judge_staleness(state, change->previous);
    follow_life(state, change);
}

static void on_answer(void *context, const struct request *request)
{
    struct survival *state = context;
    const struct object *object =
        request->spoiled_by && request->answer.code == 404 ? request_object(request) : NULL;
    struct life *life = object ? map_get(&state->lives, object->uid) : NULL;
    if (life)
        life->is_doubtful = true;
}

static void clear_lives(void *state)
{
    map_clear(&((struct survival *)state)->lives, free);
}

const struct check owned_objects_survive_check = {
    .name = "owned-objects-survive",
    .symptom = "wrongful-deletion",
    .roles = 1U << ROLE_GC,
    .state_size = sizeof(struct survival),
    .observer = {.on_change = on_change, .on_answer = on_answer},
    .clear = clear_lives,
};

const struct check no_stale_delete_check = {
    .name = "no-stale-delete",
    .symptom = "stale-delete",
    .roles = 1U << ROLE_GC,
    .state_size = sizeof(struct survival),
    .observer = {.on_change = on_change_of_owners, .on_answer = on_answer},
    .clear = clear_lives,
    .needs_healing = true,
};

struct orphanage {
    struct judge *judge;
    struct suspects suspects;
};

/* What one patrol has found out about owners, each of which has many dependents. */
struct inquiry {
    const struct judge *judge;
    struct map gone; /* by namespace and reference: not NULL if the subject knows it to be gone */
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
        object_list all = store_list(store_collection(&inquiry->judge->api->store, collection));
        VECTOR_EACH (object, &all)
            map_put(&inquiry->present, key_in(inquiry, collection, (*object)->uid), inquiry);
    }
    return map_get(&inquiry->present, key_in(inquiry, collection, uid));
}

static bool is_known_gone(struct inquiry *inquiry, const char *namespace, struct text reference)
{
    const struct judge *judge = inquiry->judge;
    struct owner owner = ownership_resolve(judge->api, namespace, reference);
    if (owner.state != OWNER_GONE)
        return false;
    /* The subject must be watching that kind, and not still believe in the owner. */
    const char *collection = owner.resource->storage;
    struct text uid = json_get_word(reference, "uid");
    AUTO_FREE char *key = ownership_key(owner, namespace, reference);
    const struct acquaintance *known = knowledge_of(&judge->knowledge, collection, key);
    return map_get(&judge->knowledge.by_collection, text_of(collection)) &&
           !(known && known->latest && text_equal(known->latest->uid, uid)) &&
           !is_anywhere(inquiry, collection, uid);
}

static bool is_known_orphan(struct inquiry *inquiry, const struct object *object)
{
    struct text references = ownership_references(object);
    JSON_ELEMENTS (reference, references) {
        size_t asked_before = inquiry->gone.count;
        struct map_entry *slot =
            map_slot(&inquiry->gone, key_in(inquiry, object->namespace, reference.value));
        if (inquiry->gone.count > asked_before &&
            is_known_gone(inquiry, object->namespace, reference.value))
            slot->value = inquiry;
        if (!slot->value)
            return false;
    }
    return !json_is_empty(references) && !object_is_terminating(object);
}

static void report_orphan(struct judge *judge, const struct object *object, nanoseconds since)
{
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_object(judge->journal, object->collection->name, object->key, &lines);
    JSON_ELEMENTS (reference, ownership_references(object)) {
        struct owner owner = ownership_resolve(judge->api, object->namespace, reference.value);
        AUTO_FREE char *key = ownership_key(owner, object->namespace, reference.value);
        journal_tell_object(judge->journal, owner.resource->storage, key, &lines);
    }
    judge_fail(judge, orphans_collected_check.name, &lines,
               "%s is still there, although all its owners have been gone for %s", name,
               duration_format(judge->api->clock->now - since).text);
}

static bool patrol(void *context)
{
    struct orphanage *state = context;
    struct judge *judge = state->judge;
    struct inquiry inquiry = {.judge = judge};
    suspects_begin(&state->suspects);
    MAP_EACH (collection, &judge->knowledge.by_collection) {
        MAP_EACH (entry, (struct map *)collection->value) {
            const struct object *object =
                store_find(&judge->api->store, collection->key.data, entry->key.data);
            if (!object || !is_known_orphan(&inquiry, object) ||
                !knowledge_matches(&judge->knowledge, entry->value, object))
                continue;
            nanoseconds since =
                suspects_name(&state->suspects, object->uid, judge->api->clock->now);
            if (judge_is_overdue(judge, since))
                report_orphan(judge, object, since);
        }
    }
    map_clear(&inquiry.gone, NULL);
    map_clear(&inquiry.present, NULL);
    buffer_free(&inquiry.key);
    return suspects_end(&state->suspects);
}

static void clear_suspects(void *state)
{
    suspects_clear(&((struct orphanage *)state)->suspects);
}

const struct check orphans_collected_check = {
    .name = "orphans-collected",
    .symptom = "uncollected-orphan",
    .roles = 1U << ROLE_GC,
    .state_size = sizeof(struct orphanage),
    .patrol = patrol,
    .clear = clear_suspects,
};
