#include "checks/verdict/explanation.h"

#include "common/base/printable.h"
#include "common/os/terminal.h"

#include <assert.h>
#include <stdio.h>

const char *verdict_word(const struct verdict *verdict)
{
    static const char *const words[] = {[VERDICT_PASS] = "PASS",
                                        [VERDICT_FAIL] = "FAIL",
                                        [VERDICT_INCONCLUSIVE] = "INCONCLUSIVE",
                                        [VERDICT_SKIPPED] = "SKIP"};
    return words[verdict->outcome];
}

struct short_string verdict_times(const struct verdict *verdict)
{
    struct short_string times;
    int size = snprintf(times.text, sizeof times.text, "%.1fs", time_seconds(verdict->duration));
    if (verdict->skipped)
        snprintf(times.text + size, sizeof times.text - (size_t)size, " in %.1fs",
                 time_seconds(verdict_wall_duration(verdict)));
    return times;
}

void verdict_tell_of_real_time(const struct verdict *verdict)
{
    static bool has_told;
    if (verdict->real_time_reason && !has_told)
        terminal_tell("on real time, because %s", verdict->real_time_reason);
    has_told |= verdict->real_time_reason != NULL;
}

void failure_explain(struct buffer *out, const struct failure *failure)
{
    printable_line(out, "  %s: %s", failure->check, failure->message);
    int width = 0;
    VECTOR_EACH (line, &failure->lines)
        if (*line->remark)
            width = MAX(width, (int)strlen(line->text));
    VECTOR_EACH (line, &failure->lines)
        printable_line(out, "   %5.2fs  %-*s%s%s", time_seconds(line->time),
                       *line->remark ? width : 0, line->text, *line->remark ? "   " : "",
                       line->remark);
}

static void explain_counts(struct buffer *out, const struct verdict *verdict)
{
    AUTO_BUFFER judged = {0};
    VECTOR_EACH (check, &verdict->checks) {
        buffer_separate(&judged, ", ");
        buffer_printf(&judged, "%s %lld", check->name, (long long)check->counts.judged);
    }
    if (judged.size)
        printable_line(out, "  judged: %s", judged.data);
    AUTO_BUFFER unclaimed = {0};
    VECTOR_EACH (name, &verdict->unclaimed) {
        buffer_separate(&unclaimed, ", ");
        buffer_add(&unclaimed, *name);
    }
    if (unclaimed.size)
        printable_line(out, "  skipped, as the launcher does not claim them: %s", unclaimed.data);
    VECTOR_EACH (check, &verdict->checks)
        MAP_EACH (entry, &check->counts.passed_over)
            printable_line(out, "  %s passed over %lld: %s", check->name,
                           (long long)*(const int64_t *)entry->value, entry->key.data);
}

/* To the millisecond, as in a verdict's JSON. */
static struct short_string format_offset(nanoseconds offset)
{
    return duration_format((offset + MILLISECOND / 2) / MILLISECOND * MILLISECOND);
}

char *missed_spans_describe(const missed_span_list *gaps)
{
    enum { NAMES_TOLD = 3 };
    assert(gaps->count);
    const struct missed_span *first = gaps->items;
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < MIN(first->resources.count, NAMES_TOLD); i++) {
        buffer_separate(&names, ", ");
        buffer_add(&names, first->resources.items[i]);
    }
    if (first->resources.count > NAMES_TOLD)
        buffer_printf(&names, " and %zu more", first->resources.count - NAMES_TOLD);
    return string_format("the tape has %zu gap%s, whose changes come late and at once; %s from %s "
                         "to %s, in %s",
                         gaps->count, noun_ending((long long)gaps->count),
                         gaps->count == 1 ? "it is" : "the first is",
                         format_offset(first->from).text, format_offset(first->until).text,
                         buffer_string(&names));
}

static void explain_files(struct buffer *out, const struct verdict *verdict)
{
    static const char *const words[VERDICT_FILES] = {[FILE_SCENARIO] = "scenario",
                                                     [FILE_REPORT] = "report",
                                                     [FILE_TAPE] = "tape",
                                                     [FILE_LOG] = "log"};
    AUTO_BUFFER line = {0};
    if (verdict->source && verdict->failures.count)
        buffer_printf(&line, "the scenario's source: %s", verdict->source);
    for (enum verdict_file file = 0; file < VERDICT_FILES; file++) {
        if (verdict->files[file]) {
            buffer_separate(&line, "; ");
            buffer_printf(&line, "%s: %s", words[file], verdict->files[file]);
        }
    }
    if (line.size)
        printable_line(out, "  %s", line.data);
}

void verdict_explain(struct buffer *out, const struct verdict *verdict)
{
    if (verdict->reason)
        printable_line(out, "  %s", verdict->reason);
    VECTOR_EACH (failure, &verdict->failures)
        failure_explain(out, failure);
    if (verdict->log_tail.count)
        buffer_add(out, "  its log ends:\n");
    VECTOR_EACH (line, &verdict->log_tail)
        printable_line(out, "    | %s", *line);
    VECTOR_EACH (remark, &verdict->remarks)
        printable_line(out, "  %s", *remark);
    explain_counts(out, verdict);
    if (verdict->gaps.count) {
        AUTO_FREE char *words = missed_spans_describe(&verdict->gaps);
        printable_line(out, "  %s", words);
    }
    if (verdict->is_out_of_contract)
        buffer_add(out, "  out of contract: a fault did what no real apiserver does\n");
    explain_files(out, verdict);
}

char *verdict_gist(const struct verdict *verdict)
{
    const struct failure *first = verdict->failures.count ? verdict->failures.items : NULL;
    AUTO_FREE char *line = first ? string_format("%s: %s", first->check, first->message)
                                 : string_copy(verdict->reason);
    struct buffer gist = {0};
    printable_append(&gist, text_of(line));
    return buffer_take(&gist);
}
