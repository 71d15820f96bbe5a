#include "scenario/end_state.h"

#include "checks/controller/convergence.h"
#include "common/json/scan.h"
#include "fakeapi/faults/faults.h"

#define LONGEST_QUIET (5 * SECOND)
#define LOOK_PERIOD (250 * MILLISECOND)
/* A cluster that stirs for so many times the subject's patience never comes to rest. */
enum { RESTLESS_FACTOR = 3 };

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
    buffer_free(&self->relisted);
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
    self->began = now_of(self);
    rest_begin_wait(&self->run->rest);
}

/* Sets the next look if it has not. */
static bool has_been_still_for(struct end_state *self, nanoseconds span)
{
    self->next_look = MAX(self->run->rest.last_stir + span, now_of(self) + LOOK_PERIOD);
    return now_of(self) - self->run->rest.last_stir >= span;
}

/* A subject that does not come back to its watches leaves the cluster at rest too, in the end. */
static bool is_at_rest(struct end_state *self)
{
    const struct activity *activity = &self->run->subject.activity;
    if (!has_been_still_for(self, end_state_quiet(self->run->judge->options.deadline)))
        return false;
    struct judge *judge = self->run->judge;
    if (!judge_is_obstructed(judge) && judge_is_waiting(judge))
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

static bool is_as_before(const struct end_state *self)
{
    AUTO_BUFFER now = {0};
    run_log_write_rest(&self->log, &now);
    struct text before = buffer_text(&self->relisted);
    struct baseline *baseline = run_logs_learn(&(snapshot_list){&before, 1, 1}, 1, self->ignored);
    SCOPED(difference_list_free)
    difference_list differences =
        baseline_compare(baseline, json_get(buffer_text(&now), "objects"));
    baseline_free(baseline);
    return !differences.count;
}

/* A fault often makes the subject list again, and so catch up on work that it would have left for
 * its next resync. That is fair, unless each further list changes something more. */
static bool move_on_patiently(struct end_state *self)
{
    switch (self->stage) {
    case STAGE_RESTING:
        run_log_add_rest(&self->log);
        break;
    case STAGE_LINGERING:
        if (!has_been_still_for(self, patience_of(self)))
            return false;
        run_log_add_rest(&self->log);
        make_subject_list(self);
        break;
    case STAGE_LISTING:
        run_log_write_rest(&self->log, &self->relisted);
        make_subject_list(self);
        break;
    case STAGE_LISTING_AGAIN:
        if (is_as_before(self))
            run_log_add_rest(&self->log);
        return true;
    }
    self->stage++;
    self->next_look = now_of(self);
    return false;
}

enum step_result end_state_sync(struct end_state *self, bool is_first_turn, bool is_patient)
{
    if (is_first_turn)
        begin_wait(self);
    if (!is_at_rest(self))
        return wait_for_rest(self);
    if (is_patient)
        return move_on_patiently(self) ? STEP_DONE : wait_for_rest(self);
    if (self->comparing && self->comparing->is_clean)
        run_log_add_rest(&self->log);
    return STEP_DONE;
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

static bool compare(struct end_state *self)
{
    AUTO_BUFFER rest = {0};
    run_log_write_rest(&self->log, &rest);
    snapshot_list clean = run_logs_find_rests(self->comparing->clean_logs, buffer_text(&rest));
    bool ok = self->baseline || learn(self, &clean);
    if (ok) {
        difference_list_free(&self->differences);
        self->differences =
            baseline_compare(self->baseline, json_get(buffer_text(&rest), "objects"));
        self->compared = store_revision(fakeapi_store(self->run->harness.api));
    }
    if (ok && !self->differences.count) {
        remark_on_surplus(self, &clean, buffer_text(&rest), "made");
        remark_on_surplus(self, &clean, buffer_text(&rest), "deleted");
    }
    free(clean.items);
    return ok;
}

static bool has_fault_fired(const struct end_state *self)
{
    VECTOR_EACH (fault, faults_all(fakeapi_faults(self->run->harness.api)))
        if ((*fault)->fired)
            return true;
    return false;
}

static enum step_result conclude(struct end_state *self)
{
    bool differs = self->differences.count;
    if (differs)
        run_log_add_rest(&self->log);
    if (differs && !has_fault_fired(self)) {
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
    if (self->compared != store_revision(fakeapi_store(api)) && !compare(self))
        return STEP_STUCK;
    if (!self->differences.count)
        return conclude(self);
    if (!self->first_difference)
        self->first_difference = string_copy(self->differences.items[0].object);
    return has_been_still_for(self, patience_of(self)) ? conclude(self) : wait_for_rest(self);
}
