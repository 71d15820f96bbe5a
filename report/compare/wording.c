#include "report/compare/wording.h"

#include <math.h>
#include <stdio.h>

static const char *const fate_words[FATES] = {
    [FATE_ABSENT] = "never came",   [FATE_BOUND] = "bound",
    [FATE_LEFT] = "left waiting",   [FATE_DELETED] = "deleted while waiting",
    [FATE_PREEMPTED] = "preempted", [FATE_EVICTED] = "lost with its node",
};

/* To about three digits. */
static struct short_string seconds_format(double seconds)
{
    struct short_string out;
    long long whole = llround(seconds);
    if (seconds < 0.9995)
        snprintf(out.text, sizeof(out.text), "%.0fms", seconds * 1000);
    else if (seconds < 59.95)
        snprintf(out.text, sizeof(out.text), "%.3gs", seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof(out.text), "%lldm%02llds", whole / 60, whole % 60);
    else
        snprintf(out.text, sizeof(out.text), "%lldh%02lldm", whole / 3600, whole / 60 % 60);
    return out;
}

struct short_string value_format(double value, enum unit unit)
{
    struct short_string out = {"-"};
    if (isnan(value))
        return out;
    if (unit == UNIT_SECONDS)
        return seconds_format(value);
    if (unit == UNIT_SHARE)
        snprintf(out.text, sizeof(out.text), "%.0f%%", value * 100);
    else
        snprintf(out.text, sizeof(out.text), "%.15g", round(value * 10) / 10);
    return out;
}

char *spread_describe(struct spread spread, enum unit unit)
{
    struct short_string least = value_format(spread.least, unit);
    struct short_string most = value_format(spread.most, unit);
    if (string_equal(least.text, most.text))
        return string_copy(least.text);
    return string_format("%s (%s to %s)", value_format(spread.median, unit).text, least.text,
                         most.text);
}

char *side_describe(const struct side *side)
{
    return side->count > 1 ? string_format("%s, %zu runs", side->name, side->count)
                           : string_copy(side->name);
}

char *side_outcome_describe(const struct side *side, const struct side_outcome *outcome)
{
    struct buffer out = {0};
    for (enum fate fate = 0; fate < FATES; fate++) {
        size_t count = outcome->fates[fate];
        if (!count)
            continue;
        buffer_separate(&out, ", ");
        buffer_add(&out, fate_words[fate]);
        if (fate == FATE_BOUND && !isnan(outcome->wait.median)) {
            AUTO_FREE char *wait = spread_describe(outcome->wait, UNIT_SECONDS);
            buffer_printf(&out, " after %s", wait);
        }
        if (count < side->count)
            buffer_printf(&out, " in %zu run%s", count, noun_ending((long long)count));
    }
    return buffer_take(&out);
}

char *comparison_describe_span(const struct comparison *comparison)
{
    struct short_string length = seconds_format(time_seconds(comparison->length));
    if (!comparison->from)
        return string_format("up to %s, each tape from its own start", length.text);
    return string_format("%s from %s", length.text, time_format(comparison->from, 0).text);
}

char *comparison_describe_differing(const struct comparison *comparison)
{
    size_t by_chance = 0;
    VECTOR_EACH (pod, &comparison->differing)
        by_chance += (*pod)->is_chance;
    size_t sure = comparison->differing.count - by_chance;
    struct buffer out = {0};
    if (sure)
        buffer_printf(&out, "%zu %s differently", sure, sure == 1 ? "pod fares" : "pods fare");
    else
        buffer_add(&out, "No pod fares differently");
    if (by_chance)
        buffer_printf(&out, " in every run; %zu %s so in some runs", by_chance,
                      by_chance == 1 ? "does" : "do");
    return buffer_take(&out);
}

bool measure_is_shown(const struct comparison *comparison, const struct measure *figure)
{
    for (size_t i = 0; i < figure->points * comparison->tapes.count; i++)
        if (figure->is_remark ? figure->values[i] > 0 : !isnan(figure->values[i]))
            return true;
    return false;
}

string_list comparison_remarks(const struct comparison *comparison)
{
    string_list remarks = {0};
    bool has_repeats = false, has_single_run = false;
    VECTOR_EACH (side, &comparison->sides) {
        has_repeats |= side->count > 1;
        has_single_run |= side->count == 1 && comparison->tapes.items[side->first].is_replay;
    }
    if (has_repeats)
        VECTOR_PUSH(&remarks, string_copy("A figure of several runs is their median, with the "
                                          "least and the most in brackets."));
    if (has_single_run)
        VECTOR_PUSH(&remarks,
                    string_copy("Schedulers break ties at random. To see how much is chance, save "
                                "a few runs of each side in a folder, and name the folder."));
    VECTOR_EACH (tape, &comparison->tapes) {
        if (!tape->is_timed)
            VECTOR_PUSH(&remarks,
                        string_format("%s was played at --speed max, so it has no times, and its "
                                      "pods did not meet as they would have.",
                                      tape->path));
        if (tape->verdict && !string_equal(tape->verdict, "pass"))
            VECTOR_PUSH(&remarks,
                        string_format("The verdict of %s is \"%s\".", tape->path, tape->verdict));
        if (tape->gaps)
            VECTOR_PUSH(
                &remarks,
                string_format("%s has gaps. What happened in one counts at its end.", tape->path));
    }
    return remarks;
}
