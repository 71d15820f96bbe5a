#include "scenario/end_state.h"

#include "checks/controller/convergence.h"
#include "common/json/scan.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/watch/watches.h"

#define LONGEST_QUIET (5 * SECOND)
#define LOOK_PERIOD (250 * MILLISECOND)
/* A cluster that stirs for so many times the subject's patience never comes to rest. */
enum { RESTLESS_FACTOR = 4 };

void end_state_start(struct end_state *self)
{
    run_log_start(&self->log, self->run->harness.api);
}

static void forget_comparison(struct end_state *self)
{
    baseline_free(self->baseline);
    self->baseline = NULL;
    self->compared = -1;
    difference_list_free(&self->differences);
    string_replace(&self->first_difference, NULL);
}

void end_state_stop(struct end_state *self)
{
    run_log_stop(&self->log);
    forget_comparison(self);
}

/* Waiting */

nanoseconds end_state_quiet(nanoseconds deadline)
{
    return MIN(deadline / 3, LONGEST_QUIET);
}

/* The deadline, and time to come back from backing off. */
static nanoseconds patience_of(const struct end_state *self)
{
    nanoseconds deadline = self->run->judge->options.deadline;
    return deadline + MIN(deadline, LONGEST_BACKOFF);
}

static nanoseconds now_of(const struct end_state *self)
{
    return self->run->harness.clock->now;
}

static void begin_wait(struct end_state *self)
{
    self->began = self->unchanged_since = now_of(self);
    self->stage = STAGE_RESTING;
    rest_begin_wait(&self->run->rest);
}

/* A subject that does not come back to its watches leaves the cluster at rest too, in the end. */
static bool is_at_rest(struct end_state *self)
{
    const struct activity *activity = &self->run->subject.activity;
    nanoseconds quiet_at =
        self->run->rest.last_stir + end_state_quiet(self->run->judge->options.deadline);
    self->next_look = MAX(quiet_at, now_of(self) + LOOK_PERIOD);
    if (now_of(self) < quiet_at)
        return false;
    struct judge *judge = self->run->judge;
    if (judge->suspects_loop || (!judge_is_obstructed(judge) && judge_is_waiting(judge)))
        return false;
    bool is_waiting =
        activity->unanswered && !faults_have_paused(fakeapi_faults(self->run->harness.api), NULL);
    return (activity_is_ready(activity) && !is_waiting) ||
           now_of(self) - self->run->rest.last_stir >= patience_of(self);
}

static enum step_result wait_for_rest(struct end_state *self)
{
    nanoseconds limit = MAX(RESTLESS_FACTOR * patience_of(self), MINUTE);
    if (now_of(self) - self->began < limit)
        return STEP_WAITING;
    error_set(self->error, "the cluster did not come to rest in %s", duration_format(limit).text);
    return STEP_STUCK;
}

static void make_subject_list(struct end_state *self)
{
    fault_stop(harness_add_fault(&self->run->harness, "gap", self->error));
    rest_begin_wait(&self->run->rest);
}

/* Sets the next look if it has not. */
static bool has_had_patience(struct end_state *self)
{
    nanoseconds end = self->unchanged_since + patience_of(self);
    self->next_look = MIN(end, now_of(self) + LONGEST_QUIET);
    return now_of(self) >= end;
}

/* Notes the cluster, which is at rest. Gives whether the move is over. */
static bool end_stage(struct end_state *self, enum clean_move move)
{
    if (self->stage == STAGE_LINGERING && !has_had_patience(self))
        return false;
    run_log_add_rest(&self->log, MAX((int)self->stage - STAGE_LINGERING, 0));
    if (move == MOVE_REST || (move == MOVE_LINGER && self->stage == STAGE_LINGERING) ||
        self->stage == STAGE_LISTING_AGAIN)
        return true;
    if (self->stage != STAGE_RESTING)
        make_subject_list(self);
    self->stage++;
    self->unchanged_since = self->next_look = now_of(self);
    return false;
}

static enum step_result set_blind(struct end_state *self, bool is_blind)
{
    struct fakeapi *api = self->run->harness.api;
    if (is_blind) {
        self->blind = harness_add_fault(&self->run->harness, "hold", self->error);
        self->blind_since = store_revision(fakeapi_store(api));
    } else {
        watches_merge_since(api, self->blind_since);
        fault_stop(self->blind);
    }
    return STEP_DONE;
}

enum step_result end_state_sync(struct end_state *self, bool is_first_turn, enum clean_move move)
{
    if (move >= MOVE_BLIND)
        return set_blind(self, move == MOVE_BLIND);
    if (is_first_turn)
        begin_wait(self);
    bool is_clean = self->comparing && self->comparing->is_clean;
    return is_at_rest(self) && (!is_clean || end_stage(self, move)) ? STEP_DONE
                                                                    : wait_for_rest(self);
}

/* Comparing */

