#include "fakeapi/proxy/relay.h"

#include "fakeapi/proxy/list_reader.h"
#include "fakeapi/proxy/mirror.h"
#include "fakeapi/verbs/rest.h"

/* A mirror that is this far behind an answer has lost its watch without hearing of it. */
#define MIRROR_PATIENCE (10 * SECOND)

static void take_step(void *context)
{
    struct relay *relay = context;
    if (relay->step)
        relay->step(relay);
}

static void stop_waiting(struct relay *relay)
{
    if (relay->waiting_since >= 0)
        LIST_REMOVE(relay, link);
    relay->waiting_since = -1;
}

bool relay_await_in(struct relay *relay, struct mirrored *mirrored, bool is_there)
{
    struct clock *clock = relay->proxy->api->clock;
    if (is_there || !mirrored || mirrored->state == MIRROR_LOST) {
        stop_waiting(relay);
        return true;
    }
    if (relay->waiting_since < 0) {
        LIST_INSERT_HEAD(&relay->proxy->waiting, relay, link);
        relay->waiting_since = clock->now;
    }
    if (mirrored->state == MIRROR_LOADING)
        return false;
    /* A list that began after the wait did has all that there is to wait for. */
    if (mirrored->tried > relay->waiting_since) {
        stop_waiting(relay);
        return true;
    }
    if (clock->now - relay->waiting_since >= MIRROR_PATIENCE)
        mirrored_reload(mirrored);
    else
        timer_at(clock, &relay->wake, relay->waiting_since + MIRROR_PATIENCE);
    return false;
}

struct relay *relay_new(struct request *request)
{
    struct relay *relay = NEW(struct relay);
    *relay = (struct relay){.proxy = (struct proxy *)request->api->upstream,
                            .request = request,
                            .wake = {.fire = take_step, .context = relay},
                            .waiting_since = -1};
    request->relay = relay;
    return relay;
}

void relay_free(struct relay *relay)
{
    api_cancel(relay->lookup);
    if (relay->stream)
        http_abort(relay->stream);
    pending_write_end(&relay->write);
    stop_waiting(relay);
    timer_stop(relay->proxy->api->clock, &relay->wake);
    map_clear(&relay->owners, free);
    list_reader_free(relay->reader);
    http_message_free(&relay->response);
    free(relay->failure);
    free(relay);
}

void relay_pause(struct relay *relay, bool is_paused)
{
    if (relay->stream)
        http_pause(relay->stream, is_paused);
}

bool relay_is_judged(const struct relay *relay)
{
    const struct request *request = relay->request;
    return request->author == AUTHOR_SUBJECT && relay_mirrored(relay) &&
           (request_binds(request) || string_equal(request->method, "DELETE")) &&
           !request_is_dry_run(request);
}
