/* Under any legal plan of faults, a client that lists and watches ends with the store's state. */
#include "common/base/random.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/load.h"
#include "tests/unit/client.h"
#include "tests/unit/unit.h"

#define TICK (10 * MILLISECOND)
enum { PLANS = 150, BUSY_TICKS = 300, QUIET_TICKS = 1000, NAMES = 6 };

/* Follows one collection as client-go's reflector does. */
struct follower {
    const char *plural;
    const char *colour; /* the label that it selects, or NULL */
    bool streams_lists;

    struct map versions; /* its view: each name's resourceVersion */
    struct map arriving; /* the same, of a list that is not whole yet */
    char *version;       /* to go on from */
    char *next_page;
    bool must_list, has_expired;
    struct http_stream *stream;
    struct buffer received;
};

struct world {
    struct clock clock;
    struct fakeapi *api;
    uint64_t random;
    struct follower followers[4];
};

static int below(struct world *world, int limit)
{
    return (int)(random_next(&world->random) % (uint64_t)limit);
}

static void remember(struct map *versions, struct text object)
{
    free(map_put(versions, json_get_word(object, "metadata.name"),
                 json_get_string(object, "metadata.resourceVersion")));
}

static void finish_list(struct follower *follower, struct text holder)
{
    map_clear(&follower->versions, free);
    follower->versions = follower->arriving;
    follower->arriving = (struct map){0};
    follower->must_list = follower->has_expired = false;
    string_replace(&follower->version, json_get_string(holder, "metadata.resourceVersion"));
}

static void ask(struct fakeapi *api, struct follower *follower)
{
    AUTO_BUFFER target = {0};
    buffer_printf(&target, "/api/v1/%s?", follower->plural);
    if (follower->colour)
        buffer_printf(&target, "labelSelector=colour%%3D%s&", follower->colour);
    if (!follower->next_page)
        map_clear(&follower->arriving, free);
    if (!follower->must_list)
        buffer_printf(&target, "watch=1&allowWatchBookmarks=true&resourceVersion=%s",
                      follower->version);
    else if (follower->streams_lists)
        buffer_add(&target, "watch=1&allowWatchBookmarks=true&sendInitialEvents=true&"
                            "resourceVersionMatch=NotOlderThan");
    else if (follower->next_page)
        buffer_printf(&target, "limit=2&continue=%s", follower->next_page);
    else
        buffer_add(&target, follower->has_expired ? "limit=2" : "resourceVersion=0");
    string_replace(&follower->next_page, NULL);
    follower->stream = client_prepare(api, TEXT("GET"), buffer_text(&target));
    fakeapi_serve(api, follower->stream);
}

static void take_page(struct follower *follower, struct text list)
{
    JSON_ELEMENTS (item, json_get(list, "items"))
        remember(&follower->arriving, item.value);
    if (json_get_word(list, "metadata.continue").size)
        follower->next_page = json_get_string(list, "metadata.continue");
    else
        finish_list(follower, list);
}

static void take_event(struct follower *follower, struct text event)
{
    struct text type = json_get_word(event, "type"), object = json_get(event, "object");
    if (text_is(type, "ERROR")) {
        follower->must_list = follower->has_expired = true;
    } else if (follower->must_list) {
        if (!text_is(type, "BOOKMARK"))
            remember(&follower->arriving, object);
        else if (text_contains(object, "k8s.io/initial-events-end"))
            finish_list(follower, object);
    } else {
        if (text_is(type, "DELETED"))
            free(map_remove(&follower->versions, json_get_word(object, "metadata.name")));
        else if (!text_is(type, "BOOKMARK"))
            remember(&follower->versions, object);
        string_replace(&follower->version, json_get_string(object, "metadata.resourceVersion"));
    }
}

static void hang_up(struct follower *follower)
{
    if (follower->stream)
        http_stream_close(follower->stream, NULL);
    follower->stream = NULL;
    buffer_free(&follower->received);
}

