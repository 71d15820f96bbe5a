#include "checks/verdict/explanation.h"
#include "common/json/write.h"
#include "tests/unit/unit.h"

#include <signal.h>

static struct verdict failed_verdict(struct ending ending)
{
    struct verdict verdict = {.name = string_copy("a \"run\""), .outcome = VERDICT_FAIL};
    struct failure failure = {.check = string_copy("alive"),
                              .message = string_copy("it stopped after exit 7\x1b[2J"),
                              .ending = ending};
    story_blame(&failure.lines, (struct story_line){.time = 1500 * MILLISECOND,
                                                    .text = string_copy("created pod default/a"),
                                                    .remark = string_copy(""),
                                                    .event = {"change-7"}});
    VECTOR_PUSH(&verdict.failures, failure);
    struct check_result check = {.name = string_copy("alive"), .has_failed = true};
    check.counts.judged = 3;
    counts_pass_over(&check.counts, "the pod has a host port");
    counts_pass_over(&check.counts, "the pod has a host port");
    VECTOR_PUSH(&verdict.checks, check);
    verdict.duration = 2250 * MILLISECOND;
    verdict.has_seed = true;
    verdict.seed = 0;
    verdict.files[FILE_TAPE] = string_copy("results/a.tape");
    return verdict;
}

TEST(a_verdict_comes_back_from_its_json)
{
    AUTO_VERDICT first = failed_verdict((struct ending){ENDING_EXIT, 0});
    AUTO_VERDICT second = {0};
    AUTO_BUFFER json = {0};
    verdict_write(&json, &first);
    assert_true(verdict_read(buffer_text(&json), &second));
    assert_string_equal(second.name, "a \"run\"");
    assert_int_equal(verdict_exit_code(&second), OUTCOME_FAILED);
    assert_int_equal(second.duration, 2250 * MILLISECOND);
    assert_true(second.has_seed);
    assert_string_equal(second.files[FILE_TAPE], "results/a.tape");
    assert_null(second.files[FILE_LOG]);
    assert_int_equal(second.failures.items->lines.items->time, 1500 * MILLISECOND);
    assert_string_equal(second.failures.items->lines.items->event.text, "change-7");
    assert_true(second.failures.items->lines.items->is_culprit);
    assert_int_equal(second.checks.items->counts.judged, 3);
    assert_int_equal(*counts_slot(&second.checks.items->counts, TEXT("the pod has a host port")),
                     2);
}

TEST(how_the_subject_ended_is_kept_apart_from_the_message)
{
    static const struct ending endings[] = {
        {ENDING_NONE, 0}, {ENDING_EXIT, 0}, {ENDING_EXIT, 255}, {ENDING_SIGNAL, SIGSEGV}};
    ARRAY_EACH (ending, endings) {
        AUTO_VERDICT first = failed_verdict(*ending);
        AUTO_VERDICT second = verdict_copy(&first);
        assert_int_equal(second.failures.items->ending.kind, ending->kind);
        assert_int_equal(second.failures.items->ending.number, ending->number);
    }
}

TEST(a_part_of_a_verdict_is_no_verdict)
{
    static const char *const parts[] = {
        "{}",
        "{\"name\":\"a\",\"outcome\":\"pass\"}",
        "{\"name\":\"a\",\"seconds\":1}",
        "{\"name\":\"a\",\"outcome\":\"fail\",\"seconds\":1,\"failures\":[{\"story\":[{}]}]}",
    };
    ARRAY_EACH (part, parts) {
        AUTO_VERDICT verdict = {0};
        assert_false(verdict_read(text_of(*part), &verdict));
    }
}

TEST(an_unknown_outcome_is_no_pass)
{
    AUTO_VERDICT verdict = {0};
    verdict_read(TEXT("{\"name\":\"a\",\"outcome\":\"passed\",\"seconds\":-1}"), &verdict);
    assert_int_equal(verdict_exit_code(&verdict), OUTCOME_INCONCLUSIVE);
    assert_int_equal(verdict.duration, 0);
}

TEST(an_explanation_cannot_steer_a_terminal)
{
    AUTO_VERDICT verdict = failed_verdict((struct ending){ENDING_NONE, 0});
    AUTO_BUFFER lines = {0};
    verdict_explain(&lines, &verdict);
    assert_non_null(strstr(lines.data, "it stopped after exit 7"));
    assert_non_null(strstr(lines.data, "created pod default/a"));
    assert_null(strchr(lines.data, '\x1b'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_verdict_comes_back_from_its_json),
        cmocka_unit_test(how_the_subject_ended_is_kept_apart_from_the_message),
        cmocka_unit_test(a_part_of_a_verdict_is_no_verdict),
        cmocka_unit_test(an_unknown_outcome_is_no_pass),
        cmocka_unit_test(an_explanation_cannot_steer_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
