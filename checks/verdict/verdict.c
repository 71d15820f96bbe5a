#include "checks/verdict/verdict.h"

#include "common/json/write.h"

#include <assert.h>
#include <stdio.h>

static const char *const outcomes[] = {[VERDICT_PASS] = "pass",
                                       [VERDICT_FAIL] = "fail",
                                       [VERDICT_INCONCLUSIVE] = "inconclusive",
                                       [VERDICT_SKIPPED] = "skipped"};

static const char *const file_keys[VERDICT_FILES] = {[FILE_SCENARIO] = "scenario",
                                                     [FILE_REPORT] = "report",
                                                     [FILE_TAPE] = "tape",
                                                     [FILE_LOG] = "log"};

struct failure failure_copy(const struct failure *failure)
{
    struct failure copy = {.check = string_copy(failure->check),
                           .message = string_copy(failure->message),
                           .time = failure->time,
                           .ending = failure->ending};
    VECTOR_EACH (line, &failure->lines)
        VECTOR_PUSH(&copy.lines, story_line_copy(line));
    return copy;
}

void failure_free(struct failure *failure)
{
    free(failure->check);
    free(failure->message);
    story_free(&failure->lines);
}

void failure_list_free(failure_list *failures)
{
    VECTOR_EACH (failure, failures)
        failure_free(failure);
    free(failures->items);
    *failures = (failure_list){0};
}

void difference_list_free(difference_list *differences)
{
    VECTOR_EACH (difference, differences) {
        free(difference->object);
        free(difference->field);
        free(difference->clean);
        free(difference->actual);
    }
    free(differences->items);
    *differences = (difference_list){0};
}

void missed_span_list_free(missed_span_list *gaps)
{
    VECTOR_EACH (gap, gaps) {
        free(gap->reason);
        string_list_free(&gap->resources);
    }
    free(gaps->items);
    *gaps = (missed_span_list){0};
}

void verdict_free(struct verdict *verdict)
{
    failure_list_free(&verdict->failures);
    missed_span_list_free(&verdict->gaps);
    difference_list_free(&verdict->differences);
    string_list_free(&verdict->remarks);
    VECTOR_EACH (check, &verdict->checks) {
        free(check->name);
        counts_free(&check->counts);
    }
    VECTOR_EACH (fault, &verdict->faults)
        free(fault->text);
    ARRAY_EACH (file, verdict->files)
        free(*file);
    string_list_free(&verdict->log_tail);
    string_list_free(&verdict->orders);
    string_list_free(&verdict->unclaimed);
    free(verdict->checks.items);
    free(verdict->faults.items);
    free(verdict->name);
    free(verdict->reason);
    free(verdict->real_time_reason);
    free(verdict->summary);
    free(verdict->source);
    *verdict = (struct verdict){0};
}

struct verdict verdict_without_run(const char *name, enum verdict_outcome outcome,
                                   const char *reason)
{
    assert(outcome == VERDICT_INCONCLUSIVE || outcome == VERDICT_SKIPPED);
    return (struct verdict){
        .name = string_copy(name), .outcome = outcome, .reason = string_copy(reason)};
}

enum outcome verdict_exit_code(const struct verdict *verdict)
{
    if (verdict->outcome == VERDICT_FAIL)
        return OUTCOME_FAILED;
    return verdict->outcome == VERDICT_INCONCLUSIVE ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
}

const char *verdict_outcome_name(enum outcome outcome)
{
    if (outcome == OUTCOME_PASSED)
        return outcomes[VERDICT_PASS];
    return outcomes[outcome == OUTCOME_FAILED ? VERDICT_FAIL : VERDICT_INCONCLUSIVE];
}

/* Writing */

static void write_strings(struct buffer *json, const char *key, const string_list *strings)
{
    json_key(json, text_of(key));
    buffer_put(json, '[');
    VECTOR_EACH (string, strings) {
        json_comma(json);
        json_quote(json, text_of(*string));
    }
    buffer_put(json, ']');
}

static void write_line(struct buffer *json, const struct story_line *line)
{
    json_comma(json);
    json_write(json, "{'seconds':%f,'text':%s,'remark':%s", time_seconds(line->time), line->text,
               line->remark);
    if (*line->event.text)
        json_write(json, ",'event':%s", line->event.text);
    if (line->is_culprit)
        json_write(json, ",'culprit':true");
    buffer_put(json, '}');
}

static void write_failure(struct buffer *json, const struct failure *failure)
{
    json_comma(json);
    json_write(json, "{'check':%s,'message':%s,", failure->check, failure->message);
    if (failure->time)
        json_write(json, "'seconds':%f,", time_seconds(failure->time));
    if (failure->ending.kind != ENDING_NONE)
        json_write(json, "%s:%d,", failure->ending.kind == ENDING_EXIT ? "exitCode" : "signal",
                   failure->ending.number);
    json_write(json, "'story':[");
    VECTOR_EACH (line, &failure->lines)
        write_line(json, line);
    buffer_add(json, "]}");
}

