#include "explore/explorer.h"

#include "checks/verdict/explanation.h"
#include "common/os/file.h"
#include "common/os/terminal.h"
#include "explore/findings.h"
#include "explore/planner.h"
#include "explore/shrinker.h"
#include "explore/traits.h"

#include <inttypes.h>
#include <stdio.h>

/* If so many runs prove nothing before one proves anything, the rest would do no better. */
enum { HOPELESS = 6 };
enum { MOST_RETRIES = 2, MOST_REMAINDERS = 4 };
#define LOG_PERIOD (15 * SECOND)

/* A run of the search; and once it has failed, a failure that waits to be looked into. */
struct search_run {
    struct plan plan;
    struct plan_seed seed;
    char *name;
    struct finding finding;
    bool is_remainder; /* it is what remains of a run that failed, and has not been run itself */
};

struct explorer {
    struct explore_options *options;
    struct executor executor;
    struct planner planner;
    struct findings findings;
    struct plan recording;
    struct buffer kinds;
    int64_t started, confirmed;
    VECTOR(struct search_run *) failed_runs;
    const struct shrinker *shrinker; /* that is at work, or NULL */
    const char *scratch;             /* the folder for its files */
    nanoseconds logged;
    struct error *error;
    bool has_write_error;
};

static void search_run_free(struct search_run *run)
{
    plan_free(&run->plan);
    verdict_free(&run->finding.verdict);
    free(run->name);
    free(run);
}

static nanoseconds elapsed(const struct explorer *self)
{
    return time_monotonic() - self->executor.pool.began;
}

PRINTF(2, 3) static void say(struct explorer *self, const char *format, ...)
{
    AUTO_BUFFER line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    pool_erase(&self->executor.pool);
    fprintf(stderr, "kubetape: %s\n", line.data);
    self->logged = elapsed(self);
}

static bool has_enough(const struct explorer *self)
{
    return self->options->most_findings && self->confirmed >= self->options->most_findings;
}

/* Shards take turns at the numbers. */
static int64_t next_number(const struct explorer *self)
{
    return self->options->suite->shard + self->started * self->options->suite->shards;
}

static bool is_hopeless(const struct explorer *self)
{
    const struct findings *findings = &self->findings;
    return findings->inconclusive >= HOPELESS && !findings->passed && !findings->failed;
}

static bool is_searching(const struct explorer *self)
{
    const struct explore_options *options = self->options;
    return !self->executor.pool.is_interrupted && !has_enough(self) && !is_hopeless(self) &&
           (!options->runs || next_number(self) <= options->runs) &&
           (!options->duration || elapsed(self) < options->duration);
}

static bool next_run(void *context, const struct plan **plan, const char **name, void **token)
{
    struct explorer *self = context;
    if (!is_searching(self))
        return false;
    struct search_run *run = *token = NEW(struct search_run);
    run->finding.run = next_number(self);
    run->plan = planner_next(&self->planner, (uint64_t)run->finding.run, &run->seed);
    *name = run->name = string_format("run %" PRId64, run->finding.run);
    *plan = &run->plan;
    self->started++;
    return true;
}

/* Shrinking may slip into a plan that fails only by a race, where another run's plan would not. */
static bool deserves_retry(const struct finding *finding)
{
    return finding->status == FINDING_CONFIRMED && finding->failed < GOOD_RATE &&
           finding->retries < MOST_RETRIES && !signature_is_slow(&finding->signature);
}

/* A plan may hold a second failure with the same symptom. So what remains of it without the traits
 * of the first becomes a run of its own, a few times for each finding. */
static void queue_remainder(struct explorer *self, const struct search_run *run,
                            struct finding *first)
{
    if (!first->signature.traits || first->remainders >= MOST_REMAINDERS)
        return;
    struct search_run *remainder = NEW(struct search_run);
    *remainder = (struct search_run){
        .plan = traits_remove(&run->plan, first->signature.traits),
        .name = string_copy(run->name),
        .finding = {.occurrences = 1, .run = run->finding.run, .found = run->finding.found},
        .is_remainder = true};
    if (!plan_repair(&remainder->plan)) {
        search_run_free(remainder);
        return;
    }
    remainder->finding.signature = signature_of(first->signature.symptom, &remainder->plan);
    first->remainders++;
    VECTOR_PUSH(&self->failed_runs, remainder);
}

