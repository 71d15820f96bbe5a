#include "common/base/encoding.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/proxy/relay.h"

#define POLL_PERIOD (10 * MILLISECOND)
/* Discovery is not repeated sooner than this. */
#define DISCOVERY_LIFE (2 * SECOND)
/* Nobody waits longer for a group after the others have answered. Its answer is still learnt. */
#define DISCOVERY_PATIENCE (3 * SECOND)

/* Asks for every group version, to learn what the cluster serves before any client has used it. */
struct discovery {
    struct proxy *proxy;
    size_t unanswered;
    nanoseconds last_answer; /* NEVER before the first */
};

void proxy_learn(struct proxy *proxy, struct text api_version, struct text document)
{
    if (json_kind(json_get(document, "resources")) == JSON_ARRAY)
        catalog_follow(&proxy->api->catalog, api_version, json_get(document, "resources"));
}

static void on_discovery(void *context, const struct api_answer *answer)
{
    struct discovery *discovery = context;
    struct text body = answer->problem ? NO_TEXT : answer->body;
    proxy_learn(discovery->proxy, json_get_word(body, "groupVersion"), body);
    if (json_get(body, "groups").size)
        catalog_follow_groups(&discovery->proxy->api->catalog, json_get(body, "groups"));
    JSON_ELEMENTS (group, json_get(body, "groups")) {
        JSON_ELEMENTS (version, json_get(group.value, "versions")) {
            AUTO_FREE char *path =
                string_format("/apis/%.*s", TEXT_ARG(json_get_word(version.value, "groupVersion")));
            discovery->unanswered++;
            api_send(discovery->proxy->client, "GET", path, NO_TEXT, on_discovery, discovery);
        }
    }
    discovery->unanswered--;
    discovery->last_answer = discovery->proxy->api->clock->now;
}

static bool is_awaited(const struct discovery *discovery)
{
    return discovery->unanswered &&
           discovery->proxy->api->clock->now - discovery->last_answer < DISCOVERY_PATIENCE;
}

/* Starts one if need be. */
static bool has_discovered(struct proxy *proxy)
{
    struct discovery *discovery = proxy->discovery;
    if (discovery) {
        nanoseconds life = DISCOVERY_LIFE + (discovery->unanswered ? DISCOVERY_PATIENCE : 0);
        if (proxy->api->clock->now - discovery->last_answer < life)
            return !is_awaited(discovery);
    } else {
        discovery = NEW(struct discovery);
        discovery->proxy = proxy;
        proxy->discovery = discovery;
    }
    discovery->unanswered++;
    discovery->last_answer = NEVER;
    api_send(proxy->client, "GET", "/apis", NO_TEXT, on_discovery, discovery);
    return false;
}

/* It needs the past, or the labels of an object that a request only names. */
static bool reads_store(const struct fault *fault)
{
    return fault->kind->lists_past || (fault->kind->class == FAULT_REQUEST && fault->labels.count);
}

bool proxy_wants_mirror(const struct proxy *proxy, const struct request *request)
{
    if (mirror_find(proxy->mirror, request->collection))
        return true;
    bool is_reading = request->verb == VERB_LIST || request->verb == VERB_WATCH;
    if (!resource_allows(request->resource, "watch") ||
        !(is_reading || (request_is_write(request) && !request->is_housekeeping)))
        return false;
    VECTOR_EACH (fault, &proxy->api->faults->all)
        if (!(*fault)->is_removed && reads_store(*fault) && fault_matches_watch(*fault, request))
            return true;
    return proxy->options.mirrors_all;
}

/* `names` are comma-separated. One that cannot be loaded counts as done. */
static bool has_loaded(struct proxy *proxy, const char *names)
{
    bool is_done = true;
    TEXT_EACH (name, text_of(names), ',') {
        const struct resource *resource =
            catalog_find_word(&proxy->api->catalog, text_cut(&name, '/'));
        if (!resource)
            continue;
        const struct mirrored *mirrored =
            mirror_find(proxy->mirror, store_collection(&proxy->api->store, resource->storage));
        is_done &=
            (mirrored ? mirrored : mirror_follow(proxy->mirror, resource))->state != MIRROR_LOADING;
    }
    return is_done;
}

static bool prepare(struct upstream *upstream, const struct fault *fault)
{
    struct proxy *proxy = (struct proxy *)upstream;
    struct error ignored;
    if (!fault_check_resources(fault, &proxy->api->catalog, &ignored) && !has_discovered(proxy))
        return false;
    if (fault->kind->recreates)
        return has_loaded(proxy, fault->deletes_pods ? "nodes,pods" : fault->kind->recreates);
    return !reads_store(fault) || has_loaded(proxy, fault->resources);
}

