#include "checks/controller/successors.h"

#include "common/base/random.h"

enum { FIRST_SWEEP = 10000 };
/* No deletion is on its way for longer. */
#define MEMORY (60 * MINUTE)

/* What the subject has seen under one name. Objects are known by a hash of their UID. */
struct holders {
    uint64_t latest, previous; /* `previous` is 0 if there has been just one */
    nanoseconds since;         /* when it first saw the latest */
    nanoseconds vacated;       /* when it saw that deleted; or NEVER */
    bool is_followed;          /* a list or a watch has shown one of them */
};

struct state {
    struct check_state base;
    struct map names;
    size_t kept; /* by the last sweep */
};

static void clear(void *state)
{
    map_clear(&((struct state *)state)->names, free);
}

/* The caller frees it. */
static char *key_of(const struct object *object)
{
    return string_format("%s %s", collection_name(object->collection), object->key);
}

static void forget_old_names(struct state *state, nanoseconds now)
{
    MAP_EACH (entry, &state->names)
        if (((const struct holders *)entry->value)->vacated < now - MEMORY)
            free(map_remove(&state->names, entry->key));
    state->kept = state->names.count;
}

enum sight { SIGHT_OF_ANSWER, SIGHT_OF_LIST_OR_EVENT, SIGHT_OF_DELETION };

static void see(struct state *state, const struct object *object, enum sight sight)
{
    nanoseconds now = fakeapi_clock(state->base.judge->api)->now;
    if (state->names.count > MAX(FIRST_SWEEP, 2 * state->kept))
        forget_old_names(state, now);
    AUTO_FREE char *key = key_of(object);
    struct map_entry *slot = map_slot(&state->names, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct holders);
    struct holders *holders = slot->value;
    uint64_t identity = random_mix_text(0, object->uid);
    /* A late event may show the previous one again. */
    if (identity == holders->previous)
        return;
    if (identity != holders->latest) {
        holders->previous = holders->latest;
        holders->latest = identity;
        holders->since = now;
    }
    holders->vacated = sight == SIGHT_OF_DELETION ? now : NEVER;
    holders->is_followed |= sight != SIGHT_OF_ANSWER;
}

static void on_shown(void *state, const struct request *request, enum change_type type,
                     struct object *object)
{
    if (request->author == AUTHOR_SUBJECT)
        see(state, object, type == CHANGE_DELETED ? SIGHT_OF_DELETION : SIGHT_OF_LIST_OR_EVENT);
}

static void on_listed(void *state, const struct request *request)
{
    if (request->author == AUTHOR_SUBJECT)
        VECTOR_EACH (object, &request->listing.objects)
            see(state, *object, SIGHT_OF_LIST_OR_EVENT);
}

static void on_answer(void *state, const struct request *request)
{
    const struct object *object = request->answer.object;
    if (request->author == AUTHOR_SUBJECT && !request->is_housekeeping && object &&
        object->collection && request->verb != VERB_DELETE)
        see(state, object, SIGHT_OF_ANSWER);
}

static void judge_deletion(struct state *state, const struct object *object,
                           const struct request *request)
{
    AUTO_FREE char *key = key_of(object);
    const struct holders *holders = map_get(&state->names, text_of(key));
    if (!holders) {
        counts_pass_over(&state->base.counts, "the subject had seen no object of that name");
        return;
    }
    /* Without a watch it has no view of the object that could be out of date. */
    bool has_waited = fakeapi_clock(state->base.judge->api)->now > request->arrived;
    if (!has_waited && !holders->is_followed) {
        counts_pass_over(&state->base.counts, "the subject does not watch that name");
        return;
    }
    state->base.counts.judged++;
    uint64_t identity = random_mix_text(0, object->uid);
    struct text preconditions = json_get(buffer_text(&request->body), "preconditions");
    bool has_seen =
        identity == holders->previous ||
        (identity == holders->latest && (!holders->previous || holders->since <= request->arrived));
    if (has_seen || json_get_word(preconditions, "uid").size ||
        json_get_word(preconditions, "resourceVersion").size)
        return;
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_object(state->base.judge->journal, collection_name(object->collection),
                        object->key, &lines);
    story_blame(&lines, line_of_deletion(request, object));
    judge_fail(state->base.judge, successors_survive_check.name, &lines,
               "the subject deleted %s, but had seen only an earlier object of that name", name);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    if (change->author != AUTHOR_SUBJECT || !request)
        return;
    /* It answers for what it has made, even if the answer is lost. */
    if (change->type == CHANGE_ADDED && !request->is_housekeeping)
        see(context, change->object, SIGHT_OF_ANSWER);
    else if (request->verb == VERB_DELETE && change->previous &&
             request->collection == change->object->collection &&
             !object_is_terminating(change->previous))
        judge_deletion(context, change->object, request);
}

const struct check successors_survive_check = {
    .name = "successors-survive",
    .symptom = "deleted-successor",
    .weight = WEIGHT_PART,
    .is_occasional = true,
    .state_size = sizeof(struct state),
    .observer = {.on_change = on_change,
                 .on_answer = on_answer,
                 .on_listed = on_listed,
                 .on_shown = on_shown},
    .clear = clear,
};
