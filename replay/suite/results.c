#include "replay/suite/results.h"

#include "common/file.h"
#include "replay/stage/verdict.h"

#include <stdio.h>

/* A verdict, seen together with the scenario's tags and the list of known failures. */
enum standing { PASSED, FAILED, FIXED, INCONCLUSIVE, KNOWN, ADVISORY, SKIPPED, STANDINGS };

static const struct {
    const char *key, *words, *remark, *colour;
} standings[] = {
    [PASSED] = {"passed", "passed", "", "32"},
    [FAILED] = {"failed", "failed", "", "31"},
    [FIXED] = {"fixed", "fixed", ", but listed as a known failure: take it off the list", "31"},
    [INCONCLUSIVE] = {"inconclusive", "inconclusive", "", "33"},
    [KNOWN] = {"known", "failed as known", ", a known failure", "33"},
    [ADVISORY] = {"advisory", "advisory", ", advisory", "33"},
    [SKIPPED] = {"skipped", "skipped", "", "2"},
};

static bool has_outcome(const struct trial *trial, const char *outcome)
{
    return text_is(json_get_word(buffer_text(&trial->verdict), "outcome"), outcome);
}

static enum standing standing_of(const struct trial *trial)
{
    if (has_outcome(trial, "skipped"))
        return SKIPPED;
    if (has_outcome(trial, "pass"))
        return trial->is_known ? FIXED : PASSED;
    if (trial->is_known && has_outcome(trial, "fail"))
        return KNOWN;
    return trial->scenario->is_advisory ? ADVISORY
           : has_outcome(trial, "fail") ? FAILED
                                        : INCONCLUSIVE;
}

static size_t count(const trial_list *trials, enum standing standing)
{
    size_t total = 0;
    VECTOR_EACH (trial, trials)
        total += standing_of(trial) == standing;
    return total;
}

static enum outcome outcome_of(const struct score *score)
{
    const trial_list *trials = score->trials;
    if (count(trials, FAILED) || count(trials, FIXED))
        return OUTCOME_FAILED;
    return count(trials, INCONCLUSIVE) || score->is_cut_short ? OUTCOME_INCONCLUSIVE
                                                              : OUTCOME_PASSED;
}

static double seconds_of(const struct trial *trial)
{
    return verdict_seconds(buffer_text(&trial->verdict));
}

static void write_name(struct buffer *out, const struct trial *trial)
{
    buffer_add(out, trial->scenario->name);
    if (trial->round)
        buffer_printf(out, " run %d", trial->round);
}

void results_write_trial(struct buffer *out, const struct trial *trial, bool has_colour)
{
    enum standing standing = standing_of(trial);
    const char *word = verdict_word(buffer_text(&trial->verdict));
    if (has_colour)
        buffer_printf(out, "\033[%sm%s\033[0m ", standings[standing].colour, word);
    else
        buffer_printf(out, "%s ", word);
    write_name(out, trial);
    buffer_printf(out, " (%.1fs)%s\n", seconds_of(trial), standings[standing].remark);
    verdict_explain(out, buffer_text(&trial->verdict));
}

/* How often each scenario failed, where its runs disagree. They are next to each other. */
static void write_rates(struct buffer *out, const trial_list *trials)
{
    for (size_t first = 0, end; first < trials->count; first = end) {
        size_t failed = 0;
        for (end = first;
             end < trials->count && trials->items[end].scenario == trials->items[first].scenario;
             end++)
            failed += has_outcome(&trials->items[end], "fail");
        if (end - first > 1 && failed)
            buffer_printf(out, "%s failed %zu of %zu runs\n", trials->items[first].scenario->name,
                          failed, end - first);
    }
}

static void write_summary(struct buffer *out, const trial_list *trials, nanoseconds duration)
{
    buffer_put(out, '\n');
    write_rates(out, trials);
    for (enum standing standing = 0; standing < STANDINGS; standing++)
        if (standing <= FAILED || count(trials, standing))
            buffer_printf(out, "%s%zu %s", standing ? ", " : "", count(trials, standing),
                          standings[standing].words);
    buffer_printf(out, " in %.1fs\n", time_seconds(duration));
}

static void write_tap(struct buffer *out, const trial_list *trials)
{
    buffer_printf(out, "TAP version 13\n1..%zu\n", trials->count);
    VECTOR_EACH (trial, trials) {
        enum standing standing = standing_of(trial);
        AUTO_FREE char *gist = verdict_gist(buffer_text(&trial->verdict));
        buffer_printf(out, "%s %td - ", standing == PASSED || standing == SKIPPED ? "ok" : "not ok",
                      trial - trials->items + 1);
        write_name(out, trial);
        if (standing == SKIPPED)
            buffer_printf(out, " # SKIP %s", gist);
        else if (standing == KNOWN || standing == ADVISORY)
            buffer_printf(out, " # TODO %s", standings[standing].key);
        buffer_put(out, '\n');
        AUTO_BUFFER whole = {0};
        if (standing != PASSED && standing != SKIPPED)
            results_write_trial(&whole, trial, false);
        TEXT_EACH (line, buffer_text(&whole), '\n')
            buffer_printf(out, "# %.*s\n", TEXT_ARG(line));
    }
}

