#include "common/base/random.h"
#include "common/json/tree.h"
#include "common/json/yaml.h"
#include "tests/unit/unit.h"

#include <json-c/json.h>

static bool is_valid(const char *json)
{
    struct text text = text_of(json);
    struct error error;
    return json_validate(&text, &error);
}

TEST(validation_is_strict)
{
    static const char *const good[] = {"0", " -1.5e+3 ", "\"\\u00e9\\n\"", "[]",
                                       "{\"a\":[{},null]}"};
    static const char *const bad[] = {"",        "01",     "1.",       "NaN",   "'a'",
                                      "\"\\x\"", "\"\n\"", "[1,]",     "{a:1}", "{\"a\" 1}",
                                      "[] []",   "tru",    "\"\\u12\""};
    ARRAY_EACH (json, good)
        assert_true(is_valid(*json));
    ARRAY_EACH (json, bad)
        assert_false(is_valid(*json));
}

TEST(paths_step_over_brackets_in_strings)
{
    struct text json =
        TEXT("{ \"a\": \"}\\\\\", \"b\" : {\"x\":[\"\\\"]\"], \"c\": -7 }, \"c\": true}");
    assert_int_equal(json_get_integer(json, "b.c", 0), -7);
    assert_true(json_get_bool(json, "c"));
    assert_null(json_get(json, "b.a").data);
    assert_null(json_get(json, "a.b").data);
}

/* The scanner takes 8 or 64 bytes at a time, and what it knows must carry over to the next. */
TEST(a_value_ends_in_the_same_place_at_any_alignment)
{
    static const char *const words[] = {
        "\\\"", "\\\\", "\\\\\\\"]}", "\\\\\\\\", "[{", "\xa2\xdb\xdc\xfd", "#]"};
    ARRAY_EACH (word, words) {
        for (int before = 0; before < 70; before++) {
            for (int after = 0; after < 20; after++) {
                AUTO_FREE char *string =
                    string_format("\"%*s%s%*s\"", before, "", *word, after, "");
                AUTO_FREE char *list = string_format("[{%s:[]},%s]", string, string);
                AUTO_FREE char *json =
                    string_format("{\"a\":%s,\"b\":%s,\"c\":%s}", list, string, list);
                assert_true(is_valid(json));
                assert_true(text_is(json_get(text_of(json), "a"), list));
                assert_true(text_is(json_get(text_of(json), "b"), string));
                assert_true(text_is(json_get(text_of(json), "c"), list));
            }
        }
    }
}

TEST(compact_spells_strings_as_go_does)
{
    AUTO_BUFFER out = {0};
    json_compact(&out, TEXT("{ \"\\/\": [ \"\\ud83d\\ude00<\\ud800\\u0000\xff\" , 1.0 ] }"));
    assert_string_equal(out.data,
                        "{\"/\":[\"\xf0\x9f\x98\x80\\u003c\xef\xbf\xbd\\u0000\xef\xbf\xbd\",1.0]}");
}

TEST(edits_add_replace_and_remove)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'a':{'b':1},'c':%s}", "x");
    json_edit(&json, "a.b", TEXT("[2]"));
    json_edit_string(&json, "d.e", "\"");
    json_edit(&json, "c", NO_TEXT);
    json_edit(&json, "absent.too", NO_TEXT);
    assert_string_equal(json.data, "{\"a\":{\"b\":[2]},\"d\":{\"e\":\"\\\"\"}}");
}

/* Opens every level, so that it is the tree that is printed, and not its text. */
static tree *rebuilt(tree *node)
{
    if (!tree_is_object(node) && !tree_is_array(node))
        return tree_is_string(node) ? tree_new_text(tree_as_text(node)) : tree_retain(node);
    tree *copy = tree_is_object(node) ? tree_new_object() : tree_new_array();
    TREE_MEMBERS (key, value, node)
        tree_put(copy, key, rebuilt(value));
    TREE_ELEMENTS (element, node)
        tree_push(copy, rebuilt(element));
    return copy;
}

static bool json_c_agrees(const char *json)
{
    AUTO_TREE *parsed = tree_parse(text_trim(text_of(json)));
    AUTO_TREE *copy = rebuilt(parsed);
    AUTO_BUFFER printed = {0};
    tree_print(&printed, copy);
    struct json_object *ours = json_tokener_parse(printed.data), *theirs = json_tokener_parse(json);
    bool agrees = json_object_equal(ours, theirs) && tree_equal(parsed, copy);
    json_object_put(ours);
    json_object_put(theirs);
    return agrees;
}

