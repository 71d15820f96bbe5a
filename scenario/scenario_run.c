#include "scenario/scenario_run.h"

#include "checks/verdict.h"
#include "replay/harness/activity.h"
#include "replay/subject/log.h"
#include "scenario/healing.h"
#include "scenario/orders.h"

#define POLL_PERIOD (20 * MILLISECOND)
#define POKE_PERIOD SECOND
#define READY_PATIENCE MINUTE
/* So many steps are taken before clients get a turn. */
enum { BATCH = 200 };

struct scenario_run {
    struct scenario *scenario;
    struct scenario_run_options options;
    struct harness harness;
    struct activity activity;
    struct step_context steps;
    struct orders *orders;
    VECTOR(struct condition *) counting; /* those that count requests or deliveries */
    struct timer turn, poke;
    size_t next;       /* step */
    nanoseconds began; /* negative until the subject is ready */
    bool has_canary, has_exited, is_over;
    char *doubt, *skipped;
    struct error error;
};

/* Takes `doubt`, which may be NULL. */
static void conclude(struct scenario_run *self, char *doubt)
{
    if (!self->is_over)
        self->doubt = doubt;
    else
        free(doubt);
    self->is_over = true;
    loop_stop(self->harness.loop);
}

static void take_turn_soon(struct scenario_run *self)
{
    if (self->began >= 0)
        timer_after(self->harness.clock, &self->turn, 0);
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct scenario_run *self = context;
    /* Between two turns, a state may come and go. */
    if (!self->steps.is_first_turn && self->next < self->scenario->steps.count)
        condition_see_change(&self->scenario->steps.items[self->next].condition, self->harness.api,
                             change);
    take_turn_soon(self);
}

static void see_request(struct scenario_run *self, const struct request *request, bool is_answered)
{
    if (request->author == AUTHOR_SUBJECT)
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
    if (request->author == AUTHOR_SUBJECT)
        VECTOR_EACH (condition, &self->counting)
            condition_see_delivery(*condition, request, type, object);
}

static void poke_nodes(void *context)
{
    struct scenario_run *self = context;
    struct fakeapi *api = self->harness.api;
    enum { MOST = 10 }; /* a tape may bring thousands */
    SCOPED(object_list_free) object_list nodes = store_list(store_collection(&api->store, "nodes"));
    for (size_t i = 0; i < MIN(nodes.count, MOST); i++)
        canary_poke(api, nodes.items[i]->name);
    timer_after(api->clock, &self->poke, POKE_PERIOD);
}

static void start_step(struct scenario_run *self, const struct step *step)
{
    self->steps.began = self->harness.clock->now;
    if (step->kind->acts)
        VECTOR_EACH (condition, &self->counting)
            if (!(*condition)->counts_from_start)
                (*condition)->seen = 0;
    /* The probes are the same every time. */
    if (step->kind->run == healing_run)
        orders_stop(self->orders);
    self->options.on_step(self->options.context, self->next + 1);
}

static void take_turn(void *context)
{
    struct scenario_run *self = context;
    enum step_result result = STEP_DONE;
    size_t end = MIN(self->next + BATCH, self->scenario->steps.count);
    while (!self->is_over && result == STEP_DONE && self->next < end) {
        struct step *step = &self->scenario->steps.items[self->next];
        if (self->steps.is_first_turn)
            start_step(self, step);
        result = step->kind->run(&self->steps, step);
        if (result == STEP_STUCK && self->steps.is_lenient && step->kind->run != healing_run)
            result = STEP_DONE;
        self->steps.is_first_turn = result == STEP_DONE;
        self->next += result == STEP_DONE;
    }
    if (result == STEP_WAITING)
        timer_after(self->harness.clock, &self->turn, POLL_PERIOD);
    else if (result == STEP_DONE && self->next < self->scenario->steps.count)
        take_turn_soon(self);
    else
        conclude(self, result == STEP_STUCK ? string_copy(self->error.message) : NULL);
}

static void begin(struct scenario_run *self)
{
    VECTOR_EACH (plural, &self->scenario->needs_lists) {
        if (!map_get(&self->activity.listed, text_of(*plural))) {
            self->skipped = string_format("the subject never lists %s", *plural);
            conclude(self, NULL);
            return;
        }
    }
    self->began = self->harness.clock->now;
    judge_begin(self->steps.judge);
    faults_follow_real_time(self->harness.api->faults, 0);
    self->turn.fire = take_turn;
    take_turn_soon(self);
}

static void await_readiness(void *context)
{
    struct scenario_run *self = context;
    nanoseconds patience = (nanoseconds)(READY_PATIENCE * self->options.patience);
    bool is_watching = activity_is_ready(&self->activity);
    if (is_watching && !self->scenario->is_ready_when_watching && !self->has_canary) {
        self->has_canary = true;
        if (!canary_release(&self->steps.canary, &self->error))
            conclude(self, string_copy(self->error.message));
        if (self->scenario->pokes)
            timer_after(self->harness.clock, &self->poke, POKE_PERIOD);
    }
    if (self->has_canary ? canary_has_returned(&self->steps.canary) : is_watching)
        begin(self);
    else if (self->harness.clock->now < patience)
        timer_after(self->harness.clock, &self->turn, POLL_PERIOD);
    else
        conclude(self, string_format("the subject %s in %s",
                                     self->has_canary ? canary_shortfall(&self->steps.canary)
                                                      : activity_shortfall(&self->activity),
                                     duration_format(patience).text));
}

