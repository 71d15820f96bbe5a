#include "checks/any/alive.h"

#include "fakeapi/faults/faults.h"

static bool is_for_lease(const struct request *request)
{
    return request->is_housekeeping && !string_equal(request->resource->storage, "events");
}

static bool was_kept_from_lease(const struct judge *judge)
{
    if (faults_have_paused(fakeapi_faults(judge->api), is_for_lease))
        return true;
    return judge->lease_disturbed >= 0 &&
           fakeapi_clock(judge->api)->now - judge->lease_disturbed < LONGEST_BACKOFF;
}

bool alive_judge_exit(struct judge *judge, struct ending ending, const char *how)
{
    if (!judge_runs(judge, alive_check.name) || was_kept_from_lease(judge))
        return false;
    struct failure failure = {.check = string_copy(alive_check.name),
                              .message = string_format("the subject %s", how),
                              .ending = ending};
    journal_tell_latest(judge->journal, &failure.lines);
    story_blame(&failure.lines, line_of_exit(judge->api, how));
    judge_add_failure(judge, failure);
    return true;
}

static void count(const void *state, struct counts *counts)
{
    const struct judge *judge = ((const struct check_state *)state)->judge;
    if (!judge->options.has_process)
        counts_pass_over(counts, "kubetape did not start the subject");
    else if (judge->has_begun || judge_has_failed(judge, alive_check.name))
        counts->judged++;
}

/* It has no observer: the run reports an exit. */
const struct check alive_check = {
    .name = "alive",
    .weight = WEIGHT_ANY_ROLE,
    .state_size = sizeof(struct check_state),
    .count = count,
};