void results_write_json(struct buffer *out, const struct score *score)
{
    const trial_list *trials = score->trials;
    json_write(out,
               "{'outcome':%s,'seconds':%f,'shard':%lld,'shards':%lld,'cutShort':%.*s,'counts':{",
               verdict_outcome_name(outcome_of(score)), time_seconds(score->duration),
               (long long)score->shard, (long long)score->shards,
               TEXT_ARG(json_truth(score->is_cut_short)));
    for (enum standing standing = 0; standing < STANDINGS; standing++) {
        json_key(out, text_of(standings[standing].key));
        buffer_printf(out, "%zu", count(trials, standing));
    }
    json_write(out, "},'results':[");
    VECTOR_EACH (trial, trials) {
        json_comma(out);
        buffer_append(out, (struct text){trial->verdict.data, trial->verdict.size - 1});
        json_write(out, ",'run':%d,'advisory':%.*s,'known':%.*s}", MAX(trial->round, 1),
                   TEXT_ARG(json_truth(trial->scenario->is_advisory)),
                   TEXT_ARG(json_truth(trial->is_known)));
    }
    buffer_add(out, "]}\n");
}

static void write_xml(struct buffer *out, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (strchr("<>&\"", *byte))
            buffer_printf(out, "&#%d;", *byte);
        else
            buffer_put(out, (char)(*byte < ' ' && *byte != '\n' ? '?' : *byte));
    }
}

/* The element inside a testcase, or NULL if it passed. A known failure must not turn CI red. */
static const char *element_of(const struct trial *trial)
{
    enum standing standing = standing_of(trial);
    if (standing == PASSED || standing == SKIPPED || standing == KNOWN)
        return standing == PASSED ? NULL : "skipped";
    return has_outcome(trial, "inconclusive") ? "error" : "failure";
}

static void write_testcase(struct buffer *out, const struct trial *trial, double seconds)
{
    const char *name = trial->scenario->name, *element = element_of(trial);
    enum standing standing = standing_of(trial);
    AUTO_FREE char *suite = text_copy(
        strchr(name, '/') ? text_cut(&(struct text){name, strlen(name)}, '/') : TEXT("kubetape"));
    AUTO_FREE char *gist = verdict_gist(buffer_text(&trial->verdict));
    AUTO_BUFFER whole = {0};
    results_write_trial(&whole, trial, false);
    buffer_add(out, "    <testcase name=\"");
    write_xml(out, name);
    buffer_add(out, "\" classname=\"");
    write_xml(out, suite);
    buffer_printf(out, "\" time=\"%.3f\"%s>\n", seconds, element ? "" : "/");
    if (!element)
        return;
    buffer_printf(out, "      <%s type=\"%s\" message=\"", element, standings[standing].key);
    write_xml(out, standing == FIXED ? "it passes, but is listed as a known failure" : gist);
    buffer_add(out, "\">");
    write_xml(out, whole.data);
    buffer_printf(out, "</%s>\n    </testcase>\n", element);
}

static int severity(const struct trial *trial)
{
    const char *element = element_of(trial);
    return !element                           ? 0
           : string_equal(element, "skipped") ? 1
           : string_equal(element, "error")   ? 2
                                              : 3;
}

/* One testcase for each scenario, which shows the worst of its runs. */
static void write_junit(struct buffer *out, const trial_list *trials, nanoseconds duration)
{
    AUTO_BUFFER cases = {0};
    size_t totals[4] = {0}, total = 0;
    for (size_t end = 0; end < trials->count; total++) {
        const struct trial *worst = &trials->items[end];
        double seconds = 0;
        for (; end < trials->count && trials->items[end].scenario == worst->scenario; end++) {
            seconds += seconds_of(&trials->items[end]);
            worst = severity(&trials->items[end]) > severity(worst) ? &trials->items[end] : worst;
        }
        totals[severity(worst)]++;
        write_testcase(&cases, worst, seconds);
    }
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                  "  <testsuite name=\"kubetape\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                  "skipped=\"%zu\" time=\"%.3f\">\n%s  </testsuite>\n</testsuites>\n",
                  total, totals[3], totals[2], totals[1], time_seconds(duration),
                  buffer_string(&cases));
}

enum outcome results_report(const struct score *score, enum report_format format, const char *junit,
                            struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER xml = {0};
    if (format == REPORT_TAP)
        write_tap(&text, score->trials);
    else if (format == REPORT_JSON)
        results_write_json(&text, score);
    else
        write_summary(&text, score->trials, score->duration);
    fputs(text.data, stdout);
    write_junit(&xml, score->trials, score->duration);
    enum outcome outcome = outcome_of(score);
    AUTO_FREE char *folder = junit ? path_beside(junit, ".") : NULL;
    bool is_written = !junit || (folder_create(folder, error) &&
                                 file_write(junit, buffer_text(&xml), 0644, error));
    return is_written || outcome == OUTCOME_FAILED ? outcome : OUTCOME_INCONCLUSIVE;
}
