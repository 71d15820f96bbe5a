#include "explore/findings.h"
#include "tests/unit/unit.h"

#define AUTO_FINDINGS SCOPED(findings_free) struct findings

/* It has been seen once, unless it is known. */
static struct finding named(const char *name, enum finding_status status)
{
    struct finding finding = {.status = status, .occurrences = status != FINDING_KNOWN};
    struct error error;
    assert_true(signature_parse(text_of(name), &finding.signature, &error));
    return finding;
}

static struct finding *add(struct findings *findings, const char *name, enum finding_status status)
{
    struct finding finding = named(name, status);
    return findings_add(findings, &finding);
}

static void assert_titles(const struct findings *findings, const char *expected)
{
    AUTO_BUFFER titles = {0};
    VECTOR_EACH (finding, &findings->all) {
        AUTO_FREE char *title = finding_title(finding);
        buffer_separate(&titles, ", ");
        buffer_printf(&titles, "%s x%d", title, (int)finding->occurrences);
    }
    assert_string_equal(buffer_string(&titles), expected);
}

TEST(what_a_finding_explains_is_counted_with_it_from_the_earliest_run)
{
    AUTO_FINDINGS findings = {0};
    struct finding first = named("stall-after-gap", FINDING_CONFIRMED);
    struct finding second = named("stall-after-gap-and-lag", FINDING_CONFIRMED);
    first.found = 20;
    first.run = 8;
    second.found = 10;
    second.run = 3;
    assert_non_null(findings_add(&findings, &first));
    assert_null(findings_add(&findings, &second));
    assert_non_null(add(&findings, "exit-1-after-gap", FINDING_CONFIRMED));
    assert_titles(&findings, "stall-after-gap x2, exit-1-after-gap x1");
    assert_int_equal(findings.all.items[0].run, 3);
}

static void on_replace(UNUSED const struct findings *findings, const struct finding *old)
{
    AUTO_FREE char *title = finding_title(old);
    check_expected_ptr(title);
}

TEST(a_finding_replaces_those_that_it_explains_but_no_known_one)
{
    AUTO_FINDINGS findings = {.on_replace = on_replace};
    add(&findings, "stall-after-gap-and-drop", FINDING_KNOWN);
    add(&findings, "stall-after-gap-and-lag", FINDING_CONFIRMED);
    expect_string(on_replace, title, "stall-after-gap-and-lag");
    add(&findings, "stall-after-gap", FINDING_CONFIRMED);
    assert_titles(&findings, "stall-after-gap-and-drop x0, stall-after-gap x2");
}

static bool is_kept(struct findings *findings, int failed, int steps)
{
    struct finding finding = named("stall", FINDING_CONFIRMED);
    finding.failed = failed;
    finding.steps = steps;
    return findings_add(findings, &finding);
}

TEST(of_two_alike_the_surer_is_kept_and_then_the_shorter)
{
    AUTO_FINDINGS findings = {0};
    assert_true(is_kept(&findings, 8, 3));
    assert_false(is_kept(&findings, 7, 2));
    assert_true(is_kept(&findings, 10, 5));
    assert_false(is_kept(&findings, 10, 5));
    assert_true(is_kept(&findings, 10, 4));
    assert_titles(&findings, "stall x5");
}

TEST(a_second_finding_with_one_name_gets_its_full_name)
{
    AUTO_FINDINGS findings = {0};
    add(&findings, "stall-after-gap-with-pod-change", FINDING_CONFIRMED);
    add(&findings, "stall-after-gap-with-deletion", FINDING_CONFIRMED);
    assert_titles(&findings, "stall-after-gap x1, stall-after-gap-with-deletion x1");
}

TEST(unconfirmed_failures_are_told_apart_by_symptom_and_explain_nothing)
{
    AUTO_FINDINGS findings = {0};
    add(&findings, "stall-after-gap", FINDING_UNCONFIRMED);
    add(&findings, "stall-after-lag", FINDING_UNCONFIRMED);
    assert_titles(&findings, "stall x2");
    assert_null(findings_match(&findings, &findings.all.items[0].signature));
}

TEST(only_a_search_that_proved_enough_passes)
{
    AUTO_FINDINGS findings = {0};
    assert_int_equal(findings_outcome(&findings), OUTCOME_INCONCLUSIVE);
    findings.passed = 9;
    findings.inconclusive = 1;
    add(&findings, "exit-1", FINDING_KNOWN);
    add(&findings, "exit-1-after-gap", FINDING_UNCONFIRMED);
    assert_int_equal(findings_outcome(&findings), OUTCOME_PASSED);
    findings.is_cut_short = true;
    assert_int_equal(findings_outcome(&findings), OUTCOME_INCONCLUSIVE);
    findings.is_cut_short = false;
    findings.inconclusive = 2;
    assert_int_equal(findings_outcome(&findings), OUTCOME_INCONCLUSIVE);
    findings.inconclusive = 0;
    add(&findings, "stall", FINDING_UNCONFIRMED);
    assert_int_equal(findings_outcome(&findings), OUTCOME_INCONCLUSIVE);
    add(&findings, "exit-2", FINDING_CONFIRMED);
    assert_int_equal(findings_outcome(&findings), OUTCOME_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_finding_explains_is_counted_with_it_from_the_earliest_run),
        cmocka_unit_test(a_finding_replaces_those_that_it_explains_but_no_known_one),
        cmocka_unit_test(of_two_alike_the_surer_is_kept_and_then_the_shorter),
        cmocka_unit_test(a_second_finding_with_one_name_gets_its_full_name),
        cmocka_unit_test(unconfirmed_failures_are_told_apart_by_symptom_and_explain_nothing),
        cmocka_unit_test(only_a_search_that_proved_enough_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