static void poke(struct upstream *upstream, const char *node, struct text patch)
{
    AUTO_BUFFER path = {0};
    buffer_add(&path, "/api/v1/nodes/");
    url_encode(&path, text_of(node));
    buffer_add(&path, "/status");
    api_send(((struct proxy *)upstream)->client, "PATCH", path.data, patch, NULL, NULL);
}

static void on_progress(void *context)
{
    struct proxy *proxy = context;
    struct relay *relay;
    LIST_FOREACH (relay, &proxy->waiting, link)
        timer_after(proxy->api->clock, &relay->wake, 0);
}

struct opening {
    struct proxy *proxy;
    struct timer poll;
    struct error *error;
    bool has_failed;
};

static void poll_prepared(void *context)
{
    struct opening *opening = context;
    struct proxy *proxy = opening->proxy;
    bool is_done = has_loaded(proxy, proxy->options.mirrored);
    /* No collector can resolve a reference in a version that this cluster does not serve. */
    if (proxy->options.is_for_collector)
        is_done &= proxy->discovery ? !is_awaited(proxy->discovery) : has_discovered(proxy);
    VECTOR_EACH (fault, &proxy->api->faults->all)
        is_done &= prepare(&proxy->upstream, *fault);
    if (is_done)
        loop_stop(proxy->loop);
    else
        timer_after(proxy->api->clock, &opening->poll, POLL_PERIOD);
}

static bool has_answered(struct opening *opening, const struct api_answer *answer)
{
    if (answer->problem) {
        error_set(opening->error, "cannot use the cluster at %s: %s", opening->proxy->config.server,
                  answer->problem);
        opening->has_failed = true;
        loop_stop(opening->proxy->loop);
    }
    return !answer->problem;
}

static void on_admitted(void *opening, const struct api_answer *answer)
{
    if (has_answered(opening, answer))
        poll_prepared(opening);
}

static void on_version(void *context, const struct api_answer *answer)
{
    struct opening *opening = context;
    struct proxy *proxy = opening->proxy;
    if (!has_answered(opening, answer))
        return;
    string_replace(&proxy->api->catalog.version, json_get_string(answer->body, "gitVersion"));
    /* Anyone may read the version. This shows whether the credentials are good. */
    api_send(proxy->client, "GET", "/api", NO_TEXT, on_admitted, opening);
}

static bool connect_to_cluster(struct proxy *proxy, struct error *error)
{
    if (!kubeconfig_load(proxy->options.kubeconfig, proxy->options.context, &proxy->config, error))
        return false;
    proxy->http1_config = proxy->config;
    proxy->http1_config.tls.is_http1_only = true;
    return (proxy->client =
                api_client_new(proxy->loop, &proxy->config, "kubetape/" KUBETAPE_VERSION, error)) &&
           (proxy->link = cluster_link_new(proxy->loop, &proxy->config, error)) &&
           (proxy->http1_link = cluster_link_new(proxy->loop, &proxy->http1_config, error));
}

struct proxy *proxy_new(struct fakeapi *api, struct loop *loop, struct proxy_options options,
                        struct error *error)
{
    static const struct mirror_events events = {on_progress, feeds_offer};
    struct proxy *proxy = NEW(struct proxy);
    *proxy = (struct proxy){
        .upstream = {relay_receive, relay_forward, relay_respond, prepare,
                     .poke = options.may_poke ? poke : NULL},
        .api = api,
        .loop = loop,
        .options = options,
    };
    api->upstream = &proxy->upstream;
    if (!connect_to_cluster(proxy, error)) {
        proxy_free(proxy);
        return NULL;
    }
    api_client_be_persistent(proxy->client);
    proxy->mirror = mirror_new(api, proxy->client, &events, proxy);
    return proxy;
}

bool proxy_connect(struct proxy *proxy, struct error *error)
{
    struct opening opening = {proxy, {.fire = poll_prepared, .context = &opening}, .error = error};
    api_send(proxy->client, "GET", "/version", NO_TEXT, on_version, &opening);
    loop_run(proxy->loop);
    return !opening.has_failed;
}

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    mirror_free(proxy->mirror);
    api_client_free(proxy->client);
    cluster_link_free(proxy->link);
    cluster_link_free(proxy->http1_link);
    kubeconfig_free(&proxy->config);
    proxy->api->upstream = NULL;
    free(proxy->discovery);
    free(proxy);
}

const char *proxy_server(const struct proxy *proxy)
{
    return proxy->config.server;
}

uint64_t proxy_unjudged(const struct proxy *proxy)
{
    return proxy->unjudged;
}

bool proxy_is_blind_to(const struct proxy *proxy, struct text collection)
{
    const struct mirrored *mirrored = map_get(&proxy->mirror->collections, collection);
    return mirrored && mirrored->trouble != TROUBLE_NONE;
}
