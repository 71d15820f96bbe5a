#include "replay/suite/runner.h"

#include "common/file.h"
#include "replay/suite/selection.h"
#include "replay/suite/worker.h"
#include "replay/verdict.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { REDRAW_MS = 200, MOST_LIVE_LINES = 12 };
/* A subject that takes longer than this to start is waiting for something other than a core. */
#define STARTING_AT_MOST (4 * SECOND)

struct runner {
    struct suite_options *options;
    scenario_list scenarios;
    trial_list trials;
    VECTOR(struct trial *) queue;
    size_t started, ended;
    VECTOR(struct worker) workers;
    int signals;
    bool is_interrupted;
    bool is_live, has_colour;
    int live_lines;
    nanoseconds began;
};

static void erase_progress(struct runner *runner)
{
    if (runner->live_lines)
        fprintf(stderr, "\033[%dA\033[J", runner->live_lines);
    runner->live_lines = 0;
}

static void draw_progress(struct runner *runner)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t width = window.ws_col ? window.ws_col : 80, height = window.ws_row ? window.ws_row : 24;
    size_t shown = MIN(runner->workers.count, MIN(MOST_LIVE_LINES, MAX(height, 2) - 2));
    AUTO_BUFFER screen = {0};
    for (size_t i = 0; i < shown; i++) {
        const struct worker *worker = &runner->workers.items[i];
        const struct scenario *scenario = worker->trial->scenario;
        buffer_printf(&screen, "  %-42s %3.0fs  ", scenario->name,
                      time_seconds(time_monotonic() - worker->started));
        if (worker->step)
            buffer_printf(&screen, "step %zu of %zu: %s\n", worker->step, scenario->steps.count,
                          scenario->steps.items[worker->step - 1].kind->name);
        else
            buffer_add(&screen, "starting\n");
    }
    buffer_printf(&screen, "%zu of %zu done, %zu running, %.0fs\n", runner->ended,
                  runner->trials.count, runner->workers.count,
                  time_seconds(time_monotonic() - runner->began));
    erase_progress(runner);
    TEXT_EACH (line, buffer_text(&screen), '\n') {
        fprintf(stderr, "%.*s\n", (int)MIN(line.size, width - 1), line.data);
        runner->live_lines++;
    }
}

static void announce(struct runner *runner, struct trial *trial)
{
    runner->ended++;
    if (trial->scenario->source)
        json_edit_string(&trial->verdict, "source", trial->scenario->source);
    AUTO_BUFFER text = {0};
    bool is_plain = runner->options->format == REPORT_PLAIN;
    results_write_trial(&text, trial, runner->has_colour && is_plain);
    erase_progress(runner);
    /* Beside a report for programs, the headline is progress. */
    if (is_plain)
        fputs(text.data, stdout);
    else
        fprintf(stderr, "%.*s\n", (int)strcspn(text.data, "\n"), text.data);
    fflush(stdout);
}

static void settle_unrun(struct runner *runner, struct trial *trial, const char *outcome,
                         const char *reason)
{
    verdict_write_bare(&trial->verdict, trial->scenario->name, outcome, reason);
    announce(runner, trial);
}

/* Subjects that start together starve each other, and a starved one misses deadlines. */
static bool has_room(const struct runner *runner)
{
    cpu_set_t cores;
    int free_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    VECTOR_EACH (worker, &runner->workers)
        free_cores -= !worker->step && time_monotonic() - worker->started < STARTING_AT_MOST;
    return free_cores > 0 && runner->workers.count < (size_t)runner->options->jobs;
}

static void start_trials(struct runner *runner)
{
    const struct suite_options *options = runner->options;
    const struct command *command = &options->performance.stage.command;
    bool has_extender =
        text_contains(command->launcher, "{extender}") || command_mentions(command, "{extender}");
    while (runner->started < runner->queue.count && (runner->is_interrupted || has_room(runner))) {
        struct trial *trial = runner->queue.items[runner->started++];
        struct performance_options performance = options->performance;
        performance.stage.api.seed += (uint64_t)MAX(trial->round - 1, 0);
        struct worker worker;
        struct error error;
        if (runner->is_interrupted)
            settle_unrun(runner, trial, "inconclusive", "the run was interrupted");
        else if (trial->scenario->needs_extender && !has_extender)
            settle_unrun(runner, trial, "skipped",
                         "it needs a subject that calls the extender at {extender}");
        else if (worker_start(&worker, trial, performance, options->output, &error))
            VECTOR_PUSH(&runner->workers, worker);
        else
            settle_unrun(runner, trial, "inconclusive", error.message);
    }
}

static void interrupt(struct runner *runner)
{
    struct signalfd_siginfo ignored;
    if (read(runner->signals, &ignored, sizeof ignored) <= 0)
        return;
    runner->is_interrupted = true;
    VECTOR_EACH (worker, &runner->workers)
        kill(worker->process, SIGTERM);
}

