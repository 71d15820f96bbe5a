#include "scenario/steps.h"

#include "checks/conclusion.h"
#include "checks/scheduler/poke.h"
#include "scenario/writes.h"

#define SYNC_PATIENCE (30 * SECOND)
/* Where giving up costs nothing but a little certainty. */
#define LENIENT_SYNC_PATIENCE (8 * SECOND)
/* A number that must not be passed counts once the subject has been quiet for so long. */
#define QUIET (2 * SECOND)
#define CHECK_PATIENCE MINUTE

void parse_state_free(struct parse_state *state)
{
    buffer_free(&state->fault_names);
}

static nanoseconds stretched(const struct step_context *steps, nanoseconds span)
{
    return (nanoseconds)((double)span * steps->patience);
}

static bool has_lasted(const struct step_context *steps, nanoseconds span)
{
    return steps->run->harness.clock->now - steps->began >= span;
}

/* fault, end and deliver */

bool step_check_fault(struct parse_state *state, const struct yaml *node, const char *name)
{
    const struct reading *reading = state->reading;
    const char *text = NULL;
    if (!reading_string(reading, node, &text))
        return false;
    struct fault *fault = fault_parse(text, reading->error);
    bool ok = fault && fault_check_resources(fault, fakeapi_catalog(reading->api), reading->error);
    if (ok && !state->has_extender && text_contains(text_of(fault->resources), "extender/"))
        ok = fail(reading->error, "a fault on the extender needs \"needs: {extender: true}\"");
    if (ok)
        buffer_printf(&state->fault_names, "%s,", name ? name : fault->kind->name);
    fault_free(fault);
    return ok || reading_blame(reading, node);
}

bool step_start_fault(struct step_context *steps, const char *text, const char *name)
{
    struct fault *fault = harness_add_fault(&steps->run->harness, text, steps->reading.error);
    if (!fault)
        return false;
    fault->is_optional |= steps->is_lenient && !text_contains(text_of(text), MUST_FIRE);
    map_put(&steps->faults, text_of(name ? name : fault->kind->name), fault);
    return true;
}

static bool parse_fault(struct parse_state *state, struct step *step)
{
    step->word = buffer_string(&step->node->scalar);
    return step_check_fault(state, step->node, step->name);
}

static enum step_result take_fault(struct step_context *steps, struct step *step)
{
    return done_if(step_start_fault(steps, step->word, step->name));
}

static bool check_fault_name(const struct parse_state *state, const struct yaml *node,
                             const char *name)
{
    const char *known = buffer_string(&state->fault_names);
    return text_in_list(text_of(name), known) ||
           (error_unknown(state->reading->error, "fault", text_of(name), known),
            reading_blame(state->reading, node));
}

static bool parse_fault_name(struct parse_state *state, struct step *step)
{
    return reading_string(state->reading, step->node, &step->word) &&
           check_fault_name(state, step->node, step->word);
}

static enum step_result take_end(struct step_context *steps, struct step *step)
{
    fault_stop(map_get(&steps->faults, text_of(step->word)));
    return STEP_DONE;
}

static enum step_result take_deliver(struct step_context *steps, struct step *step)
{
    struct fault *fault = map_get(&steps->faults, text_of(step->word));
    if (steps->is_first_turn)
        fault_release_one(fault);
    if (!fault->releases)
        return STEP_DONE;
    return !has_lasted(steps, stretched(steps, SYNC_PATIENCE))
               ? STEP_WAITING
               : done_if(reading_fail(&steps->reading, step->node, "%s holds no event to deliver",
                                      step->word));
}

/* await and expect */

static bool parse_condition(struct parse_state *state, struct step *step)
{
    const struct condition *condition = &step->condition;
    return condition_parse(state->reading, step->node, &step->condition) &&
           (!condition->fault_name || check_fault_name(state, step->node, condition->fault_name));
}

static bool is_quiet(const struct step_context *steps)
{
    const struct activity *activity = &steps->run->subject.activity;
    nanoseconds quiet = stretched(steps, QUIET);
    return has_lasted(steps, quiet) && !activity->unanswered &&
           steps->run->harness.clock->now - activity->last_stir >= quiet;
}

