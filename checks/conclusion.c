#include "checks/conclusion.h"

#include "fakeapi/faults/faults.h"

/* Whether one of the heaviest checks that ran has. */
static bool has_judged(const struct judge *judge)
{
    enum check_weight heaviest = WEIGHT_ANY_ROLE;
    VECTOR_EACH (running, &judge->checks)
        heaviest = MIN(heaviest, running->check->weight);
    VECTOR_EACH (running, &judge->checks) {
        SCOPED(counts_free) struct counts counts = judge_counts(judge, running);
        if (counts.judged && running->check->weight == heaviest)
            return true;
    }
    return false;
}

/* Work was left at the end, and no deadline could make the subject answer for it. */
static char *explain_obstruction(const struct judge *judge, const struct running_check *running)
{
    const struct pending *pending = &running->state->pending;
    if (!pending->due && !pending->withheld)
        return NULL;
    if (judge->is_forbidden)
        return string_copy("the subject left work undone, but it had been refused a request");
    if (judge->is_deadline_off)
        return string_format("a fault turned the deadline off, and %s", running->check->undone);
    if (pending->withheld)
        return string_format("%s, but the subject had not been shown all that it needed",
                             running->check->undone);
    return NULL;
}

/* Work came and went, and nothing shows that the subject would have done it. */
static char *explain_idleness(const struct running_check *running)
{
    const struct pending *pending = &running->state->pending;
    if (pending->has_had_work && !pending->has_done_work)
        return string_format("%s, though never for as long as the deadline, and the subject dealt "
                             "with none",
                             running->check->undone);
    if (pending->has_untouched && !pending->has_done_work)
        return string_format("%s, which the checks passed over, and the subject dealt with none",
                             running->check->undone);
    if (pending->has_let_work_pass)
        return string_format("%s, though never for as long as the deadline, and the subject dealt "
                             "with none after that",
                             running->check->undone);
    return NULL;
}

static char *explain_silence(const struct judge *judge)
{
    bool is_enough = has_judged(judge);
    char *reason =
        judge->set->explain_silence ? judge->set->explain_silence(judge->shared, is_enough) : NULL;
    return reason || is_enough ? reason : string_copy("the checks had nothing to judge");
}

/* Why the checks have seen too little for a pass, or NULL. */
static char *explain_checks(const struct judge *judge)
{
    /* A scenario that has expectations says for itself what the subject must get done. */
    bool is_told = judge->expectations > 0;
    char *reason =
        judge->set->explain_blindness ? judge->set->explain_blindness(judge->shared) : NULL;
    VECTOR_EACH (running, &judge->checks) {
        if (!reason && (!is_told || judge->options.heals))
            reason = explain_obstruction(judge, running);
        if (!reason && !is_told)
            reason = explain_idleness(running);
    }
    return reason || is_told ? reason : explain_silence(judge);
}

static char *explain_idle_fault(const struct faults *faults)
{
    VECTOR_EACH (each, faults_all(faults)) {
        const struct fault *fault = *each;
        if (!fault_proves_nothing(fault))
            continue;
        const char *why = !fault->has_begun ? "its time never came"
                          : fault->matched  ? "nth= or chance= passed over all that it matched"
                                            : "nothing matched it";
        return string_format("the fault '%s' never fired, so the run proves nothing about it: %s",
                             fault->text, why);
    }
    return NULL;
}

static char *explain_losses(const string_list *fields)
{
    enum { MOST_NAMED = 10 };
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < MIN(fields->count, MOST_NAMED); i++) {
        buffer_separate(&names, ", ");
        buffer_add(&names, fields->items[i]);
    }
    return string_format("kubetape has no protobuf for %s%s, so the run is not what a real server "
                         "would give; have its clients use JSON, or upgrade kubetape",
                         names.data, fields->count > MOST_NAMED ? " and more" : "");
}

static void add_faults(struct verdict *verdict, const struct faults *faults)
{
    VECTOR_EACH (each, faults_all(faults)) {
        const struct fault *fault = *each;
        verdict->is_out_of_contract |= fault->fired && fault->kind->is_out_of_contract;
        VECTOR_PUSH(&verdict->faults,
                    (struct fault_result){string_copy(fault->text), fault->fired});
    }
}

static void add_check(struct verdict *verdict, const struct judge *judge, const char *name,
                      struct counts counts)
{
    VECTOR_PUSH(&verdict->checks,
                (struct check_result){string_copy(name), judge_has_failed(judge, name), counts});
}

void conclusion_add_checks(struct verdict *verdict, const struct judge *judge)
{
    VECTOR_EACH (failure, &judge->failures)
        VECTOR_PUSH(&verdict->failures, failure_copy(failure));
    VECTOR_EACH (each, &judge->differences)
        VECTOR_PUSH(&verdict->differences,
                    (struct difference){string_copy(each->object), string_copy(each->field),
                                        string_copy(each->clean), string_copy(each->actual)});
    VECTOR_EACH (running, &judge->checks) {
        const struct check *check = running->check;
        struct counts counts = judge_counts(judge, running);
        if (!check->is_occasional || judge->options.checks || counts.judged ||
            counts.passed_over.count || judge_has_failed(judge, check->name))
            add_check(verdict, judge, check->name, counts);
    }
    for (const struct check *const *check = judge->set->checks; *check; check++)
        if (text_in_list(text_of((*check)->name), judge->options.unclaimed))
            VECTOR_PUSH(&verdict->unclaimed, string_copy((*check)->name));
    if (judge->expectations)
        add_check(verdict, judge, EXPECT_CHECK, (struct counts){.judged = judge->expectations});
}

void conclusion_draw(struct verdict *verdict, const struct fakeapi *api, const struct judge *judge,
                     const char *reason)
{
    verdict->has_seed = true;
    verdict->seed = (int64_t)fakeapi_seed(api);
    add_faults(verdict, fakeapi_faults(api));
    bool has_failed = judge && judge->failures.count;
    const string_list *lost = fakeapi_lost_fields(api);
    if (has_failed ? judge->has_lost_before_failure : lost->count) {
        verdict->outcome = VERDICT_INCONCLUSIVE;
        verdict->reason = explain_losses(lost);
        return;
    }
    if (!has_failed)
        verdict->reason = reason ? string_copy(reason) : explain_idle_fault(fakeapi_faults(api));
    nanoseconds stall = 0;
    if (judge && !verdict->reason)
        stall = has_failed ? judge->stall_before_failure : judge_recent_stall(judge);
    if (stall) {
        verdict->outcome = VERDICT_INCONCLUSIVE;
        verdict->reason = string_format("kubetape itself stood still for %.0fs, so the subject "
                                        "cannot be judged; is the machine overloaded?",
                                        time_seconds(stall));
        return;
    }
    if (judge)
        conclusion_add_checks(verdict, judge);
    if (judge && !has_failed && !verdict->reason)
        verdict->reason = explain_checks(judge);
    if (has_failed)
        verdict->outcome = VERDICT_FAIL;
    else
        verdict->outcome = verdict->reason ? VERDICT_INCONCLUSIVE : VERDICT_PASS;
}
