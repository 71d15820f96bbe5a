#include "checks/gc/survival.h"

#include "checks/gc/agents.h"
#include "checks/ownership.h"
#include "common/kube/names.h"

#include <assert.h>

/* What has happened to an object, as an owner and as a dependent. */
struct life {
    nanoseconds born;
    bool is_doubtful; /* it was deleted in the foreground, or a fault said that it is not there */
    bool has_changed_owners;
    bool is_counted;
};

struct survival {
    struct check_state base;
    struct map lives; /* by UID */
};

/* The deletion under judgement. */
struct deletion {
    struct survival *state;
    const struct check *check;
    const struct request *request;
    const struct object *object;
    const struct life *life;
    const struct seen_object *known; /* NULL if the subject was never shown its name */
};

static struct deletion deletion_of(struct survival *state, const struct check *check,
                                   const struct change *change, const struct request *request)
{
    const struct object *object = change->previous;
    return (struct deletion){.state = state,
                             .check = check,
                             .request = request,
                             .object = object,
                             .life = map_get(&state->lives, object->uid),
                             .known = view_of(&state->base.judge->view,
                                              collection_name(object->collection), object->key)};
}

/* Whether the subject should have heeded this reference. It can always ask whether the owner is
 * there, so it is enough that it knew the reference. One that was added later does not count: the
 * decision may be older, and a delete can wait long behind a rate limit. */
static bool was_known(const struct deletion *deletion, struct text reference, nanoseconds *since)
{
    /* It deleted what it had never looked at. */
    if (!deletion->known && deletion->life && !deletion->life->has_changed_owners) {
        *since = deletion->request->arrived;
        return true;
    }
    bool was_otherwise;
    *since = ownership_shown_since(deletion->known, deletion->object->uid,
                                   json_get_word(reference, "uid"), &was_otherwise);
    if (*since == NEVER || !was_otherwise)
        return *since != NEVER;
    assert(deletion->known); /* or nothing would have been shown */
    /* Unless it had no owner before, and so was never a candidate. */
    VECTOR_EACH (seen, &deletion->known->history)
        if (seen->object && seen->time < *since && !json_is_empty(owner_references(seen->object)))
            return false;
    return true;
}

/* `owner` has no resource if there is none to tell of. Takes `why`, which follows the name. */
static void blame(const struct deletion *deletion, struct owner owner, struct text reference,
                  char *why)
{
    struct judge *judge = deletion->state->base.judge;
    const struct object *object = deletion->object;
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_object(judge->journal, collection_name(object->collection), object->key, &lines);
    if (owner.resource) {
        AUTO_FREE char *key = owner_key(owner, object->namespace, reference);
        journal_tell_object(judge->journal, owner.resource->storage, key, &lines);
    }
    story_blame(&lines, line_of_deletion(deletion->request, object));
    agents_blame(agents_of(judge), deletion->request, deletion->check, &lines,
                 string_format("%s%s", name, why));
    free(why);
}

static void blame_for_owner(const struct deletion *deletion, struct owner owner,
                            struct text reference)
{
    AUTO_FREE char *key = owner_key(owner, deletion->object->namespace, reference);
    blame(deletion, owner, reference,
          string_format(
              owner.object
                  ? " was deleted, although its owner, %s %s, is there"
                  : ", which is cluster-scoped, was deleted for want of the namespaced %s %s",
              owner.resource->kind, key));
}

/* Whether the subject may have seen such an owner go, or have been told that it is not there,
 * before the kind stopped being served or under another version. */
static bool may_have_been_served(struct fakeapi *api, struct text reference)
{
    struct text group = name_group(json_get_word(reference, "apiVersion"));
    AUTO_FREE char *kind = json_get_string(reference, "kind");
    MAP_EACH (entry, &fakeapi_catalog(api)->resources) {
        const struct resource *resource = entry->value;
        /* client-go also knows each kind in lower case. */
        if (strcasecmp(kind, resource->kind) == 0 &&
            (text_is(group, resource->group) ||
             (resource->release && catalog_has_group(fakeapi_catalog(api), group))))
            return true;
    }
    /* A real cluster may serve a kind before we hear of it. */
    return fakeapi_is_proxy(api);
}

/* Each of the next three returns why the deletion cannot be judged, or NULL. */

static const char *judge_reference(const struct deletion *deletion, struct text reference)
{
    struct fakeapi *api = deletion->state->base.judge->api;
    struct owner owner = ownership_resolve(api, deletion->object->namespace, reference);
    if (owner.state == OWNER_GONE)
        return NULL;
    nanoseconds since;
    if (!was_known(deletion, reference, &since))
        return "the object got an owner after the subject may have decided";
    const struct life *life = map_get(&deletion->state->lives, json_get_word(reference, "uid"));
    bool is_alive = life && !life->is_doubtful && life->born <= since;
    if (owner.state == OWNER_OUT_OF_SCOPE || (owner.state == OWNER_THERE && is_alive))
        blame_for_owner(deletion, owner, reference);
    else if (owner.state == OWNER_THERE)
        return life && ownership_waits_for(owner.object, "foregroundDeletion")
                   ? NULL
                   : "the subject may have been told that the owner is not there";
    else if (is_alive || (!life && !may_have_been_served(api, reference)))
        blame(deletion, owner, reference,
              string_format(" was deleted, although nothing shows that its owner is gone: %.*s "
                            "%.*s is not served",
                            TEXT_ARG(json_get_word(reference, "apiVersion")),
                            TEXT_ARG(json_get_word(reference, "kind"))));
    else
        return "the owner's kind is not served, but may have been";
    return NULL;
}

