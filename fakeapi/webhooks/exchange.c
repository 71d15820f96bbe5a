#include "fakeapi/webhooks/exchange.h"

#include "common/base/random.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/status.h"
#include "fakeapi/webhooks/destination.h"
#include <assert.h>

/* requestTimeoutUpperBound, in k8s.io/apiserver's pkg/endpoints/handlers/rest.go. */
#define LONGEST_WAIT (34 * SECOND)
/* For how long a step of a scenario waits for a webhook that it cannot do without to listen. */
#define START_PATIENCE MINUTE
#define REDIAL_PERIOD (100 * MILLISECOND)
/* An answer may be this much larger than a few times its review. */
enum { ANSWER_ALLOWANCE = 4 * HTTP_LARGEST_REQUEST, LONGEST_QUOTE = 2048 };

struct webhook_exchange {
    struct request *waiter;
    struct request *call; /* what faults and observers see; NULL once it has ended */
    struct webhook_destination destination;
    char *url;
    struct buffer review;
    struct http_stream *stream;
    char *broken; /* why the last attempt brought no answer, or NULL */
    nanoseconds timeout, redials_until;
    struct timer deadline, redial, end;
    struct webhook_reply reply;
};

#define ENDPOINT(verb)                                                                             \
    {                                                                                              \
        .plural = "webhook", .subresource = (verb), .full_name = "webhook", .storage = "webhook",  \
        .group = ""                                                                                \
    }
static const struct resource endpoints[] = {[WEBHOOK_MUTATING] = ENDPOINT("mutate"),
                                            [WEBHOOK_VALIDATING] = ENDPOINT("validate"),
                                            [WEBHOOK_CONVERTING] = ENDPOINT("convert")};

struct short_string exchange_new_uid(struct fakeapi *api)
{
    return random_uuid(&api->webhooks->random);
}

/* Negative or zero if it has none. It counts from the first time that this is asked. */
static nanoseconds time_left(struct request *waiter)
{
    nanoseconds now = waiter->api->clock->now;
    if (!waiter->waits_until || waiter->verb == VERB_WATCH)
        waiter->waits_until = now + LONGEST_WAIT;
    return waiter->waits_until - now;
}

bool exchange_is_too_late(struct request *waiter)
{
    if (time_left(waiter) > 0)
        return false;
    status_answer(waiter, 504, "Timeout",
                  "Timeout: request did not complete within requested timeout - context deadline "
                  "exceeded",
                  TEXT("{}"));
    waiter->is_answered_for_webhook = true;
    return true;
}

/* Lets go of the network and the faults, and tells the observers. */
static void hang_up(struct webhook_exchange *self)
{
    struct fakeapi *api = self->waiter->api;
    timer_stop(api->clock, &self->deadline);
    timer_stop(api->clock, &self->redial);
    if (self->stream)
        http_abort(self->stream);
    self->stream = NULL;
    if (!self->call)
        return;
    api->fault_hooks->forget(self->call);
    FAKEAPI_NOTIFY(api, on_answer, self->call);
    request_free(self->call);
    self->call = NULL;
}

/* Takes `failure`, which may be NULL. */
static void finish(struct webhook_exchange *self, char *failure)
{
    struct clock *clock = self->waiter->api->clock;
    self->reply.failure = failure;
    hang_up(self);
    timer_after(clock, &self->end, 0);
    self->reply.order = self->end.order;
}

static void on_end(void *context)
{
    struct request *waiter = ((struct webhook_exchange *)context)->waiter;
    waiter->awaited--;
    if (!waiter->awaited)
        waiter->go_on(waiter->go_on_context);
}

static void break_off(struct webhook_exchange *self, const char *why)
{
    answer_reset(self->call, 0);
    finish(self, string_format("Post \"%s\": %s", self->url, why));
}

static void on_deadline(void *self)
{
    break_off(self, "context deadline exceeded");
}

/* As client-go describes an answer that is no success. The caller frees it. */
static char *describe_refusal(int code, struct text body)
{
    struct error ignored;
    struct text json = body;
    if (json_validate(&json, &ignored) && text_is(json_get_word(json, "kind"), "Status"))
        return json_get_string(json, "message");
    if (code == 404)
        return string_copy("the server could not find the requested resource");
    if (code == 503)
        return string_copy("the server is currently unable to handle the request");
    if (code < 500)
        return string_format("the server responded with the status code %d", code);
    struct buffer words = {0};
    buffer_add(&words, "an error on the server (");
    json_quote(&words, text_trim((struct text){body.data, MIN(body.size, LONGEST_QUOTE)}));
    buffer_add(&words, ") has prevented the request from succeeding");
    return buffer_take(&words);
}

static void conclude(struct webhook_exchange *self)
{
    enum { LAST_SUCCESS = 206 };
    const struct answer *answer = &self->call->answer;
    struct text body = buffer_text(&answer->document);
    struct error error;
    if (answer->resets_stream) {
        break_off(self, "read: connection reset by peer");
    } else if (!answer->code) {
        break_off(self, self->broken);
    } else if (answer->code < 200 || answer->code > LAST_SUCCESS) {
        finish(self, describe_refusal(answer->code, body));
    } else if (!json_validate(&body, &error)) {
        finish(self, string_format("its answer is not JSON: %s", error.message));
    } else {
        json_compact(&self->reply.body, body);
        finish(self, NULL);
    }
}

static void dial(void *context);

