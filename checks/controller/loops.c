#include "checks/controller/loops.h"

#include "checks/routine.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/watch/watches.h"

#include <assert.h>
#include <inttypes.h>

enum {
    SUSPECT_WRITES = 8,
    FASTEST_TIMER = 12, /* writes a second. What is faster is a loop, whatever drives it */
    WRITES_UNHEARD = 5, /* so many, with no event to prompt them, come from a timer */
    WRITES_RESUMED = 3,
    SILENCES = 2, /* one could be a busy machine's */
    /* Work in batches feeds on its own events too, but it ends. */
    MOST_BATCHES = 100,
    MOST_TRACKED = 10000,
};
#define SUSPECT_SPAN (5 * SECOND)
#define LONGEST_GAP (2 * SECOND)
#define SHORTEST_SILENCE (2 * SECOND)

/* The subject's writes to one object, or its creations and deletions under one generateName. */
struct streak {
    nanoseconds first, last;
    int64_t writes;
    int living, most_living, least_living; /* counted from the first write */
};

struct probe {
    char *key;          /* of the streak; NULL while there is no probe */
    char *name, *agent; /* of the object, for people; and of its writer */
    const struct collection *collection;
    char *object_key;
    nanoseconds gap;   /* between the writes that raised the suspicion */
    nanoseconds first; /* of those */
    int64_t all_writes;

    struct fault *hold;      /* NULL between two holds */
    nanoseconds since, last; /* when the hold began or ended, and the last write after that */
    int writes, silences;
    bool is_called_off;
};

struct state {
    struct check_state base;
    struct map streaks;     /* since someone else last changed what the subject follows */
    nanoseconds progressed; /* when it last did something for the first time */
    struct map periods;     /* by collection, to the gap of writes that proved to be a timer's */
    struct probe probe;
    struct timer look; /* an observer may not start or end a fault */
};

static struct clock *clock_of(const struct state *state)
{
    return fakeapi_clock(state->base.judge->api);
}

static void forget_probe(struct state *state)
{
    struct probe *probe = &state->probe;
    free(probe->key);
    free(probe->name);
    free(probe->agent);
    free(probe->object_key);
    *probe = (struct probe){0};
    state->base.judge->suspects_loop = false;
}

static void clear(void *context)
{
    struct state *state = context;
    timer_stop(clock_of(state), &state->look);
    forget_probe(state);
    map_clear(&state->streaks, free);
    map_clear(&state->periods, free);
}

/* Probing */

static void hold_events(struct state *state)
{
    struct probe *probe = &state->probe;
    AUTO_FREE char *text =
        string_format("hold resource=%s optional=yes", collection_name(probe->collection));
    struct error error;
    probe->hold = fault_parse(text, &error);
    assert(probe->hold);
    probe->hold->client = *probe->agent ? string_copy(probe->agent) : NULL;
    faults_add_now(fakeapi_faults(state->base.judge->api), probe->hold);
}

static void start_phase(struct state *state, bool holds)
{
    struct probe *probe = &state->probe;
    if (probe->hold)
        state->base.judge->held_by_probes += clock_of(state)->now - probe->since;
    state->base.judge->is_probing = holds;
    probe->since = probe->last = clock_of(state)->now;
    probe->writes = 0;
    if (probe->hold)
        fault_stop(probe->hold);
    probe->hold = NULL;
    if (holds)
        hold_events(state);
}

static void end_probe(struct state *state)
{
    start_phase(state, false);
    forget_probe(state);
    map_clear(&state->streaks, free);
}

static void fail_for_echo(struct state *state)
{
    const struct probe *probe = &state->probe;
    story lines = {0};
    journal_tell_object(state->base.judge->journal, collection_name(probe->collection),
                        probe->object_key, &lines);
    judge_fail(state->base.judge, goes_quiet_check.name, &lines,
               "the subject answers its own writes: it wrote %s %" PRId64 " times, about every %s, "
               "while nothing else changed, and paused whenever their events were held back",
               probe->name, probe->all_writes,
               duration_format(MAX(probe->gap / MILLISECOND, 1) * MILLISECOND).text);
}

