/* Calls to webhooks, through a transport that has no sockets. */
#include "common/base/random.h"
#include "common/json/tree.h"
#include "fakeapi/load.h"
#include "fakeapi/webhooks/transport.h"
#include "tests/unit/client.h"
#include "tests/unit/unit.h"

#define MAPS "/api/v1/namespaces/default/configmaps?dryRun=All"
#define BELLS "/apis/example.com/v2/bells"

struct world {
    struct clock clock;
    struct fakeapi *api;
    webhook_mappings mappings;
    struct webhook_transport transport;
    struct http_stream *call; /* that has not been answered, or NULL */
    bool meddles;             /* each call takes a second, and changes the ConfigMap "m" */
    struct address called;    /* by the last */
};

static struct http_stream *post(void *context, const struct webhook_destination *destination,
                                UNUSED const char *target, UNUSED struct error *error)
{
    struct world *world = context;
    assert_null(world->call);
    world->called = destination->address;
    world->call = NEW(struct http_stream);
    return world->call;
}

static void load(struct world *world, tree *taken)
{
    AUTO_TREE *object = taken;
    AUTO_BUFFER json = {0};
    struct error error;
    tree_print(&json, object);
    /* As a tape's events do, it passes validation by. */
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(world->api), text_of(tree_string(object, "kind")));
    struct store *store = fakeapi_store(world->api);
    assert_true(load_namespace(world->api, "default", &error));
    store_put(store, store_collection(store, resource->storage), buffer_text(&json), true,
              AUTHOR_SERVER);
}

static void load_map(struct world *world)
{
    load(world, tree_format("{'kind':'ConfigMap','apiVersion':'v1','metadata':{'name':'m','"
                            "namespace':'default'}}"));
}

static void open_world(struct world *world)
{
    *world =
        (struct world){.transport = {.post = post, .context = world, .mappings = &world->mappings}};
    world->api = fakeapi_new(
        &world->clock,
        (struct fakeapi_options){.minor = ANY_RELEASE, .usual_minor = ANY_RELEASE, .history = 100});
    webhooks_use(world->api, &world->transport);
}

static void close_world(struct world *world)
{
    fakeapi_free(world->api);
    webhook_mappings_free(&world->mappings);
    clock_free(&world->clock);
}

static void configure(struct world *world, const char *url)
{
    load(world,
         tree_format("{'kind':'MutatingWebhookConfiguration','apiVersion':"
                     "'admissionregistration.k8s.io/v1','metadata':{'name':'c'},'webhooks':"
                     "[{'name':'m','failurePolicy':'Fail','sideEffects':'None','clientConfig':"
                     "{'url':%s},'rules':[{'operations':['*'],'apiGroups':[''],"
                     "'apiVersions':['*'],'resources':['*']}]}]}",
                     url));
}

/* Answers each call with `reply`, and returns the code of the answer. */
static int ask(struct world *world, struct text method, const char *target, const char *body,
               struct text reply)
{
    enum { MOST_TURNS = 100 };
    struct http_stream *stream = client_prepare(world->api, method, text_of(target));
    buffer_add(&stream->incoming.body, body);
    fakeapi_serve(world->api, stream);
    for (int turn = 0; turn < MOST_TURNS && !stream->outgoing.status; turn++) {
        struct http_stream *call = world->call;
        world->call = NULL;
        if (call && world->meddles) {
            load_map(world);
            clock_advance(&world->clock, world->clock.now + SECOND);
        }
        if (call) {
            call->incoming = (struct http_message){.status = 200, .is_complete = true};
            buffer_append(&call->incoming.body, reply);
            if (!call->is_aborted)
                call->on_input(call->owner);
            http_stream_close(call, NULL);
        }
        clock_advance(&world->clock, world->clock.now + MILLISECOND);
    }
    struct text answer = buffer_text(&stream->outgoing.body);
    struct error error;
    assert_true(json_validate(&answer, &error));
    int code = stream->outgoing.status;
    http_stream_close(stream, NULL);
    return code;
}

TEST(only_loopback_and_the_hosts_that_the_user_names_are_called)
{
    static const struct {
        const char *url, *host; /* NULL if there must be no call */
    } examples[] = {
        {"https://127.0.0.1:9443/a", "127.0.0.1"},
        {"https://127.8.9.1", "127.8.9.1"},
        {"https://[::1]:9443/", "::1"},
        {"https://localhost/", "localhost"},
        {"https://NAMED.example/", "NAMED.example"},
        {"https://moved.example:8443/", "elsewhere.example"},
        {"https://moved.example/", NULL},
        {"https://sub.named.example/", NULL},
        {"https://192.0.2.1/", NULL},
        {"https://[2001:db8::1]/", NULL},
        {"https://127.0.0.1.example/", NULL},
        {"https://localhost.example/", NULL},
        {"https://127.0.0.1@other.example/", NULL},
        {"https://127.0.0.1:443@other.example/", NULL},
        {"https://other.example#@127.0.0.1/", NULL},
        {"https://:443/", NULL},
        {"http://127.0.0.1/", NULL},
    };
    struct world world;
    struct error error;
    open_world(&world);
    assert_true(webhook_mappings_add(&world.mappings, "named.example", &error));
    assert_true(
        webhook_mappings_add(&world.mappings, "moved.example:8443=elsewhere.example:1", &error));
    ARRAY_EACH (example, examples) {
        world.called = (struct address){0};
        configure(&world, example->url);
        int code = ask(&world, TEXT("POST"), MAPS, "{\"metadata\":{\"name\":\"m\"}}",
                       TEXT("{\"response\":{\"allowed\":true}}"));
        assert_string_equal(world.called.host, example->host ? example->host : "");
        assert_int_equal(code, example->host ? 201 : 500);
    }
    close_world(&world);
}

