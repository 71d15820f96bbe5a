#include "explore/shrinker.h"
#include "tests/unit/plans.h"

#define DEADLINE (60 * SECOND)

/* Stands in for running plans. */
struct subject {
    bool (*fails)(const struct subject *subject, const struct plan *plan,
                  const struct series *series);
    int runs;
    int stop_after; /* so many runs; 0 for never */
};

static bool has_stopped(const void *context)
{
    const struct subject *subject = context;
    return subject->stop_after && subject->runs >= subject->stop_after;
}

static void run(void *context, const struct series *series, experiment_list *experiments)
{
    struct subject *subject = context;
    while (!has_stopped(subject)) {
        struct experiment *experiment = experiment_list_start_next(experiments);
        if (!experiment)
            return;
        subject->runs++;
        AUTO_VERDICT verdict = {.name = string_copy(series->name), .outcome = VERDICT_PASS};
        if (subject->fails(subject, &experiment->plan, series)) {
            verdict.outcome = VERDICT_FAIL;
            VECTOR_PUSH(&verdict.failures, (struct failure){.check = string_copy(series->symptom),
                                                            .message = string_copy("it broke")});
        }
        experiment_record(experiment, series->symptom, &verdict, plan_steps(&experiment->plan));
    }
}

static struct plan sample(void)
{
    struct plan plan = empty_plan();
    add_given(&plan, "nodes a", "{'node':{'name':'a','labels':{'zone':'east'}}}");
    add_step(&plan, 1, "pods p", "{'create':{'pod':{'name':'p','labels':{'app':'web'}}}}");
    add_step(&plan, 1, NULL, "{'sync':'subject'}");
    add_step(&plan, 2, NULL, "{'fault':'hold resource=nodes'}");
    add_step(&plan, 2, "nodes a", "{'delete':{'node':'a'}}");
    add_step(&plan, 2, NULL, "{'end':'hold'}");
    add_step(&plan, 3, NULL, "{'fault':'gap'}");
    add_step(&plan, 3, "pods p", "{'delete':{'pod':'p'}}");
    add_step(&plan, 3, NULL, "{'end':'gap'}");
    add_step(&plan, 3, NULL, "{'sync':'subject'}");
    return plan;
}

static struct shrinker shrinker_for(struct subject *subject, struct short_string symptom)
{
    static const struct findings none;
    struct plan plan = sample();
    return (struct shrinker){.runner = {run, has_stopped, subject},
                             .deadline = DEADLINE,
                             .plan = plan,
                             .signature = signature_of(symptom, &plan),
                             .findings = &none};
}
#define AUTO_SHRINKER SCOPED(shrinker_free) struct shrinker
#define QUICK ((struct short_string){"overcommit"})
#define SLOW ((struct short_string){"stall"})

#define MISSED_DELETION "{'pod':{'name':'p'}}\n{'fault':'gap'}\n{'delete':{'pod':'p'}}\n"

static bool misses_deletion(UNUSED const struct subject *subject, const struct plan *plan,
                            UNUSED const struct series *series)
{
    return has_line_with(plan, "\"name\":\"p\"") && has_line_with(plan, "\"fault\":\"gap") &&
           has_line_with(plan, "\"delete\":{\"pod\"");
}

TEST(only_what_the_failure_needs_is_left)
{
    struct subject subject = {.fails = misses_deletion};
    AUTO_SHRINKER shrinker = shrinker_for(&subject, QUICK);
    assert_true(shrinker_run(&shrinker));
    assert_lines(&shrinker.plan, MISSED_DELETION);
    assert_true(shrinker.plan.is_strict);
    assert_int_equal(shrinker.failed, 10);
    assert_int_equal(shrinker.tries, 10);
    AUTO_FREE char *name = signature_name(&shrinker.signature, true);
    assert_string_equal(name, "overcommit-after-gap-with-unseen-pod-deletion");
}

static bool never_fails(UNUSED const struct subject *subject, UNUSED const struct plan *plan,
                        UNUSED const struct series *series)
{
    return false;
}

TEST(a_failure_that_does_not_come_again_is_not_shrunk)
{
    struct subject subject = {.fails = never_fails};
    AUTO_SHRINKER shrinker = shrinker_for(&subject, QUICK);
    assert_false(shrinker_run(&shrinker));
    assert_int_equal(subject.runs, 4);
    assert_int_equal(shrinker.plan.lines.count, 10);
}

static bool races(const struct subject *subject, const struct plan *plan,
                  const struct series *series)
{
    return misses_deletion(subject, plan, series) &&
           (has_line_with(plan, "\"wait\"") || subject->runs % 3);
}

TEST(a_race_is_made_sure_with_a_wait)
{
    struct subject subject = {.fails = races};
    AUTO_SHRINKER shrinker = shrinker_for(&subject, QUICK);
    assert_true(shrinker_run(&shrinker));
    assert_false(shrinker.is_sure);
    assert_int_equal(shrinker.failed, 10);
    assert_true(has_line_with(&shrinker.plan, "\"wait\""));
    assert_int_equal(shrinker.plan.lines.count, 4);
}

static bool is_slow_after_any_gap(const struct subject *subject, const struct plan *plan,
                                  const struct series *series)
{
    if (series->deadline < DEADLINE)
        return has_line_with(plan, "\"fault\":\"gap");
    return misses_deletion(subject, plan, series);
}

TEST(what_fails_only_by_a_short_deadline_is_shrunk_again_with_the_real_one)
{
    struct subject subject = {.fails = is_slow_after_any_gap};
    AUTO_SHRINKER shrinker = shrinker_for(&subject, SLOW);
    assert_true(shrinker_run(&shrinker));
    assert_lines(&shrinker.plan, MISSED_DELETION);
    assert_int_equal(shrinker.failed, 10);
}

TEST(an_interruption_leaves_a_plan_that_has_failed)
{
    for (int runs = 1; runs < 40; runs += 6) {
        struct subject subject = {.fails = misses_deletion, .stop_after = runs};
        AUTO_SHRINKER shrinker = shrinker_for(&subject, QUICK);
        assert_true(shrinker_run(&shrinker));
        assert_true(misses_deletion(&subject, &shrinker.plan, NULL));
        assert_int_equal(shrinker.verdict.outcome, VERDICT_FAIL);
        assert_int_equal(shrinker.tries, 0);
    }
}

TEST(an_interruption_leaves_no_proof_from_a_short_deadline)
{
    struct subject subject = {.fails = is_slow_after_any_gap, .stop_after = 10};
    AUTO_SHRINKER shrinker = shrinker_for(&subject, SLOW);
    assert_false(shrinker_run(&shrinker));
    assert_int_equal(shrinker.plan.lines.count, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_the_failure_needs_is_left),
        cmocka_unit_test(a_failure_that_does_not_come_again_is_not_shrunk),
        cmocka_unit_test(a_race_is_made_sure_with_a_wait),
        cmocka_unit_test(what_fails_only_by_a_short_deadline_is_shrunk_again_with_the_real_one),
        cmocka_unit_test(an_interruption_leaves_a_plan_that_has_failed),
        cmocka_unit_test(an_interruption_leaves_no_proof_from_a_short_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
