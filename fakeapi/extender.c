#include "fakeapi/extender.h"

#include "fakeapi/request/status.h"

#include "fakeapi/pipeline.h"
#include "fakeapi/request/state.h"
#include <strings.h>

#define ENDPOINT(verb)                                                                             \
    {                                                                                              \
        .plural = "extender", .subresource = (verb), .full_name = "extender",                      \
        .storage = "extender", .group = ""                                                         \
    }
static const struct resource endpoints[] = {ENDPOINT("filter"), ENDPOINT("prioritize")};

/* Releases differ in the case of these keys. */
static struct text argument(struct text arguments, const char *name)
{
    JSON_MEMBERS (member, arguments)
        if (member.key.size == strlen(name) && !strncasecmp(member.key.data, name, member.key.size))
            return member.value;
    return TEXT("null");
}

static void answer(struct request *request, struct text arguments)
{
    struct text pod = argument(arguments, "pod");
    string_replace(&request->namespace, json_get_string(pod, "metadata.namespace"));
    string_replace(&request->name, json_get_string(pod, "metadata.name"));
    json_compact(&request->body, pod);
    answer_reset(request, 200);
    if (string_equal(request->endpoint->subresource, "filter"))
        json_write(&request->answer.document, "{'Nodes':%.*s,'NodeNames':%.*s}",
                   TEXT_ARG(argument(arguments, "nodes")),
                   TEXT_ARG(argument(arguments, "nodenames")));
    else
        buffer_add(&request->answer.document, "[]");
}

void extender_serve(void *context, struct http_stream *stream)
{
    struct fakeapi *api = context;
    struct text path = text_of(stream->incoming.target),
                arguments = buffer_text(&stream->incoming.body);
    bool has_token = text_skip(&path, "/") && text_skip(&path, api->subject_token.text);
    struct request *request =
        request_new(api, stream->incoming.method, has_token ? path.data : "/");
    request->stream = stream;
    request->user = has_token ? &admin_user : NULL;
    request->author = AUTHOR_SUBJECT;
    request->verb = VERB_CREATE;
    ARRAY_EACH (endpoint, endpoints)
        if (has_token && text_is(text_from(path, 1), endpoint->subresource))
            request->resource = request->endpoint = endpoint;
    struct error error;
    if (!request->endpoint) {
        status_no_route(request, true);
        request_respond(request);
        return;
    }
    request_enter(request, PHASE_ROUTE);
    if (json_validate(&arguments, &error))
        answer(request, arguments);
    else
        status_bad_request(request, "%s", error.message);
    fakeapi_admit(request);
}
