#include "scenario/scenario_run.h"

#include "checks/conclusion.h"
#include "checks/scheduler/poke.h"
#include "checks/verdict/explanation.h"
#include "scenario/orders.h"

#define POLL_PERIOD (20 * MILLISECOND)
#define POKE_PERIOD SECOND
#define READY_PATIENCE MINUTE
/* So many steps are taken before clients get a turn. */
enum { BATCH = 200 };

struct scenario_run {
    struct scenario *scenario;
    struct scenario_run_options options;
    script script; /* it owns the list */
    struct run run;
    struct step_context steps;
    struct run_commands commands;
    struct invariant_watch invariants;
    struct orders *orders;
    VECTOR(struct condition *) counting; /* those that count requests or deliveries */
    struct timer turn, poke, limit;
    size_t next;   /* step */
    char *skipped; /* why, or NULL */
    struct error error;
};

static void take_turn_soon(struct scenario_run *self)
{
    if (self->run.phase == RUN_DRIVING)
        timer_after(self->run.harness.clock, &self->turn, 0);
}

/* A scenario that breaks its own invariant proves nothing about the subject. */
static void report_breach(struct scenario_run *self, struct breach breach,
                          const struct change *change, const struct request *request)
{
    AUTO_FREE char *problem = breach.problem;
    const struct invariant *invariant = breach.invariant;
    if (!invariant || self->run.phase == RUN_ENDED)
        return;
    const char *path = self->scenario->path;
    int line = invariant->node->line;
    if (problem) {
        run_end(&self->run,
                string_format("%s:%d: the invariant cannot be evaluated: %s", path, line, problem));
    } else if (change->author == AUTHOR_SCENARIO || change->author == AUTHOR_FAULT) {
        run_end(
            &self->run,
            string_format("%s:%d: the invariant is broken by the scenario's own step", path, line));
    } else {
        struct judge *judge = self->run.judge;
        AUTO_FREE char *name = journal_name(change->object);
        AUTO_FREE char *cause = request && !request->is_internal
                                    ? request_describe(request)
                                    : string_format("a change of %s", name);
        story lines = {0};
        journal_tell_latest(judge->journal, &lines);
        story_blame(&lines, line_of_cause(change, request));
        judge->expectations++;
        judge_fail(judge, EXPECT_CHECK, &lines, "%s broke an invariant: %s (line %d)", cause,
                   invariant->message ? invariant->message : invariant->rule, line);
    }
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct scenario_run *self = context;
    report_breach(self, invariants_see(&self->invariants, change), change, request);
    /* Between two turns, a state may come and go. */
    if (!self->steps.is_first_turn && self->next < self->script.count)
        condition_see_change(&self->script.items[self->next]->condition, self->run.harness.api,
                             change, request);
    take_turn_soon(self);
}

/* A companion's match only a condition that names its client, and a call to a webhook only one that
 * names it. */
static bool is_counted(const struct request *request)
{
    return request->author == AUTHOR_SUBJECT || request->author == AUTHOR_COMPANION ||
           request->webhook;
}

static void see_request(struct scenario_run *self, const struct request *request, bool is_answered)
{
    if (is_counted(request))
        VECTOR_EACH (condition, &self->counting)
            condition_see_request(*condition, request, is_answered);
    take_turn_soon(self);
}

static void on_request(void *self, const struct request *request)
{
    see_request(self, request, false);
}

static void on_answer(void *self, const struct request *request)
{
    see_request(self, request, true);
}

static void on_shown(void *context, const struct request *request, enum change_type type,
                     struct object *object)
{
    struct scenario_run *self = context;
    if (is_counted(request))
        VECTOR_EACH (condition, &self->counting)
            condition_see_delivery(*condition, request, type, object);
    take_turn_soon(self);
}

static void on_fault(void *self, UNUSED const struct fault *fault, UNUSED const char *target)
{
    take_turn_soon(self);
}