static bool learn(struct end_state *self, const snapshot_list *clean)
{
    self->is_incomparable = !clean->count;
    if (self->is_incomparable)
        return fail(self->error, "under the faults the steps changed other objects than without "
                                 "them, so the end states cannot be compared");
    self->baseline = run_logs_learn(clean, FIRST_CLEAN_RUNS, self->ignored);
    AUTO_FREE char *disagreement = baseline_explain_disagreement(self->baseline);
    if (disagreement)
        return fail(self->error, "runs without faults disagree: %s", disagreement);
    if (clean->count > FIRST_CLEAN_RUNS) {
        baseline_free(self->baseline);
        self->baseline = run_logs_learn(clean, clean->count, self->ignored);
    }
    return true;
}

/* `key` is "made" or "deleted". */
static void remark_on_surplus(struct end_state *self, const snapshot_list *clean, struct text rest,
                              const char *key)
{
    JSON_MEMBERS (kind, json_get(rest, key)) {
        int64_t most = 0;
        VECTOR_EACH (each, clean)
            most = MAX(most, json_get_integer(json_member(json_get(*each, key), kind.key), "", 0));
        long long surplus = json_get_integer(kind.value, "", 0) - most;
        AUTO_FREE char *start =
            string_format("on the way the subject %s needless objects of the kind %.*s:", key,
                          TEXT_ARG(kind.key));
        for (size_t i = self->remarks.count; surplus > 0 && i--;) {
            if (text_starts(text_of(self->remarks.items[i]), start)) {
                free(self->remarks.items[i]);
                VECTOR_REMOVE(&self->remarks, i);
            }
        }
        if (surplus > 0)
            VECTOR_PUSH(&self->remarks, string_format("%s %lld", start, surplus));
    }
}

/* With `ends_watches`, whether one has that makes the subject list again. */
static bool has_fault_fired(const struct end_state *self, bool ends_watches)
{
    VECTOR_EACH (fault, faults_all(fakeapi_faults(self->run->harness.api)))
        if ((*fault)->fired && (!ends_watches || (*fault)->kind->ends_watches))
            return true;
    return false;
}

static void remark_on_list(struct end_state *self, const struct difference *first)
{
    VECTOR_PUSH(&self->remarks,
                string_format("a new list changes %s%s%s from %s to %s, even without faults",
                              first->field, *first->field ? " of " : "", first->object,
                              first->clean, first->actual));
}

static bool compare(struct end_state *self)
{
    const string_list *logs = self->comparing->clean_logs;
    AUTO_BUFFER json = {0};
    run_log_write_rest(&self->log, 0, &json);
    struct text rest = buffer_text(&json);
    snapshot_list clean = run_logs_find_rests(logs, rest, 0);
    if (!self->baseline && !learn(self, &clean)) {
        free(clean.items);
        return false;
    }
    difference_list differences = baseline_compare(self->baseline, json_get(rest, "objects"));
    if (has_fault_fired(self, true) &&
        run_logs_show_by_listing(logs, rest, self->baseline, &differences)) {
        remark_on_list(self, differences.items);
        difference_list_free(&differences);
    }
    if (!differences_are_alike(&differences, &self->differences))
        self->unchanged_since = now_of(self);
    difference_list_free(&self->differences);
    self->differences = differences;
    self->compared = self->log.revision;
    if (!differences.count) {
        remark_on_surplus(self, &clean, rest, "made");
        remark_on_surplus(self, &clean, rest, "deleted");
    }
    free(clean.items);
    return true;
}

static enum step_result conclude(struct end_state *self)
{
    bool differs = self->differences.count;
    if (differs)
        run_log_add_rest(&self->log, 0);
    if (differs && !has_fault_fired(self, false)) {
        const struct difference *first = self->differences.items;
        error_set(self->error, "runs without faults disagree: %s%s%s varies", first->field,
                  *first->field ? " of " : "", first->object);
        return STEP_STUCK;
    }
    if (!differs && self->first_difference)
        VECTOR_PUSH(&self->remarks,
                    string_format("%s was wrong until %.0fs after the faults had ended",
                                  self->first_difference,
                                  time_seconds(self->run->rest.last_stir - self->began)));
    struct text writes = json_get(text_of(self->comparing->clean_logs->items[0]), "writes");
    convergence_judge(self->run->judge, &self->differences, !json_is_empty(writes));
    return differs ? STEP_FAILED : STEP_DONE;
}

enum step_result end_state_heal(struct end_state *self, bool is_first_turn)
{
    struct fakeapi *api = self->run->harness.api;
    bool compares = judge_runs(self->run->judge, converges_check.name) && !self->comparing->problem;
    if (is_first_turn) {
        VECTOR_EACH (fault, faults_all(fakeapi_faults(api)))
            if (!(*fault)->kind->is_mode)
                fault_stop(*fault);
        forget_comparison(self);
        begin_wait(self);
    }
    if (!is_at_rest(self))
        return wait_for_rest(self);
    if (!compares)
        return STEP_DONE;
    if (self->compared != self->log.revision && !compare(self))
        return STEP_STUCK;
    if (!self->differences.count)
        return conclude(self);
    if (!self->first_difference)
        self->first_difference = string_copy(self->differences.items[0].object);
    return has_had_patience(self) ? conclude(self) : wait_for_rest(self);
}
