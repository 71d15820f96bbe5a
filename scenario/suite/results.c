#include "scenario/suite/results.h"

#include "checks/verdict/explanation.h"
#include "common/base/printable.h"
#include "common/os/file.h"
#include "common/os/terminal.h"

#include <stdio.h>

/* What the run as a whole is called when it is inconclusive, where only a test can carry it, as in
 * TAP and JUnit. */
#define WHOLE_RUN "the whole run"

/* A verdict, seen together with the scenario's tags and the list of known failures. */
enum category { PASSED, FAILED, FIXED, INCONCLUSIVE, KNOWN, ADVISORY, SKIPPED, CATEGORIES };

/* From best to worst. The last two turn CI red, so they are for what sets the exit code. */
enum junit_result { JUNIT_PASSED, JUNIT_SKIPPED, JUNIT_ERROR, JUNIT_FAILURE, JUNIT_RESULTS };

static const struct {
    const char *key, *words, *remark;
    enum colour colour;
    enum junit_result junit;
} categories[] = {
    [PASSED] = {"passed", "passed", "", COLOUR_GREEN, JUNIT_PASSED},
    [FAILED] = {"failed", "failed", "", COLOUR_RED, JUNIT_FAILURE},
    [FIXED] = {"fixed", "fixed", ", but listed as a known failure: take it off the list",
               COLOUR_RED, JUNIT_FAILURE},
    [INCONCLUSIVE] = {"inconclusive", "inconclusive", "", COLOUR_YELLOW, JUNIT_ERROR},
    [KNOWN] = {"known", "failed as known", ", a known failure", COLOUR_YELLOW, JUNIT_SKIPPED},
    [ADVISORY] = {"advisory", "advisory", ", advisory", COLOUR_YELLOW, JUNIT_SKIPPED},
    [SKIPPED] = {"skipped", "skipped", "", COLOUR_FAINT, JUNIT_SKIPPED},
};

static enum category category_of(const struct trial *trial)
{
    if (trial->verdict.outcome == VERDICT_SKIPPED)
        return SKIPPED;
    if (trial->verdict.outcome == VERDICT_PASS)
        return trial->expected != VERDICT_PASS ? FIXED : PASSED;
    if (trial->expected == trial->verdict.outcome)
        return KNOWN;
    return trial->scenario->is_advisory             ? ADVISORY
           : trial->verdict.outcome == VERDICT_FAIL ? FAILED
                                                    : INCONCLUSIVE;
}

static size_t count(const trial_list *trials, enum category category)
{
    size_t total = 0;
    VECTOR_EACH (trial, trials)
        total += category_of(trial) == category;
    return total;
}

/* Why the run is no pass although none of its trials stands against it; or NULL. */
static const char *whole_run_reason(const struct score *score)
{
    const trial_list *trials = score->trials;
    if (count(trials, FAILED) || count(trials, FIXED) || count(trials, INCONCLUSIVE))
        return NULL;
    if (score->cut_short)
        return score->cut_short;
    VECTOR_EACH (trial, trials)
        if (trial->verdict.outcome == VERDICT_PASS || trial->verdict.outcome == VERDICT_FAIL)
            return NULL;
    if (!trials->count && score->shards > 1) /* the others have every scenario to answer for */
        return NULL;
    if (count(trials, SKIPPED) == trials->count)
        return "nothing was tested: every scenario was skipped";
    return "nothing was tested: no scenario passed or failed";
}

static enum outcome outcome_of(const struct score *score)
{
    const trial_list *trials = score->trials;
    if (count(trials, FAILED) || count(trials, FIXED))
        return OUTCOME_FAILED;
    return count(trials, INCONCLUSIVE) || whole_run_reason(score) ? OUTCOME_INCONCLUSIVE
                                                                  : OUTCOME_PASSED;
}

static double seconds_of(const struct trial *trial)
{
    return time_seconds(verdict_wall_duration(&trial->verdict));
}

/* The caller frees it. */
static char *name_of(const struct trial *trial)
{
    if (trial->round)
        return string_format("%s run %d", trial->scenario->name, trial->round);
    return string_copy(trial->scenario->name);
}

static const char *word_of(const struct trial *trial)
{
    return verdict_word(&trial->verdict);
}

static void write_after_word(struct buffer *out, const struct trial *trial)
{
    AUTO_FREE char *name = name_of(trial);
    printable_line(out, " %s (%s)%s", name, verdict_times(&trial->verdict).text,
                   categories[category_of(trial)].remark);
    verdict_explain(out, &trial->verdict);
}

void results_write_trial(struct buffer *out, const struct trial *trial)
{
    buffer_add(out, word_of(trial));
    write_after_word(out, trial);
}

void results_print_trial(const struct trial *trial)
{
    AUTO_BUFFER text = {0};
    write_after_word(&text, trial);
    terminal_print_coloured(categories[category_of(trial)].colour, word_of(trial));
    fputs(text.data, stdout);
}