static void poke_nodes(void *context)
{
    struct scenario_run *self = context;
    struct fakeapi *api = self->run.harness.api;
    enum { MOST = 10 }; /* a tape may bring thousands */
    SCOPED(object_list_free)
    object_list nodes = store_list(store_collection(fakeapi_store(api), "nodes"));
    for (size_t i = 0; i < MIN(nodes.count, MOST); i++)
        poke_node(api, nodes.items[i]->name);
    timer_after(fakeapi_clock(api), &self->poke, POKE_PERIOD);
}

static void start_step(struct scenario_run *self, const struct step *step)
{
    self->steps.began = self->run.harness.clock->now;
    self->steps.held_before = self->run.judge->held_by_probes;
    if (step->node)
        run_note_step(&self->run, self->next + 1, step->node->line, step->kind->name,
                      buffer_string(&step->node->scalar));
    if (step->kind->acts)
        VECTOR_EACH (condition, &self->counting)
            if (!(*condition)->counts_from_start)
                (*condition)->seen = 0;
    /* The probes are the same every time. */
    if (step->kind->heals)
        orders_stop(self->orders);
    self->steps.end_state.log.changes += step->kind->changes;
    if (self->options.on_step)
        self->options.on_step(self->options.run.context, self->next + 1);
}

static void take_turn(void *context)
{
    struct scenario_run *self = context;
    enum step_result result = STEP_DONE;
    size_t end = MIN(self->next + BATCH, self->script.count);
    while (self->run.phase == RUN_DRIVING && result == STEP_DONE && self->next < end) {
        struct step *step = self->script.items[self->next];
        if (self->steps.is_first_turn)
            start_step(self, step);
        self->steps.waits_until = self->run.harness.clock->now + POLL_PERIOD;
        result = step_take(&self->steps, step);
        if (result == STEP_STUCK && self->steps.is_lenient && !step->kind->heals)
            result = STEP_DONE;
        self->steps.is_first_turn = result == STEP_DONE;
        self->next += result == STEP_DONE;
    }
    if (result == STEP_STUCK && self->steps.is_lenient && self->steps.end_state.is_incomparable)
        self->skipped = string_copy(self->error.message);
    if (result == STEP_WAITING)
        timer_at(self->run.harness.clock, &self->turn, self->steps.waits_until);
    else if (result == STEP_DONE && self->next < self->script.count)
        take_turn_soon(self);
    else
        run_end(&self->run, result == STEP_STUCK ? string_copy(self->error.message) : NULL);
}

static void on_canary(void *context)
{
    struct scenario_run *self = context;
    if (self->scenario->pokes)
        timer_after(self->run.harness.clock, &self->poke, POKE_PERIOD);
}

static void check_needs(void *context)
{
    struct scenario_run *self = context;
    VECTOR_EACH (plural, &self->scenario->needs_lists) {
        if (!map_get(&self->run.subject.activity.listed, text_of(*plural))) {
            self->skipped = string_format("the subject never lists %s", *plural);
            run_end(&self->run, NULL);
            return;
        }
    }
}

static void give_up(void *context)
{
    struct scenario_run *self = context;
    run_give_up(&self->run, "did not fail", self->options.limit);
}

static void begin(void *context)
{
    struct scenario_run *self = context;
    if (self->options.limit)
        timer_after(self->run.harness.clock, &self->limit, self->options.limit);
    faults_follow_real_time(fakeapi_faults(self->run.harness.api), 0);
    take_turn_soon(self);
}

static void on_failure(void *self, UNUSED const struct failure *failure)
{
    run_end(&((struct scenario_run *)self)->run, NULL);
}

nanoseconds scenario_run_deadline(const struct scenario *scenario,
                                  const struct scenario_run_options *options)
{
    nanoseconds deadline = scenario->deadline ? scenario->deadline : options->run.judge.deadline;
    return (nanoseconds)((double)deadline * options->patience);
}

static bool is_clean(const struct scenario_run *self)
{
    return self->options.comparing && self->options.comparing->is_clean;
}

