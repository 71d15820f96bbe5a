#include "checks/controller/baseline.h"
#include "tests/unit/unit.h"

/* In these, ' stands for ". */
#define OBJECT(collection, kind, metadata, rest)                                                   \
    "{'collection':'" collection "','object':{'kind':'" kind "','metadata':{" metadata "}" rest "}}"
#define SET(uid, rest) OBJECT("replicasets.apps", "ReplicaSet", "'name':'r','uid':'" uid "'", rest)
#define MEMBER(suffix, owner, rest)                                                                \
    OBJECT("pods", "Pod",                                                                          \
           "'name':'r-" suffix "','generateName':'r-','ownerReferences':[{'uid':'" owner "'}]",    \
           rest)
#define THING(rest) OBJECT("things", "Thing", "'name':'t','generation':2", rest)

static char *snapshot_of(const char *objects)
{
    char *json = string_format("{'times':['2030-01-01T00:00:00Z'],'items':[%s]}", objects);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

struct lesson {
    string_list texts, ignored;
    struct baseline *baseline;
};

static void lesson_free(struct lesson *lesson)
{
    baseline_free(lesson->baseline);
    string_list_free(&lesson->texts);
    string_list_free(&lesson->ignored);
}
#define AUTO_LESSON SCOPED(lesson_free) struct lesson

static void learn(struct lesson *lesson, const char *one, const char *two, const char *three)
{
    const char *all[] = {one, two ? two : one, three ? three : one};
    snapshot_list snapshots = {0};
    ARRAY_EACH (objects, all) {
        char *json = snapshot_of(*objects);
        VECTOR_PUSH(&lesson->texts, json);
        VECTOR_PUSH(&snapshots, text_of(json));
    }
    lesson->baseline = baseline_learn(&snapshots, &lesson->ignored);
    free(snapshots.items);
}

/* `expected` has "OBJECT|FIELD|CLEAN|ACTUAL;" for each difference. */
static void assert_differs(const struct lesson *lesson, const char *objects, const char *expected)
{
    AUTO_FREE char *json = snapshot_of(objects);
    SCOPED(difference_list_free)
    difference_list differences = baseline_compare(lesson->baseline, text_of(json));
    AUTO_BUFFER words = {0};
    VECTOR_EACH (each, &differences)
        buffer_printf(&words, "%s|%s|%s|%s;", each->object, each->field, each->clean, each->actual);
    assert_string_equal(buffer_string(&words), expected);
}

TEST(generated_objects_are_matched_by_their_owner_in_any_order)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson,
          SET("1", "") "," MEMBER("aaaaa", "1", ",'n':1") "," MEMBER("bbbbb", "1", ",'n':2"),
          SET("2", "") "," MEMBER("ccccc", "2", ",'n':2") "," MEMBER("ddddd", "2", ",'n':1"), NULL);
    assert_differs(
        &lesson, SET("3", "") "," MEMBER("eeeee", "3", ",'n':2") "," MEMBER("fffff", "3", ",'n':1"),
        "");
    assert_differs(
        &lesson, SET("3", "") "," MEMBER("eeeee", "3", ",'n':2") "," MEMBER("fffff", "3", ",'n':2"),
        "pod r-* of replicaset r|n|1, 2|2, 2;");
    assert_differs(&lesson, SET("3", "") "," MEMBER("eeeee", "3", ",'n':2"),
                   "pod r-* of replicaset r||2|1;");
}

TEST(the_child_of_a_dead_predecessor_is_no_child)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, SET("1", "") "," MEMBER("aaaaa", "1", ""), NULL, NULL);
    assert_differs(&lesson, SET("2", "") "," MEMBER("bbbbb", "1", ""),
                   "pod r-* of replicaset r||present|absent;pod r-bbbbb||absent|present;");
}

TEST(of_a_value_that_varies_only_its_presence_counts)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, THING(",'token':'a'"), THING(",'token':'b'"), NULL);
    assert_differs(&lesson, THING(",'token':'c'"), "");
    assert_differs(&lesson, THING(""), "thing t|token|\"a\"|absent;");
    struct map varying = {0};
    baseline_list_varying(lesson.baseline, &varying);
    assert_int_equal(varying.count, 1);
    assert_string_equal(map_seek(&varying, NO_TEXT)->key.data, "thing token");
    map_clear(&varying, NULL);
}

TEST(a_new_key_is_a_difference_unless_its_neighbours_are_random)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, THING(",'peers':{'a':{'n':1}},'data':{'k':1}"),
          THING(",'peers':{'b':{'n':1}},'data':{'k':1}"),
          THING(",'peers':{'c':{'n':1}},'data':{'k':1}"));
    assert_differs(&lesson, THING(",'peers':{'d':{'n':1},'e':{'n':1}},'data':{'k':1}"), "");
    assert_differs(&lesson, THING(",'data':{'k':1,'x.y':2}"), "thing t|data.x.y|absent|2;");
}

