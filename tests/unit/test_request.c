#include "fakeapi/fakeapi.h"
#include "tests/unit/unit.h"

struct example {
    const char *text;
    bool selects;
};

static void expect(const struct example *example, bool selects)
{
    if (selects != example->selects)
        print_error("%s\n", example->text);
    assert_int_equal(selects, example->selects);
}

TEST(a_list_selects_by_its_path_and_both_selectors)
{
    static const struct example examples[] = {
        {"/api/v1/pods", true},
        {"/api/v1/namespaces/shop/pods", true},
        {"/api/v1/namespaces/other/pods", false},
        {"/api/v1/watch/namespaces/shop/pods/other", false},
        {"/api/v1/pods?fieldSelector=spec.nodeName%3D", true},
        {"/api/v1/pods?fieldSelector=spec.nodeName!%3D", false},
        {"/api/v1/pods?fieldSelector=metadata.name%3Dp,status.phase!%3DFailed", true},
        {"/api/v1/pods?fieldSelector=spec.hostNetwork%3Dfalse", true},
        {"/api/v1/pods?fieldSelector=status.phase%3DPending&labelSelector=app%3Ddb", false},
    };
    struct clock clock = {0};
    struct fakeapi *api = fakeapi_new(
        &clock, (struct fakeapi_options){.minor = ANY_RELEASE, .usual_minor = ANY_RELEASE});
    ARRAY_EACH (example, examples) {
        struct request *request = request_new(api, "GET", example->text);
        assert_true(request_route(request));
        AUTO_OBJECT *pod =
            object_new(request->collection,
                       TEXT("{\"kind\":\"Pod\",\"apiVersion\":\"v1\",\"metadata\":{\"name\":\"p\","
                            "\"namespace\":\"shop\",\"labels\":{\"app\":\"web\"}},"
                            "\"status\":{\"phase\":\"Pending\"}}"),
                       1, false);
        expect(example, request_selects(request, pod));
        request_free(request);
    }
    fakeapi_free(api);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_selects_by_its_path_and_both_selectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
