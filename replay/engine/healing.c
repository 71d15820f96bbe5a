#include "replay/engine/healing.h"

#include "common/kube/names.h"

#include <assert.h>

nanoseconds healing_waited(const struct healing *healing)
{
    return healing->run->harness.clock->now - healing->since;
}

/* Backing off doubles, so it lasts about as long as the trouble did. */
static bool is_overdue(const struct healing *healing)
{
    const struct judge *judge = healing->run->judge;
    nanoseconds trouble = MIN(healing->began - judge->barriers.items[0], MINUTE);
    nanoseconds start = MAX(healing->since, healing->began + trouble);
    return healing->run->harness.clock->now - MAX(start, judge->progressed) >=
           judge->options.deadline;
}

static enum step_result lift_from(struct healing *healing, size_t first)
{
    struct faults *faults = fakeapi_faults(healing->run->harness.api);
    for (size_t i = first; i < faults_all(faults)->count; i++)
        if (!faults_all(faults)->items[i]->kind->is_mode)
            fault_stop(faults_all(faults)->items[i]);
    return STEP_DONE;
}

enum step_result healing_lift_faults_of_steps(struct healing *healing, UNUSED bool is_first_turn)
{
    return lift_from(healing, healing->standing_faults);
}

enum step_result healing_lift_all_faults(struct healing *healing, UNUSED bool is_first_turn)
{
    return lift_from(healing, 0);
}

enum step_result healing_fail_for_canary(struct run *run)
{
    story lines = {0};
    journal_tell_latest(run->judge->journal, &lines);
    judge_fail(run->judge, HEALING_CHECK, &lines, "for %s the subject %s",
               duration_format(run->harness.clock->now - run->canary.released).text,
               run->canary.kind->later_shortfall);
    return STEP_FAILED;
}

enum step_result healing_await_canary(struct healing *healing, bool is_first_turn)
{
    if (is_first_turn && !canary_release(&healing->run->canary, healing->error))
        return STEP_STUCK;
    if (canary_has_returned(&healing->run->canary)) {
        judge_barrier(healing->run->judge);
        return STEP_DONE;
    }
    if (!is_overdue(healing))
        return STEP_WAITING;
    return healing_fail_for_canary(healing->run);
}

/* Until it has been shown everything, and no check is waiting for it. Those have deadlines. */
enum step_result healing_await_rest(struct healing *healing, bool is_first_turn)
{
    nanoseconds now = healing->run->harness.clock->now;
    if (is_first_turn)
        healing->next_look = 0;
    if (now < healing->next_look)
        return STEP_WAITING;
    if (activity_has_settled(&healing->run->subject.activity, 0)) {
        /* Each look may poke a node. */
        healing->next_look = now + MIN(healing_waited(healing) / 2, SECOND);
        return judge_is_waiting(healing->run->judge) ? STEP_WAITING : STEP_DONE;
    }
    if (!is_overdue(healing) || healing_waited(healing) < 2 * MINUTE)
        return STEP_WAITING;
    error_set(healing->error, "the subject %s after the faults were lifted",
              activity_shortfall(&healing->run->subject.activity));
    return STEP_STUCK;
}

void healing_remove_probe(struct fakeapi *api, const char *collection, const char *key)
{
    struct object *old = store_find(fakeapi_store(api), collection, key);
    if (old)
        store_remove(fakeapi_store(api), old, NO_TEXT, AUTHOR_SERVER);
}

char *healing_probe_name(const char *purpose, const struct object *object)
{
    return strlen(object->name) < 200 && name_is_dns_subdomain(text_of(object->name))
               ? string_format("probe-%s-%s", purpose, object->name)
               : string_format("probe-%s-%lld", purpose, (long long)object->revision);
}

enum step_result healing_run(struct healing *healing, bool is_first_turn)
{
    healing_phase *const *phases = healing->run->options.role->heal_phases;
    assert(phases && healing->run->phase == RUN_DRIVING);
    if (is_first_turn) {
        healing->phase = 0;
        healing->began = healing->run->harness.clock->now;
    }
    for (; phases[healing->phase]; healing->phase++, is_first_turn = true) {
        if (is_first_turn)
            healing->since = healing->run->harness.clock->now;
        enum step_result result = phases[healing->phase](healing, is_first_turn);
        if (result != STEP_DONE)
            return result;
    }
    return STEP_DONE;
}
