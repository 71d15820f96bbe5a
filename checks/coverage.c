#include "checks/coverage.h"

#include "checks/gc/agents.h"
#include "checks/scheduler/placement.h"

/* How much a check's judging says of the subject in its role. */
static int weight_of(const struct check *check)
{
    if (check->roles == ~0U)
        return 0;
    return check->is_ancillary ? 1 : 2;
}

/* Of the checks that weigh most among those that run. */
static bool has_judged(const struct judge *judge)
{
    int heaviest = 0, heaviest_that_judged = -1;
    VECTOR_EACH (running, &judge->checks) {
        SCOPED(counts_free) struct counts counts = judge_counts(judge, running);
        heaviest = MAX(heaviest, weight_of(running->check));
        if (counts.judged)
            heaviest_that_judged = MAX(heaviest_that_judged, weight_of(running->check));
    }
    return heaviest_that_judged == heaviest;
}

static bool lacks_own_pods(const struct judge *judge)
{
    return judge->placement && !judge->placement->has_had_own_pod;
}

static char *explain_lack_of_pods(const struct judge *judge)
{
    const char *own = judge->options.scheduler_name;
    const struct map *names = &judge->placement->schedulers;
    struct buffer out = {0};
    buffer_printf(&out, "no pod waited for the scheduler \"%s\"", own);
    if (names->count == (map_get(names, text_of(own)) ? 1U : 0U))
        return buffer_take(&out);
    const char *joint = ". The pods name ";
    MAP_EACH (name, names) {
        buffer_printf(&out, "%s\"%s\"", joint, name->key.data);
        joint = ", ";
    }
    buffer_add(&out, "; choose with --scheduler-name");
    return buffer_take(&out);
}

/* Work was left at the end, and no deadline could make the subject answer for it. */
static char *doubt_of_obstruction(const struct judge *judge, const struct running_check *running)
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
static char *doubt_of_idleness(const struct running_check *running)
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

char *coverage_doubt(const struct judge *judge)
{
    /* A scenario that has expectations says for itself what the subject must get done. */
    bool is_told = judge->expectations > 0;
    char *doubt = judge->agents ? agents_doubt(judge->agents) : NULL;
    VECTOR_EACH (running, &judge->checks) {
        if (!doubt && (!is_told || judge->options.heals))
            doubt = doubt_of_obstruction(judge, running);
        if (!doubt && !is_told)
            doubt = doubt_of_idleness(running);
    }
    if (doubt || is_told)
        return doubt;
    /* In a replay, a bind of any other pod only races with the recorded one. */
    bool is_enough = has_judged(judge) && !(judge->options.is_replay && lacks_own_pods(judge));
    if (is_enough)
        return NULL;
    return lacks_own_pods(judge) ? explain_lack_of_pods(judge)
                                 : string_copy("the checks had nothing to judge");
}