static void on_exit_of_subject(void *context, int status)
{
    struct scenario_run *self = context;
    self->has_exited = true;
    conclude(self, activity_judge_exit(&self->activity, self->steps.judge, status));
}

static void on_restart(void *context)
{
    struct scenario_run *self = context;
    activity_restarted(&self->activity);
    judge_restarted(self->steps.judge);
}

static void on_failure(void *self, UNUSED const struct failure *failure)
{
    conclude(self, NULL);
}

static bool set_harness(struct scenario_run *self)
{
    static const struct observer observer = {on_change, on_request, on_answer,
                                             .on_shown = on_shown};
    static const struct harness_events events = {on_exit_of_subject, on_restart};
    const struct scenario *scenario = self->scenario;
    struct fakeapi *api = self->harness.api;
    const char *scheduler_name = self->options.judge.scheduler_name;
    self->steps = (struct step_context){.reading = {scenario->path, api, &self->error},
                                        .harness = &self->harness,
                                        .judge = judge_new(api, self->options.judge),
                                        .activity = &self->activity,
                                        .canary = {api, scenario->role, scheduler_name, 0},
                                        .patience = self->options.patience,
                                        .is_lenient = scenario->is_lenient,
                                        .is_first_turn = true};
    self->steps.judge->on_failure = on_failure;
    self->steps.judge->context = self;
    activity_start(&self->activity, api, scenario->role);
    fakeapi_observe(api, &observer, self);
    self->orders = self->options.notes_orders ? orders_new(api) : NULL;
    VECTOR_EACH (step, &scenario->steps)
        if (step->condition.pattern)
            VECTOR_PUSH(&self->counting, &step->condition);
    if (scenario->faults)
        YAML_EACH (fault, scenario->faults)
            if (!step_start_fault(&self->steps, buffer_string(&fault->scalar), NULL))
                return false;
    self->steps.standing_faults = api->faults->all.count;
    return scenario_set_up(scenario, api, scheduler_name, &self->error) &&
           harness_start(&self->harness, &events, self, &self->error);
}

static void play(struct scenario_run *self, struct buffer *verdict)
{
    struct clock *clock = self->harness.clock;
    timer_after(clock, &self->turn, 0);
    self->options.on_loop(self->options.context, true);
    loop_run(self->harness.loop);
    self->options.on_loop(self->options.context, false);
    if (self->harness.interruption)
        conclude(self, string_copy("the run was interrupted"));
    judge_finish(self->steps.judge);
    if (self->skipped)
        verdict_write_bare(verdict, self->scenario->name, "skipped", self->skipped);
    else
        verdict_write(verdict, self->scenario->name, self->harness.api, self->steps.judge,
                      self->doubt, clock->now - MAX(self->began, 0));
    if (self->orders) {
        AUTO_BUFFER orders = {0};
        orders_write(self->orders, &orders);
        json_edit(verdict, "orders", buffer_text(&orders));
    }
}

void scenario_perform(struct scenario *scenario, struct scenario_run_options options,
                      struct buffer *verdict)
{
    struct scenario_run self = {.scenario = scenario,
                                .options = options,
                                .turn = {.fire = await_readiness, .context = &self},
                                .poke = {.fire = poke_nodes, .context = &self},
                                .began = -1};
    struct judge_options *judge = &self.options.judge;
    judge->role = scenario->role;
    judge->is_scenario = true;
    judge->heals = scenario->heals;
    judge->has_process = true;
    judge->runs_alone =
        command_runs_only_collector(&options.harness.command, scenario->controllers);
    judge->deadline =
        (nanoseconds)((double)(scenario->deadline ? scenario->deadline : judge->deadline) *
                      options.patience);
    self.options.harness.api.usual_minor = options.harness.command.minor;
    self.options.harness.has_extender = scenario->needs_extender;
    self.options.harness.controllers = scenario->controllers;
    if (harness_open(&self.harness, &self.options.harness, &self.error) && set_harness(&self))
        play(&self, verdict);
    else
        verdict_write_bare(verdict, scenario->name, "inconclusive", self.error.message);
    harness_stop(&self.harness);
    if (self.harness.loop) {
        timer_stop(self.harness.clock, &self.turn);
        timer_stop(self.harness.clock, &self.poke);
    }
    judge_free(self.steps.judge);
    activity_stop(&self.activity);
    orders_free(self.orders);
    map_clear(&self.steps.faults, NULL);
    object_list_free(&self.steps.healing.probed);
    free(self.counting.items);
    /* The verdict stands even if the tape could not be saved. */
    harness_close(&self.harness, buffer_text(verdict), &self.error);
    if (self.has_exited && options.harness.log)
        log_add_tail(verdict, options.harness.log);
    free(self.doubt);
    free(self.skipped);
}
