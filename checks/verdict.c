#include "checks/verdict.h"

#include "common/json/write.h"
#include "fakeapi/faults/faults.h"

void verdict_write_failure(struct buffer *json, const struct failure *failure)
{
    json_write(json, "{'check':%s,'message':%s,'story':[", failure->check, failure->message);
    VECTOR_EACH (line, &failure->lines) {
        json_comma(json);
        json_write(json, "{'seconds':%f,'text':%s,'remark':%s}", time_seconds(line->time),
                   line->text, line->remark);
    }
    buffer_add(json, "]}");
}

void verdict_write_failures(struct buffer *json, const struct judge *judge)
{
    json_write(json, ",'failures':[");
    for (size_t i = 0; judge && i < judge->failures.count; i++) {
        json_comma(json);
        verdict_write_failure(json, &judge->failures.items[i]);
    }
    buffer_put(json, ']');
}

static void write_counts(struct buffer *json, const struct counts *counts)
{
    json_write(json, "'judged':%lld,'passedOver':[", (long long)counts->judged);
    MAP_EACH (entry, &counts->passed_over) {
        json_comma(json);
        json_write(json, "{'reason':%s,'count':%lld}", entry->key.data,
                   (long long)*(const int64_t *)entry->value);
    }
    buffer_put(json, ']');
}

static void write_check(struct buffer *json, const struct judge *judge, const char *name,
                        const struct counts *counts)
{
    json_comma(json);
    json_write(json, "{'check':%s,'failed':%.*s,", name,
               TEXT_ARG(json_truth(judge_has_failed(judge, name))));
    write_counts(json, counts);
    buffer_put(json, '}');
}

void verdict_write_checks(struct buffer *json, const struct judge *judge)
{
    json_write(json, ",'checks':[");
    if (judge) {
        VECTOR_EACH (running, &judge->checks) {
            SCOPED(counts_free) struct counts counts = judge_counts(judge, running);
            write_check(json, judge, running->check->name, &counts);
        }
        if (judge->expectations)
            write_check(json, judge, EXPECT_CHECK, &(struct counts){.judged = judge->expectations});
    }
    buffer_put(json, ']');
}

static void write_faults(struct buffer *json, const struct faults *faults)
{
    bool is_out_of_contract = false;
    json_write(json, ",'faults':[");
    VECTOR_EACH (fault, &faults->all) {
        is_out_of_contract |= (*fault)->fired && (*fault)->kind->is_out_of_contract;
        json_comma(json);
        json_write(json, "{'fault':%s,'fired':%lld}", (*fault)->text, (long long)(*fault)->fired);
    }
    json_write(json, "],'outOfContract':%.*s", TEXT_ARG(json_truth(is_out_of_contract)));
}

static const char *why_idle(const struct fault *fault)
{
    return !fault->has_begun ? "its time never came"
           : fault->matched  ? "nth= or chance= passed over all that it matched"
                             : "nothing matched it";
}

const char *verdict_outcome_name(enum outcome outcome)
{
    return outcome == OUTCOME_PASSED ? "pass" : outcome == OUTCOME_FAILED ? "fail" : "inconclusive";
}

enum outcome verdict_write(struct buffer *json, const char *name, const struct fakeapi *api,
                           const struct judge *judge, const char *doubt, nanoseconds duration)
{
    AUTO_FREE char *idle = NULL;
    VECTOR_EACH (fault, &api->faults->all)
        if (!doubt && fault_proves_nothing(*fault))
            doubt = idle =
                string_format("the fault '%s' never fired, so the run proves nothing about it: %s",
                              (*fault)->text, why_idle(*fault));
    if (!doubt && judge)
        doubt = judge->doubt;
    bool has_failed = judge && judge->failures.count;
    nanoseconds stall = has_failed                       ? judge->failures.items[0].excuse
                        : judge && doubt == judge->doubt ? judge_recent_stall(judge)
                                                         : 0;
    AUTO_FREE char *stalled = NULL;
    if (stall) {
        has_failed = false;
        doubt = stalled = string_format("kubetape itself stood still for %.0fs, so the subject "
                                        "cannot be judged; is the machine overloaded?",
                                        time_seconds(stall));
    }
    enum outcome outcome = has_failed ? OUTCOME_FAILED
                           : doubt    ? OUTCOME_INCONCLUSIVE
                                      : OUTCOME_PASSED;
    json_write(json, "{'name':%s,'outcome':%s,'seconds':%f,'seed':%lld", name,
               verdict_outcome_name(outcome), time_seconds(duration), (long long)api->seed);
    if (doubt && !has_failed)
        json_write(json, ",'reason':%s", doubt);
    verdict_write_failures(json, stall ? NULL : judge);
    verdict_write_checks(json, stall ? NULL : judge);
    write_faults(json, api->faults);
    buffer_put(json, '}');
    return outcome;
}

void verdict_write_bare(struct buffer *json, const char *name, const char *outcome,
                        const char *reason)
{
    json_write(
        json,
        "{'name':%s,'outcome':%s,'seconds':0,'reason':%s,'failures':[],'checks':[],'faults':[],"
        "'outOfContract':false}",
        name, outcome, reason);
}