/* Counts it with a finding that explains it, if there is one. */
static bool is_explained(struct explorer *self, struct search_run *run)
{
    struct finding *finding = &run->finding;
    finding->status = FINDING_UNCONFIRMED;
    struct finding *match = findings_match(&self->findings, &finding->signature);
    if (match && !run->is_remainder && deserves_retry(match))
        return false;
    if (match)
        queue_remainder(self, run, match);
    return match && (run->is_remainder || !findings_add(&self->findings, finding));
}

static void count_run(struct explorer *self, struct search_run *run, const struct verdict *verdict)
{
    struct findings *findings = &self->findings;
    planner_learn(&self->planner, &run->seed, verdict);
    findings->passed += verdict->outcome == VERDICT_PASS;
    if (verdict->outcome == VERDICT_INCONCLUSIVE && !findings->inconclusive++)
        findings->inconclusive_reason = verdict_gist(verdict);
    if (verdict->outcome != VERDICT_FAIL)
        return;
    findings->failed++;
    run->finding.signature = signature_of(signature_symptom(verdict), &run->plan);
    run->finding.occurrences = 1;
    run->finding.found = time_seconds(elapsed(self));
    run->finding.verdict = verdict_copy(verdict);
    string_list_free(&run->finding.verdict.orders);
}

static void on_run_end(void *context, void *token, const struct verdict *verdict)
{
    struct explorer *self = context;
    struct search_run *run = token;
    if (verdict)
        count_run(self, run, verdict);
    if (run->finding.occurrences && !is_explained(self, run))
        VECTOR_PUSH(&self->failed_runs, run);
    else
        search_run_free(run);
}

static void show_progress(void *context)
{
    struct explorer *self = context;
    const struct findings *findings = &self->findings;
    const struct shrinker *shrinker = self->shrinker;
    if (has_enough(self) || is_hopeless(self))
        executor_cancel_search(&self->executor);
    AUTO_BUFFER line = {0};
    buffer_printf(
        &line, "%.0fs: %" PRId64 " runs, %" PRId64 " failed, %zu orders, %" PRId64 " found",
        time_seconds(elapsed(self)), findings->passed + findings->failed + findings->inconclusive,
        findings->failed, self->planner.orders.count, self->confirmed);
    if (shrinker)
        buffer_printf(&line, "; %s %s, %zu lines", shrinker->phase,
                      shrinker->signature.symptom.text, shrinker->plan.lines.count + 1);
    if (!self->executor.pool.is_live && elapsed(self) - self->logged >= LOG_PERIOD)
        say(self, "%s", line.data);
    pool_draw(&self->executor.pool, line.data);
}

static void write_scenario(const struct explorer *self, const struct finding *finding,
                           const struct plan *plan, struct buffer *yaml)
{
    const struct scenario_run_options *options = &self->executor.options;
    AUTO_FREE char *gist = verdict_gist(&finding->verdict);
    buffer_printf(yaml,
                  "about: |\n  %s\n  " FINDING_ORIGIN " with seed %" PRIu64 ", in run %" PRId64 ".",
                  gist, options->run.harness.api.seed, finding->run);
    if (finding->status == FINDING_UNCONFIRMED)
        buffer_add(yaml, self->executor.pool.is_interrupted ? " It was not confirmed in time."
                                                            : " It did not fail again.");
    else if (finding->tries)
        buffer_printf(yaml, " It failed %" PRId64 " of %" PRId64 " runs.", finding->failed,
                      finding->tries);
    if (finding->verdict.is_out_of_contract)
        buffer_add(yaml, "\n  It is out of contract: a fault does what no real apiserver does.");
    buffer_put(yaml, '\n');
    if (signature_is_slow(&finding->signature) &&
        options->run.judge.deadline >= JUDGE_DEFAULTS.deadline)
        buffer_add(yaml, "tags: [slow]\n");
    if (options->run.judge.deadline != JUDGE_DEFAULTS.deadline)
        buffer_printf(yaml, "deadline: %s\n", duration_format(options->run.judge.deadline).text);
    plan_write(plan, yaml);
}