/* Takes it on from the phase that it is in, as far as faults and the network allow. */
static void go_on(void *context)
{
    struct webhook_exchange *self = context;
    struct request *call = self->call;
    const struct fault_hooks *faults = call->api->fault_hooks;
    if (call->phase == PHASE_FAULT_BEFORE && faults->detain(call))
        return;
    if (call->phase == PHASE_FAULT_BEFORE && !call->spoiled_by) {
        request_enter(call, PHASE_EXECUTE);
        dial(self);
        return;
    }
    if (call->phase != PHASE_FAULT_AFTER)
        request_enter(call, PHASE_FAULT_AFTER);
    if (!faults->detain(call))
        conclude(self);
}

static void on_input(void *context)
{
    struct webhook_exchange *self = context;
    struct http_message *incoming = &self->stream->incoming;
    if (incoming->body.size > ANSWER_ALLOWANCE + 4 * self->review.size) {
        break_off(self, "its answer is too large");
    } else if (incoming->is_complete) {
        answer_reset(self->call, incoming->status);
        buffer_append(&self->call->answer.document, buffer_text(&incoming->body));
        http_disown(self->stream);
        self->stream = NULL;
        go_on(self);
    }
}

static void on_close(void *context, const char *failure)
{
    struct webhook_exchange *self = context;
    struct clock *clock = self->waiter->api->clock;
    self->stream = NULL;
    string_replace(&self->broken, string_copy(failure ? failure : "EOF"));
    char *reason = strrchr(self->broken, ':');
    if (reason)
        string_lower(reason); /* as Go spells the system's errors, which programs look for */
    if (clock->now >= self->redials_until || !string_equal(reason, ": connection refused")) {
        go_on(self);
        return;
    }
    self->waiter->waits_until = 0;
    timer_after(clock, &self->redial, REDIAL_PERIOD);
    timer_after(clock, &self->deadline, REDIAL_PERIOD + self->timeout);
}

static void dial(void *context)
{
    struct webhook_exchange *self = context;
    const struct webhook_transport *transport = self->waiter->api->webhooks->transport;
    struct error error;
    self->stream =
        transport->post(transport->context, &self->destination, self->call->target, &error);
    if (!self->stream) {
        break_off(self, error.message);
        return;
    }
    struct http_message *message = &self->stream->outgoing;
    http_add_header(message, "content-type", TEXT("application/json"));
    http_add_header(message, "accept", TEXT("application/json, */*"));
    http_add_header(message, "user-agent", TEXT("kube-apiserver-admission"));
    buffer_append(&message->body, buffer_text(&self->review));
    self->stream->owner = self;
    self->stream->on_input = on_input;
    self->stream->on_close = on_close;
}

static struct request *new_call(const struct request *waiter, const struct webhook *webhook,
                                const char *target, struct text metadata)
{
    struct fakeapi *api = waiter->api;
    struct request *call = request_new(api, "POST", target);
    call->phase = PHASE_FAULT_BEFORE;
    call->id = ++api->request_count;
    call->user = &apiserver_user;
    call->author = AUTHOR_SERVER;
    call->webhook = string_copy(webhook->name);
    call->agent = call->webhook;
    call->called_for = waiter->id;
    call->verb = request_is_write(waiter) ? waiter->verb : VERB_GET;
    call->resource = call->endpoint = &endpoints[webhook->type];
    string_replace(&call->namespace, json_get_string(metadata, "namespace"));
    string_replace(&call->name, json_get_string(metadata, "name"));
    if (metadata.size)
        json_write(&call->body, "{'metadata':%.*s}", TEXT_ARG(metadata));
    return call;
}

struct webhook_exchange *exchange_start(struct request *waiter, const struct webhook *webhook,
                                        struct buffer *review, struct text metadata)
{
    assert(waiter->go_on);
    struct fakeapi *api = waiter->api;
    struct webhook_exchange *self = NEW(struct webhook_exchange);
    *self = (struct webhook_exchange){.waiter = waiter,
                                      .review = *review,
                                      .deadline = {.fire = on_deadline, .context = self},
                                      .redial = {.fire = dial, .context = self},
                                      .end = {.fire = on_end, .context = self}};
    *review = (struct buffer){0};
    waiter->awaited++;
    struct error error;
    bool is_found = destination_find(api, webhook, &self->destination, &error);
    nanoseconds left = time_left(waiter), timeout = MAX(MIN(webhook->timeout, left), 1);
    AUTO_FREE char *target =
        string_format("%s?timeout=%llds", buffer_string(&self->destination.path),
                      (long long)((timeout + SECOND - 1) / SECOND));
    AUTO_FREE char *host = address_format(&self->destination.named);
    self->url = string_format("https://%s%s", host, target);
    self->call = new_call(waiter, webhook, target, metadata);
    self->call->go_on = go_on;
    self->call->go_on_context = self;
    FAKEAPI_NOTIFY(api, on_request, self->call);
    self->timeout = timeout;
    timer_after(api->clock, &self->deadline, timeout);
    /* A step may come before the subject listens, and has nobody to try it again. */
    if (waiter->is_internal)
        self->redials_until = api->clock->now + (webhook->fails_closed ? START_PATIENCE : timeout);
    if (is_found)
        go_on(self);
    else if (self->destination.path.size)
        break_off(self, error.message);
    else
        finish(self, string_copy(error.message));
    return self;
}

const struct webhook_reply *exchange_reply(const struct webhook_exchange *exchange)
{
    assert(!exchange->call);
    return &exchange->reply;
}

void exchange_free(struct webhook_exchange *exchange)
{
    if (!exchange)
        return;
    if (exchange->call)
        answer_reset(exchange->call, 0);
    hang_up(exchange);
    timer_stop(exchange->waiter->api->clock, &exchange->end);
    destination_free(&exchange->destination);
    buffer_free(&exchange->review);
    buffer_free(&exchange->reply.body);
    free(exchange->reply.failure);
    free(exchange->broken);
    free(exchange->url);
    free(exchange);
}
