/* What the comparison with a real server cannot show: limits, and the interface itself. */
#include "cel/cel.h"
#include "cel/regex/regex.h"
#include "tests/unit/unit.h"

/* What an expression about the JSON `x` gives: "true", "false", or why it fails. */
static char *outcome_of(struct text source, const char *json, int minor)
{
    const struct cel_variable variables[] = {{"x", cel_type_of(CEL_DYN)}};
    struct cel_environment environment = {minor, variables, COUNT(variables)};
    AUTO_BUFFER problems = {0};
    struct cel_program *program = cel_compile(&environment, source, &problems);
    if (!program)
        return buffer_take(&problems);
    AUTO_CEL_RUN run = {0};
    AUTO_TREE *x = tree_parse(text_of(json));
    struct cel_value values[] = {cel_from_json(&run, x, NULL)};
    struct cel_value value = cel_evaluate(&run, program, values).value;
    assert_true(value.kind == CEL_BOOL || value.kind == CEL_ERROR);
    char *outcome = text_copy(value.kind == CEL_ERROR ? value.text : json_truth(value.truth));
    cel_program_free(program);
    return outcome;
}

static void expect(const char *source, const char *json, const char *part)
{
    AUTO_FREE char *outcome = outcome_of(text_of(source), json, CEL_NEWEST);
    if (!strstr(outcome, part))
        assert_string_equal(outcome, part);
}

/* `first`, `count` times `middle`, and `last`. The caller frees it. */
static char *repeated(const char *first, const char *middle, int count, const char *last)
{
    struct buffer text = {0};
    buffer_add(&text, first);
    while (count--)
        buffer_add(&text, middle);
    buffer_add(&text, last);
    return buffer_take(&text);
}

TEST(json_without_a_schema_keeps_its_own_types)
{
    const char *json = "{\"a-b\":[1,2.5,null],\"s\":\"h\\u00e9\",\"big\":18446744073709551615}";
    expect("x['a-b'].map(e, type(e)) == [dyn(int), dyn(double), dyn(null_type)]", json, "true");
    expect("size(x.s) == 2 && type(x.big) == double && !has(x.t)", json, "true");
    expect("x.t == 1", json, "no such key: t");
    expect("x.t == 1 || true", json, "true");
}

TEST(a_release_has_only_its_own_functions)
{
    AUTO_FREE char *before = outcome_of(TEXT("isIP('::1')"), "0", 29);
    AUTO_FREE char *after = outcome_of(TEXT("isIP('::1')"), "0", 30);
    assert_string_equal(before, "compilation failed: ERROR: <input>:1:5: undeclared reference to "
                                "'isIP' (in container '')\n | isIP('::1')\n | ....^");
    assert_string_equal(after, "true");
}

TEST(what_would_take_too_much_is_stopped)
{
    static const struct {
        const char *first, *middle;
        int count;
        const char *last, *outcome;
    } cases[] = {
        {"", "(", 300, "", "recursion limit exceeded"},
        {"1", "+1", 300, "", "recursion limit exceeded"},
        {"x", ".a", 300, "", "recursion limit exceeded"},
        {"true", "&&true", 5000, "", "true"},
        {"true", " ", 100000, "", "size exceeds limit"},
        {"[1]", ".map(a, {a: a})", 40, " == []", "too complex"},
        {"['ab']", ".map(a, a + a)", 60, " == []", "cost limit exceeded"},
        {"lists.range(999).all(a, lists.range(999).all(b, true))", "", 0, "",
         "cost limit exceeded"},
    };
    ARRAY_EACH (row, cases) {
        AUTO_FREE char *source = repeated(row->first, row->middle, row->count, row->last);
        expect(source, "0", row->outcome);
    }
}

TEST(work_that_costs_little_still_has_an_end)
{
    AUTO_FREE char *source = repeated("[x]", ".map(a, dyn([a, a]))", 60, ".all(a, a == a)");
    const struct cel_variable variables[] = {{"x", cel_type_of(CEL_DYN)}};
    struct cel_environment environment = {CEL_NEWEST, variables, COUNT(variables)};
    AUTO_BUFFER problems = {0};
    struct cel_program *program = cel_compile(&environment, text_of(source), &problems);
    assert_non_null(program);
    AUTO_CEL_RUN run = {0};
    cel_work(&run, cel_work_left(&run) - 1000 * 1000);
    struct cel_outcome outcome = cel_evaluate(&run, program, (struct cel_value[]){cel_int(1)});
    assert_true(outcome.is_too_costly);
    assert_in_range(outcome.cost, 1, 10000);
    cel_program_free(program);
}

TEST(a_search_does_not_backtrack)
{
    enum { LENGTH = 10000 };
    AUTO_FREE char *text = repeated("", "a", LENGTH, "!");
    static const char *const patterns[] = {"(a+)+$", "^(a|aa)*$", "(.*)*x", "(a?){20}a{20}b"};
    ARRAY_EACH (pattern, patterns) {
        struct error error;
        struct regex *regex = regex_compile(text_of(*pattern), &error);
        uint64_t allowance = 400 * LENGTH;
        assert_false(regex_search(regex, text_of(text), 0, NULL, &allowance));
        assert_true(allowance > 0);
        regex_free(regex);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_without_a_schema_keeps_its_own_types),
        cmocka_unit_test(a_release_has_only_its_own_functions),
        cmocka_unit_test(what_would_take_too_much_is_stopped),
        cmocka_unit_test(work_that_costs_little_still_has_an_end),
        cmocka_unit_test(a_search_does_not_backtrack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
