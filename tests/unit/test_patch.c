#include "fakeapi/codec/patch.h"
#include "fakeapi/schema/catalog.h"
#include "tests/unit/unit.h"

/* JSON is written with single quotes. A NULL `result` means that the patch must be refused. */
struct example {
    const char *target, *patch, *result;
};

typedef bool patcher(tree **target, tree *patch, struct error *error);

static struct catalog catalog;

static tree *parse(const char *quoted)
{
    AUTO_FREE char *json = string_copy(quoted);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return tree_parse(text_of(json));
}

static void check(patcher *apply, const struct example *example)
{
    AUTO_TREE *target = parse(example->target);
    AUTO_TREE *patch = parse(example->patch);
    AUTO_TREE *pristine = parse(example->patch);
    assert_non_null(target);
    assert_non_null(patch);
    struct error error = {""};
    bool ok = apply(&target, patch, &error);
    AUTO_TREE *wanted = example->result ? parse(example->result) : NULL;
    bool is_right = example->result ? ok && tree_equal(target, wanted) : !ok && *error.message;
    AUTO_BUFFER json = {0};
    tree_print(&json, target);
    if (!is_right)
        print_error("%s gave %s %s\n", example->patch, json.data, error.message);
    assert_true(is_right);
    assert_true(tree_equal(patch, pristine));
}

static bool merge(tree **target, tree *patch, UNUSED struct error *error)
{
    *target = tree_merge_patch(*target, patch);
    return true;
}

static bool merge_into_pod(tree **target, tree *patch, struct error *error)
{
    return patch_strategic(catalog_find(&catalog, TEXT("v1"), TEXT("pods"))->type, *target, patch,
                           error);
}

TEST(a_json_patch_applies_each_operation_in_turn)
{
    static const struct example examples[] = {
        {"{'a':1}", "[{'op':'add','path':'/b','value':null}]", "{'a':1,'b':null}"},
        {"{'a':[1,3]}", "[{'op':'add','path':'/a/1','value':2}]", "{'a':[1,2,3]}"},
        {"{'a':[1]}", "[{'op':'add','path':'/a/-','value':2}]", "{'a':[1,2]}"},
        {"{'a':[1,2,3]}", "[{'op':'remove','path':'/a/0'}]", "{'a':[2,3]}"},
        {"{'a':[1,2]}", "[{'op':'replace','path':'/a/0','value':9}]", "{'a':[9,2]}"},
        {"{'a':1}", "[{'op':'replace','path':'','value':{'b':2}}]", "{'b':2}"},
        {"{'a':[1,2,3]}", "[{'op':'move','from':'/a/0','path':'/a/2'}]", "{'a':[2,3,1]}"},
        {"{'a':{'x':1}}", "[{'op':'copy','from':'/a','path':'/b'},{'op':'remove','path':'/a/x'}]",
         "{'a':{},'b':{'x':1}}"},
        {"{'k8s.io/a':1,'~1':2}",
         "[{'op':'remove','path':'/k8s.io~1a'},{'op':'test','path':'/~01','value':2}]", "{'~1':2}"},
    };
    ARRAY_EACH (example, examples)
        check(patch_json, example);
}

TEST(a_json_patch_that_does_not_fit_is_refused)
{
    static const char *const patches[] = {
        "[{'op':'test','path':'/a/0','value':2}]",
        "[{'op':'remove','path':'/b'}]",
        "[{'op':'add','path':'/b/c','value':1}]",
        "[{'op':'add','path':'/a/2','value':1}]",
        "[{'op':'replace','path':'/a/1','value':1}]",
        "[{'op':'add','path':'a','value':1}]",
        "[{'op':'add','path':'/~2','value':1}]",
        "[{'op':'copy','from':'/b','path':'/c'}]",
        "[{'op':'add','value':1}]",
        "[{'op':'append','path':'/a','value':1}]",
    };
    ARRAY_EACH (patch, patches)
        check(patch_json, &(struct example){"{'a':[1]}", *patch, NULL});
}

