#include "fakeapi/faults/fault.h"
#include "tests/unit/unit.h"

static struct fault *parse(const char *text)
{
    struct error error;
    struct fault *fault = fault_parse(text, &error);
    if (!fault)
        print_error("%s: %s\n", text, error.message);
    assert_non_null(fault);
    return fault;
}

TEST(each_word_sets_its_field)
{
    struct fault *fault =
        parse("  status code=429 verb=create,patch resource=pods/binding at=1.5s for=2s every=1m "
              "nth=3 chance=25% retry-after=4s commit=yes message='too \"many\"' labels=\"a in (b, "
              "c)\" ");
    assert_string_equal(fault->kind->name, "status");
    assert_int_equal(fault->code, 429);
    assert_string_equal(fault->verbs, "create,patch");
    assert_string_equal(fault->resources, "pods/binding");
    assert_int_equal(fault->at, 1500 * MILLISECOND);
    assert_int_equal(fault->lasts, 2 * SECOND);
    assert_int_equal(fault->every, MINUTE);
    assert_int_equal(fault->nth, 3);
    assert_float_equal(fault->chance, 0.25, 0);
    assert_int_equal(fault->retry_after, 4);
    assert_true(fault->commits);
    assert_string_equal(fault->message, "too \"many\"");
    assert_true(selector_matches_labels(&fault->labels, TEXT("{\"a\":\"c\"}")));
    assert_false(selector_matches_labels(&fault->labels, TEXT("{\"a\":\"d\"}")));
    fault_free(fault);
}

TEST(a_window_is_a_time_or_a_count_as_the_kind_says)
{
    struct fault *reorder = parse("reorder window=3s");
    struct fault *shuffle = parse("shuffle window=3");
    assert_int_equal(reorder->span, 3 * SECOND);
    assert_int_equal(shuffle->window, 3);
    assert_int_equal(shuffle->span, 0);
    fault_free(reorder);
    fault_free(shuffle);
}

TEST(a_mistake_is_named)
{
    static const struct {
        const char *text, *message;
    } mistakes[] = {
        {"hodl", "fault kind"},
        {"hold by=1s", "key"},
        {"hold pods", "is not key=value"},
        {"hold name=", "needs a value"},
        {"hold name=a name=b", "name= is given twice"},
        {"hold name='a", "is not closed"},
        {"hold chance=150%", "is not a chance"},
        {"hold chance=nan", "is not a chance"},
        {"hold count=0", "above 0"},
        {"hold every=1s", "every= needs for="},
        {"hold every=1s for=1s", "longer than for="},
        {"delay", "delay needs by="},
        {"delay by=0s", "at least 1ms"},
        {"pause verb=post", "verb"},
        {"status code=200", "between 400 and 599"},
        {"scope-error code=403", "400 or 404"},
        {"restart nth=2", "nth= needs every="},
    };
    ARRAY_EACH (mistake, mistakes) {
        struct error error;
        assert_null(fault_parse(mistake->text, &error));
        if (!strstr(error.message, mistake->message))
            assert_string_equal(error.message, mistake->message);
    }
}

/* The parser's table has a row for each key that a kind lists. */
TEST(each_key_of_each_kind_is_known)
{
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        TEXT_EACH (key, text_of(kind->keys), ',') {
            AUTO_FREE char *text = string_format("%s %.*s=", kind->name, TEXT_ARG(key));
            struct error error = {""};
            fault_free(fault_parse(text, &error));
            assert_null(strstr(error.message, "unknown key"));
        }
        assert_true(!kind->required || text_in_list(text_of(kind->required), kind->keys));
    }
}

TEST(a_pattern_takes_only_match_keys)
{
    struct error error;
    struct fault *pattern = fault_parse_pattern("verb=list pinned=yes", &error);
    assert_true(pattern && pattern->only_pinned);
    fault_free(pattern);
    assert_null(fault_parse_pattern("verb=list for=1s", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_word_sets_its_field),
        cmocka_unit_test(a_window_is_a_time_or_a_count_as_the_kind_says),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(each_key_of_each_kind_is_known),
        cmocka_unit_test(a_pattern_takes_only_match_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