static void follow(struct fakeapi *api, struct follower *follower)
{
    if (!follower->stream)
        ask(api, follower);
    struct http_stream *stream = follower->stream;
    client_read(stream, &follower->received);
    bool has_ended = stream->outgoing.is_complete && !stream->outgoing.body.size;
    struct text rest = buffer_text(&follower->received);
    if (stream->outgoing.status != 200) {
        if (stream->outgoing.status == 410)
            follower->must_list = follower->has_expired = true;
    } else if (strstr(stream->incoming.target, "watch=1")) {
        while (text_contains(rest, "\n"))
            take_event(follower, text_cut(&rest, '\n'));
        buffer_consume(&follower->received, follower->received.size - rest.size);
    } else if (has_ended) {
        take_page(follower, text_trim(rest));
    }
    if (has_ended || stream->is_aborted)
        hang_up(follower);
}

static bool sees_the_truth(struct fakeapi *api, const struct follower *follower)
{
    SCOPED(object_list_free)
    object_list truth = store_list(store_collection(fakeapi_store(api), follower->plural));
    size_t count = 0;
    VECTOR_EACH (object, &truth) {
        if (follower->colour &&
            !text_is(json_get_word((*object)->labels, "colour"), follower->colour))
            continue;
        const char *seen = map_get(&follower->versions, text_of((*object)->name));
        if (!seen || strtoll(seen, NULL, 10) != (*object)->revision)
            return false;
        count++;
    }
    return count == follower->versions.count;
}

/* Creates, changes or deletes a pod or a node. */
static void write_something(struct world *world)
{
    bool is_pod = below(world, 2);
    AUTO_FREE char *name = string_format("n%d", below(world, NAMES));
    AUTO_FREE char *key = string_format("%s%s", is_pod ? "default/" : "", name);
    const char *plural = is_pod ? "pods" : "nodes";
    bool exists = store_find(fakeapi_store(world->api), plural, key);
    bool deletes = exists && !below(world, 3);
    AUTO_BUFFER body = {0};
    if (!deletes)
        buffer_printf(&body,
                      "{\"metadata\":{\"name\":\"%s\",\"labels\":{\"colour\":\"%s\","
                      "\"number\":\"%d\"}},\"spec\":{%s}}",
                      name, below(world, 2) ? "red" : "blue", below(world, 1000),
                      is_pod ? "\"containers\":[{\"name\":\"c\",\"image\":\"i\"}]" : "");
    struct own_call call = {
        .author = AUTHOR_SCENARIO,
        .method = deletes ? "DELETE" : (exists ? "PATCH" : "POST"),
        .resource = catalog_find(fakeapi_catalog(world->api), TEXT("v1"), text_of(plural)),
        .namespace = is_pod ? "default" : NULL,
        .name = exists ? name : NULL,
        .body = buffer_text(&body),
    };
    struct error error;
    if (!fakeapi_call(world->api, call, &error))
        assert_string_equal(error.message, "");
}

static void add_fault(struct world *world, const char *text)
{
    struct error error = {""};
    struct fault *fault = fault_parse(text, &error);
    assert_string_equal(error.message, "");
    faults_add(fakeapi_faults(world->api), fault);
}

/* Of the legal kinds it leaves out `restart`, which needs a process, and `scope-error`, which
 * touches no list or watch. */
