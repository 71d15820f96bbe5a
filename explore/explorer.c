#include "explore/explorer.h"

#include "common/os/file.h"
#include "common/os/interrupt.h"
#include "common/os/terminal.h"
#include "explore/finding_files.h"
#include "explore/plan_scenario.h"
#include "explore/search.h"
#include "explore/summary.h"
#include "explore/sweep/workload_file.h"

#include <stdio.h>

struct explorer {
    struct explore_options *options;
    struct planner planner;
    struct findings findings;
    struct plan recording; /* or the workload of a sweep */
    struct sweep sweep;
    struct buffer kinds;
    struct error *error;
};

/* The file may also name scenarios for `test`, which have a slash. */
static bool read_expected(struct explorer *self, const char *path)
{
    AUTO_BUFFER text = {0};
    int number = 0;
    if (!file_read_lines(path, &text, self->error))
        return false;
    TEXT_EACH (line, buffer_text(&text), '\n') {
        struct text name = text_trim(text_cut(&line, '#'));
        struct finding finding = {.status = FINDING_KNOWN};
        number++;
        if (!name.size || text_contains(name, "/") || text_starts(name, KNOWN_INCONCLUSIVE))
            continue;
        if (!signature_parse(name, &finding.signature, self->error))
            return fail_within(self->error, "%s:%d", path, number);
        findings_add(&self->findings, &finding);
        planner_avoid(&self->planner, &finding.signature);
    }
    return true;
}

static bool read_recording(struct explorer *self)
{
    const struct explore_options *options = self->options;
    struct error warning = {""};
    self->planner.recording = &self->recording;
    if (!recording_read(&options->recording, &options->suite->scenario_run.run.judge,
                        &self->recording, &warning, self->error))
        return false;
    if (!self->recording.role->canary)
        workload_adapt(&self->recording);
    if (*warning.message)
        terminal_tell("%s", warning.message);
    struct scenario *scenario = plan_to_scenario(&self->recording, "", self->error);
    if (!scenario)
        return fail_within(self->error, "%s cannot be made a scenario", options->recording.tape);
    scenario_free(scenario);
    size_t steps = plan_steps(&self->recording) - 1, given = 0;
    VECTOR_EACH (line, &self->recording.lines)
        given += (*line)->section == SECTION_GIVEN;
    terminal_tell("%s gives %zu objects and %zu steps", options->recording.tape, given, steps);
    return true;
}

static bool read_workload(struct explorer *self)
{
    const struct explore_options *options = self->options;
    struct suite_options *suite = options->suite;
    const char *path = options->recording.tape;
    nanoseconds *deadline = &suite->scenario_run.run.judge.deadline;
    if (workload_is_file(path) ? !workload_read(path, &self->recording, deadline, self->error)
                               : !read_recording(self))
        return false;
    self->sweep = (struct sweep){.workload = &self->recording,
                                 .kinds = self->planner.kinds,
                                 .shard = suite->shard,
                                 .shards = suite->shards,
                                 .coverage = &self->findings.coverage};
    self->planner.sweep = &self->sweep;
    return sweep_check(&self->recording, self->error) ||
           fail_within(self->error, "%s cannot be swept", path);
}

static bool check_preload(const struct preload *preload, struct error *error)
{
    struct scenario *empty =
        scenario_read("", "", TEXT("{role: controller, steps: [wait: 0s]}"), preload, error);
    bool ok = empty;
    scenario_free(empty);
    return ok;
}

static bool prepare(struct explorer *self)
{
    const struct explore_options *options = self->options;
    struct suite_options *suite = options->suite;
    if (!planner_choose_kinds(options->kinds, &self->kinds, self->error))
        return fail_within(self->error, "--faults");
    struct run_options *run = &suite->scenario_run.run;
    self->recording = (struct plan){.role = run->role, .preload = &run->harness.preload};
    self->planner = (struct planner){
        .role = run->role, .kinds = buffer_string(&self->kinds), .seed = run->harness.api.seed};
    if (!check_preload(&run->harness.preload, self->error))
        return false;
    if (suite->expect && !read_expected(self, suite->expect))
        return false;
    if (options->recording.tape &&
        !(run->role->canary ? read_recording(self) : read_workload(self)))
        return false;
    if (!planner_check_kinds(options->kinds, self->planner.sweep, self->error))
        return fail_within(self->error, "--faults");
    return run_options_prepare(run, self->error) &&
           summary_prepare_folder(suite->output, self->error);
}

/* Prints the summary, and saves it. */
static bool report(struct explorer *self)
{
    const struct suite_options *suite = self->options->suite;
    AUTO_BUFFER head = {0};
    AUTO_BUFFER json = {0};
    json_write(&head, "'seed':%lld,'shard':%lld,'shards':%lld,", (long long)self->planner.seed,
               (long long)suite->shard, (long long)suite->shards);
    summary_write_json(&self->findings, buffer_text(&head), &json);
    if (suite->format == REPORT_JSON)
        fputs(json.data, stdout);
    else
        summary_print(&self->findings);
    return summary_save(suite->output, buffer_text(&json), self->error);
}

static bool learn(struct explorer *self)
{
    const struct suite_options *suite = self->options->suite;
    struct scenario_run_options options = suite->scenario_run;
    options.jobs = (size_t)suite->jobs;
    terminal_tell("learning from %d runs without faults", FIRST_CLEAN_RUNS);
    interrupt_defer();
    return sweep_learn(&self->sweep, options);
}

static enum outcome explore(struct explorer *self)
{
    const struct explore_options *options = self->options;
    AUTO_FREE char *scratch = folder_create_temporary(self->error);
    if (!scratch)
        return OUTCOME_INCONCLUSIVE;
    struct search_options search = {.suite = options->suite,
                                    .runs = options->runs,
                                    .most_findings = options->most_findings,
                                    .duration = options->duration,
                                    .scratch = scratch};
    options->suite->scenario_run.clean_folder = scratch;
    self->findings.is_cut_short = self->planner.sweep && !learn(self);
    bool has_saved_findings = self->findings.is_cut_short ||
                              search_run(&search, &self->planner, &self->findings, self->error);
    options->suite->scenario_run.clean_folder = NULL;
    folder_remove(scratch);
    bool has_saved_summary = report(self);
    enum outcome outcome = findings_outcome(&self->findings);
    if (outcome == OUTCOME_PASSED && !(has_saved_findings && has_saved_summary))
        return OUTCOME_INCONCLUSIVE;
    return outcome;
}

enum outcome explore_run(struct explore_options *options, struct error *error)
{
    struct explorer self = {
        .options = options,
        .findings = {.folder = options->suite->output, .on_replace = finding_files_remove},
        .error = error};
    enum outcome outcome = prepare(&self) ? explore(&self) : OUTCOME_BAD_INPUT;
    planner_free(&self.planner);
    sweep_free(&self.sweep);
    findings_free(&self.findings);
    plan_free(&self.recording);
    buffer_free(&self.kinds);
    return outcome;
}
