#include "common/base/printable.h"
#include "common/base/random.h"
#include "tests/unit/unit.h"

static void check(struct text raw, const char *expected)
{
    AUTO_BUFFER out = {0};
    printable_append(&out, raw);
    assert_string_equal(buffer_string(&out), expected);
    assert_int_equal(is_printable(raw), text_is(raw, expected));
}

TEST(ordinary_text_stays)
{
    check(TEXT(""), "");
    check(TEXT("a\tb \\n caf\xc3\xa9 \xf0\x9f\x93\xbc"), "a\tb \\n caf\xc3\xa9 \xf0\x9f\x93\xbc");
}

TEST(what_would_act_is_spelt_out)
{
    check(TEXT("a\r\nb"), "a\\r\\nb");
    check(TEXT("\033[2J\0\x7f"), "\\u001b[2J\\u0000\\u007f");
    check(TEXT("\xc2\x9b"), "\\u009b");
    check(TEXT("\xe2\x80\xa8\xef\xbb\xbf"), "\\u2028\\ufeff");
}

TEST(a_byte_that_is_not_utf8_is_replaced)
{
    check(TEXT("x\xffy"), "x\xef\xbf\xbdy");
    check(TEXT("x\xc3"), "x\xef\xbf\xbd");
}

TEST(a_line_is_one_line_whatever_it_holds)
{
    AUTO_BUFFER out = {0};
    printable_line(&out, "name: %s", "a\nPASS");
    printable_append_lines(&out, TEXT("b\r\n\nc\n"));
    assert_string_equal(out.data, "name: a\\nPASS\nb\\r\n\nc\n");
}

TEST(any_bytes_come_out_printable)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        uint64_t bytes = random_mix(1, seed);
        AUTO_BUFFER once = {0};
        printable_append(&once, (struct text){(const char *)&bytes, sizeof bytes});
        check(buffer_text(&once), once.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_text_stays),
        cmocka_unit_test(what_would_act_is_spelt_out),
        cmocka_unit_test(a_byte_that_is_not_utf8_is_replaced),
        cmocka_unit_test(a_line_is_one_line_whatever_it_holds),
        cmocka_unit_test(any_bytes_come_out_printable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
