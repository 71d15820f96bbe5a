#include "common/json/yaml.h"
#include "tests/unit/unit.h"

static bool collect(void *lines, struct text json, UNUSED struct error *error)
{
    buffer_separate(lines, " ");
    buffer_append(lines, json);
    return true;
}

/* `expected` has a space between documents, and ' for ". */
static void check_documents(const char *source, const char *expected)
{
    AUTO_BUFFER found = {0};
    struct error error;
    assert_true(yaml_each_document("f", text_of(source), collect, &found, &error));
    for (size_t i = 0; i < found.size; i++)
        if (found.data[i] == '"')
            found.data[i] = '\'';
    assert_string_equal(buffer_string(&found), expected);
}

static void check_refused(const char *source, const char *start, const char *part)
{
    struct error error;
    assert_null(yaml_parse("f", text_of(source), &error));
    assert_memory_equal(error.message, start, strlen(start));
    assert_non_null(strstr(error.message, part));
}

TEST(empty_documents_are_left_out)
{
    check_documents("", "");
    check_documents("---\n# nothing\n---\na: 1\n---\n~\n---\nb: []\n", "{'a':1} {'b':[]}");
}

TEST(joined_files_read_as_their_parts)
{
    check_documents("{\"a\": 1}{\"b\": 2}\n---\nc: 3\n", "{'a':1} {'b':2} {'c':3}");
    check_documents("a: 1\r\n\xef\xbb\xbf---\r\nb: 2\r\n", "{'a':1} {'b':2}");
}

TEST(a_merge_fills_in_only_what_is_missing)
{
    check_documents("x: &x {a: 1, b: 1}\nz: &z {b: 2, c: 2}\nm: {<<: [*x, *z], a: 3}\n",
                    "{'x':{'a':1,'b':1},'z':{'b':2,'c':2},'m':{'a':3,'b':1,'c':2}}");
    check_refused("<<: 1\n", "f:", "takes a mapping");
}

TEST(keys_of_a_manifest_are_spelt_as_kubernetes_does)
{
    check_documents("on: a\n0x10: b\n'no': c\n", "{'true':'a','16':'b','no':'c'}");
}

TEST(a_member_knows_the_line_of_its_key)
{
    struct error error;
    SCOPED(yaml_release) struct yaml *all = yaml_parse("f", TEXT("\na:\n\n  b: 1\n"), &error);
    const struct yaml *outer = yaml_get(all->children.items[0], "a");
    assert_int_equal(outer->line, 2);
    assert_int_equal(yaml_get(outer, "b")->line, 4);
    assert_null(yaml_get(yaml_get(outer, "absent"), "b"));
}

TEST(an_error_names_the_line_and_the_cause)
{
    check_refused("a: 1\nb: 2\na: 3\n", "f:3", "\"a\" is repeated");
    check_refused("a: *b\n", "f:1", "no complete anchor");
    check_refused("a:\n\tb: 1\n", "f:2", "a tab in its indentation");
    check_refused("```yaml\na: 1\n```\n", "f:1", "code fence");
}

TEST(nesting_is_limited)
{
    AUTO_BUFFER source = {0};
    for (int depth = 0; depth <= JSON_DEEPEST; depth++)
        buffer_put(&source, '[');
    check_refused(source.data, "f:1", "levels deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_documents_are_left_out),
        cmocka_unit_test(joined_files_read_as_their_parts),
        cmocka_unit_test(a_merge_fills_in_only_what_is_missing),
        cmocka_unit_test(keys_of_a_manifest_are_spelt_as_kubernetes_does),
        cmocka_unit_test(a_member_knows_the_line_of_its_key),
        cmocka_unit_test(an_error_names_the_line_and_the_cause),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
