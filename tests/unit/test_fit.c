#include "checks/scheduler/load.h"
#include "checks/scheduler/nodes.h"
#include "checks/scheduler/terms.h"
#include "checks/scheduler/unknowns.h"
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
    "{'affinity':{'nodeAffinity':{'" REQUIRED "':{'nodeSelectorTerms':[" terms "]}}}}"
#define TAINTED(effect) "{'spec':{'taints':[{'key':'gpu','value':'7','effect':'" effect "'}]}}"
#define CORDONED "{'spec':{'unschedulable':true}}"
#define ZONE_A "{'metadata':{'name':'n','labels':{'zone':'a','cores':'8'}}}"
#define NAMED "{'matchFields':[{'key':'metadata.name','operator':'In','values':['n']}]}"

static enum fit allows(const char *quoted_spec, const char *quoted_node, int minor)
{
    AUTO_FREE char *spec_json = json_of(quoted_spec);
    AUTO_FREE char *node_json = json_of(quoted_node);
    struct text spec = text_of(spec_json), node = text_of(node_json), unused;
    struct text required = json_get(spec, "affinity.nodeAffinity." REQUIRED);
    return fit_both(
        fit_both(node_cordon_allows(spec, node), node_taints_allow(spec, node, &unused)),
        fit_both(node_selector_allows(spec, node, &unused),
                 node_affinity_allows(required, node, minor)));
}

TEST(selectors_affinities_and_taints_decide_where_a_pod_may_go)
{
    static const struct {
        const char *spec, *node;
        enum fit fit;
    } cases[] = {
        {"{}", "{}", FIT_YES},
        {"{'nodeSelector':{'zone':'a'}}", ZONE_A, FIT_YES},
        {"{'nodeSelector':{'zone':'b'}}", ZONE_A, FIT_NO},
        {"{'nodeSelector':{'rack':''}}", ZONE_A, FIT_NO},
        {AFFINITY("{'matchExpressions':[{'key':'cores','operator':'Gt','values':['7']}]}"), ZONE_A,
         FIT_YES},
        {AFFINITY("{'matchExpressions':[{'key':'cores','operator':'Gt','values':['8']}]}"), ZONE_A,
         FIT_NO},
        {AFFINITY("{'matchExpressions':[{'key':'cores','operator':'Gt','values':['1.5']}]}"),
         ZONE_A, FIT_UNKNOWN},
        {AFFINITY("{'matchExpressions':[{'key':'zone','operator':'Like','values':['b']}]}"), ZONE_A,
         FIT_UNKNOWN},
        {AFFINITY(NAMED), ZONE_A, FIT_YES},
        {AFFINITY("{}"), ZONE_A, FIT_NO},
        {AFFINITY("{},{'matchExpressions':[{'key':'zone','operator':'Exists'}]}"), ZONE_A, FIT_YES},
        {"{}", TAINTED("PreferNoSchedule"), FIT_YES},
        {"{}", TAINTED("NoSchedule"), FIT_NO},
        {"{}", TAINTED("OfALaterRelease"), FIT_UNKNOWN},
        {"{'tolerations':[{'key':'gpu','value':'7'}]}", TAINTED("NoExecute"), FIT_YES},
        {"{'tolerations':[{'key':'gpu','value':'8'}]}", TAINTED("NoExecute"), FIT_NO},
        {"{'tolerations':[{'operator':'Exists','effect':'NoSchedule'}]}", TAINTED("NoExecute"),
         FIT_NO},
        {"{'tolerations':[{'key':'gpu','operator':'Gt','value':'5'}]}", TAINTED("NoSchedule"),
         FIT_UNKNOWN},
        {"{'tolerations':[{'key':'cpu','operator':'Gt','value':'5'}]}", TAINTED("NoSchedule"),
         FIT_NO},
        {"{}", CORDONED, FIT_NO},
        {"{'tolerations':[{'operator':'Exists'}]}", CORDONED, FIT_UNKNOWN},
    };
    ARRAY_EACH (each, cases)
        assert_int_equal(allows(each->spec, each->node, 34), each->fit);
    assert_int_equal(allows(AFFINITY(NAMED), ZONE_A, 10), FIT_UNKNOWN);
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
        assert_int_equal(node_is_healthy(text_of(node)), each->is_open);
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
    char *other = pod_asking_for("1");
    SCOPED(load_free) struct load load = {0};
    load_add(&load, text_of(other));
    free(other);
    AUTO_AMOUNTS requests = pod_requests(text_of(pod));
    AUTO_AMOUNTS limits =
        load_limits_of(TEXT("{\"status\":{\"allocatable\":{\"cpu\":\"2\",\"pods\":\"9\"}}}"));
    return load_has_room(&load.used, &requests, &limits);
}

TEST(a_node_can_be_filled_exactly)
{
    assert_true(has_room_beside_one_core("1000m"));
    assert_false(has_room_beside_one_core("1001m"));
}

#define TERM(more) "{'topologyKey':'zone','labelSelector':{'matchLabels':{'app':'web'}}" more "}"
#define BY_TEAM ",'namespaceSelector':{'matchLabels':{'team':'red'}}"
#define RED "{'metadata':{'labels':{'team':'red'}}}"