/* One that has lost its owners may have been condemned before, but not a whole deadline before. */
static const char *judge_ownerless(const struct deletion *deletion)
{
    const struct seen_version *last = deletion->known ? seen_object_last(deletion->known) : NULL;
    nanoseconds deadline = deletion->state->base.judge->options.deadline;
    bool is_long_known = last && last->fingerprint == ownership_fingerprint(deletion->object) &&
                         last->time <= deletion->request->arrived - deadline;
    if (deletion->life && deletion->life->has_changed_owners && !is_long_known)
        return "the object lost its owners after the subject may have decided";
    blame(deletion, (struct owner){0}, NO_TEXT,
          string_copy(" was deleted, although it has no owner"));
    return NULL;
}

static const char *judge_deletion(const struct deletion *deletion)
{
    struct text references = owner_references(deletion->object);
    const char *reason = json_is_empty(references) ? judge_ownerless(deletion) : NULL;
    JSON_ELEMENTS (reference, references) {
        const char *own_reason = judge_reference(deletion, reference.value);
        reason = reason ? reason : own_reason;
    }
    if (agents_identify(agents_of(deletion->state->base.judge), deletion->request) !=
        AGENT_COLLECTOR)
        return "another controller of the subject's program deleted the object";
    return reason;
}

static void follow_life(struct survival *state, const struct change *change)
{
    const struct object *object = change->object;
    if (change->type == CHANGE_DELETED) {
        free(map_remove(&state->lives, object->uid));
        return;
    }
    if (change->previous && ownership_is_heartbeat(change->previous, object))
        return;
    struct map_entry *slot = map_slot(&state->lives, object->uid);
    struct life *life = slot->value;
    if (!life) {
        life = slot->value = NEW(struct life);
        life->born = change->time;
    }
    life->is_doubtful |= ownership_waits_for(object, "foregroundDeletion");
    life->has_changed_owners |= change->previous && !text_equal(owner_references(change->previous),
                                                                owner_references(object));
}

/* An object that has owners is judged from when the subject is shown it: it must leave it alone. */
static void count_shown(struct survival *state, const struct object *object)
{
    struct life *life = map_get(&state->lives, object->uid);
    if (life && !life->is_counted && !json_is_empty(owner_references(object)) &&
        !judge_ignores(state->base.judge, object)) {
        life->is_counted = true;
        state->base.counts.judged++;
    }
}

static void on_shown(void *state, const struct request *request, UNUSED enum change_type type,
                     struct object *object)
{
    if (request->author == AUTHOR_SUBJECT)
        count_shown(state, object);
}

static void on_listed(void *state, const struct request *request)
{
    if (request->author == AUTHOR_SUBJECT)
        VECTOR_EACH (object, &request->listing.objects)
            count_shown(state, *object);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct survival *state = context;
    if (ownership_is_collection(change, request) &&
        !judge_ignores(state->base.judge, change->object)) {
        struct deletion deletion =
            deletion_of(state, &owned_objects_survive_check, change, request);
        struct life *life = map_get(&state->lives, change->object->uid);
        const char *reason = judge_deletion(&deletion);
        /* Its deletion decides how it counts. */
        state->base.counts.judged += !reason - (life && life->is_counted);
        if (reason)
            counts_pass_over(&state->base.counts, reason);
        if (life)
            life->is_counted = true;
    }
    follow_life(state, change);
}

/* The subject cannot know of every new owner. But it can name the version that it decided on, and
 * then the server refuses a deletion that has been overtaken. */
static void judge_staleness(const struct deletion *deletion)
{
    struct survival *state = deletion->state;
    JSON_ELEMENTS (reference, owner_references(deletion->object)) {
        struct owner owner =
            ownership_resolve(state->base.judge->api, deletion->object->namespace, reference.value);
        const struct life *life = owner.object ? map_get(&state->lives, owner.object->uid) : NULL;
        nanoseconds since;
        if (life && !life->is_doubtful && !was_known(deletion, reference.value, &since))
            blame_for_owner(deletion, owner, reference.value);
    }
    state->base.counts.judged++;
}

static void on_change_of_owners(void *context, const struct change *change,
                                const struct request *request)
{
    struct survival *state = context;
    if (ownership_is_collection(change, request) &&
        !judge_ignores(state->base.judge, change->object)) {
        struct deletion deletion = deletion_of(state, &no_stale_delete_check, change, request);
        judge_staleness(&deletion);
    }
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
    .state_size = sizeof(struct survival),
    .observer = {.on_change = on_change,
                 .on_answer = on_answer,
                 .on_listed = on_listed,
                 .on_shown = on_shown},
    .clear = clear_lives,
};

const struct check no_stale_delete_check = {
    .name = "no-stale-delete",
    .symptom = "stale-delete",
    .state_size = sizeof(struct survival),
    .observer = {.on_change = on_change_of_owners, .on_answer = on_answer},
    .clear = clear_lives,
    .needs_healing = true,
};