/* How often each scenario failed, where its runs disagree. They are next to each other. */
static void write_rates(struct buffer *out, const trial_list *trials)
{
    for (size_t first = 0, end; first < trials->count; first = end) {
        size_t failed = 0;
        for (end = first;
             end < trials->count && trials->items[end].scenario == trials->items[first].scenario;
             end++)
            failed += trials->items[end].verdict.outcome == VERDICT_FAIL;
        if (end - first > 1 && failed)
            printable_line(out, "%s failed %zu of %zu runs", trials->items[first].scenario->name,
                           failed, end - first);
    }
}

static void write_summary(struct buffer *out, const trial_list *trials, nanoseconds duration)
{
    buffer_put(out, '\n');
    write_rates(out, trials);
    for (enum category category = 0; category < CATEGORIES; category++)
        if (category <= FAILED || count(trials, category))
            buffer_printf(out, "%s%zu %s", category ? ", " : "", count(trials, category),
                          categories[category].words);
    buffer_printf(out, " in %.1fs\n", time_seconds(duration));
}

/* A "#" would start a directive, and "# TODO" or "# SKIP" turns a failure into a pass. */
static void write_tap_text(struct buffer *out, const char *text)
{
    AUTO_BUFFER escaped = {0};
    for (; *text; text++) {
        if (*text == '#' || *text == '\\')
            buffer_put(&escaped, '\\');
        buffer_put(&escaped, *text);
    }
    printable_append(out, buffer_text(&escaped));
}

static void write_test_point(struct buffer *out, const struct trial *trial, size_t number)
{
    enum category category = category_of(trial);
    bool is_ok = category == PASSED || category == SKIPPED;
    AUTO_FREE char *name = name_of(trial);
    buffer_printf(out, "%s %zu - ", is_ok ? "ok" : "not ok", number);
    write_tap_text(out, name);
    if (category == SKIPPED) {
        AUTO_FREE char *gist = verdict_gist(&trial->verdict);
        buffer_add(out, " # SKIP ");
        write_tap_text(out, gist);
    } else if (category == KNOWN || category == ADVISORY) {
        buffer_printf(out, " # TODO %s", categories[category].key);
    }
    buffer_put(out, '\n');
    AUTO_BUFFER whole = {0};
    if (!is_ok)
        results_write_trial(&whole, trial);
    TEXT_EACH (line, buffer_text(&whole), '\n')
        printable_line(out, "# %.*s", TEXT_ARG(line));
}

static void write_tap(struct buffer *out, const struct score *score)
{
    const char *reason = whole_run_reason(score);
    size_t total = score->trials->count;
    buffer_printf(out, "TAP version 13\n1..%zu\n", total + (reason != NULL));
    for (size_t i = 0; i < total; i++)
        write_test_point(out, &score->trials->items[i], i + 1);
    if (reason) {
        printable_line(out, "not ok %zu - " WHOLE_RUN, total + 1);
        printable_line(out, "# %s", reason);
    }
}

void results_write_json(struct buffer *out, const struct score *score)
{
    const trial_list *trials = score->trials;
    json_write(out, "{'outcome':%s,'seconds':%f,'shard':%lld,'shards':%lld,'cutShort':%.*s,",
               verdict_outcome_name(outcome_of(score)), time_seconds(score->duration),
               (long long)score->shard, (long long)score->shards,
               TEXT_ARG(json_truth(score->cut_short)));
    if (whole_run_reason(score))
        json_write(out, "'reason':%s,", whole_run_reason(score));
    json_write(out, "'counts':{");
    for (enum category category = 0; category < CATEGORIES; category++) {
        json_key(out, text_of(categories[category].key));
        buffer_printf(out, "%zu", count(trials, category));
    }
    json_write(out, "},'results':[");
    VECTOR_EACH (trial, trials) {
        json_comma(out);
        buffer_put(out, '{');
        verdict_write_members(out, &trial->verdict);
        json_write(out, ",'run':%d,'advisory':%.*s,'known':%.*s", MAX(trial->round, 1),
                   TEXT_ARG(json_truth(trial->scenario->is_advisory)),
                   TEXT_ARG(json_truth(trial->expected == VERDICT_FAIL)));
        if (trial->expected == VERDICT_INCONCLUSIVE)
            json_write(out, ",'knownInconclusive':true");
        buffer_put(out, '}');
    }
    buffer_add(out, "]}\n");
}

static bool is_results(UNUSED const char *path, struct text head)
{
    return text_starts(head, "{") && text_contains(head, "\"cutShort\"") &&
           text_contains(head, "\"counts\"");
}

const struct outfile_kind results_file = {"the results of a shard", 0644, is_results};

static void write_xml(struct buffer *out, const char *text)
{
    AUTO_BUFFER printable = {0};
    printable_append_lines(&printable, text_of(text));
    for (const char *byte = buffer_string(&printable); *byte; byte++) {
        if (strchr("<>&\"", *byte))
            buffer_printf(out, "&#%d;", *byte);
        else
            buffer_put(out, *byte);
    }
}

