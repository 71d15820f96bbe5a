#include "common/base/random.h"
#include "common/json/tree.h"
#include "tests/unit/unit.h"

#include <json-c/json.h>

static bool prints_as(tree *node, const char *json)
{
    AUTO_BUFFER out = {0};
    tree_print(&out, node);
    if (!string_equal(out.data, json))
        print_error("%s is not %s\n", out.data, json);
    return string_equal(out.data, json);
}

TEST(a_change_deep_within_shows_in_what_holds_it_and_in_no_copy)
{
    AUTO_TREE *object = tree_parse(TEXT("{\"a\": {\"b\": {\"c\": 1.50}}, \"d\": [\"\\/\"]}"));
    AUTO_TREE *before = tree_copy(object);
    tree *inner = tree_get(object, "a.b");
    AUTO_TREE *opened = tree_copy(object);
    assert_false(tree_is_changed(object));
    tree_put(inner, "e", NULL);
    assert_true(tree_is_changed(object));
    assert_true(prints_as(object, "{\"a\":{\"b\":{\"c\":1.50,\"e\":null}},\"d\":[\"/\"]}"));
    assert_true(prints_as(before, "{\"a\":{\"b\":{\"c\":1.50}},\"d\":[\"/\"]}"));
    assert_true(tree_equal(before, opened));
    assert_false(tree_equal(before, object));
}

TEST(a_part_outlives_its_whole)
{
    tree *whole = tree_parse(TEXT("{\"a\":{\"b\\n\":[\"\\u00e9\\u0000\"]}}"));
    AUTO_TREE *part = tree_retain(tree_get(whole, "a"));
    tree_release(whole);
    assert_true(
        text_equal(tree_as_text(tree_element(tree_member(part, "b\n"), 0)), TEXT("\xc3\xa9\0")));
}

TEST(the_last_of_a_repeated_key_counts)
{
    AUTO_TREE *object = tree_parse(TEXT("{\"a\":1,\"b\":2,\"\\u0061\":3}"));
    assert_int_equal(tree_integer(object, "a", 0), 3);
    assert_true(tree_had_repeats(object));
    assert_true(prints_as(object, "{\"a\":3,\"b\":2}"));
}

TEST(a_nul_cuts_no_key_short)
{
    AUTO_TREE *object = tree_parse(TEXT("{\"a\\u0000b\":1}"));
    assert_false(tree_has(object, "a"));
    TREE_MEMBERS (key, value, object)
        assert_ptr_equal(tree_member(object, key), value);
}

TEST(a_member_loses_its_parents_form_when_it_moves)
{
    AUTO_TREE *object = tree_parse(TEXT("{\"a\":{},\"b\":{}}"));
    tree_set(object, "c", tree_copy(tree_get(object, "a")));
    assert_int_equal(tree_get(object, "a")->form, FORM_OF_PARENT);
    assert_int_equal(tree_get(object, "c")->form, FORM_NONE);
}

TEST(numbers_keep_their_kind_and_saturate)
{
    AUTO_TREE *list = tree_parse(TEXT("[1,1.0,-2.9,1e30,9223372036854775808,1.00]"));
    assert_false(tree_equal(tree_element(list, 0), tree_element(list, 1)));
    assert_true(tree_equal(tree_element(list, 1), tree_element(list, 5)));
    assert_int_equal(tree_as_integer(tree_element(list, 2)), -2);
    assert_int_equal(tree_as_integer(tree_element(list, 3)), INT64_MAX);
    assert_int_equal(tree_as_integer(tree_element(list, 4)), INT64_MAX);
    AUTO_TREE *least = tree_new_integer(INT64_MIN);
    assert_true(prints_as(least, "-9223372036854775808"));
}

/* One random edit, somewhere in both. The keys are many enough for an object to get an index. */
static void edit_both(tree *ours, struct json_object *theirs, uint64_t *random)
{
    static const char *const values[] = {"{}", "{\"k1\":{\"k2\":[]}}", "[1,{},3]", "\"<\"", "null"};
    const char *value = values[random_next(random) % COUNT(values)];
    AUTO_FREE char *key = string_format("k%d", (int)(random_next(random) % 90));
    size_t choice = random_next(random) % 8, length = tree_length(ours);
    size_t index = length ? random_next(random) % length : 0;
    tree *inner = length ? tree_element(ours, index) : tree_member(ours, key);
    if (choice < 3 && (tree_is_object(inner) || tree_is_array(inner))) {
        edit_both(inner,
                  length ? json_object_array_get_idx(theirs, index)
                         : json_object_object_get(theirs, key),
                  random);
    } else if (tree_is_object(ours) && choice < 6) {
        tree_put(ours, key, tree_parse(text_of(value)));
        json_object_object_add(theirs, key, json_tokener_parse(value));
    } else if (tree_is_object(ours)) {
        tree_remove(ours, key);
        json_object_object_del(theirs, key);
    } else if (choice < 6 || !length) {
        tree_push(ours, tree_parse(text_of(value)));
        json_object_array_add(theirs, json_tokener_parse(value));
    } else {
        tree_remove_element(ours, index);
        json_object_array_del_idx(theirs, index, 1);
    }
}

TEST(edits_come_out_as_they_do_in_json_c)
{
    uint64_t random = 1;
    AUTO_TREE *ours = tree_new_object();
    struct json_object *theirs = json_object_new_object();
    for (int round = 1; round <= 3000; round++) {
        AUTO_TREE *before = tree_copy(ours);
        AUTO_BUFFER former = {0}, printed = {0};
        tree_print(&former, ours);
        edit_both(ours, theirs, &random);
        if (round % 97 == 0)
            tree_sort(ours);
        tree_print(&printed, ours);
        struct json_object *read = json_tokener_parse(printed.data);
        assert_true(json_object_equal(read, theirs));
        json_object_put(read);
        assert_true(prints_as(before, former.data));
        if (round % 50 == 0) {
            tree_release(ours);
            ours = tree_parse(buffer_text(&printed));
        }
    }
    assert_in_range(tree_member_count(ours), 40, 90);
    json_object_put(theirs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_deep_within_shows_in_what_holds_it_and_in_no_copy),
        cmocka_unit_test(a_part_outlives_its_whole),
        cmocka_unit_test(the_last_of_a_repeated_key_counts),
        cmocka_unit_test(a_nul_cuts_no_key_short),
        cmocka_unit_test(a_member_loses_its_parents_form_when_it_moves),
        cmocka_unit_test(numbers_keep_their_kind_and_saturate),
        cmocka_unit_test(edits_come_out_as_they_do_in_json_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