static void save_finding(struct explorer *self, struct finding *finding, const struct plan *plan)
{
    struct finding *kept = findings_add(&self->findings, finding);
    finding->verdict = (struct verdict){0};
    if (!kept)
        return;
    AUTO_BUFFER yaml = {0};
    write_scenario(self, kept, plan, &yaml);
    AUTO_FREE char *path = finding_path(&self->findings, kept, "yaml");
    AUTO_FREE char *folder = path_beside(path, ".");
    if (!folder_create(folder, self->error) ||
        !outfile_write(&found_scenario_file, path, buffer_text(&yaml), self->error) ||
        !finding_gather(&self->findings, kept, NULL, self->error)) {
        self->has_write_error = true;
        say(self, "%s. The scenario is:\n%s", self->error->message, yaml.data);
        return;
    }
    string_replace(&kept->verdict.files[FILE_SCENARIO], string_copy(path));
    if (kept->status == FINDING_CONFIRMED && kept->tries)
        say(self, "wrote %s, which fails %" PRId64 " of %" PRId64 " runs", path, kept->failed,
            kept->tries);
    else
        say(self, "wrote %s", path);
    if (kept->status == FINDING_CONFIRMED)
        planner_avoid(&self->planner, &kept->signature);
    self->confirmed = 0;
    VECTOR_EACH (each, &self->findings.all)
        self->confirmed += each->status == FINDING_CONFIRMED;
    self->executor.is_closed = has_enough(self);
}

static void investigate(struct explorer *self, struct search_run *run)
{
    struct finding *finding = &run->finding;
    AUTO_FREE char *gist = verdict_gist(&finding->verdict);
    if (!run->is_remainder)
        say(self, "%s failed: %s", run->name, gist);
    finding->retries = findings_match(&self->findings, &finding->signature) != NULL;
    SCOPED(shrinker_free)
    struct shrinker shrinker = {&self->executor, plan_copy(&run->plan), finding->signature,
                                .findings = &self->findings, .output = self->scratch};
    const struct shrinker *suspended = self->shrinker;
    self->shrinker = &shrinker;
    if (shrinker_run(&shrinker)) {
        verdict_free(&finding->verdict);
        finding->verdict = verdict_copy(&shrinker.verdict);
        finding->status = FINDING_CONFIRMED;
        finding->signature = shrinker.signature;
        finding->written = time_seconds(elapsed(self));
        finding->steps = (int64_t)plan_steps(&shrinker.plan);
        finding->failed = shrinker.failed;
        finding->tries = shrinker.tries;
    }
    self->shrinker = suspended;
    struct signature found = finding->signature;
    bool is_new = finding->status == FINDING_CONFIRMED && !findings_match(&self->findings, &found);
    if (has_enough(self) || (run->is_remainder && !is_new))
        return;
    save_finding(self, finding, &shrinker.plan);
    if (is_new)
        queue_remainder(self, run, findings_match(&self->findings, &found));
}

/* Failures that show at once go first, so that the slow ones do not hold them up; and of those,
 * the one with the fewest causes, which shrinks soonest. */
static size_t most_urgent(const struct explorer *self)
{
    size_t best = 0;
    int least = INT32_MAX;
    for (size_t i = 0; i < self->failed_runs.count; i++) {
        const struct signature *signature = &self->failed_runs.items[i]->finding.signature;
        int cost = 100 * signature_is_slow(signature) + __builtin_popcount(signature->causes);
        best = cost < least ? i : best;
        least = MIN(least, cost);
    }
    return best;
}

static void handle_failed_run(struct explorer *self, size_t index)
{
    struct search_run *run = self->failed_runs.items[index];
    VECTOR_REMOVE(&self->failed_runs, index);
    bool is_open = !is_explained(self, run) && !has_enough(self);
    if (is_open && !self->executor.pool.is_interrupted)
        investigate(self, run);
    else if (is_open && !run->is_remainder)
        save_finding(self, &run->finding, &run->plan);
    search_run_free(run);
}

