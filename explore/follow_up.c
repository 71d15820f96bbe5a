#include "explore/follow_up.h"

#include "checks/judge.h"

#define LONGEST_ON_REAL_TIME (2 * MINUTE)
/* Longer than the longest back-off of a stock controller, which is 1,000 s. */
#define LONG_DEADLINE (60 * MINUTE)

static void run_alone(struct experiment_runner runner, const struct plan *plan, int tries,
                      struct series series, experiment_list *experiments)
{
    VECTOR_PUSH(experiments, (struct experiment){.plan = plan_copy(plan),
                                                 .threshold = {.needed = 1, .tries = tries}});
    series.name = series.symptom;
    runner.run(runner.context, &series, experiments);
}

/* The tries run side by side, and one failure ends them. */
static void confirm_on_real_time(struct experiment_runner runner, const struct plan *plan,
                                 nanoseconds deadline, struct finding *finding)
{
    enum { TRIES_IF_SURE = 3, TRIES = 20 };
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    struct series series = {.symptom = finding->signature.symptom.text,
                            .deadline = deadline,
                            .limit = 2 * LONGEST_ON_REAL_TIME,
                            .is_on_real_time = true};
    run_alone(runner, plan, finding->failed == finding->tries ? TRIES_IF_SURE : TRIES, series,
              &experiments);
    if (experiment_has_shown(experiments.items)) {
        finding->real_time = REAL_TIME_FAILED;
    } else if (experiments.items->longest_pass && !runner.has_stopped(runner.context)) {
        finding->real_time = REAL_TIME_PASSED;
        finding->status = FINDING_UNCONFIRMED;
    }
}

static void wait_out(struct experiment_runner runner, const struct plan *plan, nanoseconds deadline,
                     struct finding *finding)
{
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    struct series series = {
        .symptom = finding->signature.symptom.text, .deadline = LONG_DEADLINE, .must_skip = true};
    run_alone(runner, plan, 1, series, &experiments);
    const struct experiment *experiment = experiments.items;
    /* A pass that is over sooner than the failure was has not met the bug. */
    if (experiment_has_shown(experiment))
        finding->unhealed_after = LONG_DEADLINE;
    else if (experiment->longest_pass > finding->verdict.duration)
        finding->healed_after = experiment->longest_pass - finding->verdict.duration + deadline;
}

void follow_up(struct experiment_runner runner, const struct plan *plan, nanoseconds deadline,
               struct finding *finding)
{
    /* The runs without faults that it is compared with have skipped time alike. */
    bool is_difference = signature_is_difference(&finding->signature);
    if (finding->verdict.duration < LONGEST_ON_REAL_TIME && !is_difference)
        confirm_on_real_time(runner, plan, deadline, finding);
    if (finding->status == FINDING_CONFIRMED && signature_is_slow(&finding->signature) &&
        deadline < LONG_DEADLINE)
        wait_out(runner, plan, deadline, finding);
    if (is_difference && finding->healed_after) {
        finding->healed_after +=
            MIN(deadline, LONGEST_BACKOFF); /* `heal` had waited so much longer */
        finding->status = FINDING_HEALED;
    }
}