static struct run_options run_options_of(const struct scenario_run *self)
{
    const struct scenario *scenario = self->scenario;
    struct run_options options = self->options.run;
    options.role = scenario->role;
    options.judge.is_scenario = true;
    options.judge.heals = scenario->heals;
    options.judge.never_pokes = scenario->never_pokes;
    options.judge.deadline = scenario_run_deadline(scenario, &self->options);
    options.harness.api.usual_minor = command_release(&options.subject.command);
    options.harness.simulators |= scenario->role->simulators;
    options.subject.has_extender = scenario->needs_extender;
    if (scenario->runs_command)
        options.harness.clock = CLOCK_CHOICE_REAL; /* the command's clock could not follow */
    return options;
}

/* So that a value that the subject makes of a resourceVersion is seen to vary. */
static void skip_revisions(struct fakeapi *api)
{
    enum { MOST = 64 };
    struct store *store = fakeapi_store(api);
    AUTO_OBJECT *any = object_retain(store_find(store, "namespaces", "kube-public"));
    for (uint64_t left = any ? fakeapi_seed(api) % MOST : 0; left; left--)
        store_put(store, any->collection, any->json, any->is_verbatim, AUTHOR_SERVER);
}

static bool set_up(struct scenario_run *self)
{
    static const struct observer observer = {on_change, on_request, on_answer, .on_shown = on_shown,
                                             .on_fault = on_fault};
    const struct scenario *scenario = self->scenario;
    struct fakeapi *api = self->run.harness.api;
    run_add_checks(&self->run);
    self->steps = (struct step_context){
        .reading = {.path = scenario->path, .api = api, .error = &self->error},
        .run = &self->run,
        .patience = self->options.patience,
        .healing = {.run = &self->run, .error = &self->error},
        .writes = own_queue_new(api),
        .is_lenient = scenario->is_lenient && !is_clean(self),
        .is_first_turn = true};
    fakeapi_observe(api, &observer, self);
    if (!scenario->role->canary) {
        self->steps.end_state = (struct end_state){.run = &self->run,
                                                   .comparing = self->options.comparing,
                                                   .ignored = &scenario->ignored,
                                                   .error = &self->error};
        end_state_start(&self->steps.end_state);
    }
    self->orders = self->options.notes_orders ? orders_new(api) : NULL;
    VECTOR_EACH (step, &scenario->steps) {
        step->condition.seen = 0;
        step->condition.was_broken = false;
        if (step->condition.pattern)
            VECTOR_PUSH(&self->counting, &step->condition);
    }
    if (scenario->faults && !is_clean(self))
        YAML_EACH (fault, scenario->faults)
            if (!step_start_fault(&self->steps, buffer_string(&fault->scalar), NULL))
                return false;
    self->steps.healing.standing_faults = faults_all(fakeapi_faults(api))->count;
    const struct run_options *options = &self->options.run;
    if (!scenario_set_up(scenario, api, &options->harness.preload, options->judge.scheduler_name,
                         &self->error))
        return false;
    if (is_clean(self))
        skip_revisions(api);
    self->invariants = (struct invariant_watch){.invariants = &scenario->invariants, .api = api};
    return invariants_start(&self->invariants, &self->steps.reading);
}

static bool has_release(struct scenario_run *self)
{
    long long needed = self->scenario->needs_minor;
    int minor = fakeapi_catalog(self->run.harness.api)->minor;
    if (minor < needed)
        self->skipped =
            string_format("it needs Kubernetes 1.%lld, and the server is 1.%d", needed, minor);
    return !self->skipped;
}

static bool start(struct scenario_run *self)
{
    struct run_options options = run_options_of(self);
    struct driver driver = {.readiness = self->scenario->is_ready_when_watching
                                             ? READY_WHEN_WATCHING
                                             : READY_AFTER_CANARY,
                            .patience = (nanoseconds)(READY_PATIENCE * self->options.patience),
                            .on_canary = on_canary,
                            .on_ready = check_needs,
                            .begin = begin,
                            .on_failure = on_failure,
                            .context = self};
    return surroundings_apply(&self->scenario->surroundings, self->scenario->path, &options,
                              &self->commands, &self->error) &&
           run_open(&self->run, &options, &self->error) == OUTCOME_PASSED && has_release(self) &&
           set_up(self) && run_start(&self->run, driver, &self->error) == OUTCOME_PASSED;
}