/* STEP_FAILED here only means that the condition was not met. `*complaint` then says how. */
static enum step_result test(struct step_context *steps, struct step *step, char **complaint)
{
    struct condition *condition = &step->condition;
    if (steps->is_first_turn)
        condition_begin(condition);
    if (condition->fault_name)
        condition->fault = map_get(&steps->faults, text_of(condition->fault_name));
    nanoseconds span = stretched(steps, condition->span);
    const struct judge *judge = steps->run->judge;
    /* The time for which a check has held the subject up is not the subject's. */
    bool is_deadline = condition->timing == TIMING_WITHIN;
    nanoseconds allowed = span + (is_deadline ? judge->held_by_probes - steps->held_before : 0);
    bool is_over = has_lasted(steps, allowed) && !(is_deadline && judge->is_probing);
    steps->waits_until = MAX(steps->began + allowed, steps->waits_until);
    /* After the first look, the changes tell whether stored objects have broken it. */
    bool is_followed =
        condition->target.resource && condition->timing != TIMING_WITHIN && !steps->is_first_turn;
    bool is_met = is_followed ? !condition->was_broken
                              : condition_holds(condition, steps->run->harness.api) !=
                                    (condition->timing == TIMING_NEVER);
    if (condition->timing == TIMING_WITHIN && condition->most >= 0 && is_met && !is_over &&
        !is_quiet(steps)) {
        steps->waits_until = MIN(steps->waits_until, steps->run->harness.clock->now + QUIET / 10);
        return STEP_WAITING;
    }
    if (condition->timing == TIMING_WITHIN ? !is_met && !is_over : is_met && !is_over)
        return STEP_WAITING;
    if (is_met)
        return STEP_DONE;
    AUTO_FREE char *what = condition_describe(condition, steps->reading.api);
    struct short_string after = duration_format(steps->run->harness.clock->now - steps->began);
    if (condition->timing == TIMING_WITHIN)
        *complaint = string_format("waited %s in vain for %s", duration_format(span).text, what);
    else if (condition->timing == TIMING_NEVER)
        *complaint =
            string_format("never expected %s, but that happened after %s", what, after.text);
    else
        *complaint = string_format("expected %s for %s, but that ended after %s", what,
                                   duration_format(span).text, after.text);
    AUTO_FREE char *actual = condition_describe_actual(condition, steps->reading.api);
    if (actual)
        string_replace(complaint, string_format("%s; %s", *complaint, actual));
    return STEP_FAILED;
}

/* Whether the subject has dealt with a canary before, and nothing keeps it from doing so again. */
static bool owes_canary(const struct step_context *steps)
{
    const struct run *run = steps->run;
    return !steps->is_lenient && run->driver.readiness == READY_AFTER_CANARY &&
           !judge_is_obstructed(run->judge);
}

/* For a step that is stuck, and whose error is set. If the subject has stopped working altogether,
 * that is a failure. */
static enum step_result await_owed_canary(struct step_context *steps)
{
    struct run *run = steps->run;
    if (!owes_canary(steps) || canary_has_returned(&run->canary))
        return STEP_STUCK;
    bool is_overdue =
        run->canary.settled == NEVER && judge_is_overdue(run->judge, run->canary.released);
    return is_overdue ? healing_fail_for_canary(run) : STEP_WAITING;
}

/* A run without faults waits for what is expected, but fails no subject by that. */
static bool is_clean(const struct step_context *steps)
{
    return steps->end_state.comparing && steps->end_state.comparing->is_clean;
}

static enum step_result take_await(struct step_context *steps, struct step *step)
{
    if (steps->is_in_doubt)
        return await_owed_canary(steps);
    AUTO_FREE char *complaint = NULL;
    enum step_result result = test(steps, step, &complaint);
    if (result != STEP_FAILED)
        return result;
    if (is_clean(steps) && step->is_excused)
        return STEP_DONE;
    struct error ignored;
    error_set(steps->reading.error, "%s", complaint);
    reading_blame(&steps->reading, step->node);
    steps->is_in_doubt = owes_canary(steps) && canary_release(&steps->run->canary, &ignored);
    return steps->is_in_doubt ? STEP_WAITING : STEP_STUCK;
}

static enum step_result take_expect(struct step_context *steps, struct step *step)
{
    if (is_clean(steps))
        return take_await(steps, step);
    AUTO_FREE char *complaint = NULL;
    enum step_result result = test(steps, step, &complaint);
    steps->run->judge->expectations += result != STEP_WAITING;
    if (result == STEP_FAILED) {
        story lines = {0};
        condition_tell(&step->condition, steps->run->harness.api, steps->run->judge->journal,
                       &lines);
        judge_fail(steps->run->judge, EXPECT_CHECK, &lines, "%s (line %d)", complaint,
                   step->node->line);
    }
    return result;
}

/* check */

