#include "checks/controller/fights.h"

#include "checks/controller/fields.h"
#include "checks/routine.h"

enum { TURNS = 12, MOST_TRACKED = 10000 };
#define LONGEST_PAUSE MINUTE

/* One field of one object, as the subject and companions have changed it in turn. */
struct contest {
    char *before, *after; /* the last change */
    enum author author;
    nanoseconds time;
    int turns; /* in a row, each of which undid the other side's */
};

struct state {
    struct check_state base;
    struct map contests; /* by UID and path */
    struct map shared;   /* a set of the UIDs of the objects that a companion has changed */
};

static void free_contest(void *value)
{
    struct contest *contest = value;
    free(contest->before);
    free(contest->after);
    free(contest);
}

static void clear(void *context)
{
    struct state *state = context;
    map_clear(&state->contests, free_contest);
    map_clear(&state->shared, NULL);
}

static void gather(void *values, struct text path, struct text value)
{
    struct map_entry *slot = map_slot(values, path);
    if (!slot->value)
        slot->value = NEW(struct buffer);
    buffer_separate(slot->value, ", ");
    buffer_append(slot->value, value);
}

static void free_values(void *values)
{
    if (values)
        buffer_free(values);
    free(values);
}

/* NULL if there are none. */
static const char *values_at(const struct map *values, struct text path)
{
    const struct buffer *joined = map_get(values, path);
    return joined ? joined->data : NULL;
}

static void fail_for(struct state *state, const struct object *object, struct text path,
                     const struct contest *contest)
{
    AUTO_FREE char *name = journal_name(object);
    AUTO_FREE char *field = fields_describe(path);
    bool is_secret = string_equal(collection_name(object->collection), "secrets");
    AUTO_FREE char *values =
        string_format(", between %s and %s", *contest->before ? contest->before : "nothing",
                      *contest->after ? contest->after : "nothing");
    story lines = {0};
    journal_tell_object(state->base.judge->journal, collection_name(object->collection),
                        object->key, &lines);
    judge_fail(state->base.judge, no_field_fight_check.name, &lines,
               "the subject and a companion have changed %s of %s back and forth %d times%s", field,
               name, contest->turns, is_secret ? "" : values);
}

/* A value that is absent is NULL. */
static void take_turn(struct state *state, const struct change *change, struct text path,
                      const char *before, const char *after)
{
    AUTO_FREE char *key = string_format("%.*s %.*s", TEXT_ARG(change->object->uid), TEXT_ARG(path));
    struct map_entry *slot = map_slot(&state->contests, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct contest);
    struct contest *contest = slot->value;
    bool undoes = contest->turns && contest->author != change->author &&
                  string_equal(contest->before, after) && string_equal(contest->after, before) &&
                  change->time - contest->time <= LONGEST_PAUSE;
    contest->turns = undoes ? contest->turns + 1 : 1;
    contest->author = change->author;
    contest->time = change->time;
    string_replace(&contest->before, string_copy(before));
    string_replace(&contest->after, string_copy(after));
    if (contest->turns >= TURNS && change->author == AUTHOR_SUBJECT)
        fail_for(state, change->object, path, contest);
}

static void compare_versions(struct state *state, const struct change *change)
{
    struct map before = {0}, after = {0};
    fields_visit(change->previous->json, gather, &before);
    fields_visit(change->object->json, gather, &after);
    MAP_EACH (entry, &before)
        map_slot(&after, entry->key);
    MAP_EACH (entry, &after) {
        const char *old = values_at(&before, entry->key), *new = values_at(&after, entry->key);
        if (!string_equal(old, new))
            take_turn(state, change, entry->key, old, new);
    }
    map_clear(&before, free_values);
    map_clear(&after, free_values);
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct state *state = context;
    const struct object *object = change->object;
    bool is_party = change->author == AUTHOR_SUBJECT || change->author == AUTHOR_COMPANION;
    if ((change->author != AUTHOR_COMPANION && !state->shared.count) || object_is_routine(object))
        return;
    /* Whoever else acts may be the reason for each round. */
    bool is_news = !is_party && change->author != AUTHOR_SERVER;
    if (is_news || state->contests.count + state->shared.count > MOST_TRACKED)
        clear(state);
    if (!is_party || change->type != CHANGE_MODIFIED)
        return;
    if (change->author == AUTHOR_COMPANION)
        map_put(&state->shared, object->uid, state);
    if (!map_get(&state->shared, object->uid))
        return;
    state->base.counts.judged += change->author == AUTHOR_SUBJECT;
    compare_versions(state, change);
}

const struct check no_field_fight_check = {
    .name = "no-field-fight",
    .symptom = "field-fight",
    .weight = WEIGHT_PART,
    .is_occasional = true,
    .state_size = sizeof(struct state),
    .observer.on_change = on_change,
    .clear = clear,
};
