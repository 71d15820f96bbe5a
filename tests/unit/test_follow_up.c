#include "explore/follow_up.h"
#include "tests/unit/plans.h"

#define DEADLINE (45 * SECOND)
#define LEAD_IN (5 * SECOND)

/* Stands in for a subject that leaves its work undone for a while. */
struct subject {
    nanoseconds stalls_for;
    bool is_well_on_real_time;
    int real_runs;
};

static bool has_stopped(UNUSED const void *context)
{
    return false;
}

static void run(void *context, const struct series *series, experiment_list *experiments)
{
    struct subject *subject = context;
    for (struct experiment *each; (each = experiment_list_start_next(experiments));) {
        bool is_well = series->is_on_real_time && subject->is_well_on_real_time;
        nanoseconds stall = is_well ? 0 : subject->stalls_for;
        AUTO_VERDICT verdict = {.name = string_copy(series->name),
                                .outcome = stall > series->deadline ? VERDICT_FAIL : VERDICT_PASS,
                                .duration = LEAD_IN + MIN(stall, series->deadline)};
        if (verdict.outcome == VERDICT_FAIL)
            VECTOR_PUSH(&verdict.failures, (struct failure){.check = string_copy(series->symptom),
                                                            .message = string_copy("it broke")});
        subject->real_runs += series->is_on_real_time;
        experiment_record(each, series->symptom, &verdict, 1);
    }
}

static struct finding followed_up(struct subject *subject, nanoseconds deadline)
{
    AUTO_PLAN plan = empty_plan();
    struct finding finding = {.signature = signature_of((struct short_string){"stall"}, &plan),
                              .status = FINDING_CONFIRMED,
                              .failed = 10,
                              .tries = 10,
                              .verdict.duration = LEAD_IN + deadline};
    follow_up((struct experiment_runner){run, has_stopped, subject}, &plan, deadline, &finding);
    return finding;
}

TEST(what_heals_late_is_told_from_what_never_does)
{
    struct finding late = followed_up(&(struct subject){.stalls_for = 15 * MINUTE}, DEADLINE);
    struct finding never = followed_up(&(struct subject){.stalls_for = NEVER}, DEADLINE);
    AUTO_FREE char *of_late = finding_healing(&late);
    AUTO_FREE char *of_never = finding_healing(&never);
    assert_string_equal(of_late, "Given more time, the subject gets over it after about 15m00s.");
    assert_string_equal(of_never, "Given 1h00m, the subject does not get over it.");
    assert_int_equal(late.status, FINDING_CONFIRMED);
    assert_int_equal(late.real_time, REAL_TIME_FAILED);
}

TEST(what_does_not_show_on_real_time_is_unconfirmed)
{
    struct subject subject = {.stalls_for = NEVER, .is_well_on_real_time = true};
    struct finding finding = followed_up(&subject, DEADLINE);
    assert_int_equal(finding.status, FINDING_UNCONFIRMED);
    assert_int_equal(finding.real_time, REAL_TIME_PASSED);
}

TEST(what_takes_over_two_minutes_is_not_run_on_real_time)
{
    struct subject subject = {.stalls_for = NEVER};
    struct finding finding = followed_up(&subject, 2 * MINUTE);
    assert_int_equal(subject.real_runs, 0);
    assert_int_equal(finding.status, FINDING_CONFIRMED);
    assert_int_equal(finding.real_time, REAL_TIME_UNTRIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_heals_late_is_told_from_what_never_does),
        cmocka_unit_test(what_does_not_show_on_real_time_is_unconfirmed),
        cmocka_unit_test(what_takes_over_two_minutes_is_not_run_on_real_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
