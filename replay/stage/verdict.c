#include "replay/stage/verdict.h"

#include "common/json/write.h"
#include "fakeapi/faults/faults.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TAIL_LINES = 3, TAIL_BYTES = 16 * 1024, TAIL_LINE_BYTES = 300 };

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

static const char *why_idle(const struct fault *fault)
{
    return !fault->has_begun ? "its time never came"
           : fault->matched  ? "nth= or chance= passed over all that it matched"
                             : "nothing matched it";
}

enum outcome verdict_write(struct buffer *json, const char *name, const struct fakeapi *api,
                           const struct judge *judge, const char *doubt, nanoseconds duration)
{
    AUTO_FREE char *idle = NULL;
    VECTOR_EACH (fault, &api->faults->all)
        if (!doubt && fault_proves_nothing(*fault))
            doubt = idle =
                string_format("the fault '%s' never fired, so the run proves nothing about it: %s",
                              (*fault)->text, why_idle(*fault));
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

/* It adds nothing if that fails. A log may be a pipe or a terminal, which is left alone. */
static void read_tail(const char *path, struct buffer *tail)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t size = pread(file, buffer_reserve(tail, TAIL_BYTES), TAIL_BYTES,
                         MAX(status.st_size - TAIL_BYTES, 0));
    buffer_commit(tail, (size_t)MAX(size, 0));
    close(file);
}

/* Short, and with nothing that a terminal would obey. */
static void write_log_line(struct buffer *json, struct text line)
{
    AUTO_BUFFER plain = {0};
    for (size_t i = 0; i < MIN(line.size, TAIL_LINE_BYTES); i++)
        buffer_put(&plain, (char)((unsigned char)line.data[i] < ' ' ? ' ' : line.data[i]));
    if (line.size > TAIL_LINE_BYTES)
        buffer_add(&plain, "...");
    json_comma(json);
    json_quote(json, buffer_text(&plain));
}

void verdict_add_log_tail(struct buffer *json, const char *log)
{
    AUTO_BUFFER tail = {0};
    read_tail(log, &tail);
    struct text last[TAIL_LINES];
    size_t count = 0;
    TEXT_EACH (line, buffer_text(&tail), '\n')
        if (text_trim(line).size)
            last[count++ % TAIL_LINES] = text_trim(line);
    if (!count)
        return;
    AUTO_BUFFER lines = {0};
    buffer_put(&lines, '[');
    for (size_t i = count - MIN(count, TAIL_LINES); i < count; i++)
        write_log_line(&lines, last[i % TAIL_LINES]);
    buffer_put(&lines, ']');
    json_edit(json, "logTail", buffer_text(&lines));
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

static void explain_log_tail(struct buffer *out, struct text lines)
{
    if (lines.size)
        buffer_add(out, "  its log ends:\n");
    JSON_ELEMENTS (line, lines) {
        buffer_add(out, "    | ");
        json_unquote(out, line.value);
        buffer_put(out, '\n');
    }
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
        buffer_printf(out, "  %s\n", reason);
    JSON_ELEMENTS (failure, json_get(json, "failures"))
        explain_failure(out, failure.value);
    explain_log_tail(out, json_get(json, "logTail"));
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