static void note_period(struct state *state)
{
    nanoseconds *period = NEW(nanoseconds);
    *period = state->probe.gap;
    free(map_put(&state->periods, text_of(collection_name(state->probe.collection)), period));
    counts_pass_over(&state->base.counts, "the writes come from a timer");
}

static void look(void *context)
{
    struct state *state = context;
    struct probe *probe = &state->probe;
    nanoseconds now = clock_of(state)->now, silence = MAX(SHORTEST_SILENCE, 4 * probe->gap);
    bool is_silent = probe->since && now - probe->last >= silence;
    if (probe->is_called_off || (probe->hold ? !probe->hold->is_active : is_silent)) {
        end_probe(state);
        return;
    }
    if (probe->hold && is_silent) {
        probe->silences++;
        start_phase(state, false);
    } else if (probe->hold && probe->writes >= WRITES_UNHEARD && now - probe->since > silence) {
        note_period(state);
        end_probe(state);
        return;
    } else if (!probe->hold && probe->silences == SILENCES && probe->writes >= WRITES_RESUMED) {
        if (probe->all_writes >= MOST_BATCHES ||
            now - probe->first >= state->base.judge->options.deadline) {
            fail_for_echo(state);
            end_probe(state);
            return;
        }
    } else if (!probe->hold && (!probe->since || probe->writes >= WRITES_RESUMED)) {
        start_phase(state, true);
    }
    timer_at(clock_of(state), &state->look, probe->last + silence);
}

static void look_soon(struct state *state)
{
    state->look.fire = look;
    state->look.context = state;
    timer_after(clock_of(state), &state->look, 0);
}

/* Counting */

static void fail_for_rate(struct state *state, const struct object *object,
                          const struct streak *streak)
{
    AUTO_FREE char *name = journal_name(object);
    story lines = {0};
    journal_tell_object(state->base.judge->journal, collection_name(object->collection),
                        object->key, &lines);
    judge_fail(state->base.judge, goes_quiet_check.name, &lines,
               "the subject wrote %s %" PRId64 " times in %.0fs, while nothing else changed", name,
               streak->writes, time_seconds(streak->last - streak->first));
}

static void suspect(struct state *state, const char *key, const struct request *request,
                    const struct object *object, const struct streak *streak)
{
    nanoseconds gap = (streak->last - streak->first) / (streak->writes - 1);
    const nanoseconds *period =
        map_get(&state->periods, text_of(collection_name(object->collection)));
    if (gap < SECOND / FASTEST_TIMER) {
        if (streak->writes >= MOST_BATCHES && streak->last - streak->first >= 2 * SUSPECT_SPAN)
            fail_for_rate(state, object, streak);
        return;
    }
    if (state->probe.key || (period && gap > *period / 2) ||
        !watches_follow(object->collection, AUTHOR_SUBJECT))
        return;
    state->probe = (struct probe){.key = string_copy(key),
                                  .name = journal_name(object),
                                  .agent = string_copy(request->agent),
                                  .collection = object->collection,
                                  .object_key = string_copy(object->key),
                                  .gap = gap,
                                  .first = streak->first,
                                  .all_writes = streak->writes};
    state->base.judge->suspects_loop = true;
    look_soon(state);
}

/* The caller frees it. */
static char *key_of(const struct object *object, bool by_family)
{
    struct text family = by_family ? json_get_word(object->metadata, "generateName") : NO_TEXT;
    return string_format("%s %s/%.*s%s", collection_name(object->collection), object->namespace,
                         TEXT_ARG(family), family.size ? "*" : object->name);
}

static struct streak *streak_of(struct state *state, const char *key, bool *is_new)
{
    struct map_entry *slot = map_slot(&state->streaks, text_of(key));
    *is_new = !slot->value;
    if (*is_new)
        slot->value = NEW(struct streak);
    return slot->value;
}

