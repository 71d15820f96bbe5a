#include "replay/verdict.h"

#include "common/json/write.h"
#include "fakeapi/faults/faults.h"

static void write_failure(struct buffer *json, const struct failure *failure)
{
    json_write(json, "{'check':%s,'message':%s,'story':[", failure->check, failure->message);
    VECTOR_EACH (line, &failure->lines) {
        json_comma(json);
        json_write(json, "{'seconds':%f,'text':%s,'remark':%s}", time_seconds(line->time),
                   line->text, line->remark);
    }
    buffer_add(json, "]}");
}

void verdict_write_failures(struct buffer *json, const struct judge *judge)
{
    json_write(json, ",'failures':[");
    for (size_t i = 0; judge && i < judge->failures.count; i++) {
        json_comma(json);
        write_failure(json, &judge->failures.items[i]);
    }
    buffer_put(json, ']');
}

static void write_faults(struct buffer *json, const struct faults *faults)
{
    bool is_out_of_contract = false;
    json_write(json, ",'faults':[");
    VECTOR_EACH (fault, &faults->all) {
        is_out_of_contract |= (*fault)->fired && (*fault)->kind->is_out_of_contract;
        json_comma(json);
        json_write(json, "{'fault':%s,'fired':%lld}", (*fault)->text, (long long)(*fault)->fired);
    }
    json_write(json, "],'outOfContract':%.*s", TEXT_ARG(json_truth(is_out_of_contract)));
}

enum outcome verdict_write(struct buffer *json, const char *name, const struct fakeapi *api,
                           const struct judge *judge, const char *doubt, nanoseconds duration)
{
    AUTO_FREE char *idle = NULL;
    VECTOR_EACH (fault, &api->faults->all)
        if (!doubt && fault_proves_nothing(*fault))
            doubt = idle = string_format(
                "the fault '%s' never fired, so the run proves nothing about it", (*fault)->text);
    bool has_failed = judge && judge->failures.count;
    nanoseconds stall = has_failed        ? judge->failures.items[0].excuse
                        : judge && !doubt ? judge_recent_stall(judge)
                                          : 0;
    AUTO_FREE char *stalled = NULL;
    if (stall) {
        has_failed = false;
        doubt = stalled = string_format("kubetape itself stood still for %.0fs, so the subject "
                                        "cannot be judged; is the machine overloaded?",
                                        time_seconds(stall));
    }
    json_write(json, "{'name':%s,'outcome':%s,'seconds':%f,'seed':%lld", name,
               has_failed ? "fail"
               : doubt    ? "inconclusive"
                          : "pass",
               time_seconds(duration), (long long)api->seed);
    if (doubt && !has_failed)
        json_write(json, ",'reason':%s", doubt);
    verdict_write_failures(json, stall ? NULL : judge);
    write_faults(json, api->faults);
    buffer_put(json, '}');
    return has_failed ? OUTCOME_FAILED : doubt ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
}

void verdict_write_bare(struct buffer *json, const char *name, const char *outcome,
                        const char *reason)
{
    json_write(json,
               "{'name':%s,'outcome':%s,'seconds':0,'reason':%s,'failures':[],'faults':[],"
               "'outOfContract':false}",
               name, outcome, reason);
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
        buffer_printf(out, "   %5.2fs  %-*s%s%s\n",
                      strtod(json_get(line.value, "seconds").data, NULL), *remark ? width : 0, text,
                      *remark ? "   " : "", remark);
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
    buffer_printf(out, "  %s\n", line);
    explain_story(out, json_get(failure, "story"));
}

void verdict_explain_failure(struct buffer *out, const struct failure *failure)
{
    AUTO_BUFFER json = {0};
    write_failure(&json, failure);
    explain_failure(out, buffer_text(&json));
}

void verdict_explain(struct buffer *out, struct text json)
{
    static const struct {
        const char *key, *words;
    } pointers[] = {{"source", "known as"},
                    {"scenario", "scenario:"},
                    {"report", "report:"},
                    {"tape", "tape:"},
                    {"log", "log:"}};
    AUTO_FREE char *reason = json_get_string(json, "reason");
    if (*reason)
        buffer_printf(out, "  %s\n", reason);
    JSON_ELEMENTS (failure, json_get(json, "failures"))
        explain_failure(out, failure.value);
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
        buffer_printf(out, "  %s\n", footer.data);
}

char *verdict_gist(struct text json)
{
    JSON_ELEMENTS (failure, json_get(json, "failures"))
        return failure_line(failure.value);
    return json_get_string(json, "reason");
}
