#include "common/kube/client.h"

/* An apiserver gives up on a request after a minute. Our watches ask to end within ten. */
#define REQUEST_TIMEOUT (75 * SECOND)
#define WATCH_TIMEOUT (11 * MINUTE)
#define BURST (4 * SECOND)
/* The first is `maxRetries` in client-go's rest/request.go. */
enum { MOST_RETRIES = 10, MOST_RETRIES_WITHOUT_ANSWER = 2 };

struct api_client {
    struct clock *clock;
    const char *agent;
    struct cluster_link *link;
    LIST_HEAD(, api_call) calls;
    nanoseconds spacing;   /* between requests; 0 if there is no limit */
    nanoseconds next_turn; /* when the next could leave, had there been no burst */
    struct api_counts counts;
    bool is_persistent, is_closing;
};

struct api_call {
    struct api_client *client;
    LIST_ENTRY(api_call) link;
    char *method, *path;
    struct buffer body;
    struct http_stream *stream; /* NULL while it waits to leave */
    struct timer departure, silence;
    nanoseconds timeout, last_input;
    nanoseconds opened; /* when the answer's head came, or NEVER */
    int retries, most_retries;
    api_on_event *on_event;
    api_on_answer *on_answer;
    void *context;
    size_t searched; /* of the answer's body, for the end of a line */
    bool is_delivering, is_cancelled;
};

struct api_client *api_client_new(struct loop *loop, const struct kubeconfig *config,
                                  const char *agent, struct error *error)
{
    struct cluster_link *link = cluster_link_new(loop, config, error);
    if (!link)
        return NULL;
    struct api_client *client = NEW(struct api_client);
    *client = (struct api_client){.clock = loop_clock(loop), .agent = agent, .link = link};
    return client;
}

static void free_call(struct api_call *call)
{
    LIST_REMOVE(call, link);
    timer_stop(call->client->clock, &call->departure);
    timer_stop(call->client->clock, &call->silence);
    free(call->method);
    free(call->path);
    buffer_free(&call->body);
    free(call);
}

void api_client_free(struct api_client *client)
{
    if (!client)
        return;
    client->is_closing = true;
    cluster_link_free(client->link);
    struct api_call *call, *next;
    LIST_FOREACH_SAFE (call, &client->calls, link, next)
        free_call(call);
    free(client);
}

void api_client_be_gentle(struct api_client *client, double requests_per_second)
{
    client->spacing = (nanoseconds)((double)SECOND / requests_per_second);
    client->next_turn = client->clock->now - BURST;
}

void api_client_be_persistent(struct api_client *client)
{
    client->is_persistent = true;
}

struct api_counts api_client_counts(const struct api_client *client)
{
    return client->counts;
}

struct clock *api_client_clock(struct api_client *client)
{
    return client->clock;
}

bool api_is_watching(const struct api_call *call)
{
    return call && call->on_event && call->stream && call->stream->incoming.status == 200;
}

nanoseconds api_last_input(const struct api_call *call)
{
    return call->last_input;
}

bool api_is_multiplexed(const struct api_call *call)
{
    return call->stream && http_is_multiplexed(call->stream);
}

void api_redirect(struct api_call *call, api_on_event *on_event, api_on_answer *on_end)
{
    call->on_event = on_event;
    call->on_answer = on_end;
}

void api_set_timeout(struct api_call *call, nanoseconds timeout)
{
    call->timeout = timeout;
    if (call->stream)
        timer_after(call->client->clock, &call->silence, timeout);
}

void api_limit_retries(struct api_call *call, int retries)
{
    call->most_retries = MIN(call->most_retries, retries);
}

void api_cancel(struct api_call *call)
{
    if (!call)
        return;
    if (call->stream)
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
    answer.open_for = MAX(call->client->clock->now - call->opened, 0);
    call->client->counts.failures += answer.problem != NULL;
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
    struct api_call *call = context;
    if (cluster_link_is_signing_in(call->client->link))
        timer_after(call->client->clock, &call->silence, call->timeout);
    else
        break_off(call, (struct api_answer){.problem = "the server stopped answering"});
}

static nanoseconds bound_wait(int64_t seconds)
{
    return MAX(MIN(seconds, 600), 0) * SECOND;
}

static void queue(struct api_call *call, nanoseconds delay);

/* How often a persistent client may send a call again that has ended like this. */
static int retries_for(const struct api_call *call, const struct api_answer *answer)
{
    if (!call->client->is_persistent || !string_equal(call->method, "GET") || call->on_event)
        return 0;
    bool names_wait = *http_header(&call->stream->incoming, "retry-after");
    if (names_wait && (answer->code == 429 || answer->code >= 500))
        return call->most_retries;
    if (!answer->code && !answer->is_unreached)
        return MIN(call->most_retries, MOST_RETRIES_WITHOUT_ANSWER);
    return 0;
}

