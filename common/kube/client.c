#include "common/kube/client.h"

#include "common/file.h"
#include "common/net/client.h"

/* An apiserver gives up on a request after a minute. Our watches ask to end within ten. */
#define REQUEST_PATIENCE (75 * SECOND)
#define WATCH_PATIENCE (11 * MINUTE)

struct api_client {
    struct clock *clock;
    const struct kubeconfig *config;
    const char *agent;
    struct tls_context *tls;
    struct http_client *http;
    struct buffer authorization;
    bool is_closing;
};

struct api_call {
    struct api_client *client;
    struct http_stream *stream;
    struct timer silence;
    api_on_event *on_event;
    api_on_answer *on_answer;
    void *context;
    size_t searched; /* of the body, for the end of a line */
    bool is_delivering, is_cancelled;
};

static bool refresh_token(struct api_client *client, struct error *error)
{
    const struct kubeconfig *config = client->config;
    AUTO_BUFFER from_file = {0};
    if (config->token_file && !file_read(config->token_file, &from_file, error))
        return false;
    struct text token =
        text_trim(from_file.size ? buffer_text(&from_file) : text_of(config->token));
    buffer_truncate(&client->authorization, 0);
    if (token.size)
        buffer_printf(&client->authorization, "Bearer %.*s", TEXT_ARG(token));
    return true;
}

struct api_client *api_client_new(struct loop *loop, const struct kubeconfig *config,
                                  const char *agent, struct error *error)
{
    struct api_client *client = NEW(struct api_client);
    *client = (struct api_client){.clock = loop_clock(loop), .config = config, .agent = agent};
    if (!refresh_token(client, error) ||
        (config->uses_tls && !(client->tls = tls_client_new(&config->tls, error)))) {
        api_client_free(client);
        return NULL;
    }
    client->http = http_client_new(loop, &config->address, client->tls);
    return client;
}

void api_client_free(struct api_client *client)
{
    if (!client)
        return;
    client->is_closing = true;
    http_client_free(client->http);
    tls_context_free(client->tls);
    buffer_free(&client->authorization);
    free(client);
}

struct clock *api_client_clock(struct api_client *client)
{
    return client->clock;
}

static void free_call(struct api_call *call)
{
    timer_stop(call->client->clock, &call->silence);
    free(call);
}

void api_cancel(struct api_call *call)
{
    if (!call)
        return;
    http_abort(call->stream);
    call->is_cancelled = true;
    if (!call->is_delivering)
        free_call(call);
}

/* Frees the call first, so that the callback may start another in its place. */
static void conclude(struct api_call *call, struct api_answer answer)
{
    AUTO_BUFFER problem = {0};
    if (!answer.problem && answer.code / 100 != 2) {
        buffer_printf(&problem, "%d ", answer.code);
        struct text message = json_get(answer.body, "message");
        json_unquote(&problem, message.size ? message : TEXT("\"with no explanation\""));
        answer.problem = problem.data;
    }
    struct api_call ended = *call;
    free_call(call);
    if (ended.on_answer && !ended.client->is_closing)
        ended.on_answer(ended.context, &answer);
}

static void break_off(struct api_call *call, struct api_answer answer)
{
    http_abort(call->stream);
    conclude(call, answer);
}

static void on_silence(void *context)
{
    break_off(context, (struct api_answer){.problem = "the server stopped answering"});
}

static void on_close(void *owner, const char *failure)
{
    struct api_call *call = owner;
    const struct http_message *response = &call->stream->incoming;
    struct api_answer answer = {.code = failure ? 0 : response->status,
                                .body = buffer_text(&response->body),
                                .problem = failure};
    struct error ignored;
    if (failure || !json_validate(&answer.body, &ignored))
        answer.body = NO_TEXT;
    if (answer.code / 100 == 2 && !answer.body.size && !call->on_event)
        answer.problem = "the answer is not JSON; is this a Kubernetes apiserver?";
    int64_t seconds;
    if (text_to_integer(text_of(http_header(response, "retry-after")), &seconds))
        answer.retry_after = MAX(MIN(seconds, 600), 0) * SECOND;
    conclude(call, answer);
}

/* Returns false once the call is gone. */
static bool deliver(struct api_call *call, struct text line)
{
    struct error ignored;
    if (!json_validate(&line, &ignored)) {
        break_off(call, (struct api_answer){.problem = "a watch event is not JSON"});
        return false;
    }
    struct text type = json_get_word(line, "type"), object = json_get(line, "object");
    if (text_is(type, "ERROR")) {
        int code = (int)json_get_integer(object, "code", 500);
        break_off(call, (struct api_answer){.code = code, .body = object});
        return false;
    }
    call->is_delivering = true;
    call->on_event(call->context, type, object);
    call->is_delivering = false;
    if (!call->is_cancelled)
        return true;
    free_call(call);
    return false;
}

static void on_input(void *owner)
{
    struct api_call *call = owner;
    timer_after(call->client->clock, &call->silence,
                call->on_event ? WATCH_PATIENCE : REQUEST_PATIENCE);
    struct buffer *body = &call->stream->incoming.body;
    if (!call->on_event || call->stream->incoming.status != 200)
        return;
    for (const char *end;
         (end = memchr(buffer_string(body) + call->searched, '\n', body->size - call->searched));) {
        struct text line = {body->data, (size_t)(end - body->data)};
        if (text_trim(line).size && !deliver(call, line))
            return;
        buffer_consume(body, line.size + 1);
        call->searched = 0;
    }
    call->searched = body->size;
}

struct api_call *api_send(struct api_client *client, const char *method, const char *path,
                          struct text body, api_on_answer *on_answer, void *context)
{
    struct error ignored; /* the last token stands while its file is being replaced */
    if (client->config->token_file)
        refresh_token(client, &ignored);
    AUTO_FREE char *target = string_format("%s%s", client->config->prefix, path);
    struct http_stream *stream = http_client_request(client->http, method, target);
    struct http_message *request = &stream->outgoing;
    http_add_header(request, "accept", TEXT("application/json"));
    http_add_header(request, "user-agent", text_of(client->agent));
    if (client->authorization.size)
        http_add_header(request, "authorization", buffer_text(&client->authorization));
    if (body.size) {
        bool is_patch = string_equal(method, "PATCH");
        http_add_header(request, "content-type",
                        is_patch ? TEXT("application/merge-patch+json") : TEXT("application/json"));
        buffer_append(&request->body, body);
    }
    struct api_call *call = NEW(struct api_call);
    *call = (struct api_call){.client = client,
                              .stream = stream,
                              .silence = {.fire = on_silence, .context = call},
                              .on_answer = on_answer,
                              .context = context};
    stream->owner = call;
    stream->on_input = on_input;
    stream->on_close = on_close;
    timer_after(client->clock, &call->silence, REQUEST_PATIENCE);
    return call;
}

struct api_call *api_watch(struct api_client *client, const char *path, api_on_event *on_event,
                           api_on_answer *on_end, void *context)
{
    struct api_call *call = api_send(client, "GET", path, NO_TEXT, on_end, context);
    call->on_event = on_event;
    return call;
}