static void add_legal_fault(struct world *world, struct buffer *plan)
{
    static const struct {
        const char *words, *span;
        bool is_action;
    } kinds[] = {
        {"hold", NULL, false},
        {"delay", "by", false},
        {"reorder", "window", false},
        {"gap", NULL, false},
        {"disconnect", NULL, false},
        {"stale-list", "behind", false},
        {"status code=500", NULL, false},
        {"status code=410", NULL, false},
        {"latency", "by", false},
        {"pause", NULL, false},
        {"reset", NULL, false},
        {"recreate-node pods=delete", "down", true},
        {"recreate-pod", "down", true},
    };
    static const char *const aims[] = {
        "",         "", " resource=pods", " resource=nodes", " namespace=default", " chance=0.5",
        " count=2",
    };
    int kind = below(world, COUNT(kinds));
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s at=%dms", kinds[kind].words, below(world, 2500));
    if (kinds[kind].span)
        buffer_printf(&text, " %s=%dms", kinds[kind].span, 1 + below(world, 800));
    if (!kinds[kind].is_action)
        buffer_printf(&text, " for=%dms%s", 1 + below(world, 900), aims[below(world, COUNT(aims))]);
    if (!below(world, 4))
        buffer_printf(&text, " every=%dms", 1000 + below(world, 500));
    buffer_printf(plan, "%s\n", buffer_string(&text));
    add_fault(world, buffer_string(&text));
}

static void tick(struct world *world)
{
    clock_advance(&world->clock, world->clock.now + TICK);
    ARRAY_EACH (follower, world->followers)
        follow(world->api, follower);
}

/* `extra` is one more fault, or NULL. */
static bool converges(uint64_t seed, const char *extra, struct buffer *plan)
{
    struct world world = {
        .random = seed,
        .followers = {{.plural = "pods", .must_list = true},
                      {.plural = "pods", .must_list = true, .colour = "red", .streams_lists = true},
                      {.plural = "nodes", .must_list = true, .colour = "red"},
                      {.plural = "nodes", .must_list = true, .streams_lists = true}},
    };
    /* A short history makes held watches and slow pages expire. */
    size_t history = below(&world, 2) ? 8 : 10000;
    world.api =
        fakeapi_new(&world.clock, (struct fakeapi_options){.history = history, .seed = seed});
    load_bootstrap(world.api);
    for (int count = 1 + below(&world, 6); count; count--)
        add_legal_fault(&world, plan);
    if (extra)
        add_fault(&world, extra);
    faults_follow_real_time(fakeapi_faults(world.api), 0);

    /* Writing stops at some moment while faults act, so that no later write hides a lost one. */
    int last_write = BUSY_TICKS / 3 + below(&world, 2 * BUSY_TICKS / 3);
    for (int count = 0; count < BUSY_TICKS; count++) {
        if (count < last_write && !below(&world, 3))
            write_something(&world);
        tick(&world);
    }
    faults_wind_down(fakeapi_faults(world.api));
    for (int count = 0; count < QUIET_TICKS; count++)
        tick(&world);

    bool has_converged = true;
    ARRAY_EACH (follower, world.followers) {
        has_converged &= !follower->must_list && sees_the_truth(world.api, follower);
        hang_up(follower);
        map_clear(&follower->versions, free);
        map_clear(&follower->arriving, free);
        free(follower->version);
        free(follower->next_page);
    }
    fakeapi_free(world.api);
    clock_free(&world.clock);
    return has_converged;
}

TEST(a_client_ends_with_the_truth_under_legal_faults)
{
    for (uint64_t seed = 1; seed <= *(uint64_t *)*state; seed++) {
        AUTO_BUFFER plan = {0};
        if (!converges(seed, NULL, &plan)) {
            print_error("seed %d:\n%s", (int)seed, buffer_string(&plan));
            assert_true(false);
        }
    }
}

TEST(but_not_when_events_are_dropped)
{
    int misled = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        AUTO_BUFFER plan = {0};
        misled += !converges(seed, "drop chance=0.3", &plan);
    }
    assert_in_range(misled, 5, 10);
}

/* An argument gives the number of plans. */
int main(int count, char **arguments)
{
    uint64_t plans = count > 1 ? strtoull(arguments[1], NULL, 10) : PLANS;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_client_ends_with_the_truth_under_legal_faults, &plans),
        cmocka_unit_test(but_not_when_events_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