/* `births` is 1 for a creation, -1 for a deletion, and else 0. */
static void count_write(struct state *state, const struct request *request,
                        const struct object *object, int births)
{
    nanoseconds now = clock_of(state)->now;
    if (state->streaks.count > MOST_TRACKED)
        map_clear(&state->streaks, free);
    AUTO_FREE char *key = key_of(object, births != 0);
    bool is_new;
    struct streak *streak = streak_of(state, key, &is_new);
    streak->living += births;
    if (is_new || streak->living > streak->most_living || streak->living < streak->least_living)
        state->progressed = now;
    streak->most_living = MAX(streak->most_living, streak->living);
    streak->least_living = MIN(streak->least_living, streak->living);
    if (!streak->writes || streak->first < state->progressed || now - streak->last > LONGEST_GAP) {
        streak->first = now;
        streak->writes = 0;
    }
    streak->last = now;
    streak->writes++;
    if (streak->writes >= SUSPECT_WRITES && now - streak->first >= SUSPECT_SPAN)
        suspect(state, key, request, object, streak);
}

/* A refused write counts too: a timer's may conflict while its events are held. */
static void count_for_probe(struct state *state, const struct object *object)
{
    struct probe *probe = &state->probe;
    AUTO_FREE char *own = key_of(object, false);
    AUTO_FREE char *family = key_of(object, true);
    if (!string_equal(probe->key, own) && !string_equal(probe->key, family))
        return;
    probe->writes++;
    probe->all_writes++;
    probe->last = clock_of(state)->now;
    look_soon(state);
}

static void start_afresh(struct state *state)
{
    map_clear(&state->streaks, free);
    state->probe.is_called_off = state->probe.key != NULL;
    if (state->probe.is_called_off)
        look_soon(state);
}

static bool is_watchful(const struct state *state)
{
    return state->base.judge->has_begun &&
           !judge_has_failed(state->base.judge, goes_quiet_check.name);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct state *state = context;
    const struct object *object = change->object;
    bool is_own = change->author == AUTHOR_SUBJECT && request;
    if (!is_watchful(state) || (is_own ? change->type == CHANGE_MODIFIED : !state->streaks.count) ||
        object_is_routine(object))
        return;
    if (!is_own) {
        if (watches_follow(object->collection, AUTHOR_SUBJECT))
            start_afresh(state);
        return;
    }
    count_write(state, request, object, change->type == CHANGE_ADDED ? 1 : -1);
    if (state->probe.key)
        count_for_probe(state, object);
    if (change->type == CHANGE_ADDED) {
        /* To change what it has just made is no news. */
        AUTO_FREE char *key = key_of(object, false);
        bool is_new;
        streak_of(state, key, &is_new);
    }
}

static void on_answer(void *context, const struct request *request)
{
    struct state *state = context;
    if (request->author != AUTHOR_SUBJECT || !request->resource || request->is_housekeeping ||
        !request_is_write(request))
        return;
    state->base.counts.judged++;
    bool rewrites = request->verb == VERB_UPDATE || request->verb == VERB_PATCH;
    const struct object *object = rewrites && is_watchful(state) ? request_object(request) : NULL;
    if (!object)
        return;
    if (request->answer.code / 100 == 2)
        count_write(state, request, object, 0);
    if (state->probe.key)
        count_for_probe(state, object);
}

static void on_fault(void *context, const struct fault *fault, UNUSED const char *target)
{
    struct state *state = context;
    if (fault != state->probe.hold && (fault->kind->holds || fault->kind->class != FAULT_DELIVERY))
        start_afresh(state);
}

const struct check goes_quiet_check = {
    .name = "goes-quiet",
    .symptom = "hot-loop",
    .weight = WEIGHT_FULL,
    .state_size = sizeof(struct state),
    .observer = {.on_change = on_change, .on_answer = on_answer, .on_fault = on_fault},
    .clear = clear,
};
