#include "report/compare/measuring.h"

#include "common/kube/names.h"
#include "report/compare/pace.h"

#include <math.h>

/* What a subject does within this time of the tape's end is its answer to the last events. The
 * use of nodes is followed no further. */
#define LAST_MOMENT SECOND

/* One tape, while it is read. */
struct reading {
    struct comparison *comparison;
    struct compared_tape *tape;
    size_t number;
    struct timeline timeline;
    struct pace pace;
    struct lives lives;
    struct usage usage;
    double spared, unreplaced; /* by a replay's own summary */
};

static void reading_free(struct reading *reading)
{
    timeline_close(&reading->timeline);
    pace_free(&reading->pace);
    usage_free(&reading->usage);
    lives_free(&reading->lives);
}

/* Entering values */

/* This tape's value of the measure at that point. The measure is added if it is new. */
static double *value_of(const struct reading *reading, measure_list *list, struct measure wanted,
                        size_t point)
{
    size_t tapes = reading->comparison->tapes.count;
    VECTOR_EACH (measure, list)
        if (string_equal(measure->key, wanted.key))
            return &measure->values[point * tapes + reading->number];
    wanted.key = string_copy(wanted.key);
    wanted.label = string_copy(wanted.label);
    wanted.values = memory_resize(NULL, wanted.points * tapes, sizeof(double));
    for (size_t i = 0; i < wanted.points * tapes; i++)
        wanted.values[i] = NAN;
    VECTOR_PUSH(list, wanted);
    return &wanted.values[point * tapes + reading->number];
}

static void enter(const struct reading *reading, struct measure figure, double value)
{
    figure.points = 1;
    *value_of(reading, &reading->comparison->figures, figure, 0) = value;
}

#define ROW(row_key, row_label, ...)                                                               \
    ((struct measure){.key = (row_key), .label = (row_label), .unit = __VA_ARGS__})

