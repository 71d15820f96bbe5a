/* What an audit log's entries mean, and in which order they took effect. JSON here is written with
 * single quotes. */
#include "tape/commands/import/audit_exports.h"
#include "tape/commands/import/audit_requests.h"
#include "tape/commands/import/importer.h"
#include "tests/unit/unit.h"

#define POD(metadata, spec)                                                                        \
    "{'kind':'Pod','apiVersion':'v1','metadata':{'name':'p','namespace':'n','uid':'u',"            \
    "'resourceVersion':'7'" metadata "},'spec':{" spec "}}"
#define BOUND "'nodeName':'a','terminationGracePeriodSeconds':30"

static struct catalog catalog;

/* The caller frees it. */
static char *json_of(const char *quoted)
{
    char *json = string_copy(quoted);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    return json;
}

struct logged {
    const char *id, *verb, *subresource, *query, *request, *response;
    int code;
    int began, ended; /* seconds */
};

static void add(struct audit_log *log, struct logged event)
{
    AUTO_FREE char *quoted = string_format(
        "{'auditID':'%s','level':'RequestResponse','stage':'ResponseComplete','verb':'%s',"
        "'requestURI':'/api/v1/namespaces/n/pods/p?%s','objectRef':{'resource':'pods',"
        "'apiVersion':'v1','namespace':'n','name':'p','subresource':'%s'},"
        "'responseStatus':{'code':%d},'requestObject':%s,'responseObject':%s,"
        "'requestReceivedTimestamp':'2025-01-01T00:00:%02dZ',"
        "'stageTimestamp':'2025-01-01T00:00:%02dZ'}",
        event.id ? event.id : "", event.verb, event.query ? event.query : "",
        event.subresource ? event.subresource : "", event.code ? event.code : 200,
        event.request ? event.request : "null", event.response ? event.response : "null",
        event.began ? event.began : event.ended, event.ended);
    AUTO_FREE char *json = json_of(quoted);
    struct error error;
    assert_true(audit_log_add(log, text_of(json), &error));
}

static void assert_order(struct audit_log *log, const char *ids)
{
    AUTO_BUFFER found = {0};
    audit_log_sort(log);
    VECTOR_EACH (entry, &log->entries)
        buffer_append(&found, (*entry)->id);
    assert_string_equal(buffer_string(&found), ids);
}

TEST(only_what_may_have_changed_or_shown_an_object_is_kept)
{
    SCOPED(audit_log_free) struct audit_log log = {.catalog = &catalog};
    add(&log, (struct logged){.id = "a", .verb = "delete", .ended = 1});
    add(&log, (struct logged){.id = "a", .verb = "delete", .ended = 1});
    add(&log, (struct logged){.id = "b", .verb = "delete", .code = 409, .ended = 2});
    add(&log, (struct logged){.id = "c", .verb = "delete", .query = "dryRun=All", .ended = 3});
    add(&log, (struct logged){.id = "d", .verb = "get", .ended = 4});
    add(&log, (struct logged){.id = "e", .verb = "get", .response = POD("", ""), .ended = 5});
    add(&log, (struct logged){.id = "f", .verb = "create", .subresource = "exec", .ended = 6});
    add(&log, (struct logged){.id = "g", .verb = "delete", .code = 504, .ended = 7});
    assert_order(&log, "aeg");
    assert_false(log.entries.items[0]->is_in_doubt);
    assert_true(log.entries.items[2]->is_in_doubt);
}

TEST(a_log_with_the_newest_first_is_turned_round_even_within_one_moment)
{
    SCOPED(audit_log_free) struct audit_log log = {.catalog = &catalog};
    add(&log, (struct logged){.id = "c", .verb = "delete", .ended = 2});
    add(&log, (struct logged){.id = "b", .verb = "delete", .ended = 1});
    add(&log, (struct logged){.id = "a", .verb = "delete", .ended = 1});
    assert_order(&log, "abc");
}

TEST(a_change_without_an_answer_goes_after_an_answer_that_overlaps_it)
{
    for (int began = 1; began <= 3; began += 2) {
        SCOPED(audit_log_free) struct audit_log log = {.catalog = &catalog};
        add(&log, (struct logged){.id = "a", .verb = "patch", .request = "{}", .ended = 2});
        add(&log,
            (struct logged){
                .id = "b", .verb = "update", .response = POD("", ""), .began = began, .ended = 4});
        assert_order(&log, began < 2 ? "ba" : "ab");
    }
}

