#include "scenario/suite/runner.h"

#include "common/os/file.h"
#include "common/os/terminal.h"
#include "report/index_page.h"
#include "scenario/suite/pool.h"
#include "scenario/suite/selection.h"

#include <inttypes.h>
#include <stdio.h>

#define INTERRUPTED "the run was interrupted"

struct runner {
    struct suite_options *options;
    scenario_list scenarios;
    trial_list trials;
    VECTOR(struct trial *) queue;
    size_t started, ended;
    struct pool pool;
};

static void announce(struct runner *runner, struct trial *trial)
{
    runner->ended++;
    const struct scenario *scenario = trial->scenario;
    bool is_other_failure =
        trial->verdict.failures.count && !scenario_has_symptom(scenario, &trial->verdict);
    if (scenario->source && !is_other_failure)
        trial->verdict.source = string_copy(scenario->source);
    pool_erase(&runner->pool);
    if (runner->options->format == REPORT_PLAIN) {
        results_print_trial(trial);
        fflush(stdout);
        return;
    }
    /* Beside a report for programs, the headline is progress. */
    AUTO_BUFFER text = {0};
    results_write_trial(&text, trial);
    fprintf(stderr, "%.*s\n", (int)strcspn(text.data, "\n"), text.data);
}

static void settle_unrun(struct runner *runner, struct trial *trial, enum verdict_outcome outcome,
                         const char *reason)
{
    trial->verdict = verdict_without_run(trial->scenario->name, outcome, reason);
    announce(runner, trial);
}

static void start_trials(struct runner *runner)
{
    const struct suite_options *options = runner->options;
    const struct command *command = &options->scenario_run.run.subject.command;
    bool has_extender =
        text_contains(command->launcher, "{extender}") || command_mentions(command, "{extender}");
    while (runner->started < runner->queue.count &&
           (runner->pool.is_interrupted || pool_has_room(&runner->pool))) {
        struct trial *trial = runner->queue.items[runner->started++];
        struct scenario_run_options run_options = options->scenario_run;
        run_options.run.harness.api.seed += (uint64_t)MAX(trial->round - 1, 0);
        struct error error;
        if (runner->pool.is_interrupted)
            settle_unrun(runner, trial, VERDICT_INCONCLUSIVE, INTERRUPTED);
        else if (trial->scenario->needs_extender && !has_extender)
            settle_unrun(runner, trial, VERDICT_SKIPPED,
                         "it needs a subject that calls the extender at {extender}");
        else if (trial->scenario->needs_check && text_in_list(text_of(trial->scenario->needs_check),
                                                              run_options.run.judge.unclaimed))
            settle_unrun(runner, trial, VERDICT_SKIPPED,
                         "it is about a check that the launcher does not claim");
        else if (!pool_start(&runner->pool, trial, run_options, options->output, &error))
            settle_unrun(runner, trial, VERDICT_INCONCLUSIVE, error.message);
    }
}

static void on_end(void *runner, const struct worker *worker)
{
    announce(runner, worker->trial);
}

static void run_trials(struct runner *runner)
{
    /* The slow ones go first, so that the others fill their time. */
    for (int is_slow = 1; is_slow >= 0; is_slow--)
        VECTOR_EACH (trial, &runner->trials)
            if (trial->scenario->is_slow == is_slow)
                VECTOR_PUSH(&runner->queue, trial);
    struct pool *pool = &runner->pool;
    pool_open(pool, (size_t)runner->options->jobs);
    for (start_trials(runner); pool->workers.count; start_trials(runner)) {
        AUTO_FREE char *footer = string_format("%zu of %zu done, %zu running, %.0fs", runner->ended,
                                               runner->trials.count, pool->workers.count,
                                               time_seconds(time_monotonic() - pool->began));
        pool_draw(pool, footer);
        pool_listen(pool, on_end, runner);
    }
    pool_close(pool);
}

static bool has_name(const string_list *names, const char *wanted)
{
    VECTOR_EACH (name, names)
        if (string_equal(*name, wanted))
            return true;
    return false;
}