static double if_timed(const struct reading *reading, double value)
{
    return reading->tape->is_timed ? value : NAN;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* Pods */

static bool is_canary(const struct life *life)
{
    return text_contains(text_of(life->key), "/" CANARY_NAME);
}

/* An end that had begun when the tape first showed the pod is nobody's doing here. */
static enum fate fate_of(const struct life *life)
{
    if (!life->node)
        return pod_end_start(life->end) == NEVER ? FATE_LEFT : FATE_DELETED;
    if (life->ending == ENDING_OWN || !life->lived_events)
        return FATE_BOUND;
    return life->ending == ENDING_PREEMPTION ? FATE_PREEMPTED : FATE_EVICTED;
}

/* A replay keeps the recorded UIDs. Other tapes can share only names. The caller frees it. */
static char *identify(const struct reading *reading, const struct life *life, struct map *counts)
{
    AUTO_FREE char *name =
        string_format("%s %s", life->key, reading->comparison->from ? life->uid : "");
    int64_t *count = map_counter(counts, text_of(name));
    *count += 1;
    return string_format("%s %lld", name, (long long)*count);
}

static void enter_outcome(const struct reading *reading, const struct life *life, const char *id)
{
    struct comparison *comparison = reading->comparison;
    struct map_entry *slot = map_slot(&comparison->pods, text_of(id));
    if (!slot->value) {
        struct compared_pod *made =
            memory_allocate(sizeof(*made) + comparison->tapes.count * sizeof(made->outcomes[0]));
        made->key = string_copy(life->key);
        slot->value = made;
    }
    bool has_wait = life->has_waited && life->node;
    ((struct compared_pod *)slot->value)->outcomes[reading->number] = (struct pod_outcome){
        fate_of(life),
        has_wait ? if_timed(reading, time_seconds(life->bound - life->arrived)) : NAN,
        life->why_waiting ? map_slot(&comparison->reasons, text_of(life->why_waiting))->key.data
                          : NULL};
}

typedef VECTOR(nanoseconds) time_list;

/* By the nearest rank, of times that are sorted. */
static double percentile(const struct reading *reading, const time_list *waits, size_t percent)
{
    if (!waits->count)
        return NAN;
    return if_timed(reading, time_seconds(waits->items[(waits->count * percent + 99) / 100 - 1]));
}

static void enter_pods(const struct reading *reading)
{
    size_t fates[FATES] = {0}, late = 0;
    time_list waits = {0};
    struct map counts = {0};
    VECTOR_EACH (each, &reading->lives.pods) {
        const struct life *life = *each;
        if (is_canary(life))
            continue;
        AUTO_FREE char *id = identify(reading, life, &counts);
        enter_outcome(reading, life, id);
        fates[fate_of(life)]++;
        if (life->has_waited && life->node) {
            VECTOR_PUSH(&waits, life->bound - life->arrived);
            late += life->bound > reading->usage.length;
        }
    }
    VECTOR_SORT(&waits, time_compare);
    enter(reading, ROW("bound", "pods bound", UNIT_COUNT), (double)waits.count);
    enter(reading, ROW("boundAfterEnd", "  after the tape's end", UNIT_COUNT, .is_remark = true),
          if_timed(reading, (double)late));
    enter(reading, ROW("left", "pods left waiting", UNIT_COUNT), (double)fates[FATE_LEFT]);
    enter(reading, ROW("deletedWhileWaiting", "pods deleted while waiting", UNIT_COUNT),
          (double)fates[FATE_DELETED]);
    enter(reading, ROW("victims", "victims of preemption", UNIT_COUNT),
          (double)fates[FATE_PREEMPTED]);
    enter(reading, ROW("evicted", "pods lost with their node", UNIT_COUNT, .is_remark = true),
          (double)fates[FATE_EVICTED]);
    enter(reading,
          ROW("unreplaced", "evicted only here, not replaced", UNIT_COUNT, .is_remark = true),
          reading->unreplaced);
    enter(reading, ROW("spared", "evicted only in the recording", UNIT_COUNT, .is_remark = true),
          reading->spared);
    enter(reading, ROW("p50Seconds", "time to bind, median", UNIT_SECONDS),
          percentile(reading, &waits, 50));
    enter(reading, ROW("p90Seconds", "time to bind, 90%", UNIT_SECONDS),
          percentile(reading, &waits, 90));
    enter(reading, ROW("p99Seconds", "time to bind, 99%", UNIT_SECONDS),
          percentile(reading, &waits, 99));
    enter(reading, ROW("longestSeconds", "time to bind, longest", UNIT_SECONDS),
          percentile(reading, &waits, 100));
    free(waits.items);
    map_clear(&counts, free);
}

/* Nodes */

/* Charts `part` as a share of `whole`; or by itself, if that is NULL. */
static void enter_chart(const struct reading *reading, struct measure chart,
                        const struct gauge *part, const struct gauge *whole)
{
    chart.points = SERIES_POINTS;
    for (size_t point = 0; point < SERIES_POINTS; point++) {
        double divisor = whole ? whole->areas[point] : usage_seconds(&reading->usage, point);
        *value_of(reading, &reading->comparison->charts, chart, point) =
            if_timed(reading, ratio(part->areas[point], divisor));
    }
}

static void enter_fill(const struct reading *reading, const char *resource, const struct fill *fill)
{
    AUTO_FREE char *key = string_format("fill:%s", resource);
    AUTO_FREE char *mean_key = string_format("fillMean:%s", resource);
    AUTO_FREE char *last_key = string_format("fillAtEnd:%s", resource);
    AUTO_FREE char *label = string_format("their fill of %s", resource);
    AUTO_FREE char *mean_label = string_format("%s, mean", label);
    AUTO_FREE char *last_label = string_format("%s, at the end", label);
    enter(reading, ROW(mean_key, mean_label, UNIT_SHARE),
          if_timed(reading, ratio(fill->requested.area, fill->allocatable.area)));
    enter(reading, ROW(last_key, last_label, UNIT_SHARE),
          ratio(fill->requested.value, fill->allocatable.value));
    enter_chart(reading, ROW(key, label, UNIT_SHARE), &fill->requested, &fill->allocatable);
}

static void enter_usage(const struct reading *reading)
{
    const struct usage *usage = &reading->usage;
    double seconds = time_seconds(usage->length);
    enter(reading, ROW("waitingMean", "pods waiting, mean", UNIT_COUNT),
          if_timed(reading, ratio(usage->waiting.area, seconds)));
    enter(reading, ROW("nodesUsedMean", "nodes in use, mean", UNIT_COUNT),
          if_timed(reading, ratio(usage->nodes_used.area, seconds)));
    enter(reading, ROW("nodesUsedMost", "nodes in use, most", UNIT_COUNT),
          if_timed(reading, usage->nodes_used.peak));
    enter(reading, ROW("nodesUsedAtEnd", "nodes in use, at the end", UNIT_COUNT),
          usage->nodes_used.value);
    enter_chart(reading, ROW("waiting", "pods waiting", UNIT_COUNT), &usage->waiting, NULL);
    enter_chart(reading, ROW("nodesUsed", "nodes in use", UNIT_COUNT), &usage->nodes_used, NULL);
    MAP_EACH (entry, &usage->fills)
        if (((const struct fill *)entry->value)->is_requested)
            enter_fill(reading, entry->key.data, entry->value);
}

/* Reading */

static void on_note(void *context, const struct record *note)
{
    struct reading *reading = context;
    pace_note(&reading->pace, note);
    lives_note(&reading->lives, note);
    struct text outcome = json_get_word(note->json, "verdict.outcome");
    if (outcome.size)
        string_replace(&reading->tape->verdict, text_copy(outcome));
    struct text summary = json_get(note->json, "verdict.summary");
    if (json_get(summary, "spared").size) {
        reading->spared = (double)json_get_integer(summary, "spared", 0);
        reading->unreplaced = (double)json_get_integer(summary, "unreplaced", 0);
    }
}

static void on_gap(void *context, const struct record *gap)
{
    struct reading *reading = context;
    const struct comparison *comparison = reading->comparison;
    reading->tape->gaps +=
        !comparison->from ||
        (gap->time > comparison->from && gap_start(gap) < comparison->from + comparison->length);
}

static void see(struct reading *reading, const struct timeline_event *event)
{
    const struct timeline *timeline = &reading->timeline;
    nanoseconds time = reading->tape->is_replay
                           ? pace_position(&reading->pace, timeline->start + event->offset)
                           : MAX(event->offset - timeline->from, 0);
    const struct life *life = lives_see(&reading->lives, event, time);
    if (reading->tape->is_replay && !reading->pace.has_raced &&
        time > reading->usage.length + LAST_MOMENT)
        return;
    if (life && !is_canary(life))
        usage_see_pod(&reading->usage, life, event->record.json, time);
    else if (event_is_of(event, "nodes"))
        usage_see_node(&reading->usage, &event->record, time);
}

static bool has_pods(const struct timeline *timeline)
{
    VECTOR_EACH (stream, &timeline->streams)
        if (event_is_of(&(struct timeline_event){.stream = *stream}, "pods"))
            return true;
    return false;
}

bool measure_tape(struct comparison *comparison, size_t number, struct timeline_span span,
                  struct error *error)
{
    struct compared_tape *tape = &comparison->tapes.items[number];
    SCOPED(reading_free)
    struct reading reading = {
        comparison,
        tape,
        number,
        .spared = NAN,
        .unreplaced = NAN,
        .timeline = {span, "reading", .on_note = on_note, .on_gap = on_gap, .context = &reading}};
    const struct timeline *timeline = &reading.timeline;
    if (!timeline_open(&reading.timeline, tape->path, error))
        return false;
    reading.usage.chart_length = comparison->length;
    reading.usage.length = MIN(comparison->from ? NEVER : timeline->until, comparison->length);
    for (const struct timeline_event *event;;) {
        if (!timeline_next(&reading.timeline, &event, error))
            return false;
        if (!event)
            break;
        see(&reading, event);
    }
    if (!has_pods(timeline))
        return fail(error, "%s has no pods, so there is nothing to compare", tape->path);
    if (tape->is_replay && reading.pace.noted < comparison->length)
        return fail(error, "%s stopped before the end of the %s that it was to play", tape->path,
                    duration_format(comparison->length).text);
    tape->is_timed = !reading.pace.has_raced;
    lives_conclude(&reading.lives);
    usage_conclude(&reading.usage);
    enter_pods(&reading);
    enter_usage(&reading);
    return true;
}