static void write_check(struct buffer *json, const struct check_result *check)
{
    json_comma(json);
    json_write(json, "{'check':%s,'failed':%.*s,'judged':%lld,'passedOver':[", check->name,
               TEXT_ARG(json_truth(check->has_failed)), (long long)check->counts.judged);
    MAP_EACH (entry, &check->counts.passed_over) {
        json_comma(json);
        json_write(json, "{'reason':%s,'count':%lld}", entry->key.data,
                   (long long)*(const int64_t *)entry->value);
    }
    buffer_add(json, "]}");
}

void verdict_write_checks(struct buffer *json, const struct verdict *verdict)
{
    json_write(json, ",'failures':[");
    VECTOR_EACH (failure, &verdict->failures)
        write_failure(json, failure);
    json_write(json, "],'checks':[");
    VECTOR_EACH (check, &verdict->checks)
        write_check(json, check);
    buffer_put(json, ']');
}

static void write_gaps(struct buffer *json, const missed_span_list *gaps)
{
    json_write(json, ",'gaps':[");
    VECTOR_EACH (gap, gaps) {
        json_comma(json);
        json_write(json, "{'from':%f,'until':%f,'reason':%s", time_seconds(gap->from),
                   time_seconds(gap->until), gap->reason);
        write_strings(json, "resources", &gap->resources);
        buffer_put(json, '}');
    }
    buffer_put(json, ']');
}

static void write_differences(struct buffer *json, const difference_list *differences)
{
    json_write(json, ",'differences':[");
    VECTOR_EACH (each, differences) {
        json_comma(json);
        json_write(json, "{'object':%s,'field':%s,'clean':%s,'actual':%s}", each->object,
                   each->field, each->clean, each->actual);
    }
    buffer_put(json, ']');
}

void verdict_write_members(struct buffer *json, const struct verdict *verdict)
{
    assert(verdict->name);
    json_write(json, "'name':%s,'outcome':%s,'seconds':%f,'wallSeconds':%f", verdict->name,
               outcomes[verdict->outcome], time_seconds(verdict->duration),
               time_seconds(verdict_wall_duration(verdict)));
    if (verdict->real_time_reason)
        json_write(json, ",'realTimeReason':%s", verdict->real_time_reason);
    if (verdict->has_seed)
        json_write(json, ",'seed':%lld", (long long)verdict->seed);
    if (verdict->reason)
        json_write(json, ",'reason':%s", verdict->reason);
    verdict_write_checks(json, verdict);
    json_write(json, ",'faults':[");
    VECTOR_EACH (fault, &verdict->faults) {
        json_comma(json);
        json_write(json, "{'fault':%s,'fired':%lld}", fault->text, (long long)fault->fired);
    }
    json_write(json, "],'outOfContract':%.*s", TEXT_ARG(json_truth(verdict->is_out_of_contract)));
    if (verdict->differences.count)
        write_differences(json, &verdict->differences);
    if (verdict->remarks.count)
        write_strings(json, "remarks", &verdict->remarks);
    if (verdict->summary)
        json_write(json, ",'summary':%.*s", TEXT_ARG(text_of(verdict->summary)));
    if (verdict->is_replay)
        write_gaps(json, &verdict->gaps);
    for (enum verdict_file file = 0; file < VERDICT_FILES; file++)
        if (verdict->files[file])
            json_write(json, ",%s:%s", file_keys[file], verdict->files[file]);
    if (verdict->source)
        json_write(json, ",'source':%s", verdict->source);
    if (verdict->unclaimed.count)
        write_strings(json, "unclaimed", &verdict->unclaimed);
    if (verdict->log_tail.count)
        write_strings(json, "logTail", &verdict->log_tail);
    if (verdict->orders.count)
        write_strings(json, "orders", &verdict->orders);
}

void verdict_write(struct buffer *json, const struct verdict *verdict)
{
    buffer_put(json, '{');
    verdict_write_members(json, verdict);
    buffer_put(json, '}');
}

/* Reading */

nanoseconds verdict_read_seconds(struct text json, const char *key)
{
    const double ten_years = 3.2e8;
    struct text number = json_get(json, key);
    double seconds = json_kind(number) == JSON_NUMBER ? strtod(number.data, NULL) : 0;
    return (nanoseconds)(MIN(MAX(seconds, 0), ten_years) * (double)SECOND);
}

/* NULL if there is none. */
static char *read_optional(struct text json, const char *key)
{
    return json_get_word(json, key).size ? json_get_string(json, key) : NULL;
}

static void read_strings(struct text array, string_list *strings)
{
    JSON_ELEMENTS (element, array)
        VECTOR_PUSH(strings, json_get_string(element.value, ""));
}

static struct ending read_ending(struct text failure)
{
    if (json_get(failure, "signal").size)
        return (struct ending){ENDING_SIGNAL, (int)json_get_integer(failure, "signal", 0)};
    if (json_get(failure, "exitCode").size)
        return (struct ending){ENDING_EXIT, (int)json_get_integer(failure, "exitCode", 0)};
    return (struct ending){ENDING_NONE, 0};
}