/* Shrinking a slow failure takes minutes, so it makes way for those that show at once. */
static void handle_quick_failures(void *context)
{
    struct explorer *self = context;
    while (signature_is_slow(&self->shrinker->signature) && self->failed_runs.count &&
           !signature_is_slow(&self->failed_runs.items[most_urgent(self)]->finding.signature))
        handle_failed_run(self, most_urgent(self));
}

static void search(struct explorer *self)
{
    while (is_searching(self) || self->executor.searching || self->failed_runs.count) {
        if (self->failed_runs.count)
            handle_failed_run(self, most_urgent(self));
        else
            executor_turn(&self->executor);
    }
}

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
        if (!name.size || text_contains(name, "/"))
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
    self->recording.role = self->planner.role;
    self->planner.recording = &self->recording;
    if (!recording_read(&options->recording, &options->suite->scenario_run.run.judge,
                        &self->recording, &warning, self->error))
        return false;
    if (*warning.message)
        terminal_tell("%s", warning.message);
    struct scenario *scenario = plan_read(&self->recording, "", self->error);
    scenario_free(scenario);
    size_t steps = plan_steps(&self->recording) - 1;
    if (scenario)
        terminal_tell("%s gives %zu objects and %zu steps", options->recording.tape,
                      self->recording.lines.count - steps, steps);
    return scenario ||
           fail_within(self->error, "%s cannot be made a scenario", options->recording.tape);
}

static bool prepare(struct explorer *self)
{
    const struct explore_options *options = self->options;
    struct suite_options *suite = options->suite;
    if (!planner_choose_kinds(options->kinds, &self->kinds, self->error))
        return fail_within(self->error, "--faults");
    self->planner = (struct planner){suite->scenario_run.run.role, buffer_string(&self->kinds),
                                     .seed = suite->scenario_run.run.harness.api.seed};
    return (!suite->expect || read_expected(self, suite->expect)) &&
           (!options->recording.tape || read_recording(self)) &&
           command_prepare(&suite->scenario_run.run.subject.command, self->error) &&
           findings_prepare_folder(suite->output, self->error);
}

static enum outcome report(struct explorer *self)
{
    const struct suite_options *suite = self->options->suite;
    struct findings *findings = &self->findings;
    findings->orders = (int64_t)self->planner.orders.count;
    findings->seconds = time_seconds(elapsed(self));
    findings->is_cut_short = self->executor.pool.is_interrupted;
    AUTO_BUFFER head = {0};
    AUTO_BUFFER json = {0};
    json_write(&head, "'seed':%lld,'shard':%lld,'shards':%lld,", (long long)self->planner.seed,
               (long long)suite->shard, (long long)suite->shards);
    findings_write_json(findings, buffer_text(&head), &json);
    if (suite->format == REPORT_JSON)
        fputs(json.data, stdout);
    else
        findings_print(findings);
    AUTO_FREE char *path = string_format("%s/" FINDINGS_FILE, findings->folder);
    self->has_write_error |= !outfile_write(&findings_file, path, buffer_text(&json), self->error);
    enum outcome outcome = findings_outcome(findings);
    return self->has_write_error && outcome == OUTCOME_PASSED ? OUTCOME_INCONCLUSIVE : outcome;
}

static enum outcome explore(struct explorer *self)
{
    const struct suite_options *suite = self->options->suite;
    AUTO_FREE char *scratch = folder_create_temporary(self->error);
    if (!scratch)
        return OUTCOME_INCONCLUSIVE;
    self->executor = (struct executor){
        .options = suite->scenario_run,
        .search = {next_run, on_run_end, show_progress, handle_quick_failures, self}};
    pool_open(&self->executor.pool, (size_t)suite->jobs);
    say(self, "exploring with seed %" PRIu64, self->planner.seed);
    self->scratch = scratch;
    search(self);
    pool_close(&self->executor.pool);
    folder_remove(scratch);
    return report(self);
}

enum outcome explore_run(struct explore_options *options, struct error *error)
{
    struct explorer self = {options, .findings.folder = options->suite->output, .error = error};
    enum outcome outcome = prepare(&self) ? explore(&self) : OUTCOME_BAD_INPUT;
    planner_free(&self.planner);
    findings_free(&self.findings);
    plan_free(&self.recording);
    buffer_free(&self.kinds);
    free(self.failed_runs.items);
    return outcome;
}
