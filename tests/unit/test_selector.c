#include "common/kube/selector.h"
#include "tests/unit/unit.h"

#define LABELS TEXT("{\"app\":\"web\",\"empty\":\"\",\"example.com/size\":\"3\"}")

static bool selects(const char *query)
{
    SCOPED(selector_free) selector parsed = {0};
    struct error error;
    assert_true(selector_parse_labels(text_of(query), &parsed, &error));
    bool matches = selector_matches_labels(&parsed, LABELS);
    /* A long selector is matched in another way. */
    for (int i = 0; i < 20; i++)
        assert_true(selector_parse_labels(TEXT("app"), &parsed, &error));
    assert_true(parsed.count >= 20);
    assert_int_equal(selector_matches_labels(&parsed, LABELS), matches);
    return matches;
}

TEST(every_requirement_must_hold)
{
    static const char *const holding[] = {"",
                                          "app",
                                          "!tier",
                                          "app=web",
                                          "app == web",
                                          "empty=",
                                          "tier!=db",
                                          "tier notin (db)",
                                          "app in (db, web),empty",
                                          "example.com/size>2",
                                          "example.com/size<4"};
    static const char *const failing[] = {"tier",
                                          "!empty",
                                          "tier=",
                                          "app!=web",
                                          "app notin (web)",
                                          "app=web,tier",
                                          "example.com/size>3",
                                          "app<1"};
    ARRAY_EACH (query, holding)
        assert_true(selects(*query));
    ARRAY_EACH (query, failing)
        assert_false(selects(*query));
}

TEST(a_malformed_selector_is_refused)
{
    static const char *const queries[] = {"=web", "app in web", "app in (a", "a b", "size>x", "-a"};
    ARRAY_EACH (query, queries) {
        SCOPED(selector_free) selector parsed = {0};
        struct error error;
        assert_false(selector_parse_labels(text_of(*query), &parsed, &error));
    }
}

TEST(an_empty_object_selects_all_and_an_absent_one_nothing)
{
    assert_true(selector_object_holds(TEXT("{}"), LABELS));
    assert_false(selector_object_holds(NO_TEXT, LABELS));
    assert_false(selector_object_holds(TEXT("{\"matchLabels\":{\"app\":\"db\"}}"), LABELS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_requirement_must_hold),
        cmocka_unit_test(a_malformed_selector_is_refused),
        cmocka_unit_test(an_empty_object_selects_all_and_an_absent_one_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