static bool parse_check(struct parse_state *state, struct step *step)
{
    state->runs_command = true;
    return reading_string(state->reading, step->node, &step->word);
}

static enum step_result judge_check(struct step_context *steps, const struct step *step)
{
    enum { CANNOT_RUN = 126 }; /* and what is above: not found, or killed by a signal */
    int status = steps->check.participant.status;
    AUTO_BUFFER output = {0};
    own_check_write_output(&steps->check, &output);
    AUTO_FREE char *how = process_describe(status);
    const char *colon = output.size ? ": " : "";
    if (process_exit_code(status) >= CANNOT_RUN)
        return done_if(reading_fail(&steps->reading, step->node, "the check %s%s%s", how, colon,
                                    buffer_string(&output)));
    steps->run->judge->expectations++;
    if (!status)
        return STEP_DONE;
    story lines = {0};
    journal_tell_latest(steps->run->judge->journal, &lines);
    judge_fail(steps->run->judge, EXPECT_CHECK, &lines, "the check %s%s%s (line %d)", how, colon,
               buffer_string(&output), step->node->line);
    return STEP_FAILED;
}

static enum step_result take_check(struct step_context *steps, struct step *step)
{
    const struct reading *reading = &steps->reading;
    nanoseconds patience = stretched(steps, CHECK_PATIENCE);
    enum step_result result = STEP_WAITING;
    if (steps->is_first_turn &&
        !own_check_start(&steps->check, steps->run, step->word, reading->path, reading->error))
        result = done_if(reading_blame(reading, step->node));
    else if (steps->check.has_exited)
        result = judge_check(steps, step);
    else if (has_lasted(steps, patience))
        result = done_if(reading_fail(reading, step->node, "the check did not end in %s",
                                      duration_format(patience).text));
    if (result != STEP_WAITING)
        own_check_stop(&steps->check);
    return result;
}

/* sync, heal, poke, restart and wait */

static bool parse_sync(struct parse_state *state, struct step *step)
{
    return reading_choice(state->reading, step->node, state->role->sync_words, &step->word);
}

/* For what a step of scenario/end_state.h has given. */
static enum step_result pass_on(struct step_context *steps, const struct step *step,
                                enum step_result result)
{
    steps->waits_until = steps->end_state.next_look;
    if (result == STEP_STUCK && step->node)
        reading_blame(&steps->reading, step->node);
    return result;
}

static enum step_result take_sync(struct step_context *steps, struct step *step)
{
    if (steps->end_state.run)
        return pass_on(steps, step,
                       end_state_sync(&steps->end_state, steps->is_first_turn, step->move));
    nanoseconds patience =
        stretched(steps, steps->is_lenient ? LENIENT_SYNC_PATIENCE : SYNC_PATIENCE);
    if (steps->is_lenient && canary_is_held_back(&steps->run->canary))
        return STEP_DONE;
    if (steps->is_first_turn && !canary_release(&steps->run->canary, steps->reading.error))
        return STEP_STUCK;
    if (canary_has_returned(&steps->run->canary)) {
        judge_barrier(steps->run->judge);
        return STEP_DONE;
    }
    if (!has_lasted(steps, patience))
        return STEP_WAITING;
    error_set(steps->reading.error, "the subject did not deal with a canary in %s",
              duration_format(patience).text);
    reading_blame(&steps->reading, step->node);
    return await_owed_canary(steps);
}

static bool parse_heal(struct parse_state *state, struct step *step)
{
    state->heals = true;
    return reading_choice(state->reading, step->node, "subject", &step->word);
}

static enum step_result take_heal(struct step_context *steps, struct step *step)
{
    if (steps->end_state.run)
        return pass_on(steps, step, end_state_heal(&steps->end_state, steps->is_first_turn));
    return healing_run(&steps->healing, steps->is_first_turn);
}

static bool parse_word(struct parse_state *state, struct step *step)
{
    return reading_string(state->reading, step->node, &step->word);
}

static enum step_result take_poke(struct step_context *steps, struct step *step)
{
    if (!store_find(fakeapi_store(steps->run->harness.api), "nodes", step->word))
        return done_if(
            reading_fail(&steps->reading, step->node, "there is no node %s", step->word));
    poke_node(steps->run->harness.api, step->word);
    return STEP_DONE;
}

static bool parse_restart(struct parse_state *state, struct step *step)
{
    return reading_choice(state->reading, step->node, "subject", &step->word);
}