/* The owner is in the namespace "own", and is of the old release. The pod is of the new one. */
TEST(a_term_selects_what_every_scheduler_of_the_release_takes_it_to)
{
    static const struct {
        const char *term, *namespace, *namespace_json;
        enum term_kind kind;
        int minor;
        enum fit fit;
    } cases[] = {
        {TERM(""), "own", NULL, TERM_AFFINITY, 34, FIT_YES},
        {TERM(""), "other", NULL, TERM_AFFINITY, 34, FIT_NO},
        {TERM(",'namespaces':['other']"), "other", NULL, TERM_AFFINITY, 34, FIT_YES},
        {TERM(",'namespaces':['other']"), "own", NULL, TERM_AFFINITY, 34, FIT_NO},
        {TERM(",'namespaceSelector':{}"), "other", NULL, TERM_AFFINITY, 22, FIT_YES},
        {TERM(",'namespaceSelector':{}"), "other", NULL, TERM_AFFINITY, 21, FIT_UNKNOWN},
        {TERM(",'namespaceSelector':{}"), "own", NULL, TERM_AFFINITY, 21, FIT_UNKNOWN},
        {TERM(BY_TEAM), "other", RED, TERM_AFFINITY, 34, FIT_YES},
        {TERM(BY_TEAM), "other", NULL, TERM_AFFINITY, 34, FIT_UNKNOWN},
        {TERM(BY_TEAM), "own", "{}", TERM_AFFINITY, 34, FIT_NO},
        {TERM(BY_TEAM), "own", "{}", TERM_AFFINITY, 21, FIT_UNKNOWN},
        {TERM(",'matchLabelKeys':['release']"), "own", NULL, TERM_AFFINITY, 34, FIT_UNKNOWN},
        {TERM(",'matchLabelKeys':['absent']"), "own", NULL, TERM_AFFINITY, 34, FIT_YES},
        {TERM(",'mismatchLabelKeys':['release']"), "own", NULL, TERM_AFFINITY, 34, FIT_YES},
        {TERM(",'matchLabelKeys':['release']"), "own", NULL, TERM_SPREAD, 27, FIT_NO},
        {TERM(",'matchLabelKeys':['release']"), "own", NULL, TERM_SPREAD, 26, FIT_UNKNOWN},
        {TERM(",'ofALaterRelease':1"), "other", NULL, TERM_AFFINITY, 34, FIT_UNKNOWN},
        {"{'topologyKey':'zone'}", "own", NULL, TERM_AFFINITY, 34, FIT_NO},
        {"{'topologyKey':'zone','labelSelector':{}}", "own", NULL, TERM_AFFINITY, 34, FIT_YES},
        {"{'topologyKey':'zone','labelSelector':{}}", "own", NULL, TERM_SPREAD, 34, FIT_UNKNOWN},
    };
    struct pod_identity owner = {TEXT("own"), TEXT("{\"release\":\"old\"}")};
    ARRAY_EACH (each, cases) {
        AUTO_FREE char *json = json_of(each->term);
        AUTO_FREE char *namespace = json_of(each->namespace_json);
        SCOPED(term_free)
        struct term term = term_read(each->kind, text_of(json), owner, each->minor);
        struct pod_identity pod = {text_of(each->namespace),
                                   TEXT("{\"app\":\"web\",\"release\":\"new\"}")};
        assert_int_equal(term_selects(&term, pod, text_of(namespace)), each->fit);
    }
}

TEST(a_field_that_no_rule_evaluates_is_named)
{
    static const struct {
        const char *spec;
        bool is_unknown;
    } cases[] = {
        {"{'containers':[{'name':'c','volumeMounts':[{'name':'v'}]}],'evictionResponders':[{}]}",
         false},
        {"{'ofALaterRelease':null}", false},
        {"{'ofALaterRelease':{}}", true},
        {"{'affinity':{'rackAffinity':{}}}", true},
        {"{'initContainers':[{'ofALaterRelease':1}]}", true},
        {"{'containers':[{'restartPolicyRules':[{'action':'Restart'}]}]}", false},
        {"{'containers':[{'restartPolicyRules':[{'action':'RestartAllContainers'}]}]}", true},
        {"{'containers':[{'volumeMounts':[{'bindMountOptions':['noexec']}]}]}", true},
        {"{'resourceClaims':[{'name':'gpu'}]}", true},
    };
    ARRAY_EACH (each, cases) {
        AUTO_FREE char *spec = json_of(each->spec);
        assert_int_equal(unknowns_in_spec(text_of(spec)) != NULL, each->is_unknown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_affinities_and_taints_decide_where_a_pod_may_go),
        cmocka_unit_test(only_conditions_that_schedulers_read_close_a_node),
        cmocka_unit_test(a_node_can_be_filled_exactly),
        cmocka_unit_test(a_term_selects_what_every_scheduler_of_the_release_takes_it_to),
        cmocka_unit_test(a_field_that_no_rule_evaluates_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