TEST(a_request_gives_the_object_and_how_sure_that_is)
{
    static const struct {
        const char *before;
        struct logged write;
        enum certainty certainty;
        const char *path, *value;
    } cases[] = {
        {POD("", ""),
         {.verb = "patch", .request = "{'metadata':{'labels':{'a':'b'}}}"},
         CERTAIN,
         "metadata.labels.a",
         "'b'"},
        {POD("", ""),
         {.verb = "patch", .request = "{'metadata':{'uid':'other'}}"},
         CERTAIN,
         "metadata.uid",
         "'u'"},
        {POD("", BOUND),
         {.verb = "patch", .subresource = "status", .request = "{'spec':{'nodeName':'b'}}"},
         CERTAIN,
         "spec.nodeName",
         "'a'"},
        {POD("", ""),
         {.verb = "patch",
          .query = "fieldManager=m",
          .request = "{'kind':'Pod','spec':{'hostname':'h'}}"},
         GUESSED,
         "spec.hostname",
         "'h'"},
        {POD("", ""),
         {.verb = "patch", .request = "[{'op':'remove','path':'/absent'}]"},
         UNKNOWN,
         "kind",
         ""},
        {POD("", ""),
         {.verb = "create", .subresource = "binding", .request = "{'target':{'name':'b'}}"},
         CERTAIN,
         "spec.nodeName",
         "'b'"},
        {POD("", BOUND),
         {.verb = "delete"},
         CERTAIN,
         "metadata.deletionTimestamp",
         "'2025-01-01T00:00:30Z'"},
        {POD("", BOUND),
         {.verb = "delete", .query = "gracePeriodSeconds=5"},
         CERTAIN,
         "metadata.deletionGracePeriodSeconds",
         "5"},
        {POD("", "'terminationGracePeriodSeconds':30"),
         {.verb = "delete"},
         CERTAIN,
         "metadata.deletionGracePeriodSeconds",
         "0"},
        {POD("", ""),
         {.verb = "delete", .request = "{'propagationPolicy':'Foreground'}"},
         CERTAIN,
         "metadata.finalizers",
         "['foregroundDeletion']"},
    };
    ARRAY_EACH (each, cases) {
        SCOPED(audit_log_free) struct audit_log log = {.catalog = &catalog};
        add(&log, each->write);
        AUTO_FREE char *before = json_of(each->before);
        AUTO_BUFFER after = {0};
        assert_int_equal(audit_apply(&catalog, log.entries.items[0], text_of(before), &after),
                         each->certainty);
        AUTO_FREE char *expected = json_of(each->value);
        AUTO_FREE char *found = text_copy(json_get(buffer_text(&after), each->path));
        assert_string_equal(found, expected);
    }
}

TEST(a_deletecollection_chooses_by_its_selectors)
{
    static const struct {
        const char *query;
        bool selects;
        enum certainty certainty;
    } cases[] = {
        {"labelSelector=a%3Db", true, CERTAIN},
        {"labelSelector=a%3Dc", false, CERTAIN},
        {"labelSelector=a\\u0026fieldSelector=spec.nodeName%3Db", false, CERTAIN},
        {"fieldSelector=status.phase!%3DFailed", true, GUESSED},
        {"labelSelector=(", false, UNKNOWN},
    };
    AUTO_FREE char *pod = json_of(POD(",'labels':{'a':'b'}", BOUND));
    ARRAY_EACH (each, cases) {
        SCOPED(audit_log_free) struct audit_log log = {.catalog = &catalog};
        add(&log, (struct logged){.verb = "deletecollection", .query = each->query});
        enum certainty certainty = CERTAIN;
        assert_int_equal(audit_selects(log.entries.items[0], text_of(pod), &certainty),
                         each->selects);
        assert_int_equal(certainty, each->certainty);
    }
}

TEST(an_event_that_is_cut_anywhere_is_told_from_a_cut_object)
{
    AUTO_FREE char *event =
        json_of("{'kind':'Event','apiVersion':'audit.k8s.io/v1','auditID':'1'}");
    for (size_t size = 1; size < strlen(event); size++) {
        SCOPED(audit_log_free) struct audit_log log = {.catalog = &catalog};
        struct error error;
        assert_true(audit_may_own_line((struct text){event, size}));
        assert_true(audit_read_line(&log, (struct text){event, size}, &error));
        assert_int_equal(log.cut_short, 1);
    }
    assert_false(audit_may_own_line(TEXT("{\"kind\":\"Event\",\"apiVersion\":\"v1")));
    assert_false(audit_may_own_line(TEXT("{\"apiVersion\":\"v1\",\"it")));
}

TEST(a_deletion_counts_from_when_it_was_asked_for)
{
    AUTO_FREE char *pod =
        json_of(POD(",'deletionTimestamp':'1970-01-01T00:01:00Z','deletionGracePeriodSeconds':20,'"
                    "labels':{'time':'1999-01-01T00:00:00Z'}",
                    ""));
    assert_int_equal(newest_stamp(text_of(pod)), 40 * SECOND);
}

int main(void)
{
    catalog_load(&catalog, ANY_RELEASE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_may_have_changed_or_shown_an_object_is_kept),
        cmocka_unit_test(a_log_with_the_newest_first_is_turned_round_even_within_one_moment),
        cmocka_unit_test(a_change_without_an_answer_goes_after_an_answer_that_overlaps_it),
        cmocka_unit_test(a_request_gives_the_object_and_how_sure_that_is),
        cmocka_unit_test(a_deletecollection_chooses_by_its_selectors),
        cmocka_unit_test(an_event_that_is_cut_anywhere_is_told_from_a_cut_object),
        cmocka_unit_test(a_deletion_counts_from_when_it_was_asked_for)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    catalog_free(&catalog);
    return failures;
}