TEST(a_merge_patch_merges_objects_and_replaces_all_else)
{
    static const struct example examples[] = {
        {"{'a':{'x':1,'y':2}}", "{'a':{'y':3,'z':4}}", "{'a':{'x':1,'y':3,'z':4}}"},
        {"{'a':1,'b':2}", "{'a':null,'c':null}", "{'b':2}"},
        {"{'a':[{'name':'x'}]}", "{'a':[{'name':'y'}]}", "{'a':[{'name':'y'}]}"},
        {"{'a':7}", "{'a':{'x':1,'y':null}}", "{'a':{'x':1}}"},
        {"{'a':{'x':1}}", "{'a':{}}", "{'a':{'x':1}}"},
    };
    ARRAY_EACH (example, examples)
        check(merge, example);
}

#define CONTAINERS(list) "{'spec':{'containers':[" list "]}}"

TEST(a_strategic_patch_merges_lists_by_their_keys)
{
    static const struct example examples[] = {
        {CONTAINERS("{'name':'a','image':'1'},{'name':'b','image':'1'}"),
         CONTAINERS("{'name':'b','image':'2'}"),
         CONTAINERS("{'name':'a','image':'1'},{'name':'b','image':'2'}")},
        {CONTAINERS("{'name':'a'}"), CONTAINERS("{'name':'b'}"),
         CONTAINERS("{'name':'b'},{'name':'a'}")},
        {CONTAINERS("{'name':'a','ports':[{'containerPort':80}]}"),
         CONTAINERS("{'name':'a','ports':[{'containerPort':80,'name':'web'}]}"),
         CONTAINERS("{'name':'a','ports':[{'containerPort':80,'name':'web'}]}")},
        {CONTAINERS("{'name':'a','args':['x']}"), CONTAINERS("{'name':'a','args':['y']}"),
         CONTAINERS("{'name':'a','args':['y']}")},
        {"{'metadata':{'finalizers':['x']}}", "{'metadata':{'finalizers':['x','y']}}",
         "{'metadata':{'finalizers':['x','y']}}"},
        {CONTAINERS("{'name':'a'}"), CONTAINERS("{'image':'1'}"), NULL},
    };
    ARRAY_EACH (example, examples)
        check(merge_into_pod, example);
}

TEST(a_strategic_patch_follows_its_directives)
{
    static const struct example examples[] = {
        {CONTAINERS("{'name':'a'},{'name':'b'}"), CONTAINERS("{'name':'a','$patch':'delete'}"),
         CONTAINERS("{'name':'b'}")},
        {CONTAINERS("{'name':'a'}"), CONTAINERS("{'$patch':'replace'},{'name':'b'}"),
         CONTAINERS("{'name':'b'}")},
        {CONTAINERS("{'name':'a'},{'name':'b'}"),
         "{'spec':{'$setElementOrder/containers':[{'name':'b'},{'name':'a'}]}}",
         CONTAINERS("{'name':'b'},{'name':'a'}")},
        {"{'metadata':{'finalizers':['x','y']}}",
         "{'metadata':{'$deleteFromPrimitiveList/finalizers':['x']}}",
         "{'metadata':{'finalizers':['y']}}"},
        {"{'metadata':{'labels':{'a':'1'}}}",
         "{'metadata':{'labels':{'$patch':'replace','b':'2'}}}",
         "{'metadata':{'labels':{'b':'2'}}}"},
        {"{'spec':{'volumes':[{'name':'v','emptyDir':{}}]}}",
         "{'spec':{'volumes':[{'name':'v','$retainKeys':['name','secret'],'secret':{}}]}}",
         "{'spec':{'volumes':[{'name':'v','secret':{}}]}}"},
        {"{'spec':{}}", "{'spec':{'$patch':'shuffle'}}", NULL},
    };
    ARRAY_EACH (example, examples)
        check(merge_into_pod, example);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_json_patch_applies_each_operation_in_turn),
        cmocka_unit_test(a_json_patch_that_does_not_fit_is_refused),
        cmocka_unit_test(a_merge_patch_merges_objects_and_replaces_all_else),
        cmocka_unit_test(a_strategic_patch_merges_lists_by_their_keys),
        cmocka_unit_test(a_strategic_patch_follows_its_directives),
    };
    catalog_load(&catalog, ANY_RELEASE);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    catalog_free(&catalog);
    return failures;
}