#define CONDITION(type, status, more) "{'type':'" type "','status':'" status "'" more "}"

TEST(times_messages_and_a_new_false_condition_are_left_out)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson,
          THING(",'observedGeneration':2,'conditions':[" CONDITION("Ready", "True", "") "]"), NULL,
          NULL);
    assert_differs(
        &lesson,
        THING(",'observedGeneration':2,'at':'2025-01-01T00:00:00Z','conditions':[" CONDITION(
            "Degraded", "False", ",'reason':'Over'") "," CONDITION("Ready", "True",
                                                                   ",'message':'at last'") "]"),
        "");
    assert_differs(
        &lesson,
        THING(",'observedGeneration':1,'conditions':[" CONDITION("Ready", "False", "") "]"),
        "thing t|conditions[Ready].status|\"True\"|\"False\";"
        "thing t|observedGeneration|\"current\"|\"behind\";");
}

TEST(a_given_time_counts_by_its_value_and_any_other_by_being_there)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, THING(",'due':'2030-01-01T00:00:00Z','done':'2025-01-01T00:00:00Z'"), NULL,
          NULL);
    assert_differs(&lesson, THING(",'due':'2030-01-01T00:00:00Z','done':'2025-01-01T00:00:09Z'"),
                   "");
    assert_differs(&lesson, THING(",'due':'2029-01-01T00:00:00Z'"),
                   "thing t|done|a time|absent;thing t|due|\"2030-01-01T00:00:00Z\"|a time;");
}

TEST(in_a_spec_names_stay_with_their_values_and_an_empty_mapping_counts)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, THING(",'spec':{'env':[{'name':'A','v':1},{'name':'B','v':2}]}"), NULL, NULL);
    assert_differs(&lesson, THING(",'spec':{'env':[{'name':'B','v':2},{'name':'A','v':1}]}"), "");
    assert_differs(
        &lesson, THING(",'spec':{'env':[{'name':'A','v':2},{'name':'B','v':1}],'ingress':[{}]}"),
        "thing t|spec.env[A].v|1|2;thing t|spec.env[B].v|2|1;thing t|spec.ingress[]|absent|{};");
}

TEST(what_is_ignored_is_a_whole_field)
{
    AUTO_LESSON lesson = {0};
    VECTOR_PUSH(&lesson.ignored, string_copy("things status.retries"));
    VECTOR_PUSH(&lesson.ignored, string_copy("pods "));
    learn(&lesson, THING(""), NULL, NULL);
    assert_differs(
        &lesson,
        THING(",'status':{'retries':{'n':1},'retriesLeft':0}") "," MEMBER("aaaaa", "1", ""),
        "thing t|status.retriesLeft|absent|0;");
}

TEST(no_value_of_a_secret_is_shown)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, OBJECT("secrets", "Secret", "'name':'s'", ",'data':{'k':'b25l'}"), NULL, NULL);
    assert_differs(&lesson, OBJECT("secrets", "Secret", "'name':'s'", ",'data':{'k':'dHdv'}"),
                   "secret s|data.k|(hidden)|(hidden);");
}

static void assert_disagreement(const char *one, const char *other, const char *expected)
{
    AUTO_LESSON lesson = {0};
    learn(&lesson, one, other, NULL);
    AUTO_FREE char *clause = baseline_explain_disagreement(lesson.baseline);
    assert_string_equal(clause ? clause : "", expected);
}

TEST(runs_must_agree_in_their_objects_phases_and_conditions)
{
    assert_disagreement(THING(",'n':1"), THING(",'n':2"), "");
    assert_disagreement(SET("1", ""), SET("1", "") "," MEMBER("aaaaa", "1", ""),
                        "one has 0 of pod r-* of replicaset r, and another 1");
    assert_disagreement(THING(",'status':{'phase':'Up'}"), THING(",'status':{'phase':'Down'}"),
                        "status.phase of thing t varies");
    assert_disagreement(THING(",'conditions':[" CONDITION("Ready", "True", "") "]"),
                        THING(",'conditions':[" CONDITION("Ready", "False", "") "]"),
                        "conditions[Ready].status of thing t varies");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_objects_are_matched_by_their_owner_in_any_order),
        cmocka_unit_test(the_child_of_a_dead_predecessor_is_no_child),
        cmocka_unit_test(of_a_value_that_varies_only_its_presence_counts),
        cmocka_unit_test(a_new_key_is_a_difference_unless_its_neighbours_are_random),
        cmocka_unit_test(times_messages_and_a_new_false_condition_are_left_out),
        cmocka_unit_test(a_given_time_counts_by_its_value_and_any_other_by_being_there),
        cmocka_unit_test(in_a_spec_names_stay_with_their_values_and_an_empty_mapping_counts),
        cmocka_unit_test(what_is_ignored_is_a_whole_field),
        cmocka_unit_test(no_value_of_a_secret_is_shown),
        cmocka_unit_test(runs_must_agree_in_their_objects_phases_and_conditions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
