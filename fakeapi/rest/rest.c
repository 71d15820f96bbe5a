/* Sends a request to its verb, and answers the paths that are not resources. */
#include "fakeapi/rest/rest.h"

#include "common/kube/names.h"
#include "fakeapi/api/discovery.h"
#include "fakeapi/fakeapi.h"

static bool serve_discovery(struct request *request)
{
    const struct catalog *catalog = &request->api->catalog;
    struct buffer *out = &request->answer.document;
    struct text path = text_of(request->path);
    request->answer.code = 200;
    if (text_is(path, "/version"))
        discovery_write_version(catalog, out);
    else if (text_is(path, "/apis"))
        discovery_write_groups(catalog, out);
    else if (text_is(path, "/api"))
        json_write(out,
                   "{'kind':'APIVersions','versions':['v1'],'serverAddressByClientCIDRs':"
                   "[{'clientCIDR':'0.0.0.0/0','serverAddress':%s}]}",
                   request->api->address);
    else if (text_is(path, "/"))
        json_write(out, "{'paths':['/api','/apis','/healthz','/livez','/readyz','/version']}");
    else if (text_skip(&path, "/api/"))
        return discovery_write_resources(catalog, path, out) || status_no_route(request, false);
    else if (!text_skip(&path, "/apis/"))
        return status_no_route(request, true);
    else if (!name_group(path).size)
        return discovery_write_group(catalog, path, out) || status_no_route(request, true);
    else
        return discovery_write_resources(catalog, path, out) ||
               status_no_route(request, !catalog_has_group(catalog, name_group(path)));
    return true;
}

static bool serve_path(struct request *request)
{
    if (!text_in_list(text_of(request->method), "GET,HEAD"))
        return status_not_allowed(request);
    if (!text_in_list(text_of(request->path), "/healthz,/livez,/readyz"))
        return serve_discovery(request);
    answer_text(request, 200, "ok");
    return true;
}

/* Whoever has the token may do anything. */
static bool review_access(struct request *request)
{
    AUTO_TREE *review = rest_read_body(request);
    if (!review)
        return false;
    tree_set(review, "status", tree_format("{'allowed':true}"));
    answer_reset(request, 201);
    tree_print(&request->answer.document, review);
    return true;
}

bool rest_execute(struct request *request)
{
    static const struct {
        const char *verb;
        bool (*serve)(struct request *request);
    } verbs[] = {
        {"get", rest_get},       {"list", rest_list},
        {"watch", rest_watch},   {"create", rest_create},
        {"update", rest_update}, {"patch", rest_patch},
        {"delete", rest_delete}, {"deletecollection", rest_delete_collection},
    };
    const struct resource *endpoint = request->endpoint;
    if (!endpoint)
        return serve_path(request);
    if (string_equal(endpoint->kind, "Binding") && endpoint->type)
        return rest_bind(request);
    if (text_ends(text_of(endpoint->kind), "SubjectAccessReview") && endpoint->type)
        return review_access(request);
    if (*endpoint->subresource ? !text_in_list(text_of(endpoint->subresource), "status,finalize")
                               : !resource_allows(endpoint, "get")) {
        AUTO_FREE char *what = string_format(
            "%s%s%s", endpoint->plural, *endpoint->subresource ? "/" : "", endpoint->subresource);
        return status_unsupported(request, what);
    }
    ARRAY_EACH (row, verbs)
        if (request_is(request, row->verb))
            return row->serve(request);
    return status_not_allowed(request);
}
