#include "checks/judge.h"
#include "checks/ownership.h"
#include "checks/scheduler/fingerprint.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/state.h"
#include "tests/unit/unit.h"

/* A check that finds the ConfigMap "due" due, and "left" rightly left alone. */
static int polls;

static void poll(void *context, UNUSED bool enforces)
{
    struct check_state *state = context;
    struct fakeapi *api = state->judge->api;
    polls++;
    const struct object *due = store_find(fakeapi_store(api), "configmaps", "default/due");
    const struct object *left = store_find(fakeapi_store(api), "configmaps", "default/left");
    if (due)
        pending_note(&state->pending, due->uid, PENDING_DUE, NULL, fakeapi_clock(api)->now);
    if (left)
        pending_note(&state->pending, left->uid, PENDING_RIGHTLY, NULL, fakeapi_clock(api)->now);
}

static const struct check counting_check = {
    .name = "counting", .state_size = sizeof(struct check_state), .poll = poll, .undone = "none"};
static const struct check *const checks[] = {&counting_check, NULL};
static const struct check_set set = {.checks = checks,
                                     .collections = "configmaps",
                                     .fingerprint = ownership_fingerprint,
                                     .is_heartbeat = scheduler_is_heartbeat};

static void put(struct fakeapi *api, const char *collection, const char *name, const char *more)
{
    AUTO_FREE char *json =
        string_format("{\"kind\":\"K\",\"apiVersion\":\"v1\",\"metadata\":{"
                      "\"name\":\"%s\",\"namespace\":\"default\",\"uid\":\"%s\"%s}}",
                      name, name, more);
    struct store *store = fakeapi_store(api);
    store_put(store, store_collection(store, collection), text_of(json), true, AUTHOR_SERVER);
}

static int polls_in_a_minute(struct clock *clock)
{
    polls = 0;
    for (int i = 0; i < 60; i++)
        clock_advance(clock, clock->now + SECOND);
    return polls;
}

#define CONDITION(status, beat)                                                                    \
    "},\"status\":{\"conditions\":[{\"status\":\"" status "\",\"beat\":" beat "}]"

TEST(checks_look_only_after_a_change_that_matters_or_at_a_deadline)
{
    static const struct {
        const char *collection, *name, *more;
        int polls;
    } changes[] = {
        {"configmaps", "plain", "", 1},
        {"configmaps", "plain", ",\"generation\":2", 0},
        {"configmaps", "plain", ",\"labels\":{\"a\":\"b\"}", 1},
        {"configmaps", "plain", "},\"spec\":{\"unschedulable\":true", 1},
        {"configmaps", "plain", CONDITION("False", "1"), 1},
        {"configmaps", "plain", CONDITION("False", "2"), 0},
        {"configmaps", "plain", CONDITION("True", "3"), 1},
        {"secrets", "other", "", 0},
        {"configmaps", "plain", ",\"ownerReferences\":[{\"uid\":\"o\"}]", 1},
        {"configmaps", "left", "", 1},
        {"configmaps", "left", ",\"generation\":2", 1},
        {"configmaps", "due", "", 1 + 15}, /* it is overdue after 45 s, and never fails */
    };
    struct clock clock = {0};
    struct fakeapi *api = fakeapi_new(&clock, (struct fakeapi_options){.history = 100});
    struct judge *judge = judge_new(api, &set, JUDGE_DEFAULTS);
    judge_begin(judge);
    assert_int_equal(polls_in_a_minute(&clock), 1);
    assert_int_equal(polls_in_a_minute(&clock), 0);
    ARRAY_EACH (change, changes) {
        put(api, change->collection, change->name, change->more);
        assert_int_equal(polls_in_a_minute(&clock), change->polls);
    }
    judge_free(judge);
    fakeapi_free(api);
    clock_free(&clock);
}

TEST(a_seen_version_lets_old_objects_go_and_keeps_its_first_showing)
{
    struct clock clock = {0};
    struct fakeapi *api = fakeapi_new(&clock, (struct fakeapi_options){.history = 1});
    struct judge *judge = judge_new(api, &set, JUDGE_DEFAULTS);
    struct request *watch = request_new(api, "GET", "/api/v1/configmaps?watch=1");
    request_route(watch);
    watch->author = AUTHOR_SUBJECT;
    static const char *const changes[] = {"", ",\"generation\":2", ",\"generation\":3",
                                          ",\"ownerReferences\":[{\"uid\":\"o\"}]"};
    SCOPED(object_list_free) object_list shown = {0};
    ARRAY_EACH (change, changes) {
        clock_advance(&clock, clock.now + SECOND);
        put(api, "configmaps", "plain", *change);
        struct object *object = store_find(fakeapi_store(api), "configmaps", "default/plain");
        object_list_add(&shown, object);
        FAKEAPI_NOTIFY(api, on_shown, watch, CHANGE_MODIFIED, object);
    }
    const struct seen_object *known = view_of(&judge->view, "configmaps", "default/plain");
    assert_int_equal(known->history.count, 2);
    const struct seen_version *first = seen_object_first(known);
    assert_int_equal(first->time, SECOND);
    assert_int_equal(first->revision, shown.items[0]->revision);
    assert_ptr_equal(first->object, shown.items[2]);
    assert_int_equal(shown.items[1]->references, 1);
    request_free(watch);
    judge_free(judge);
    fakeapi_free(api);
    clock_free(&clock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checks_look_only_after_a_change_that_matters_or_at_a_deadline),
        cmocka_unit_test(a_seen_version_lets_old_objects_go_and_keeps_its_first_showing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