static struct story_line read_line(struct text json)
{
    struct story_line line = {.time = verdict_read_seconds(json, "seconds"),
                              .text = json_get_string(json, "text"),
                              .remark = json_get_string(json, "remark"),
                              .is_culprit = json_get_bool(json, "culprit")};
    snprintf(line.event.text, sizeof line.event.text, "%.*s",
             TEXT_ARG(json_get_word(json, "event")));
    return line;
}

/* Returns whether it is whole. */
static bool read_failure(struct text json, struct verdict *verdict)
{
    struct failure failure = {.check = json_get_string(json, "check"),
                              .message = json_get_string(json, "message"),
                              .time = verdict_read_seconds(json, "seconds"),
                              .ending = read_ending(json)};
    bool is_whole = true;
    JSON_ELEMENTS (line, json_get(json, "story")) {
        is_whole &= json_kind(json_get(line.value, "seconds")) == JSON_NUMBER;
        VECTOR_PUSH(&failure.lines, read_line(line.value));
    }
    VECTOR_PUSH(&verdict->failures, failure);
    return is_whole;
}

static void read_check(struct text json, struct verdict *verdict)
{
    struct check_result check = {.name = json_get_string(json, "check"),
                                 .has_failed = json_get_bool(json, "failed"),
                                 .counts.judged = json_get_integer(json, "judged", 0)};
    JSON_ELEMENTS (each, json_get(json, "passedOver")) {
        AUTO_FREE char *reason = json_get_string(each.value, "reason");
        *counts_slot(&check.counts, text_of(reason)) = json_get_integer(each.value, "count", 0);
    }
    VECTOR_PUSH(&verdict->checks, check);
}

static void read_gap(struct text json, struct verdict *verdict)
{
    struct missed_span gap = {.from = verdict_read_seconds(json, "from"),
                              .until = verdict_read_seconds(json, "until"),
                              .reason = json_get_string(json, "reason")};
    read_strings(json_get(json, "resources"), &gap.resources);
    VECTOR_PUSH(&verdict->gaps, gap);
}

bool verdict_read(struct text json, struct verdict *verdict)
{
    assert(!verdict->name);
    struct text outcome = json_get_word(json, "outcome"), summary = json_get(json, "summary");
    *verdict = (struct verdict){.name = json_get_string(json, "name"),
                                .outcome = VERDICT_INCONCLUSIVE,
                                .reason = read_optional(json, "reason"),
                                .duration = verdict_read_seconds(json, "seconds"),
                                .real_time_reason = read_optional(json, "realTimeReason"),
                                .has_seed = json_get(json, "seed").size,
                                .seed = json_get_integer(json, "seed", 0),
                                .is_out_of_contract = json_get_bool(json, "outOfContract"),
                                .is_replay = json_get(json, "gaps").size,
                                .summary = summary.size ? text_copy(summary) : NULL,
                                .source = read_optional(json, "source")};
    if (json_get(json, "wallSeconds").size)
        verdict->skipped = MAX(verdict->duration - verdict_read_seconds(json, "wallSeconds"), 0);
    ARRAY_EACH (name, outcomes)
        if (text_is(outcome, *name))
            verdict->outcome = (enum verdict_outcome)(name - outcomes);
    bool is_whole =
        *verdict->name && outcome.size && json_kind(json_get(json, "seconds")) == JSON_NUMBER;
    JSON_ELEMENTS (failure, json_get(json, "failures"))
        is_whole &= read_failure(failure.value, verdict);
    JSON_ELEMENTS (check, json_get(json, "checks"))
        read_check(check.value, verdict);
    JSON_ELEMENTS (fault, json_get(json, "faults"))
        VECTOR_PUSH(&verdict->faults,
                    (struct fault_result){json_get_string(fault.value, "fault"),
                                          json_get_integer(fault.value, "fired", 0)});
    JSON_ELEMENTS (each, json_get(json, "differences"))
        VECTOR_PUSH(&verdict->differences,
                    (struct difference){json_get_string(each.value, "object"),
                                        json_get_string(each.value, "field"),
                                        json_get_string(each.value, "clean"),
                                        json_get_string(each.value, "actual")});
    read_strings(json_get(json, "remarks"), &verdict->remarks);
    read_strings(json_get(json, "unclaimed"), &verdict->unclaimed);
    JSON_ELEMENTS (gap, json_get(json, "gaps"))
        read_gap(gap.value, verdict);
    for (enum verdict_file file = 0; file < VERDICT_FILES; file++)
        verdict->files[file] = read_optional(json, file_keys[file]);
    read_strings(json_get(json, "logTail"), &verdict->log_tail);
    read_strings(json_get(json, "orders"), &verdict->orders);
    return is_whole;
}

struct verdict verdict_copy(const struct verdict *verdict)
{
    AUTO_BUFFER json = {0};
    struct verdict copy = {0};
    verdict_write(&json, verdict);
    verdict_read(buffer_text(&json), &copy);
    return copy;
}
