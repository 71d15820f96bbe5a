#include "report/compare/making.h"

#include "report/compare/measuring.h"
#include "report/compare/pace.h"
#include "report/compare/sides.h"

#include <math.h>

/* A pod that waits so many seconds longer on one side than on another has a different fate. */
#define NOTABLE_DELAY 10.0

/* Pods that differ */

static bool agree(const struct pod_outcome *one, const struct pod_outcome *other)
{
    return one->fate == other->fate && !(fabs(one->wait - other->wait) > NOTABLE_DELAY);
}

static bool sides_can_agree(const struct compared_pod *pod, const struct side *one,
                            const struct side *other)
{
    for (size_t i = one->first; i < one->first + one->count; i++)
        for (size_t j = other->first; j < other->first + other->count; j++)
            if (agree(&pod->outcomes[i], &pod->outcomes[j]))
                return true;
    return false;
}

static bool differs(const struct comparison *comparison, const struct compared_pod *pod)
{
    double least = NAN, most = NAN;
    for (size_t i = 0; i < comparison->tapes.count; i++) {
        if (pod->outcomes[i].fate != pod->outcomes[0].fate)
            return true;
        least = fmin(least, pod->outcomes[i].wait);
        most = fmax(most, pod->outcomes[i].wait);
    }
    return most - least > NOTABLE_DELAY;
}

static bool is_chance(const struct comparison *comparison, const struct compared_pod *pod)
{
    VECTOR_EACH (one, &comparison->sides)
        for (const struct side *other = comparison->sides.items; other < one; other++)
            if (!sides_can_agree(pod, one, other))
                return false;
    return true;
}

static void find_differing(struct comparison *comparison)
{
    VECTOR(struct compared_pod *) by_chance = {0};
    MAP_EACH (entry, &comparison->pods) {
        struct compared_pod *pod = entry->value;
        if (!differs(comparison, pod))
            continue;
        pod->is_chance = is_chance(comparison, pod);
        if (pod->is_chance)
            VECTOR_PUSH(&by_chance, pod);
        else
            VECTOR_PUSH(&comparison->differing, pod);
    }
    VECTOR_EACH (pod, &by_chance)
        VECTOR_PUSH(&comparison->differing, *pod);
    free(by_chance.items);
}

/* One clock */

/* Sets `from` and `length` by the replays, which must all have played the same stretch. */
static bool find_stretch(struct comparison *comparison, struct error *error)
{
    const char *first = NULL;
    VECTOR_EACH (tape, &comparison->tapes) {
        struct stretch stretch;
        if (!pace_read_stretch(tape->path, &tape->is_replay, &stretch, error))
            return false;
        if (!tape->is_replay)
            continue;
        if (first && (stretch.from != comparison->from || stretch.length != comparison->length))
            return fail(error, "%s replays %s from %s, but %s replays %s from %s", first,
                        duration_format(comparison->length).text,
                        time_format(comparison->from, 3).text, tape->path,
                        duration_format(stretch.length).text, time_format(stretch.from, 3).text);
        first = tape->path;
        comparison->from = stretch.from;
        comparison->length = stretch.length;
    }
    return true;
}

/* Without a replay the charts are as long as the longest tape. With one, a recording must have the
 * stretch that was played. */
static bool fit_recording(struct comparison *comparison, const char *path, struct error *error)
{
    SCOPED(timeline_close) struct timeline timeline = {0};
    if (!timeline_open(&timeline, path, error))
        return false;
    if (!comparison->from) {
        comparison->length = MAX(comparison->length, timeline.until);
        return true;
    }
    if (timeline.start <= comparison->from &&
        timeline.start + timeline.until >= comparison->from + comparison->length)
        return true;
    return fail(error, "%s has %s from %s, and so is not what the runs replay: %s from %s", path,
                duration_format(timeline.length).text, time_format(timeline.start, 3).text,
                duration_format(comparison->length).text, time_format(comparison->from, 3).text);
}

bool comparison_make(struct comparison *comparison, const string_list *operands,
                     struct error *error)
{
    if (!sides_find(comparison, operands, error) || !find_stretch(comparison, error))
        return false;
    VECTOR_EACH (tape, &comparison->tapes)
        if (!tape->is_replay && !fit_recording(comparison, tape->path, error))
            return false;
    struct short_string from = time_format(comparison->from, 9);
    struct short_string until = time_format(comparison->from + comparison->length, 9);
    for (size_t i = 0; i < comparison->tapes.count; i++) {
        bool is_cut = comparison->from && !comparison->tapes.items[i].is_replay;
        struct timeline_span span = {is_cut ? from.text : NULL,
                                     .until = is_cut ? until.text : NULL};
        if (!measure_tape(comparison, i, span, error))
            return false;
    }
    find_differing(comparison);
    return true;
}
