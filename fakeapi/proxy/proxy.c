#include "fakeapi/proxy/proxy.h"

#include "common/base/encoding.h"
#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/proxy/coverage.h"
#include "fakeapi/proxy/discovery.h"
#include "fakeapi/proxy/feed.h"
#include "fakeapi/proxy/forward.h"
#include "fakeapi/proxy/mirror.h"

#define POLL_PERIOD (10 * MILLISECOND)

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
    if (!fault_check_resources(fault, &proxy->api->catalog, &ignored) && !discovery_refresh(proxy))
        return false;
    if (fault->kind->recreates)
        return has_loaded(proxy, fault->deletes_pods ? "nodes,pods" : fault->kind->recreates);
    return !fault_reads_store(fault) || has_loaded(proxy, fault->resources);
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
        is_done &= discovery_ensure(proxy);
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
        .upstream = {.receive = relay_receive,
                     .forward = relay_forward,
                     .respond = relay_respond,
                     .prepare = prepare,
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

void proxy_listen(struct fakeapi *api, const struct proxy_listener *listener, void *context)
{
    coverage_listen(((struct proxy *)api->upstream)->mirror, listener, context);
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
