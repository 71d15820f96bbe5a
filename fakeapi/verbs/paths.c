/* The paths that are not resources: discovery, OpenAPI and health. */
#include "common/kube/names.h"
#include "fakeapi/request/state.h"
#include "fakeapi/schema/discovery.h"
#include "fakeapi/schema/openapi.h"
#include "fakeapi/verbs/rest.h"

#define AGGREGATED "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

static const char *accepted(const struct request *request)
{
    return request->is_internal ? "" : http_header(&request->stream->incoming, "accept");
}

/* `rest` is what follows "/api" or "/apis". */
static bool serve_discovery(struct request *request, struct text rest, bool is_core)
{
    const struct catalog *catalog = &request->api->catalog;
    struct buffer *out = &request->answer.document;
    if (text_skip(&rest, "/")) {
        if (is_core || name_group(rest).size)
            return discovery_write_resources(catalog, rest, out) ||
                   status_no_route(request,
                                   !is_core && !catalog_has_group(catalog, name_group(rest)));
        return discovery_write_group(catalog, rest, out) || status_no_route(request, true);
    }
    if (catalog->minor >= 30 && strstr(accepted(request), AGGREGATED)) {
        request->answer.content_type = AGGREGATED;
        discovery_write_aggregated(catalog, is_core, out);
    } else if (is_core) {
        json_write(out,
                   "{'kind':'APIVersions','versions':['v1'],'serverAddressByClientCIDRs':"
                   "[{'clientCIDR':'0.0.0.0/0','serverAddress':%s}]}",
                   request->api->address);
    } else {
        discovery_write_groups(catalog, out);
    }
    return true;
}

static bool serve_core(struct request *request, struct text rest)
{
    return serve_discovery(request, rest, true);
}

static bool serve_groups(struct request *request, struct text rest)
{
    return serve_discovery(request, rest, false);
}

static bool serve_health(struct request *request, struct text rest)
{
    if (rest.size && !text_in_list(rest, "/ping,/log,/etcd"))
        return status_no_route(request, true);
    answer_text(request, 200, "ok");
    if (!rest.size && map_get(&request->query, TEXT("verbose"))) {
        answer_text(request, 200, "[+]ping ok\n[+]log ok\n[+]etcd ok\n");
        buffer_printf(&request->answer.document, "%s check passed\n", request->path + 1);
    }
    return true;
}

static bool serve_openapi(struct request *request, struct text rest)
{
    const struct catalog *catalog = &request->api->catalog;
    struct buffer *out = &request->answer.document;
    if (!rest.size) {
        openapi_write_index(catalog, out);
        return true;
    }
    bool is_versioned = text_skip(&rest, "/api/") || text_skip(&rest, "/apis/");
    if (is_versioned && openapi_write_document(catalog, rest, out))
        return true;
    return status_no_route(request, true);
}

/* kubectl asks for this to apply a List, and is content with an empty document. */
static bool serve_old_openapi(struct request *request, UNUSED struct text rest)
{
    if (!strstr(accepted(request), "protobuf"))
        return status_unsupported(request, "OpenAPI v2; use /openapi/v3");
    request->answer.content_type = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
    return true;
}

static bool serve_version(struct request *request, struct text rest)
{
    discovery_write_version(&request->api->catalog, &request->answer.document);
    if (!rest.size)
        return true;
    return status_no_route(request, true);
}

static const struct {
    const char *path;
    bool (*serve)(struct request *request, struct text rest);
} routes[] = {
    {"/api", serve_core},
    {"/apis", serve_groups},
    {"/healthz", serve_health},
    {"/livez", serve_health},
    {"/openapi/v2", serve_old_openapi},
    {"/openapi/v3", serve_openapi},
    {"/readyz", serve_health},
    {"/version", serve_version},
};

bool rest_serve_path(struct request *request)
{
    if (!text_in_list(text_of(request->method), "GET,HEAD"))
        return status_not_allowed(request);
    answer_reset(request, 200);
    ARRAY_EACH (route, routes) {
        struct text rest = text_of(request->path);
        if (text_skip(&rest, route->path) && (!rest.size || text_starts(rest, "/")))
            return route->serve(request, rest);
    }
    if (!string_equal(request->path, "/"))
        return status_no_route(request, true);
    struct buffer *out = &request->answer.document;
    json_write(out, "{'paths':[");
    ARRAY_EACH (route, routes) {
        json_comma(out);
        json_write(out, "%s", route->path);
    }
    buffer_add(out, "]}");
    return true;
}
