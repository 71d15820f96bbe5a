#include "replay/engine/run.h"

#include "checks/any/alive.h"
#include "checks/conclusion.h"
#include "replay/harness/saver.h"
#include "replay/subject/log.h"
#include "tape/redact.h"

#include <assert.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_PERIOD (20 * MILLISECOND)

void run_add_reason(struct run *run, char *reason)
{
    assert(run->phase == RUN_ENDED);
    if (run->inconclusive_reason)
        free(reason);
    else
        run->inconclusive_reason = reason;
}

void run_end(struct run *run, char *reason)
{
    if (run->phase == RUN_ENDED) {
        free(reason);
        return;
    }
    run->phase = RUN_ENDED;
    run->inconclusive_reason = reason;
    timer_stop(run->harness.clock, &run->await);
    loop_stop(run->harness.loop);
}

void run_give_up(struct run *run, const char *shortfall, nanoseconds patience)
{
    run_end(run, string_format("the subject %s in %s", shortfall, duration_format(patience).text));
}

void run_note_step(struct run *run, size_t number, int line, const char *kind, const char *word)
{
    journal_see_step(run->judge->journal);
    saver_note(run->harness.saver, "{'note':'step','number':%lld,'line':%d,'step':%s,'word':%s}",
               (long long)number, line, kind, word);
}

static void begin(struct run *run)
{
    assert(run->phase == RUN_STARTING);
    if (run->driver.on_ready)
        run->driver.on_ready(run->driver.context);
    if (run->phase == RUN_ENDED)
        return;
    run->phase = RUN_DRIVING;
    run->began = run->harness.clock->now;
    run->skipped_before = run->harness.clock->skipped;
    if (run->judge) {
        judge_begin(run->judge);
        saver_note(run->harness.saver, "{'note':'begin','role':%s}", run->options.role->name);
    }
    run->driver.begin(run->driver.context);
}

static bool has_sent_canary(const struct run *run)
{
    return run->canary.number > 0;
}

static void send_canary(struct run *run)
{
    struct error error;
    if (!canary_release(&run->canary, &error))
        run_end(run, string_copy(error.message));
    else if (run->driver.on_canary)
        run->driver.on_canary(run->driver.context);
}

/* Some programs ask for an optional resource for ever, and some wait out a lease first. So it is
 * given a third of its time even then. */
static bool is_hopeless(const struct run *run, nanoseconds waited)
{
    return waited >= run->driver.patience / 3 && unserved_is_insistent(&run->unserved);
}

static void await_subject(void *context)
{
    struct run *run = context;
    const struct activity *activity = &run->subject.activity;
    bool is_watching = activity_is_ready(activity);
    if (is_watching && run->driver.readiness == READY_AFTER_CANARY && !has_sent_canary(run))
        send_canary(run);
    if (run->phase == RUN_ENDED)
        return;
    nanoseconds waited = run->harness.clock->now - run->started;
    const char *shortfall =
        has_sent_canary(run) ? run->canary.kind->first_shortfall : activity_shortfall(activity);
    if (has_sent_canary(run) ? canary_has_returned(&run->canary) : is_watching)
        begin(run);
    else if (is_hopeless(run, waited))
        run_give_up(run, shortfall, waited / SECOND * SECOND);
    else if (waited < run->driver.patience)
        timer_after(run->harness.clock, &run->await, POLL_PERIOD);
    else
        run_give_up(run, shortfall, run->driver.patience);
}

/* An exit fails `alive` only once the subject had got going. Returns why the run proves nothing. */
static char *judge_exit(struct run *run, int status)
{
    const struct activity *activity = &run->subject.activity;
    AUTO_FREE char *how = process_describe(status);
    if (!activity_has_watched(activity))
        return string_format("the subject %s, and %s", how, activity_shortfall(activity));
    struct ending ending = WIFSIGNALED(status) ? (struct ending){ENDING_SIGNAL, WTERMSIG(status)}
                                               : (struct ending){ENDING_EXIT, WEXITSTATUS(status)};
    return alive_judge_exit(run->judge, ending, how) ? NULL : string_format("the subject %s", how);
}

static void spoil(struct run *run, const char *reason)
{
    if (run->phase == RUN_ENDED)
        return;
    run->spoiled_by = redact_credentials(reason);
    run_end(run, string_copy(run->spoiled_by));
}

/* A shell gives up if a signal comes while its `exec` is held at the skipper's gate. */
static void spoil_if_exec_failed(struct run *run, int status)
{
    enum { CANNOT_EXECUTE = 126 };
    if (run->harness.skipper && process_exit_code(status) == CANNOT_EXECUTE)
        spoil(run, "a script could not start its program");
}

