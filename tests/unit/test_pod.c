#include "common/json/write.h"
#include "common/kube/pod.h"
#include "tests/unit/unit.h"

/* `spelt` has ' for ", and <2> for a request of 2 CPUs. The caller frees the result. */
static char *json_of(const char *spelt)
{
    struct buffer json = {0};
    for (; *spelt; spelt++) {
        if (*spelt == '<')
            json_write(&json, "'resources':{'requests':{'cpu':'");
        else if (*spelt == '>')
            json_write(&json, "'}}");
        else if (*spelt == '\'')
            buffer_put(&json, '"');
        else
            buffer_put(&json, *spelt);
    }
    return buffer_take(&json);
}

static void check_cpu(amounts requests, const char *expected)
{
    quantity cpu = amounts_get(&requests, TEXT("cpu"));
    assert_string_equal(quantity_format(cpu, QUANTITY_DECIMAL).text, expected);
    assert_true(amounts_get(&requests, TEXT("pods")) == QUANTITY_ONE);
    amounts_free(&requests);
}

TEST(containers_add_up_and_init_containers_take_turns)
{
    AUTO_FREE char *small = json_of("{'spec':{'containers':[{<1>},{<500m>},{}],"
                                    "'initContainers':[{<1>},{<1>}]}}");
    AUTO_FREE char *large = json_of("{'spec':{'containers':[{<1>}],"
                                    "'initContainers':[{<3>},{<2>}]}}");
    check_cpu(pod_requests(text_of(small)), "1500m");
    check_cpu(pod_requests(text_of(large)), "3");
}

TEST(a_sidecar_runs_beside_only_what_starts_after_it)
{
    AUTO_FREE char *first = json_of("{'spec':{'containers':[{<1>}],"
                                    "'initContainers':[{'restartPolicy':'Always',<2>},{<4>}]}}");
    AUTO_FREE char *last = json_of("{'spec':{'containers':[{<1>}],"
                                   "'initContainers':[{<4>},{'restartPolicy':'Always',<2>}]}}");
    check_cpu(pod_requests(text_of(first)), "6");
    check_cpu(pod_requests(text_of(last)), "4");
    check_cpu(pod_requests_in(text_of(first), 28), "4");
}

TEST(an_old_release_counts_neither_overhead_nor_the_pod_s_own_figure)
{
    AUTO_FREE char *pod = json_of("{'spec':{'containers':[{<1>}],"
                                  "'overhead':{'cpu':'100m'},<2>}}");
    check_cpu(pod_requests_in(text_of(pod), 17), "1");
    check_cpu(pod_requests_in(text_of(pod), 33), "1100m");
    check_cpu(pod_requests_in(text_of(pod), 34), "2100m");
}

TEST(a_resize_takes_the_larger_size_unless_it_was_refused)
{
    AUTO_FREE char *shrinking = json_of("{'spec':{'containers':[{'name':'c',<1>}]},"
                                        "'status':{'containerStatuses':[{'name':'c',<2>}]}}");
    AUTO_FREE char *refused =
        json_of("{'spec':{'containers':[{'name':'c',<9>}]},"
                "'status':{'conditions':[{'type':'PodResizePending','reason':'Infeasible'}],"
                "'containerStatuses':[{'name':'c',<2>}]}}");
    check_cpu(pod_requests(text_of(shrinking)), "2");
    check_cpu(pod_requests_in(text_of(shrinking), 32), "1");
    check_cpu(pod_requests(text_of(refused)), "2");
    check_cpu(pod_requests_at_most(text_of(refused)), "9");
}

TEST(the_upper_bound_rounds_each_container_up)
{
    AUTO_FREE char *pod = json_of("{'spec':{'containers':[{<100u>},{<100u>}]}}");
    check_cpu(pod_requests(text_of(pod)), "200u");
    check_cpu(pod_requests_at_most(text_of(pod)), "2m");
}

static bool tolerates(const char *toleration, const char *effect)
{
    AUTO_FREE char *spelt = json_of(toleration);
    AUTO_FREE char *pod = string_format("{\"spec\":{\"tolerations\":[%s]}}", spelt);
    AUTO_BUFFER taint = {0};
    json_write(&taint, "{'key':'k','value':'v','effect':%s}", effect);
    return pod_tolerates(text_of(pod), buffer_text(&taint));
}

TEST(a_toleration_matches_by_key_value_and_effect)
{
    assert_true(tolerates("{'operator':'Exists'}", "NoExecute"));
    assert_true(tolerates("{'key':'k','value':'v'}", "NoSchedule"));
    assert_true(tolerates("", "PreferNoSchedule"));
    assert_false(tolerates("", "NoSchedule"));
    assert_false(tolerates("{'key':'k','value':'w'}", "NoSchedule"));
    assert_false(tolerates("{'key':'j','operator':'Exists'}", "NoSchedule"));
    assert_false(tolerates("{'operator':'Exists','effect':'NoSchedule'}", "NoExecute"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(containers_add_up_and_init_containers_take_turns),
        cmocka_unit_test(a_sidecar_runs_beside_only_what_starts_after_it),
        cmocka_unit_test(an_old_release_counts_neither_overhead_nor_the_pod_s_own_figure),
        cmocka_unit_test(a_resize_takes_the_larger_size_unless_it_was_refused),
        cmocka_unit_test(the_upper_bound_rounds_each_container_up),
        cmocka_unit_test(a_toleration_matches_by_key_value_and_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
