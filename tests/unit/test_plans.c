#include "explore/plan_scenario.h"
#include "explore/plan_yaml.h"
#include "explore/planner.h"
#include "explore/workloads.h"
#include "tests/unit/plans.h"

static void assert_same_places(const struct yaml *one, const struct yaml *other)
{
    assert_int_equal(one->line, other->line);
    assert_int_equal(one->children.count, other->children.count);
    for (size_t i = 0; i < one->children.count; i++)
        assert_same_places(one->children.items[i], other->children.items[i]);
}

/* What is run must be what is saved. */
static void assert_file_gives_its_nodes(const struct plan *plan)
{
    AUTO_FREE int *numbers = memory_allocate((plan->lines.count + 1) * sizeof *numbers);
    SCOPED(yaml_release) struct yaml *built = plan_to_nodes(plan, numbers);
    AUTO_BUFFER file = {0};
    plan_write(plan, &file);
    struct error error;
    SCOPED(yaml_release) struct yaml *documents = yaml_parse("file", buffer_text(&file), &error);
    assert_non_null(documents);
    AUTO_BUFFER built_json = {0};
    AUTO_BUFFER read_json = {0};
    yaml_to_json(&built_json, built);
    yaml_to_json(&read_json, documents->children.items[0]);
    assert_string_equal(built_json.data, read_json.data);
    assert_same_places(built, documents->children.items[0]);
}

TEST(a_plan_is_written_section_by_section)
{
    AUTO_PLAN plan = empty_plan();
    add_step(&plan, 1, NULL, "{'fault':'gap resource=pods,nodes'}");
    add_given(&plan, "nodes y", "{'node':{'name':'y','cpu':2,'memory':'1Gi'}}");
    add_line(&plan, (struct line){.section = SECTION_SETTINGS}, "{'ready':'watching'}");
    add_line(&plan, (struct line){.section = SECTION_FAULTS}, "'scope-error code=400'");
    AUTO_BUFFER file = {0};
    plan_write(&plan, &file);
    assert_string_equal(file.data, "role: scheduler\n"
                                   "lenient: true\n"
                                   "ready: watching\n"
                                   "given:\n"
                                   "  - node: {name: \"y\", cpu: 2, memory: 1Gi}\n"
                                   "faults:\n"
                                   "  - scope-error code=400\n"
                                   "steps:\n"
                                   "  - fault: gap resource=pods,nodes\n"
                                   "  - heal: subject\n");
    assert_file_gives_its_nodes(&plan);
}

TEST(odd_values_are_the_same_in_the_file_and_in_the_nodes)
{
    AUTO_PLAN plan = empty_plan();
    plan.is_strict = true;
    assert_file_gives_its_nodes(&plan);
    add_given(&plan, NULL,
              "{'yes':'no','1e3':'0x1: #','null':'','<<':{'a':[]},'a\\'b\\n':'\\u003c\\t\\\\',"
              "'raw':'\x7f \xc2\x85 \xef\xbf\xbf é 😀','others':[null,true,-1,1.5,{}]}");
    assert_file_gives_its_nodes(&plan);
}

TEST(a_mistake_is_told_with_its_line_in_the_file)
{
    AUTO_PLAN plan = empty_plan();
    add_step(&plan, 1, NULL, "{'wait':'soon'}");
    add_given(&plan, "nodes a", "{'node':{'name':'a'}}");
    struct error error;
    assert_null(plan_to_scenario(&plan, "name", &error));
    assert_true(text_starts(text_of(error.message), "plan:6: "));
}

TEST(repair_leaves_out_just_the_lines_that_make_no_sense)
{
    AUTO_PLAN plan = empty_plan();
    add_step(&plan, 1, NULL, "{'end':'gap'}");
    add_step(&plan, 1, NULL, "{'sync':'subject'}");
    add_given(&plan, "configmaps b", "{'configmap':{'name':'b','owners':['configmap/a']}}");
    add_given(&plan, "configmaps c", "{'configmap':{'name':'c','owners':['configmap/b']}}");
    add_given(&plan, "configmaps d", "{'configmap':{'name':'d'}}");
    assert_true(plan_repair(&plan));
    assert_lines(&plan, "{'sync':'subject'}\n{'configmap':{'name':'d'}}\n");

    for (int count = 0; count < 30; count++)
        add_step(&plan, 1, NULL, "{'end':'gap'}");
    assert_false(plan_repair(&plan));
}

static void check_plans(const struct role *role, const char *wanted_kinds)
{
    AUTO_BUFFER kinds = {0};
    struct error error;
    assert_true(planner_choose_kinds(wanted_kinds, &kinds, &error));
    SCOPED(planner_free) struct planner planner = {.role = role, .kinds = buffer_string(&kinds)};
    for (uint64_t number = 1; number <= 15; number++) {
        struct plan_seed seed;
        AUTO_PLAN plan = planner_next(&planner, number, &seed);
        assert_file_gives_its_nodes(&plan);
        struct scenario *scenario = plan_to_scenario(&plan, "name", &error);
        assert_string_equal(scenario ? "" : error.message, "");
        scenario_free(scenario);
        if (!kinds.size)
            assert_false(has_line_with(&plan, "\"fault\""));
    }
}

TEST(each_role_that_is_not_swept_gets_valid_plans)
{
    for (const struct role *const *role = all_roles; *role; role++) {
        if (!(*role)->canary)
            continue;
        assert_non_null(workloads_find(*role));
        check_plans(*role, "legal,shuffle,duplicate,drop");
        check_plans(*role, "none");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_is_written_section_by_section),
        cmocka_unit_test(odd_values_are_the_same_in_the_file_and_in_the_nodes),
        cmocka_unit_test(a_mistake_is_told_with_its_line_in_the_file),
        cmocka_unit_test(repair_leaves_out_just_the_lines_that_make_no_sense),
        cmocka_unit_test(each_role_that_is_not_swept_gets_valid_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