TEST(a_write_whose_object_keeps_changing_times_out)
{
    struct world world;
    open_world(&world);
    configure(&world, "https://localhost");
    load_map(&world);
    world.meddles = true;
    assert_int_equal(ask(&world, TEXT("DELETE"), "/api/v1/namespaces/default/configmaps/m", "",
                         TEXT("{\"response\":{\"allowed\":true}}")),
                     504);
    assert_int_equal(world.clock.now / SECOND, 34);
    assert_non_null(store_find(fakeapi_store(world.api), "configmaps", "default/m"));
    close_world(&world);
}

/* Replaces one value somewhere inside the tree. */
static void spoil(tree *node, uint64_t *random)
{
    static const char *const oddities[] = {
        "null", "true", "-1", "1e99", "\"\"", "\"\\r\\n\\u0000\"", "[]", "[null]", "{}",
        "{\"a\":1}",
        /* Patches that remove the metadata, replace the whole object, and give it another name. */
        "\"W3sib3AiOiJyZW1vdmUiLCJwYXRoIjoiL21ldGFkYXRhIn1d\"",
        "\"W3sib3AiOiJyZXBsYWNlIiwicGF0aCI6IiIsInZhbHVlIjpudWxsfV0=\"",
        "\"W3sib3AiOiJhZGQiLCJwYXRoIjoiL21ldGFkYXRhL25hbWUiLCJ2YWx1ZSI6Ii8ifV0=\""};
    bool is_object = tree_is_object(node);
    size_t count = is_object ? tree_member_count(node) : tree_length(node);
    if (!count)
        return;
    size_t index = random_next(random) % count, seen = 0;
    const char *name = NULL;
    if (is_object) {
        TREE_MEMBERS (key, value, node) {
            name = seen++ == index ? key : name;
        }
    }
    tree *child = is_object ? tree_member(node, name) : tree_element(node, index);
    bool has_parts = tree_is_object(child) ? tree_member_count(child) > 0 : tree_length(child) > 0;
    if (has_parts && random_next(random) % 5) {
        spoil(child, random);
        return;
    }
    tree *odd = tree_parse(text_of(oddities[random_next(random) % COUNT(oddities)]));
    if (is_object)
        tree_put(node, name, odd);
    else
        tree_put_element(node, index, odd);
}

TEST(any_reply_gets_the_client_an_answer)
{
    enum { ROUNDS = 1500 };
    static const struct {
        const char *method, *target, *body, *reply;
    } requests[] = {
        {"POST", MAPS, "{\"metadata\":{\"name\":\"m\"}}",
         "{\"response\":{\"allowed\":true,\"warnings\":[\"w\"],\"patch\":\"W10=\",\"status\":"
         "{\"code\":409,\"message\":\"m\",\"details\":{\"causes\":[{\"field\":\"f\"}]}}}}"},
        {"GET", BELLS, "",
         "{\"response\":{\"result\":{\"status\":\"Success\"},\"convertedObjects\":[{\"apiVersion\":"
         "\"example.com/"
         "v2\",\"kind\":\"Bell\",\"metadata\":{\"name\":\"b\",\"labels\":{\"a\":\"b\"},"
         "\"annotations\":{\"a\":\"b\"}},\"spec\":{\"a\":[1]}}]}}"}};
    struct world world;
    open_world(&world);
    configure(&world, "https://localhost");
    load(&world,
         tree_format(
             "{'kind':'CustomResourceDefinition','apiVersion':'apiextensions.k8s.io/v1',"
             "'metadata':{'name':'bells.example.com'},'spec':{'group':'example.com','scope':'"
             "Cluster',"
             "'names':{'plural':'bells','singular':'bell','kind':'Bell'},'versions':[{'name':'v1','"
             "served':true,"
             "'storage':true},{'name':'v2','served':true}],'conversion':{'strategy':'Webhook',"
             "'webhook':{'clientConfig':{'url':'https://localhost'}}}}}"));
    load(&world,
         tree_format("{'kind':'Bell','apiVersion':'example.com/v1','metadata':{'name':'b'}}"));
    uint64_t random = 1;
    ARRAY_EACH (request, requests) {
        int successes = 0;
        for (int round = 0; round < ROUNDS; round++) {
            AUTO_TREE *reply = tree_parse(text_of(request->reply));
            AUTO_BUFFER json = {0};
            spoil(reply, &random);
            spoil(reply, &random);
            tree_print(&json, reply);
            int code = ask(&world, text_of(request->method), request->target, request->body,
                           buffer_text(&json));
            assert_true(code / 100 == 2 || code >= 400);
            successes += code / 100 == 2;
        }
        assert_in_range(successes, 1, ROUNDS - 1);
    }
    close_world(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_loopback_and_the_hosts_that_the_user_names_are_called),
        cmocka_unit_test(a_write_whose_object_keeps_changing_times_out),
        cmocka_unit_test(any_reply_gets_the_client_an_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
