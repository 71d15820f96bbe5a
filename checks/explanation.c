/* Reads a verdict, and puts it into words. */
#include "checks/verdict.h"
#include "common/base/printable.h"

double verdict_seconds(struct text json)
{
    struct text number = json_get(json, "seconds");
    return json_kind(number) == JSON_NUMBER ? strtod(number.data, NULL) : 0;
}

const char *verdict_word(struct text json)
{
    struct text outcome = json_get_word(json, "outcome");
    return text_is(outcome, "pass")      ? "PASS"
           : text_is(outcome, "fail")    ? "FAIL"
           : text_is(outcome, "skipped") ? "SKIP"
                                         : "INCONCLUSIVE";
}

static void explain_story(struct buffer *out, struct text lines)
{
    int width = 0;
    JSON_ELEMENTS (line, lines)
        if (json_get_word(line.value, "remark").size)
            width = MAX(width, (int)json_get_word(line.value, "text").size);
    JSON_ELEMENTS (line, lines) {
        AUTO_FREE char *text = json_get_string(line.value, "text");
        AUTO_FREE char *remark = json_get_string(line.value, "remark");
        printable_line(out, "   %5.2fs  %-*s%s%s", verdict_seconds(line.value), *remark ? width : 0,
                       text, *remark ? "   " : "", remark);
    }
}

static char *failure_line(struct text failure)
{
    AUTO_FREE char *message = json_get_string(failure, "message");
    return string_format("%.*s: %s", TEXT_ARG(json_get_word(failure, "check")), message);
}

static void explain_failure(struct buffer *out, struct text failure)
{
    AUTO_FREE char *line = failure_line(failure);
    printable_line(out, "  %s", line);
    explain_story(out, json_get(failure, "story"));
}

void verdict_explain_failure(struct buffer *out, const struct failure *failure)
{
    AUTO_BUFFER json = {0};
    verdict_write_failure(&json, failure);
    explain_failure(out, buffer_text(&json));
}

static void explain_log_tail(struct buffer *out, struct text lines)
{
    if (lines.size)
        buffer_add(out, "  its log ends:\n");
    JSON_ELEMENTS (line, lines) {
        AUTO_FREE char *words = json_get_string(line.value, "");
        printable_line(out, "    | %s", words);
    }
}

static void explain_counts(struct buffer *out, struct text json)
{
    AUTO_BUFFER judged = {0};
    JSON_ELEMENTS (check, json_get(json, "checks")) {
        buffer_separate(&judged, ", ");
        buffer_printf(&judged, "%.*s %lld", TEXT_ARG(json_get_word(check.value, "check")),
                      (long long)json_get_integer(check.value, "judged", 0));
    }
    if (judged.size)
        printable_line(out, "  judged: %s", judged.data);
    JSON_ELEMENTS (check, json_get(json, "checks")) {
        JSON_ELEMENTS (each, json_get(check.value, "passedOver")) {
            AUTO_FREE char *reason = json_get_string(each.value, "reason");
            printable_line(out, "  %.*s passed over %lld: %s",
                           TEXT_ARG(json_get_word(check.value, "check")),
                           (long long)json_get_integer(each.value, "count", 0), reason);
        }
    }
}

static struct short_string offset_at(struct text gap, const char *key)
{
    struct text number = json_get(gap, key);
    double seconds = json_kind(number) == JSON_NUMBER ? strtod(number.data, NULL) : 0;
    return duration_format((nanoseconds)(MIN(MAX(seconds, 0), 1e9) * (double)SECOND));
}

char *verdict_describe_gaps(struct text json)
{
    enum { NAMES_TOLD = 3 };
    size_t count = 0, resources = 0;
    struct text first = NO_TEXT;
    JSON_ELEMENTS (gap, json)
        if (!count++)
            first = gap.value;
    if (!count)
        return NULL;
    AUTO_BUFFER names = {0};
    JSON_ELEMENTS (resource, json_get(first, "resources")) {
        if (resources++ < NAMES_TOLD) {
            buffer_separate(&names, ", ");
            json_unquote(&names, resource.value);
        }
    }
    if (resources > NAMES_TOLD)
        buffer_printf(&names, " and %zu more", resources - NAMES_TOLD);
    return string_format("the tape has %zu gap%s, whose changes come late and at once; %s from %s "
                         "to %s, in %s",
                         count, noun_ending((long long)count),
                         count == 1 ? "it is" : "the first is", offset_at(first, "from").text,
                         offset_at(first, "until").text, buffer_string(&names));
}

static void explain_gaps(struct buffer *out, struct text gaps)
{
    AUTO_FREE char *words = verdict_describe_gaps(gaps);
    if (words)
        printable_line(out, "  %s", words);
}

void verdict_explain(struct buffer *out, struct text json)
{
    static const struct {
        const char *key, *words;
    } pointers[] = {{"source", "the scenario's source:"},
                    {"scenario", "scenario:"},
                    {"report", "report:"},
                    {"tape", "tape:"},
                    {"log", "log:"}};
    AUTO_FREE char *reason = json_get_string(json, "reason");
    if (*reason)
        printable_line(out, "  %s", reason);
    JSON_ELEMENTS (failure, json_get(json, "failures"))
        explain_failure(out, failure.value);
    explain_log_tail(out, json_get(json, "logTail"));
    explain_counts(out, json);
    explain_gaps(out, json_get(json, "gaps"));
    if (json_get_bool(json, "outOfContract"))
        buffer_add(out, "  out of contract: a fault did what no real apiserver does\n");
    AUTO_BUFFER footer = {0};
    ARRAY_EACH (pointer, pointers) {
        AUTO_FREE char *value = json_get_string(json, pointer->key);
        bool is_wanted =
            !string_equal(pointer->key, "source") || !json_is_empty(json_get(json, "failures"));
        if (*value && is_wanted) {
            buffer_separate(&footer, "; ");
            buffer_printf(&footer, "%s %s", pointer->words, value);
        }
    }
    if (footer.size)
        printable_line(out, "  %s", footer.data);
}

static char *first_line(struct text json)
{
    JSON_ELEMENTS (failure, json_get(json, "failures"))
        return failure_line(failure.value);
    return json_get_string(json, "reason");
}

char *verdict_gist(struct text json)
{
    AUTO_FREE char *line = first_line(json);
    struct buffer gist = {0};
    printable_append(&gist, text_of(line));
    return buffer_take(&gist);
}
