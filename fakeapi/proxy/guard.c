#include "fakeapi/proxy/guard.h"

#include "common/base/encoding.h"
#include "fakeapi/request/status.h"

static bool is_changing(const struct request *request)
{
    const struct http_message *message = &request->stream->incoming;
    const struct resource *resource = request->resource;
    AUTO_BUFFER path = {0};
    /* exec and its like can start with GET, and what is behind a proxy may change at a GET. */
    if (*http_header(message, "upgrade") && request->verb != VERB_WATCH)
        return true;
    if (resource && request->endpoint != resource)
        return request_is_write(request) || !text_in_list(text_of(request->method), "GET,HEAD") ||
               text_in_list(text_of(request->endpoint->subresource),
                            "exec,attach,portforward,proxy");
    if (!url_decode(&path, text_of(request->path), false) ||
        (!request->relay->is_understood && text_contains(buffer_text(&path), "/proxy")))
        return true;
    /* Asking who one is, or what one may do, stores nothing. */
    return !text_in_list(text_of(request->method), "GET,HEAD") &&
           !(resource && request->verb == VERB_CREATE &&
             text_in_list(text_of(resource->group), "authentication.k8s.io,authorization.k8s.io"));
}

static bool asks_to_impersonate(const struct http_message *message)
{
    VECTOR_EACH (header, &message->headers)
        if (text_starts(text_of(header->name), "impersonate-"))
            return true;
    return false;
}

/* A gateway may resolve these, and so reach what we did not take the path for. */
static bool has_dot_segment(const struct request *request)
{
    AUTO_BUFFER path = {0};
    url_decode(&path, text_of(request->path), false);
    TEXT_EACH (segment, buffer_text(&path), '/')
        if (text_is(segment, ".") || text_is(segment, ".."))
            return true;
    return false;
}

bool guard_allows(struct relay *relay)
{
    struct request *request = relay->request;
    struct proxy *proxy = relay->proxy;
    const struct http_message *message = &request->stream->incoming;
    if (request->target[0] != '/')
        return status_bad_request(request, "the request's target is not a path");
    if ((proxy->options.is_read_only || *proxy->config.prefix) && has_dot_segment(request))
        return status_bad_request(request, "kubetape proxy passes on no path with \".\" or \"..\"");
    if (message->is_oversize)
        return status_too_large(request);
    /* Its headers would outrank ours, and so widen what the kubeconfig has narrowed. */
    if (proxy->config.impersonation.headers.count && asks_to_impersonate(message))
        return status_fail(request, 403, "Forbidden",
                           "the kubeconfig of kubetape proxy already impersonates a user");
    if (!proxy->options.is_read_only || !is_changing(request))
        return true;
    proxy->unjudged += relay_is_judged(relay);
    return status_fail(request, 403, "Forbidden", "kubetape proxy is running with --read-only");
}