static void on_exit_of_subject(void *context, int status)
{
    struct run *run = context;
    spoil_if_exec_failed(run, status);
    run_end(run, run->judge ? judge_exit(run, status) : NULL);
}

static void on_restart_of_subject(void *context)
{
    struct run *run = context;
    if (run->judge)
        judge_restarted(run->judge);
}

static void on_failure(void *context, const struct failure *failure)
{
    struct run *run = context;
    if (run->driver.on_failure)
        run->driver.on_failure(run->driver.context, failure);
}

/* A program that is starting is the likeliest to wait for what kubetape cannot see, as a file. */
static bool may_skip(void *context)
{
    const struct run *run = context;
    const struct activity *activity = &run->subject.activity;
    return (activity->watched.count || activity->is_polling) &&
           !dialer_is_dialling(run->harness.dialer) &&
           !(run->driver.is_paused && run->driver.is_paused(run->driver.context));
}

static void on_hindered(void *context)
{
    const struct run *run = context;
    if (run->options.on_real_time)
        run->options.on_real_time(run->options.context);
}

/* A command that is not judged may do anything, so it is run twice only if it cannot go on. */
static void on_harm(void *context, enum harm harm)
{
    struct run *run = context;
    if (run->judge || harm == HARM_BROKEN)
        spoil(run, skipper_hindrance(run->harness.skipper));
}

static void on_failure_of_companion(void *context, int status, char *how)
{
    struct run *run = context;
    spoil_if_exec_failed(run, status);
    run->has_lost_companion |= run->phase != RUN_ENDED;
    run_end(run, how);
}

bool run_options_prepare(struct run_options *options, struct error *error)
{
    VECTOR_EACH (command, &options->companions)
        if (!command_prepare(command, error))
            return false;
    return command_prepare(&options->subject.command, error);
}

enum outcome run_open(struct run *run, const struct run_options *options, struct error *error)
{
    *run = (struct run){.options = *options,
                        .await = {.fire = await_subject, .context = run},
                        .companions = {.on_failure = on_failure_of_companion, .context = run},
                        .started = -1,
                        .began = -1};
    const struct role *role = options->role;
    if (role && !options->subject.controllers)
        run->options.subject.controllers = role->controllers;
    if (!harness_open(&run->harness, &run->options.harness, error))
        return run->harness.loop ? OUTCOME_BAD_INPUT : OUTCOME_INCONCLUSIVE;
    static const struct skipper_events skipper_events = {may_skip, on_hindered, on_harm};
    if (options->harness.clock == CLOCK_CHOICE_SKIP)
        run->harness.skipper = skipper_new(run->harness.loop, &skipper_events, run);
    if (!participant_open(&run->subject, &run->options.subject, &run->harness, error))
        return OUTCOME_BAD_INPUT;
    activity_start(&run->subject.activity, run->harness.api,
                   role ? role->watches : (struct needed_watches){0}, role);
    VECTOR_EACH (text, &options->harness.faults)
        if (!harness_add_fault(&run->harness, *text, error))
            return OUTCOME_BAD_INPUT;
    return OUTCOME_PASSED;
}

void run_add_checks(struct run *run)
{
    assert(run->phase == RUN_SETTING_UP && !run->judge);
    const struct role *role = run->options.role;
    const struct participant_options *subject = &run->options.subject;
    if (!role)
        return;
    struct judge_options options = run->options.judge;
    options.has_process = participant_has_command(subject);
    options.runs_alone = command_runs_only_collector(&subject->command, subject->controllers);
    run->judge = judge_new(run->harness.api, role->checks, options);
    run->judge->on_failure = on_failure;
    run->judge->context = run;
    if (!role->canary)
        rest_start(&run->rest, run->harness.api);
    run->canary = (struct canary){
        .kind = role->canary, .api = run->harness.api, .scheduler_name = options.scheduler_name};
}

enum outcome run_start(struct run *run, struct driver driver, struct error *error)
{
    static const struct participant_events events = {on_exit_of_subject, on_restart_of_subject};
    assert(run->phase == RUN_SETTING_UP && !run->judge == !run->options.role);
    assert(driver.readiness != READY_AFTER_CANARY || run->canary.kind);
    run->driver = driver;
    const struct run_options *options = &run->options;
    unserved_start(&run->unserved, run->harness.api);
    if (!harness_start(&run->harness, error) ||
        !companions_start(&run->companions, &options->companions, options->subject.log,
                          &run->harness, error) ||
        !participant_start(&run->subject, &events, run, error))
        return run->harness.server ? OUTCOME_BAD_INPUT : OUTCOME_INCONCLUSIVE;
    if (run->phase != RUN_ENDED)
        run->phase = RUN_STARTING;
    run->started = run->harness.clock->now;
    return OUTCOME_PASSED;
}