/* Whatever the validator lets through, the scanner and json-c must read alike. */
TEST(the_scanner_agrees_with_json_c)
{
    static const char seed[] =
        "{\"a\": [1, -2.5e1, \"x\\\\\\\"]\", {\"b\": null}], \"c\": {\"d\": [[], {}]}}";
    static const char bytes[] = "{}[]\",:\\ 019-.eunt";
    uint64_t random = 1;
    int accepted = 0;
    for (int round = 0; round < 50000; round++) {
        AUTO_FREE char *damaged = string_copy(seed);
        for (int i = 0; i <= round % 2; i++)
            damaged[random_next(&random) % strlen(seed)] =
                bytes[random_next(&random) % strlen(bytes)];
        struct text json = text_of(damaged);
        struct error error;
        if (!json_validate(&json, &error))
            continue;
        assert_true(json_c_agrees(damaged));
        accepted++;
    }
    assert_in_range(accepted, 1000, 49000);
}

/* Spaces around a text keep the checker and the compactor from their short cuts. */
static bool agrees_without_blocks(const char *json)
{
    AUTO_FREE char *spaced = string_format(" %s ", json);
    bool is_accepted = is_valid(json);
    assert_int_equal(is_accepted, is_valid(spaced));
    if (is_accepted) {
        AUTO_BUFFER quick = {0}, plain = {0};
        json_compact(&quick, text_of(json));
        json_compact(&plain, text_of(spaced));
        assert_string_equal(quick.data, plain.data);
        assert_true(json_c_agrees(quick.data));
    }
    return is_accepted;
}

TEST(blocks_change_no_result)
{
    static const char body[] =
        "\"a\":[1,-2.5e1,\"x\\\\\\\"]\",{\"b\":null},\"\"],\"c\":{\"d\":[[],{},[{}]],\"\":{}},"
        "\"k:{\\\"n\\\":1}\":{\".\":{},\"e\":true},\"f\":\"a b\\n\",\"g\":[\"h\",false],\"i\":0}";
    static const char bytes[] = "{{}}[[]]\"\"\",,::\\\\ 01-.eun</\t\x7f\xc3";
    uint64_t random = 1;
    int accepted = 0;
    for (int round = 0; round < 200000; round++) {
        AUTO_BUFFER json = {0};
        buffer_printf(&json, "{\"%0*d\":0,%s", round % 131, 0, body);
        for (uint64_t edits = 1 + random_next(&random) % 3; edits--;) {
            size_t at = json.size - 1 - random_next(&random) % (sizeof body - 4);
            struct text added = {&bytes[random_next(&random) % (sizeof bytes - 1)],
                                 random_next(&random) % 2};
            buffer_splice(&json, at, added.size ? random_next(&random) % 2 : 1, added);
        }
        accepted += agrees_without_blocks(json.data);
    }
    assert_in_range(accepted, 5000, 100000);
}

TEST(nesting_has_one_limit_with_or_without_blocks)
{
    AUTO_BUFFER json = {0};
    buffer_put(&json, '0');
    for (int depth = 1; depth <= JSON_DEEPEST + 1; depth++) {
        buffer_splice(&json, 0, 0, TEXT("{\"a\":"));
        buffer_put(&json, '}');
        assert_int_equal(is_valid(json.data), depth <= JSON_DEEPEST);
    }
}

TEST(yaml_scalars_are_those_of_version_1_1)
{
    struct error error;
    struct yaml *documents = yaml_parse("in",
                                        TEXT("[0644, 0x1f, 1_000, 1e3, -.5, yes, Off, ~, '1', "
                                             "1.2.3, 500m, 1e, 09:30, !!str 2, .inf]"),
                                        &error);
    AUTO_BUFFER json = {0};
    yaml_to_json(&json, documents->children.items[0]);
    yaml_free(documents);
    assert_string_equal(json.data, "[420,31,1000,1000,-0.5,true,false,null,\"1\",\"1.2.3\","
                                   "\"500m\",\"1e\",\"09:30\",\"2\",\".inf\"]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(validation_is_strict),
        cmocka_unit_test(paths_step_over_brackets_in_strings),
        cmocka_unit_test(a_value_ends_in_the_same_place_at_any_alignment),
        cmocka_unit_test(compact_spells_strings_as_go_does),
        cmocka_unit_test(edits_add_replace_and_remove),
        cmocka_unit_test(the_scanner_agrees_with_json_c),
        cmocka_unit_test(blocks_change_no_result),
        cmocka_unit_test(nesting_has_one_limit_with_or_without_blocks),
        cmocka_unit_test(yaml_scalars_are_those_of_version_1_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