static bool plan(struct runner *runner, struct error *error)
{
    const struct suite_options *options = runner->options;
    SCOPED(string_list_free) string_list known = {0}, inconclusive = {0};
    runner->scenarios.preload = &options->scenario_run.run.harness.preload;
    VECTOR_EACH (word, &options->words)
        if (!selection_add(&runner->scenarios, *word, error))
            return false;
    if ((!options->words.count && !selection_add(&runner->scenarios, NULL, error)) ||
        (options->expect &&
         !selection_read_names(options->expect, &runner->scenarios, &known, &inconclusive, error)))
        return false;
    int64_t place = 0;
    VECTOR_EACH (scenario, &runner->scenarios) {
        if ((options->is_quick && (*scenario)->is_slow) ||
            place++ % options->shards != options->shard - 1)
            continue;
        struct trial trial = {.scenario = *scenario};
        if (has_name(&inconclusive, (*scenario)->name))
            trial.expected = VERDICT_INCONCLUSIVE;
        if (has_name(&known, (*scenario)->name))
            trial.expected = VERDICT_FAIL;
        for (int round = 1; round <= (options->only_lists ? 1 : options->repeat); round++) {
            trial.round = options->repeat > 1 ? round : 0;
            VECTOR_PUSH(&runner->trials, trial);
        }
    }
    return place || fail(error, "--quick leaves out every scenario that was named");
}

static void list(const struct runner *runner)
{
    AUTO_BUFFER json = {0};
    buffer_put(&json, '[');
    VECTOR_EACH (trial, &runner->trials) {
        const struct scenario *scenario = trial->scenario;
        AUTO_FREE char *about = text_copy(text_trim(text_of(scenario->about)));
        json_comma(&json);
        json_write(&json, "{'name':%s,'about':%s,'source':%s,'slow':%.*s,'advisory':%.*s}",
                   scenario->name, about, scenario->source, TEXT_ARG(json_truth(scenario->is_slow)),
                   TEXT_ARG(json_truth(scenario->is_advisory)));
        if (runner->options->format != REPORT_JSON)
            terminal_print("%-40s %s%s%.*s", scenario->name, scenario->is_slow ? "(slow) " : "",
                           scenario->is_advisory ? "(advisory) " : "", (int)strcspn(about, "\n"),
                           about);
    }
    if (runner->options->format == REPORT_JSON)
        printf("%s]\n", json.data);
}

static enum outcome report(const struct runner *runner, struct error *error)
{
    const struct suite_options *options = runner->options;
    struct score score = {&runner->trials, time_monotonic() - runner->pool.began, options->shard,
                          options->shards, runner->pool.is_interrupted ? INTERRUPTED : NULL};
    AUTO_BUFFER json = {0};
    AUTO_FREE char *path = string_format("%s/" RESULTS_FILE, options->output);
    results_write_json(&json, &score);
    struct error loss;
    if (options->is_sharded && (!folder_create(options->output, &loss) ||
                                !outfile_write(&results_file, path, buffer_text(&json), &loss)))
        score.cut_short = loss.message;
    index_page_save(options->output, buffer_text(&json));
    return results_report(score, options->format, options->junit, error);
}

static bool check_outputs(const struct runner *runner, struct error *error)
{
    const struct suite_options *options = runner->options;
    VECTOR_EACH (trial, &runner->trials)
        if (!worker_check_output(trial, options->output, error))
            return false;
    AUTO_FREE char *results = string_format("%s/" RESULTS_FILE, options->output);
    if (options->is_sharded && !outfile_check(&results_file, results, error))
        return false;
    return !options->junit || results_prepare_junit(options->junit, error);
}

static enum outcome plan_and_run(struct runner *runner, struct error *error)
{
    struct suite_options *options = runner->options;
    if (!plan(runner, error))
        return OUTCOME_BAD_INPUT;
    if (options->only_lists) {
        list(runner);
        return OUTCOME_PASSED;
    }
    if (!check_outputs(runner, error) || !run_options_prepare(&options->scenario_run.run, error))
        return OUTCOME_BAD_INPUT;
    struct map told = {0}; /* each scenario repeats those about what is loaded for all */
    VECTOR_EACH (trial, &runner->trials)
        VECTOR_EACH (warning, &trial->scenario->warnings)
            if (!map_put(&told, text_of(*warning), runner))
                terminal_tell("warning: %s: %s", trial->scenario->path, *warning);
    map_clear(&told, NULL);
    terminal_tell("%zu run%s with seed %" PRIu64, runner->trials.count,
                  noun_ending((long long)runner->trials.count),
                  options->scenario_run.run.harness.api.seed);
    run_trials(runner);
    return report(runner, error);
}

enum outcome suite_run(struct suite_options *options, struct error *error)
{
    struct runner runner = {.options = options};
    enum outcome outcome = plan_and_run(&runner, error);
    VECTOR_EACH (trial, &runner.trials)
        verdict_free(&trial->verdict);
    free(runner.trials.items);
    free(runner.queue.items);
    scenario_list_free(&runner.scenarios);
    return outcome;
}