static void listen_to_workers(struct runner *runner)
{
    size_t count = runner->workers.count;
    AUTO_FREE struct pollfd *sources = memory_resize(NULL, count + 1, sizeof *sources);
    for (size_t i = 0; i <= count; i++)
        sources[i] =
            (struct pollfd){i < count ? runner->workers.items[i].pipe : runner->signals, POLLIN, 0};
    poll(sources, count + 1, REDRAW_MS);
    if (sources[count].revents)
        interrupt(runner);
    for (size_t i = count; i--;) {
        struct worker *worker = &runner->workers.items[i];
        if (sources[i].revents && !worker_listen(worker)) {
            announce(runner, worker->trial);
            VECTOR_REMOVE(&runner->workers, i);
        }
    }
}

static void run_trials(struct runner *runner)
{
    /* The slow ones go first, so that the others fill their time. */
    for (int is_slow = 1; is_slow >= 0; is_slow--)
        VECTOR_EACH (trial, &runner->trials)
            if (trial->scenario->is_slow == is_slow)
                VECTOR_PUSH(&runner->queue, trial);
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigprocmask(SIG_BLOCK, &interrupts, NULL);
    runner->signals = signalfd(-1, &interrupts, SFD_CLOEXEC);
    for (start_trials(runner); runner->workers.count; start_trials(runner)) {
        if (runner->is_live)
            draw_progress(runner);
        listen_to_workers(runner);
    }
    erase_progress(runner);
    close(runner->signals);
}

static bool plan(struct runner *runner, struct error *error)
{
    const struct suite_options *options = runner->options;
    SCOPED(string_list_free) string_list known = {0};
    VECTOR_EACH (word, &options->words)
        if (!selection_add(&runner->scenarios, *word, error))
            return false;
    if ((!options->words.count && !selection_add(&runner->scenarios, NULL, error)) ||
        (options->expect &&
         !selection_read_names(options->expect, &runner->scenarios, &known, error)))
        return false;
    int64_t place = 0;
    VECTOR_EACH (scenario, &runner->scenarios) {
        if ((options->is_quick && (*scenario)->is_slow) ||
            place++ % options->shards != options->shard - 1)
            continue;
        struct trial trial = {.scenario = *scenario};
        VECTOR_EACH (name, &known)
            trial.is_known |= string_equal(*name, (*scenario)->name);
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
            printf("%-40s %s%s%.*s\n", scenario->name, scenario->is_slow ? "(slow) " : "",
                   scenario->is_advisory ? "(advisory) " : "", (int)strcspn(about, "\n"), about);
    }
    if (runner->options->format == REPORT_JSON)
        printf("%s]\n", json.data);
}

static enum outcome report(const struct runner *runner, struct error *error)
{
    const struct suite_options *options = runner->options;
    nanoseconds duration = time_monotonic() - runner->began;
    AUTO_BUFFER text = {0};
    AUTO_BUFFER junit = {0};
    if (options->format == REPORT_TAP)
        results_write_tap(&text, &runner->trials);
    else if (options->format == REPORT_JSON)
        results_write_json(&text, &runner->trials, duration);
    else
        results_write_summary(&text, &runner->trials, duration);
    fputs(text.data, stdout);
    results_write_junit(&junit, &runner->trials, duration);
    enum outcome outcome = results_outcome(&runner->trials);
    bool is_whole =
        (!options->junit || file_write(options->junit, buffer_text(&junit), 0644, error)) &&
        !runner->is_interrupted;
    return is_whole || outcome == OUTCOME_FAILED ? outcome : OUTCOME_INCONCLUSIVE;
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
    AUTO_FREE char *junit_folder = options->junit ? path_beside(options->junit, ".") : NULL;
    if ((junit_folder && !folder_create(junit_folder, error)) ||
        !command_prepare(&options->performance.stage.command, error))
        return OUTCOME_BAD_INPUT;
    fprintf(stderr, "kubetape: %zu run%s with seed %" PRIu64 "\n", runner->trials.count,
            runner->trials.count == 1 ? "" : "s", options->performance.stage.api.seed);
    run_trials(runner);
    return report(runner, error);
}

enum outcome suite_run(struct suite_options *options, struct error *error)
{
    const char *no_colour = getenv("NO_COLOR");
    bool is_capable = !string_equal(getenv("TERM"), "dumb");
    struct runner runner = {.options = options,
                            .is_live = is_capable && isatty(STDERR_FILENO),
                            .has_colour =
                                is_capable && isatty(STDOUT_FILENO) && !(no_colour && *no_colour),
                            .began = time_monotonic()};
    enum outcome outcome = plan_and_run(&runner, error);
    VECTOR_EACH (trial, &runner.trials)
        buffer_free(&trial->verdict);
    free(runner.trials.items);
    free(runner.queue.items);
    free(runner.workers.items);
    scenario_list_free(&runner.scenarios);
    return outcome;
}