static struct verdict take_steps(struct scenario_run *self)
{
    struct run *run = &self->run;
    bool has_ended = run_serve(run);
    if (!has_ended)
        run_add_reason(run, string_copy("the run was interrupted"));
    if (self->options.comparing && self->options.comparing->problem)
        run_add_reason(run, string_copy(self->options.comparing->problem));
    /* Closing the connections is none of the subject's doing. */
    orders_stop(self->orders);
    own_check_stop(&self->steps.check);
    run->judge->expectations += self->invariants.was_tested;
    invariants_stop(&self->invariants);
    run_stop(run);
    if (self->skipped)
        return verdict_without_run(self->scenario->name, VERDICT_SKIPPED, self->skipped);
    struct verdict verdict = run_decide(run, self->scenario->name);
    verdict.remarks = self->steps.end_state.remarks;
    self->steps.end_state.remarks = (string_list){0};
    if (self->orders)
        orders_list(self->orders, &verdict.orders);
    return verdict;
}

static void write_log(struct scenario_run *self, const struct verdict *verdict)
{
    struct comparing *comparing = self->options.comparing;
    bool is_whole = self->next == self->script.count && verdict->outcome != VERDICT_FAIL;
    AUTO_FREE char *problem = is_whole ? NULL : verdict_gist(verdict);
    buffer_truncate(&comparing->log, 0);
    run_log_write(&self->steps.end_state.log, problem, &comparing->log);
}

/* `*spoiled_by` is as in `struct run`, and the caller frees it. */
static struct verdict run_once(struct scenario *scenario, struct scenario_run_options options,
                               char **spoiled_by)
{
    struct scenario_run self = {.scenario = scenario,
                                .options = options,
                                .turn = {.fire = take_turn, .context = &self},
                                .limit = {.fire = give_up, .context = &self},
                                .poke = {.fire = poke_nodes, .context = &self}};
    if (options.script)
        VECTOR_EACH (step, options.script)
            VECTOR_PUSH(&self.script, *step);
    else
        VECTOR_EACH (step, &scenario->steps)
            VECTOR_PUSH(&self.script, step);
    struct verdict verdict =
        start(&self) ? take_steps(&self)
        : self.skipped
            ? verdict_without_run(scenario->name, VERDICT_SKIPPED, self.skipped)
            : verdict_without_run(scenario->name, VERDICT_INCONCLUSIVE, self.error.message);
    if (options.comparing)
        write_log(&self, &verdict);
    end_state_stop(&self.steps.end_state);
    string_list_free(&self.steps.end_state.remarks);
    free(self.script.items);
    own_queue_free(self.steps.writes);
    run_release(&self.run);
    if (self.run.harness.loop) {
        timer_stop(self.run.harness.clock, &self.turn);
        timer_stop(self.run.harness.clock, &self.poke);
        timer_stop(self.run.harness.clock, &self.limit);
    }
    orders_free(self.orders);
    invariants_stop(&self.invariants);
    map_clear(&self.steps.faults, NULL);
    object_list_free(&self.steps.healing.probed);
    free(self.counting.items);
    free(self.skipped);
    /* The verdict stands even if the tape could not be saved. */
    run_close(&self.run, &verdict, &self.error);
    run_add_log_tail(&self.run, &verdict);
    *spoiled_by = self.run.spoiled_by;
    run_commands_free(&self.commands);
    return verdict;
}

struct verdict scenario_run(struct scenario *scenario, struct scenario_run_options options)
{
    char *spoiled_by, *none;
    struct verdict verdict = run_once(scenario, options, &spoiled_by);
    if (!spoiled_by)
        return verdict;
    verdict_free(&verdict);
    options.run.harness.clock = CLOCK_CHOICE_REAL;
    verdict = run_once(scenario, options, &none);
    verdict.real_time_reason = spoiled_by;
    return verdict;
}