static bool try_again(struct api_call *call, const struct api_answer *answer)
{
    struct api_client *client = call->client;
    bool has_other_credentials = cluster_link_note_status(client->link, answer->code);
    if (client->is_closing ||
        call->retries >= (has_other_credentials ? 1 : retries_for(call, answer)))
        return false;
    call->retries++;
    client->counts.failures++;
    call->stream = NULL;
    timer_stop(client->clock, &call->silence);
    queue(call, MAX(answer->retry_after, SECOND / 4));
    return true;
}

static void on_close(void *owner, const char *failure)
{
    struct api_call *call = owner;
    const struct http_message *response = &call->stream->incoming;
    struct api_answer answer = {.code = failure ? 0 : response->status,
                                .body = buffer_text(&response->body),
                                .problem = failure,
                                .has_stray_bytes = api_is_watching(call) &&
                                                   text_trim(buffer_text(&response->body)).size,
                                .is_unreached = !call->stream->head_sent};
    struct error ignored;
    if (failure || !json_validate(&answer.body, &ignored))
        answer.body = NO_TEXT;
    if (answer.code / 100 == 2 && !answer.body.size && !call->on_event)
        answer.problem = "the answer is not JSON; is this a Kubernetes apiserver?";
    int64_t seconds;
    if (text_to_integer(text_of(http_header(response, "retry-after")), &seconds))
        answer.retry_after = bound_wait(seconds);
    call->client->counts.bytes += response->body.size;
    if (!try_again(call, &answer))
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
        nanoseconds wait = bound_wait(json_get_integer(object, "details.retryAfterSeconds", 0));
        break_off(call, (struct api_answer){.code = code, .body = object, .retry_after = wait});
        return false;
    }
    call->client->counts.bytes += line.size;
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
    struct clock *clock = call->client->clock;
    timer_after(clock, &call->silence, call->on_event ? WATCH_TIMEOUT : call->timeout);
    struct buffer *body = &call->stream->incoming.body;
    call->opened = MIN(call->opened, clock->now);
    if (body->size)
        call->last_input = clock->now;
    if (!api_is_watching(call))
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

static void depart(void *context)
{
    struct api_call *call = context;
    struct api_client *client = call->client;
    struct http_stream *stream = cluster_link_request(client->link, call->method, call->path);
    struct http_message *request = &stream->outgoing;
    http_add_header(request, "accept", TEXT("application/json"));
    http_add_header(request, "user-agent", text_of(client->agent));
    if (call->body.size) {
        bool is_patch = string_equal(call->method, "PATCH");
        http_add_header(request, "content-type",
                        is_patch ? TEXT("application/merge-patch+json") : TEXT("application/json"));
        buffer_append(&request->body, buffer_text(&call->body));
    }
    call->stream = stream;
    stream->owner = call;
    stream->on_input = on_input;
    stream->on_close = on_close;
    client->counts.requests++;
    call->opened = NEVER;
    timer_after(client->clock, &call->silence, call->timeout);
}

static void queue(struct api_call *call, nanoseconds delay)
{
    struct api_client *client = call->client;
    if (client->spacing && !call->on_event) {
        client->next_turn = MAX(client->next_turn, client->clock->now - BURST) + client->spacing;
        delay = MAX(delay, client->next_turn - client->clock->now);
    }
    if (delay > 0)
        timer_after(client->clock, &call->departure, delay);
    else
        depart(call);
}

static struct api_call *new_call(struct api_client *client, const char *method, const char *path,
                                 api_on_answer *on_answer, void *context)
{
    struct api_call *call = NEW(struct api_call);
    *call = (struct api_call){.client = client,
                              .method = string_copy(method),
                              .path = string_copy(path),
                              .departure = {.fire = depart, .context = call},
                              .silence = {.fire = on_silence, .context = call},
                              .timeout = REQUEST_TIMEOUT,
                              .last_input = -NEVER,
                              .most_retries = MOST_RETRIES,
                              .on_answer = on_answer,
                              .context = context};
    LIST_INSERT_HEAD(&client->calls, call, link);
    return call;
}

struct api_call *api_send(struct api_client *client, const char *method, const char *path,
                          struct text body, api_on_answer *on_answer, void *context)
{
    struct api_call *call = new_call(client, method, path, on_answer, context);
    buffer_append(&call->body, body);
    queue(call, 0);
    return call;
}

struct api_call *api_watch(struct api_client *client, const char *path, api_on_event *on_event,
                           api_on_answer *on_end, void *context)
{
    struct api_call *call = new_call(client, "GET", path, on_end, context);
    call->on_event = on_event;
    queue(call, 0);
    return call;
}
