#include "checks/gc/finalizers.h"

#include "checks/gc/agents.h"
#include "checks/ownership.h"

struct orphanings {
    struct check_state base;
    struct map asked; /* when, by the owner's UID */
};

/* Only a dependent that the subject had taken in before the owner's deletion counts: no collector
 * can free one that it has not heard of. A canary proves nothing about the streams of other kinds,
 * so of the barriers only the first, which follows the first lists, is of use. */
static void judge_deletion(struct orphanings *state, const struct request *request,
                           const struct object *dependent)
{
    struct judge *judge = state->base.judge;
    const struct seen_object *known =
        view_of(&judge->view, collection_name(dependent->collection), dependent->key);
    JSON_ELEMENTS (reference, owner_references(dependent)) {
        struct text uid = json_get_word(reference.value, "uid");
        const nanoseconds *asked = map_get(&state->asked, uid);
        bool was_otherwise;
        if (!asked || ownership_shown_since(known, dependent->uid, uid, &was_otherwise) >
                          MAX(*asked - judge->options.grace, judge->barriers.items[0] - 1))
            continue;
        struct owner owner = ownership_resolve(judge->api, dependent->namespace, reference.value);
        if (owner.state != OWNER_GONE)
            continue;
        AUTO_FREE char *name = journal_name(dependent);
        AUTO_FREE char *key = owner_key(owner, dependent->namespace, reference.value);
        story lines = {0};
        journal_tell_object(judge->journal, collection_name(dependent->collection), dependent->key,
                            &lines);
        journal_tell_object(judge->journal, owner.resource->storage, key, &lines);
        story_blame(&lines, line_of_deletion(request, dependent));
        judge_fail(judge, orphaned_objects_survive_check.name, &lines,
                   "%s was deleted, although its owner, %s %s, was to leave it behind", name,
                   owner.resource->kind, key);
    }
}

static bool is_orphaning(const struct object *object)
{
    return ownership_waits_for(object, "orphan");
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct orphanings *state = context;
    const struct object *object = change->object;
    const struct judge *judge = state->base.judge;
    if (ownership_is_collection(change, request) &&
        agents_identify(agents_of(judge), request) == AGENT_COLLECTOR)
        judge_deletion(state, request, change->previous);
    if (!judge->has_begun)
        return;
    /* Whoever else takes the finalizer away has changed their mind. */
    if (change->author != AUTHOR_SUBJECT &&
        (change->type == CHANGE_DELETED || !is_orphaning(object))) {
        free(map_remove(&state->asked, object->uid));
    } else if (is_orphaning(object) && !(change->previous && is_orphaning(change->previous))) {
        nanoseconds *asked = NEW(nanoseconds);
        *asked = change->time;
        state->base.counts.judged++;
        free(map_put(&state->asked, object->uid, asked));
    }
}

static void clear_orphanings(void *state)
{
    map_clear(&((struct orphanings *)state)->asked, free);
}

const struct check orphaned_objects_survive_check = {
    .name = "orphaned-objects-survive",
    .symptom = "lost-dependent",
    .state_size = sizeof(struct orphanings),
    .observer.on_change = on_change,
    .clear = clear_orphanings,
    .needs_healing = true,
};

static bool awaits_collector(const struct object *object)
{
    return is_orphaning(object) || ownership_waits_for(object, "foregroundDeletion");
}

/* Collects the objects that wait for a collector, and the UIDs that a dependent is blocking. */
static void survey(struct store *store, object_list *waiting, struct map *blocked)
{
    STORE_EACH_COLLECTION (collection, store) {
        SCOPED(object_list_free) object_list all = store_list(collection);
        VECTOR_EACH (object, &all) {
            JSON_ELEMENTS (reference, owner_references(*object))
                if (json_get_bool(reference.value, "blockOwnerDeletion"))
                    map_put(blocked, json_get_word(reference.value, "uid"), store);
            if (awaits_collector(*object))
                object_list_add(waiting, *object);
        }
    }
}

static void report_deletion(struct judge *judge, const struct object *object, nanoseconds since)
{
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_latest(judge->journal, &lines);
    journal_tell_object(judge->journal, collection_name(object->collection), object->key, &lines);
    judge_fail(judge, deletions_finish_check.name, &lines,
               "%s still has the finalizer %s, although nothing has blocked it for %s", name,
               is_orphaning(object) ? "orphan" : "foregroundDeletion",
               duration_format(fakeapi_clock(judge->api)->now - since).text);
}

static void poll(void *context, bool enforces)
{
    struct check_state *state = context;
    struct judge *judge = state->judge;
    SCOPED(object_list_free) object_list waiting = {0};
    struct map blocked = {0};
    survey(fakeapi_store(judge->api), &waiting, &blocked);
    VECTOR_EACH (each, &waiting) {
        const struct object *object = *each;
        const struct seen_object *known =
            view_of(&judge->view, collection_name(object->collection), object->key);
        enum pending_state found = PENDING_DUE;
        if (!known && !view_watches(&judge->view, object))
            found = PENDING_UNKNOWN;
        else if (!is_orphaning(object) && map_get(&blocked, object->uid))
            found = PENDING_RIGHTLY;
        else if (!known || known->latest != object)
            found = PENDING_WITHHELD;
        const char *reason =
            found == PENDING_UNKNOWN ? "the subject does not watch the object" : NULL;
        nanoseconds since = pending_note(&state->pending, object->uid, found, reason,
                                         fakeapi_clock(judge->api)->now);
        if (enforces && found == PENDING_DUE && judge_is_overdue(judge, since)) {
            pending_fail(&state->pending, object->uid, &state->counts);
            report_deletion(judge, object, since);
        }
    }
    map_clear(&blocked, NULL);
}

static void on_release(void *context, const struct change *change,
                       UNUSED const struct request *request)
{
    struct check_state *state = context;
    if (!change->previous || !awaits_collector(change->previous) ||
        (change->type != CHANGE_DELETED && awaits_collector(change->object)))
        return;
    if (change->author == AUTHOR_SUBJECT)
        pending_finish(&state->pending, change->object->uid, &state->counts, change->time);
    else
        counts_pass_over(&state->counts, "someone else removed the finalizer");
}

const struct check deletions_finish_check = {
    .name = "deletions-finish",
    .symptom = "stuck-finalizer",
    .state_size = sizeof(struct check_state),
    .observer.on_change = on_release,
    .poll = poll,
    .undone = "deletions stayed unfinished",
    .needs_healing = true,
};
