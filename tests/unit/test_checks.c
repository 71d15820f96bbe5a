#include "checks/pending.h"
#include "checks/scheduler/fit.h"
#include "tests/unit/unit.h"

/* The caller frees it. Single quotes are easier to read in a table. */
static char *json_of(const char *quoted)
{
    char *json = string_copy(quoted);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

#define AFFINITY(terms)                                                                            \
    "{'spec':{'affinity':{'nodeAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':"       \
    "{'nodeSelectorTerms':[" terms "]}}}}}"
#define TAINTED(effect) "{'spec':{'taints':[{'key':'gpu','value':'a','effect':'" effect "'}]}}"
#define ZONE_A "{'metadata':{'name':'n','labels':{'zone':'a','cores':'8'}}}"

TEST(selectors_affinities_and_taints_decide_where_a_pod_may_go)
{
    static const struct {
        const char *pod, *node;
        bool is_allowed;
    } cases[] = {
        {"{}", "{}", true},
        {"{'spec':{'nodeSelector':{'zone':'a'}}}", ZONE_A, true},
        {"{'spec':{'nodeSelector':{'zone':'b'}}}", ZONE_A, false},
        {AFFINITY("{'matchExpressions':[{'key':'cores','operator':'Gt','values':['7']}]}"), ZONE_A,
         true},
        {AFFINITY("{'matchExpressions':[{'key':'cores','operator':'Gt','values':['8']}]}"), ZONE_A,
         false},
        {AFFINITY("{'matchFields':[{'key':'metadata.name','operator':'In','values':['n']}]}"),
         ZONE_A, true},
        {AFFINITY("{}"), ZONE_A, false},
        {AFFINITY("{},{'matchExpressions':[{'key':'zone','operator':'Exists'}]}"), ZONE_A, true},
        {"{}", TAINTED("PreferNoSchedule"), true},
        {"{}", TAINTED("NoSchedule"), false},
        {"{'spec':{'tolerations':[{'key':'gpu','value':'a'}]}}", TAINTED("NoExecute"), true},
        {"{'spec':{'tolerations':[{'key':'gpu','value':'b'}]}}", TAINTED("NoExecute"), false},
        {"{}", "{'spec':{'unschedulable':true}}", false},
        {"{'spec':{'tolerations':[{'operator':'Exists'}]}}", "{'spec':{'unschedulable':true}}",
         true},
    };
    ARRAY_EACH (each, cases) {
        AUTO_FREE char *pod = json_of(each->pod);
        AUTO_FREE char *node = json_of(each->node);
        assert_int_equal(fit_allows(text_of(pod), text_of(node)), each->is_allowed);
    }
}

TEST(only_conditions_that_schedulers_read_close_a_node)
{
    static const struct {
        const char *type, *status;
        bool is_open;
    } cases[] = {{"Ready", "True", true},          {"Ready", "Unknown", false},
                 {"DiskPressure", "True", false},  {"DiskPressure", "Unknown", true},
                 {"KernelDeadlock", "True", true}, {"NetworkUnavailable", "Unknown", false}};
    ARRAY_EACH (each, cases) {
        AUTO_FREE char *node =
            string_format("{\"status\":{\"conditions\":[{\"type\":\"%s\",\"status\":\"%s\"}]}}",
                          each->type, each->status);
        assert_int_equal(fit_is_open(text_of(node)), each->is_open);
    }
}

/* The caller frees it. */
static char *pod_asking_for(const char *cpu)
{
    return string_format(
        "{\"spec\":{\"containers\":[{\"resources\":{\"requests\":{\"cpu\":\"%s\"}}}]}}", cpu);
}

static bool has_room_beside_one_core(const char *cpu)
{
    AUTO_FREE char *pod = pod_asking_for(cpu);
    AUTO_FREE char *other = pod_asking_for("1");
    AUTO_AMOUNTS requests = pod_requests(text_of(pod));
    AUTO_AMOUNTS used = pod_requests(text_of(other));
    return fit_has_room(&requests, &used,
                        TEXT("{\"status\":{\"allocatable\":{\"cpu\":\"2\",\"pods\":\"9\"}}}"));
}

TEST(a_node_can_be_filled_exactly)
{
    assert_true(has_room_beside_one_core("1000m"));
    assert_false(has_room_beside_one_core("1001m"));
}

TEST(a_constraint_that_is_not_evaluated_is_named)
{
    AUTO_FREE char *port = json_of("{'spec':{'containers':[{'ports':[{'hostPort':80}]}]}}");
    AUTO_FREE char *soft =
        json_of("{'spec':{'topologySpreadConstraints':[{'whenUnsatisfiable':'ScheduleAnyway'}]}}");
    AUTO_FREE char *fields = json_of(
        AFFINITY("{'matchFields':[{'key':'metadata.name','operator':'In','values':['n']}]}"));
    assert_string_equal(fit_unknown_because(text_of(port), 34), "the pod has a host port");
    assert_null(fit_unknown_because(text_of(soft), 34));
    assert_null(fit_unknown_because(text_of(fields), 11));
    assert_non_null(fit_unknown_because(text_of(fields), 10));
}

static nanoseconds poll_once(struct pending *pending, enum pending_state state, nanoseconds now)
{
    pending_begin(pending);
    nanoseconds since = pending_note(pending, TEXT("a"), state, NULL, now);
    pending_end(pending);
    return since;
}

TEST(a_deadline_runs_only_while_the_object_stays_due)
{
    SCOPED(pending_free) struct pending pending = {0};
    assert_int_equal(poll_once(&pending, PENDING_DUE, 1 * SECOND), 1 * SECOND);
    assert_int_equal(poll_once(&pending, PENDING_DUE, 2 * SECOND), 1 * SECOND);
    assert_int_equal(poll_once(&pending, PENDING_WITHHELD, 3 * SECOND), 3 * SECOND);
    assert_int_equal(pending.due, 0);
    assert_int_equal(poll_once(&pending, PENDING_DUE, 4 * SECOND), 4 * SECOND);
    pending_begin(&pending);
    pending_end(&pending);
    assert_int_equal(poll_once(&pending, PENDING_DUE, 6 * SECOND), 6 * SECOND);
}

TEST(each_pending_object_is_counted_once)
{
    SCOPED(pending_free) struct pending pending = {0};
    SCOPED(counts_free) struct counts counts = {0};
    pending_begin(&pending);
    pending_note(&pending, TEXT("done"), PENDING_DUE, NULL, 0);
    pending_note(&pending, TEXT("deleted"), PENDING_DUE, NULL, 0);
    pending_note(&pending, TEXT("open"), PENDING_DUE, NULL, 0);
    pending_note(&pending, TEXT("too big"), PENDING_RIGHTLY, NULL, 0);
    pending_note(&pending, TEXT("odd"), PENDING_UNKNOWN, "odd", 0);
    pending_end(&pending);
    pending_finish(&pending, TEXT("done"), &counts, SECOND);
    pending_cancel(&pending, TEXT("deleted"), &counts, "deleted", SECOND);
    pending_count(&pending, &counts, "open");
    assert_int_equal(counts.judged, 2);
    assert_int_equal(counts.passed_over.count, 3);
    MAP_EACH (entry, &counts.passed_over)
        assert_int_equal(*(int64_t *)entry->value, 1);
    assert_false(pending.has_let_work_pass);
}

TEST(work_that_waits_for_seconds_and_is_cancelled_has_been_let_pass)
{
    SCOPED(pending_free) struct pending pending = {0};
    SCOPED(counts_free) struct counts counts = {0};
    poll_once(&pending, PENDING_DUE, 0);
    pending_cancel(&pending, TEXT("a"), &counts, "deleted", 10 * SECOND);
    assert_true(pending.has_let_work_pass);
    assert_int_equal(counts.judged, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_affinities_and_taints_decide_where_a_pod_may_go),
        cmocka_unit_test(only_conditions_that_schedulers_read_close_a_node),
        cmocka_unit_test(a_node_can_be_filled_exactly),
        cmocka_unit_test(a_constraint_that_is_not_evaluated_is_named),
        cmocka_unit_test(a_deadline_runs_only_while_the_object_stays_due),
        cmocka_unit_test(each_pending_object_is_counted_once),
        cmocka_unit_test(work_that_waits_for_seconds_and_is_cancelled_has_been_let_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
