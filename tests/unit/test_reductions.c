#include "explore/reductions.h"
#include "tests/unit/plans.h"

#define NODE "{'node':{'name':'a'}}"
#define GAP "{'fault':'gap resource=pods'}"
#define CREATE "{'create':{'pod':{'name':'p'}}}"
#define END "{'end':'gap'}"
#define SYNC "{'sync':'subject'}"
#define DELETE "{'delete':{'pod':'p'}}"

static struct plan sample(void)
{
    struct plan plan = empty_plan();
    add_given(&plan, "nodes a", NODE);
    add_step(&plan, 1, NULL, GAP);
    add_step(&plan, 1, "pods p", CREATE);
    add_step(&plan, 1, NULL, END);
    add_step(&plan, 1, NULL, SYNC);
    add_step(&plan, 2, "pods p", DELETE);
    add_step(&plan, 2, NULL, SYNC);
    return plan;
}

/* Checks that there are `units`, and what is left without the one numbered `unit`. */
static void assert_reduced(const struct plan *plan, reducer *list, size_t units, size_t unit,
                           const char *expected)
{
    SCOPED(reductions_free) struct reductions reductions = list(plan);
    assert_int_equal(reductions.units, units);
    AUTO_FREE bool *is_removed = memory_allocate(units);
    is_removed[unit] = true;
    AUTO_PLAN rest = {0};
    assert_true(reductions_apply(plan, &reductions, is_removed, &rest));
    assert_lines(&rest, expected);
}

TEST(a_segment_goes_as_a_whole_and_the_start_stays)
{
    AUTO_PLAN plan = sample();
    assert_reduced(&plan, reductions_of_segments, 2, 0, NODE "\n" DELETE "\n" SYNC "\n");
}

TEST(an_object_goes_with_all_its_lines_and_leaves_no_two_syncs_in_a_row)
{
    AUTO_PLAN plan = sample();
    assert_reduced(&plan, reductions_of_objects, 2, 1, NODE "\n" GAP "\n" END "\n" SYNC "\n");
}

TEST(a_fault_takes_its_end_along)
{
    AUTO_PLAN plan = sample();
    assert_reduced(&plan, reductions_of_actions, 5, 1,
                   NODE "\n" CREATE "\n" SYNC "\n" DELETE "\n" SYNC "\n");
}

TEST(waits_go_one_by_one)
{
    AUTO_PLAN plan = sample();
    assert_reduced(&plan, reductions_of_waits, 2, 0,
                   NODE "\n" GAP "\n" CREATE "\n" END "\n" DELETE "\n" SYNC "\n");
}

TEST(only_optional_fields_go)
{
    AUTO_PLAN plan = empty_plan();
    add_given(&plan, "pods p", "{'pod':{'name':'p','cpu':1,'labels':{'a':'b'},'priority':1}}");
    assert_reduced(&plan, reductions_of_fields, 2, 0,
                   "{'pod':{'name':'p','cpu':1,'priority':1}}\n");
}

TEST(in_a_long_plan_one_unit_takes_a_field_off_every_object)
{
    AUTO_PLAN plan = empty_plan();
    AUTO_BUFFER expected = {0};
    for (int number = 0; number < 40; number++) {
        AUTO_FREE char *node = string_format("{'node':{'name':'n%d','labels':{'a':'b'}}}", number);
        add_given(&plan, NULL, node);
        buffer_printf(&expected, "{'node':{'name':'n%d'}}\n", number);
    }
    assert_reduced(&plan, reductions_of_fields, 1, 0, expected.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_goes_as_a_whole_and_the_start_stays),
        cmocka_unit_test(an_object_goes_with_all_its_lines_and_leaves_no_two_syncs_in_a_row),
        cmocka_unit_test(a_fault_takes_its_end_along),
        cmocka_unit_test(waits_go_one_by_one),
        cmocka_unit_test(only_optional_fields_go),
        cmocka_unit_test(in_a_long_plan_one_unit_takes_a_field_off_every_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
