/* A comparison as JSON. docs/reference/compare.md has its shape. */
#include "common/json/write.h"
#include "report/compare/forms.h"

#include <math.h>

static const char *const fate_keys[FATES] = {
    [FATE_ABSENT] = "absent",       [FATE_BOUND] = "bound",
    [FATE_LEFT] = "left",           [FATE_DELETED] = "deletedWhileWaiting",
    [FATE_PREEMPTED] = "preempted", [FATE_EVICTED] = "evicted",
};

static void write_value(struct buffer *out, double value)
{
    if (isnan(value))
        buffer_add(out, "null");
    else
        buffer_printf(out, "%.15g", round(value * 1e6) / 1e6);
}

static void write_spread(struct buffer *out, struct spread spread)
{
    buffer_add(out, "{\"median\":");
    write_value(out, spread.median);
    buffer_add(out, ",\"min\":");
    write_value(out, spread.least);
    buffer_add(out, ",\"max\":");
    write_value(out, spread.most);
    buffer_put(out, '}');
}

/* One tape's values, by key. A chart's are a list. */
static void write_measures(const struct comparison *comparison, const measure_list *list,
                           size_t tape, struct buffer *out)
{
    buffer_put(out, '{');
    VECTOR_EACH (measure, list) {
        json_comma(out);
        json_write(out, "%s:", measure->key);
        buffer_add(out, measure->points > 1 ? "[" : "");
        for (size_t point = 0; point < measure->points; point++) {
            buffer_add(out, point ? "," : "");
            write_value(out, measure->values[point * comparison->tapes.count + tape]);
        }
        buffer_add(out, measure->points > 1 ? "]" : "");
    }
    buffer_put(out, '}');
}

static void write_side(const struct comparison *comparison, const struct side *side,
                       struct buffer *out)
{
    json_write(out, "{'name':%s,'figures':{", side->name);
    VECTOR_EACH (figure, &comparison->figures) {
        json_comma(out);
        json_write(out, "%s:", figure->key);
        write_spread(out, spread_of(side, figure->values));
    }
    json_write(out, "},'runs':[");
    for (size_t i = side->first; i < side->first + side->count; i++) {
        const struct compared_tape *tape = &comparison->tapes.items[i];
        json_comma(out);
        json_write(out, "{'tape':%s,'replay':%.*s,'timed':%.*s,'gaps':%lld,'figures':", tape->path,
                   TEXT_ARG(json_truth(tape->is_replay)), TEXT_ARG(json_truth(tape->is_timed)),
                   (long long)tape->gaps);
        write_measures(comparison, &comparison->figures, i, out);
        if (tape->verdict)
            json_write(out, ",'verdict':%s", tape->verdict);
        json_write(out, ",'series':");
        write_measures(comparison, &comparison->charts, i, out);
        buffer_put(out, '}');
    }
    buffer_add(out, "]}");
}

static void write_outcome(const struct side_outcome *outcome, struct buffer *out)
{
    json_write(out, "{'fates':{");
    for (enum fate fate = 0; fate < FATES; fate++) {
        if (outcome->fates[fate]) {
            json_comma(out);
            json_write(out, "%s:%lld", fate_keys[fate], (long long)outcome->fates[fate]);
        }
    }
    buffer_put(out, '}');
    if (!isnan(outcome->wait.median)) {
        json_write(out, ",'waitSeconds':");
        write_spread(out, outcome->wait);
    }
    if (outcome->reason)
        json_write(out, ",'reason':%s", outcome->reason);
    buffer_put(out, '}');
}

static void write_pod(const struct comparison *comparison, const struct compared_pod *pod,
                      struct buffer *out)
{
    json_write(out, "{'pod':%s,'inEveryRun':%.*s,'sides':[", pod->key,
               TEXT_ARG(json_truth(!pod->is_chance)));
    VECTOR_EACH (side, &comparison->sides) {
        struct side_outcome outcome = side_outcome_of(side, pod);
        json_comma(out);
        write_outcome(&outcome, out);
    }
    buffer_add(out, "]}");
}

void comparison_write_json(const struct comparison *comparison, struct buffer *out)
{
    buffer_put(out, '{');
    if (comparison->from)
        json_write(out, "'from':%s,", time_format(comparison->from, 3).text);
    json_write(out, "'seconds':%f,'sides':[", time_seconds(comparison->length));
    VECTOR_EACH (side, &comparison->sides) {
        json_comma(out);
        write_side(comparison, side, out);
    }
    json_write(out, "],'pods':[");
    VECTOR_EACH (pod, &comparison->differing) {
        json_comma(out);
        write_pod(comparison, *pod, out);
    }
    buffer_add(out, "]}\n");
}