bool run_serve(struct run *run)
{
    if (run->phase == RUN_ENDED)
        return true;
    assert(run->phase == RUN_STARTING);
    if (run->driver.readiness == READY_AT_ONCE)
        begin(run);
    else
        timer_after(run->harness.clock, &run->await, 0);
    loop_run(run->harness.loop);
    bool has_ended = run->phase == RUN_ENDED;
    run->phase = RUN_ENDED;
    return has_ended;
}

void run_stop(struct run *run)
{
    assert(run->phase == RUN_ENDED);
    if (run->judge)
        judge_finish(run->judge);
    harness_stop(&run->harness);
    participant_stop(&run->subject);
    companions_close(&run->companions);
}

static void mask(char **text)
{
    if (*text)
        string_replace(text, redact_credentials(*text));
}

/* A message may quote what the subject wrote, and a verdict ends up in CI logs. */
static void mask_credentials(struct verdict *verdict)
{
    mask(&verdict->reason);
    mask(&verdict->real_time_reason);
    VECTOR_EACH (failure, &verdict->failures) {
        mask(&failure->message);
        VECTOR_EACH (line, &failure->lines)
            mask(&line->text);
    }
    VECTOR_EACH (difference, &verdict->differences) {
        mask(&difference->clean);
        mask(&difference->actual);
    }
}

struct verdict run_decide(struct run *run, const char *name)
{
    assert(!run->harness.server);
    const struct activity *activity = &run->subject.activity;
    if (run->judge && !activity_has_watched(activity))
        run_add_reason(run, string_format("the subject %s", activity_shortfall(activity)));
    if (run->judge)
        refusals_explain(&run->subject.refusals, &run->inconclusive_reason);
    const struct clock *clock = run->harness.clock;
    AUTO_FREE char *unserved = run->began < 0 ? unserved_explain(&run->unserved) : NULL;
    if (run->inconclusive_reason && unserved)
        string_replace(&run->inconclusive_reason,
                       string_format("%s; %s", run->inconclusive_reason, unserved));
    struct verdict verdict = {.name = string_copy(name),
                              .duration = clock->now - MAX(run->began, 0),
                              .skipped = clock->skipped - run->skipped_before};
    const char *hindrance = run->harness.skipper ? skipper_hindrance(run->harness.skipper) : NULL;
    if (hindrance)
        verdict.real_time_reason = string_copy(hindrance);
    conclusion_draw(&verdict, run->harness.api, run->judge, run->inconclusive_reason);
    mask_credentials(&verdict);
    return verdict;
}

void run_add_log_tail(const struct run *run, struct verdict *verdict)
{
    const char *log = run->options.subject.log;
    if (!(run->subject.has_exited || run->has_lost_companion) || !log)
        return;
    AUTO_BUFFER tail = {0}; /* in one piece, since a key spans lines */
    log_write_tail(&tail, log);
    AUTO_FREE char *masked = redact_credentials(buffer_string(&tail));
    TEXT_EACH (line, text_of(masked), '\n')
        if (line.size)
            VECTOR_PUSH(&verdict->log_tail, text_copy(line));
}

void run_release(struct run *run)
{
    harness_stop(&run->harness);
    participant_close(&run->subject);
    companions_close(&run->companions);
    unserved_stop(&run->unserved);
    rest_stop(&run->rest);
    skipper_free(run->harness.skipper);
    run->harness.skipper = NULL;
    if (run->harness.loop)
        timer_stop(run->harness.clock, &run->await);
    judge_free(run->judge);
    run->judge = NULL;
    string_replace(&run->inconclusive_reason, NULL);
}

bool run_close(struct run *run, const struct verdict *verdict, struct error *error)
{
    assert(!verdict || !verdict->log_tail.count);
    run_release(run);
    AUTO_BUFFER json = {0};
    if (verdict)
        verdict_write(&json, verdict);
    bool has_tape = run->harness.saver;
    bool ok = harness_close(&run->harness, buffer_text(&json), error);
    if (has_tape && run->spoiled_by)
        unlink(run->options.harness.save);
    return ok;
}