static enum step_result take_restart(struct step_context *steps, struct step *step)
{
    if (steps->is_first_turn) {
        activity_restarted(&steps->run->subject.activity);
        return step_start_fault(steps, "restart", NULL) ? STEP_WAITING : STEP_STUCK;
    }
    if (activity_is_ready(&steps->run->subject.activity))
        return STEP_DONE;
    return !has_lasted(steps, stretched(steps, 2 * SYNC_PATIENCE))
               ? STEP_WAITING
               : done_if(
                     reading_fail(&steps->reading, step->node, "the subject did not come back"));
}

static bool parse_wait(struct parse_state *state, struct step *step)
{
    return reading_duration(state->reading, step->node, &step->span);
}

static enum step_result take_wait(struct step_context *steps, struct step *step)
{
    steps->waits_until = steps->began + step->span;
    return has_lasted(steps, step->span) ? STEP_DONE : STEP_WAITING;
}

static const struct step_kind kinds[] = {
    {"create", .acts = true, .changes = true, .writes = true, .parse = parse_create,
     .run = take_create},
    {"apply", .acts = true, .changes = true, .writes = true, .parse = parse_create,
     .run = take_apply},
    {"patch", .acts = true, .changes = true, .writes = true, .parse = parse_patch,
     .run = take_patch},
    {"amend", .acts = true, .changes = true, .parse = parse_amend, .run = take_amend},
    {"delete", .acts = true, .changes = true, .writes = true, .parse = parse_delete,
     .run = take_delete},
    {"bind", .acts = true, .changes = true, .writes = true, .parse = parse_bind, .run = take_bind},
    {"fault", .acts = true, .disturbs = true, .parse = parse_fault, .run = take_fault},
    {"end", .acts = true, .disturbs = true, .parse = parse_fault_name, .run = take_end},
    {"deliver", .acts = true, .disturbs = true, .parse = parse_fault_name, .run = take_deliver},
    {"poke", .acts = true, .changes = true, .parse = parse_word, .run = take_poke},
    {"restart", .acts = true, .disturbs = true, .parse = parse_restart, .run = take_restart},
    {"heal", .acts = true, .heals = true, .rests = true, .parse = parse_heal, .run = take_heal},
    {"await", .parse = parse_condition, .run = take_await},
    {"expect", .parse = parse_condition, .run = take_expect},
    {"check", .only_judges = true, .parse = parse_check, .run = take_check},
    {"sync", .rests = true, .parse = parse_sync, .run = take_sync},
    {"wait", .parse = parse_wait, .run = take_wait},
};

struct step *step_of_move(enum clean_move move)
{
    static const struct step_kind resting = {"sync", .rests = true, .run = take_sync};
    static const struct step_kind other = {"sync", .run = take_sync};
    static struct step steps[CLEAN_MOVES];
    steps[move] = (struct step){.kind = move >= MOVE_BLIND ? &other : &resting, .move = move};
    return &steps[move];
}

bool step_parse(struct parse_state *state, const struct yaml *node, struct step *step)
{
    const struct reading *reading = state->reading;
    AUTO_BUFFER names = {0};
    ARRAY_EACH (kind, kinds)
        buffer_printf(&names, "%s,", kind->name);
    if (yaml_get(node, "fault"))
        buffer_add(&names, "as");
    if (!reading_mapping(reading, node, names.data) ||
        !reading_string(reading, yaml_get(node, "as"), &step->name))
        return false;
    ARRAY_EACH (kind, kinds) {
        const struct yaml *member = yaml_get(node, kind->name);
        if (member && step->kind)
            return reading_fail(reading, member,
                                "\"%s\" and \"%s\" are two steps; start each with a dash",
                                step->kind->name, kind->name);
        if (member) {
            step->kind = kind;
            step->node = member;
        }
    }
    return step->kind ? step->kind->parse(state, step)
                      : reading_fail(reading, node, "this step is empty");
}

enum step_result step_take(struct step_context *steps, struct step *step)
{
    if (!step->kind->writes)
        return step->kind->run(steps, step);
    if (steps->is_first_turn) {
        fakeapi_use_queue(steps->reading.api, steps->writes);
        enum step_result result = step->kind->run(steps, step);
        fakeapi_use_queue(steps->reading.api, NULL);
        if (result != STEP_DONE)
            return result;
    }
    if (own_queue_is_busy(steps->writes))
        return STEP_WAITING;
    return done_if(own_queue_check(steps->writes, steps->reading.error) ||
                   reading_blame(&steps->reading, step->node));
}

void step_free(struct step *step)
{
    target_free(&step->target);
    condition_free(&step->condition);
}
