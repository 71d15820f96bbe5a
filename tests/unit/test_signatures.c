#include "explore/signature.h"
#include "explore/traits.h"
#include "tests/unit/plans.h"

#include <signal.h>

static struct signature named(const char *name)
{
    struct signature signature;
    struct error error;
    assert_true(signature_parse(text_of(name), &signature, &error));
    return signature;
}

static void assert_full_name(const struct plan *plan, const char *expected)
{
    struct signature signature = signature_of((struct short_string){"stall"}, plan);
    AUTO_FREE char *name = signature_name(&signature, true);
    assert_string_equal(name, expected);
}

static bool covers(const char *known, const char *other)
{
    struct signature one = named(known), two = named(other);
    return signature_covers(&one, &two);
}

TEST(a_name_is_read_as_it_was_written)
{
    static const char *const names[] = {
        "stall",
        "exit-1-after-gap",
        "exit-sigsegv-with-foreign-bind",
        "overcommit-after-node-loss-and-lag-and-drop",
        "wrongful-deletion-after-gap-with-pod-deletion-and-unseen-change-and-fault-on-list",
    };
    ARRAY_EACH (name, names) {
        struct signature signature = named(*name);
        AUTO_FREE char *written = signature_name(&signature, true);
        assert_string_equal(written, *name);
    }
    struct signature signature = named("exit-1-after-gap-with-pod-deletion");
    AUTO_FREE char *brief = signature_name(&signature, false);
    assert_string_equal(brief, "exit-1-after-gap");
}

TEST(what_is_no_name_is_refused)
{
    TEXT_EACH (name, TEXT("lunch,exit-,exit-1/..,stall-after-,stall-after-lunch,stall-with-gap"),
               ',') {
        struct signature signature;
        struct error error;
        assert_false(signature_parse(name, &signature, &error));
        assert_non_null(strstr(error.message, "is not the name of a finding"));
    }
}

static void assert_symptom(struct failure failure, const char *expected)
{
    struct verdict verdict = {.outcome = VERDICT_FAIL, .failures = {&failure, 1, 1}};
    struct short_string symptom = signature_symptom(&verdict);
    assert_string_equal(symptom.text, expected);
    named(symptom.text);
}

TEST(a_symptom_comes_from_the_check_or_from_how_the_subject_ended)
{
    struct failure death = {.check = "alive", .message = "code 9", .ending = {ENDING_EXIT, 2}};
    assert_symptom(death, "exit-2");
    death.ending = (struct ending){ENDING_SIGNAL, SIGSEGV};
    assert_symptom(death, "exit-sigsegv");
    assert_symptom((struct failure){.check = "no-overcommit"}, "overcommit");
}

TEST(only_what_waits_for_a_deadline_is_slow)
{
    TEXT_EACH (name, TEXT("stall,unbound-pod,overcommit,exit-1"), ',') {
        AUTO_FREE char *symptom = text_copy(name);
        struct signature signature = named(symptom);
        assert_int_equal(signature_is_slow(&signature), text_in_list(name, "stall,unbound-pod"));
    }
}

TEST(a_line_has_one_cause)
{
    static const char *const pairs[][2] = {
        {"{'fault':'disconnect'}", "stall-after-gap"},
        {"{'fault':'delay by=1s'}", "stall-after-lag"},
        {"{'fault':'status code=500'}", "stall-after-refusal"},
        {"{'fault':'status code=500 commit=yes'}", "stall-after-lost-answer"},
        {"{'fault':'pause commit=yes'}", "stall-after-slow-request"},
        {"{'fault':'reset resource=pods/binding'}", "stall-after-refusal-with-fault-on-bind"},
        {"{'fault':'recreate-pod name=p'}", "stall-with-pod-replacement"},
        {"{'restart':'subject'}", "stall-after-restart"},
        {"{'sync':'subject'}", "stall"},
    };
    ARRAY_EACH (pair, pairs) {
        AUTO_PLAN plan = empty_plan();
        add_step(&plan, 1, NULL, (*pair)[0]);
        assert_full_name(&plan, (*pair)[1]);
    }
}

TEST(a_deletion_is_a_replacement_once_the_name_comes_back)
{
    AUTO_PLAN plan = empty_plan();
    add_step(&plan, 1, "pods p", "{'delete':{'pod':'p'}}");
    add_step(&plan, 1, "pods q", "{'create':{'pod':{'name':'q'}}}");
    assert_full_name(&plan, "stall-with-pod-deletion");
    add_step(&plan, 1, "pods p", "{'create':{'pod':{'name':'p'}}}");
    assert_full_name(&plan, "stall-with-pod-replacement");

    AUTO_PLAN rest = traits_remove(&plan, named("stall-with-pod-deletion").traits);
    assert_lines(&rest, "{'create':{'pod':{'name':'q'}}}\n");
}

TEST(a_change_is_unseen_until_the_subject_has_had_time)
{
    AUTO_PLAN plan = empty_plan();
    add_step(&plan, 1, NULL, "{'fault':'gap resource=pods'}");
    add_step(&plan, 1, "pods p", "{'delete':{'pod':'p'}}");
    add_step(&plan, 1, NULL, "{'end':'gap'}");
    add_step(&plan, 1, "pods q", "{'patch':{'pod':'q','labels':{'app':'web'}}}");
    add_step(&plan, 1, NULL, "{'sync':'subject'}");
    add_step(&plan, 1, "nodes a", "{'patch':{'node':'a','labels':{'zone':'east'}}}");
    assert_full_name(
        &plan, "stall-after-gap-with-node-change-and-unseen-pod-deletion-and-unseen-pod-change");
}

TEST(a_failure_that_needs_less_covers_one_that_needs_more)
{
    assert_true(covers("stall", "stall-after-gap-with-deletion"));
    assert_true(covers("stall-after-gap", "stall-after-gap-and-lag"));
    assert_false(covers("stall-after-gap-and-lag", "stall-after-gap"));
    assert_false(covers("exit-1", "exit-2"));
    assert_true(covers("stall-with-pod-deletion", "stall-with-unseen-pod-replacement"));
    assert_true(covers("stall-with-deletion", "stall-with-orphaning"));
    assert_false(covers("stall-with-unseen-pod-deletion", "stall-with-unseen-pod-replacement"));
    assert_false(covers("stall-with-unseen-pod-deletion", "stall-with-pod-deletion"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_read_as_it_was_written),
        cmocka_unit_test(what_is_no_name_is_refused),
        cmocka_unit_test(a_symptom_comes_from_the_check_or_from_how_the_subject_ended),
        cmocka_unit_test(only_what_waits_for_a_deadline_is_slow),
        cmocka_unit_test(a_line_has_one_cause),
        cmocka_unit_test(a_deletion_is_a_replacement_once_the_name_comes_back),
        cmocka_unit_test(a_change_is_unseen_until_the_subject_has_had_time),
        cmocka_unit_test(a_failure_that_needs_less_covers_one_that_needs_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