static void write_attribute(struct buffer *out, const char *name, struct text value)
{
    AUTO_BUFFER line = {0};
    printable_append(&line, value);
    buffer_printf(out, " %s=\"", name);
    write_xml(out, buffer_string(&line));
    buffer_put(out, '"');
}

struct testcase {
    const char *name;
    double seconds;
    enum category category;
    const char *message, *text;
};

static void write_testcase(struct buffer *out, struct testcase testcase)
{
    static const char *const elements[] = {
        [JUNIT_SKIPPED] = "skipped", [JUNIT_ERROR] = "error", [JUNIT_FAILURE] = "failure"};
    const char *element = elements[categories[testcase.category].junit];
    struct text rest = text_of(testcase.name), suite = text_cut(&rest, '/');
    buffer_add(out, "    <testcase");
    write_attribute(out, "name", text_of(testcase.name));
    write_attribute(out, "classname", rest.data ? suite : TEXT("kubetape"));
    buffer_printf(out, " time=\"%.3f\"%s>\n", testcase.seconds, element ? "" : "/");
    if (!element)
        return;
    buffer_printf(out, "      <%s type=\"%s\"", element, categories[testcase.category].key);
    write_attribute(out, "message", text_of(testcase.message));
    buffer_put(out, '>');
    write_xml(out, testcase.text);
    buffer_printf(out, "</%s>\n    </testcase>\n", element);
}

static void write_trial_as_testcase(struct buffer *out, const struct trial *trial, double seconds)
{
    enum category category = category_of(trial);
    AUTO_FREE char *gist = verdict_gist(&trial->verdict);
    const char *message = category == FIXED ? "it passes, but is listed as a known failure" : gist;
    AUTO_BUFFER whole = {0};
    results_write_trial(&whole, trial);
    write_testcase(
        out, (struct testcase){trial->scenario->name, seconds, category, message, whole.data});
}

/* Where JUnit has one word for two runs, one that failed tells more than one that did not. */
static int severity(const struct trial *trial)
{
    return 2 * (int)categories[category_of(trial)].junit + (trial->verdict.outcome == VERDICT_FAIL);
}

/* One testcase for each scenario, which shows the worst of its runs. */
static void write_junit(struct buffer *out, const struct score *score)
{
    const trial_list *trials = score->trials;
    const char *reason = whole_run_reason(score);
    AUTO_BUFFER cases = {0};
    size_t totals[JUNIT_RESULTS] = {0}, total = 0;
    for (size_t end = 0; end < trials->count; total++) {
        const struct trial *worst = &trials->items[end];
        double seconds = 0;
        for (; end < trials->count && trials->items[end].scenario == worst->scenario; end++) {
            seconds += seconds_of(&trials->items[end]);
            worst = severity(&trials->items[end]) > severity(worst) ? &trials->items[end] : worst;
        }
        totals[categories[category_of(worst)].junit]++;
        write_trial_as_testcase(&cases, worst, seconds);
    }
    if (reason) {
        total++;
        totals[JUNIT_ERROR]++;
        write_testcase(&cases, (struct testcase){WHOLE_RUN, 0, INCONCLUSIVE, reason, reason});
    }
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                  "  <testsuite name=\"kubetape\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                  "skipped=\"%zu\" time=\"%.3f\">\n%s  </testsuite>\n</testsuites>\n",
                  total, totals[JUNIT_FAILURE], totals[JUNIT_ERROR], totals[JUNIT_SKIPPED],
                  time_seconds(score->duration), buffer_string(&cases));
}

static bool is_junit(UNUSED const char *path, struct text head)
{
    return text_starts(head, "<") && text_contains(head, "<testsuite");
}

static const struct outfile_kind junit_file = {"a JUnit report", 0644, is_junit};

bool results_prepare_junit(const char *path, struct error *error)
{
    AUTO_FREE char *folder = path_beside(path, ".");
    return folder_create(folder, error) && outfile_check_place(&junit_file, path, error);
}

static bool save_junit(const struct score *score, const char *path, struct error *error)
{
    AUTO_BUFFER xml = {0};
    write_junit(&xml, score);
    return outfile_write(&junit_file, path, buffer_text(&xml), error);
}

enum outcome results_report(struct score score, enum report_format format, const char *junit,
                            struct error *error)
{
    struct error loss;
    if (junit && !save_junit(&score, junit, &loss))
        score.cut_short = loss.message;
    AUTO_BUFFER text = {0};
    if (format == REPORT_TAP)
        write_tap(&text, &score);
    else if (format == REPORT_JSON)
        results_write_json(&text, &score);
    else
        write_summary(&text, score.trials, score.duration);
    fputs(text.data, stdout);
    const char *complaint = score.cut_short ? score.cut_short : whole_run_reason(&score);
    if (complaint)
        error_set(error, "%s", complaint);
    return outcome_of(&score);
}
