#include "replay/control/traffic.h"

#include "common/base/printable.h"
#include "common/json/write.h"
#include "fakeapi/faults/fault.h"
#include "fakeapi/watch/watches.h"

#include <inttypes.h>

/* A client may make up a new User-Agent for each request, or a new definition. So a map is swept
 * when it has this many entries, and has doubled. */
enum { FEWEST_SWEPT = 2000 };
enum { LONGEST_TARGET = 2048 };

/* "pods", "pods/binding" or "deployments.apps"; "" for another path. The caller frees it. */
static char *resource_of(const struct request *request)
{
    if (!request->resource)
        return string_copy("");
    const char *subresource = request->endpoint->subresource;
    return string_format("%s%s%s", request->resource->full_name, *subresource ? "/" : "",
                         subresource);
}

static void exchange_clear(struct exchange *exchange)
{
    char *strings[] = {exchange->client,    exchange->method, exchange->target, exchange->resource,
                       exchange->namespace, exchange->name,   exchange->summary};
    ARRAY_EACH (string, strings)
        free(*string);
}

static struct exchange *find(const struct traffic *traffic, uint64_t id)
{
    struct exchange *exchange = &traffic->recent[id % TRAFFIC_KEPT];
    return id && exchange->id == id ? exchange : NULL;
}

const struct exchange *traffic_find(const struct traffic *traffic, uint64_t id)
{
    return id > traffic->forgotten ? find(traffic, id) : NULL;
}

void exchange_write(const struct exchange *exchange, const struct clock *clock, struct buffer *out)
{
    json_write(out,
               "{'id':%lld,'time':%s,'client':%s,'subject':%.*s,'method':%s,'path':%s,'verb':%s,"
               "'resource':%s,'namespace':%s,'name':%s,'summary':%s",
               (long long)exchange->id, time_format(clock->epoch + exchange->arrived, 3).text,
               exchange->client, TEXT_ARG(json_truth(exchange->is_subject)), exchange->method,
               exchange->target, exchange->verb, exchange->resource, exchange->namespace,
               exchange->name, exchange->summary);
    if (exchange->answered >= 0)
        json_write(out, ",'code':%d,'milliseconds':%lld", exchange->code,
                   (long long)((exchange->answered - exchange->arrived) / MILLISECOND));
    if (exchange->fault)
        json_write(out, ",'fault':%d", exchange->fault);
    buffer_put(out, '}');
}

/* "12:00:01.250" of an RFC 3339 time. */
static struct text time_of_day(struct text time)
{
    text_cut(&time, 'T');
    return text_cut(&time, 'Z');
}

void exchange_explain(struct text json, struct buffer *out)
{
    AUTO_FREE char *client = json_get_string(json, "client");
    AUTO_FREE char *summary = json_get_string(json, "summary");
    AUTO_FREE char *namespace = json_get_string(json, "namespace");
    struct text agent = text_of(client), product = text_cut(&agent, '/');
    struct text program = text_cut(&product, ' ');
    int64_t code = json_get_integer(json, "code", -1), fault = json_get_integer(json, "fault", 0);
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%.*s  %-16.*s ", TEXT_ARG(time_of_day(json_get_word(json, "time"))),
                  TEXT_ARG(program));
    if (code > 0)
        buffer_printf(&line, "%3" PRId64, code);
    else
        buffer_add(&line, code ? "..." : "cut");
    if (code >= 0)
        buffer_printf(&line, " %5" PRId64 "ms", json_get_integer(json, "milliseconds", 0));
    buffer_printf(&line, "%*s  %s%s%s", code < 0 ? 8 : 0, "", summary, *namespace ? " in " : "",
                  namespace);
    if (fault)
        buffer_printf(&line, "  (fault %" PRId64 ")", fault);
    printable_line(out, "%s", line.data);
}

static bool is_due_for_sweep(const struct map *map, size_t kept)
{
    return map->count >= MAX(FEWEST_SWEPT, 2 * kept);
}

/* Those that have no watch, and none of the last thousand requests. */
static void forget_idle_clients(struct traffic *traffic, uint64_t newest)
{
    struct map watching = {0};
    watch_status_list open = watches_describe(traffic->api);
    VECTOR_EACH (watch, &open)
        map_put(&watching, text_of(watch->request->agent), traffic);
    free(open.items);
    MAP_EACH (entry, &traffic->clients) {
        const struct seen_client *client = entry->value;
        if (!client->unanswered && newest - client->last_request > FEWEST_SWEPT / 2 &&
            !map_get(&watching, entry->key))
            free(map_remove(&traffic->clients, entry->key));
    }
    map_clear(&watching, NULL);
    traffic->clients_kept = traffic->clients.count;
}

static void count_visit(struct traffic *traffic, const struct request *request)
{
    struct seen_client *client = map_get(&traffic->clients, text_of(request->agent));
    if (!client && is_due_for_sweep(&traffic->clients, traffic->clients_kept))
        forget_idle_clients(traffic, request->id);
    if (!client) {
        client = NEW(struct seen_client);
        map_put(&traffic->clients, text_of(request->agent), client);
    }
    client->is_subject = request->author == AUTHOR_SUBJECT;
    client->requests++;
    client->unanswered++;
    client->last_seen = request->arrived;
    client->last_request = request->id;
}

static struct exchange exchange_of(const struct request *request)
{
    AUTO_FREE char *printable = request_printable_target(request);
    struct text body = buffer_text(&request->body), target = text_of(printable);
    target.size = MIN(target.size, LONGEST_TARGET);
    struct exchange exchange = {
        .id = request->id,
        .arrived = request->arrived,
        .answered = -1,
        .is_subject = request->author == AUTHOR_SUBJECT,
        .verb = verb_name(request->verb),
        .client = string_copy(request->agent),
        .method = string_copy(request->method),
        .target = text_copy(target),
        .resource = resource_of(request),
        .namespace = string_copy(request->namespace),
        .name =
            *request->name ? string_copy(request->name) : json_get_string(body, "metadata.name"),
    };
    AUTO_FREE char *action = request_describe(request);
    struct text node = json_get_word(body, "target.name");
    bool is_named_in_body = !*request->name && *exchange.name;
    exchange.summary = string_format(
        "%.*s%s%s%s%.*s", LONGEST_TARGET, action, is_named_in_body ? " " : "",
        is_named_in_body ? exchange.name : "", node.size ? " to " : "", TEXT_ARG(node));
    return exchange;
}

static void on_request(void *context, const struct request *request)
{
    struct traffic *traffic = context;
    struct exchange *slot = &traffic->recent[request->id % TRAFFIC_KEPT];
    exchange_clear(slot);
    *slot = exchange_of(request);
    count_visit(traffic, request);
}

static void free_tally(void *tally)
{
    free(((struct tally *)tally)->resource);
    free(tally);
}

static void forget_unserved_tallies(struct traffic *traffic)
{
    MAP_EACH (entry, &traffic->tallies) {
        const struct tally *tally = entry->value;
        struct text path = text_of(tally->resource), name = text_cut(&path, '/');
        if (tally->is_custom && !catalog_find_word(fakeapi_catalog(traffic->api), name))
            free_tally(map_remove(&traffic->tallies, entry->key));
    }
    traffic->tallies_kept = traffic->tallies.count;
}

static void add_to_tally(struct traffic *traffic, const struct request *request)
{
    if (is_due_for_sweep(&traffic->tallies, traffic->tallies_kept))
        forget_unserved_tallies(traffic);
    AUTO_FREE char *resource = resource_of(request);
    AUTO_FREE char *key =
        string_format("%s %s %d", resource, verb_name(request->verb), request->answer.code);
    struct map_entry *slot = map_slot(&traffic->tallies, text_of(key));
    if (!slot->value) {
        struct tally *made = NEW(struct tally);
        *made = (struct tally){.verb = verb_name(request->verb),
                               .resource = string_copy(resource),
                               .is_custom = request->resource && request->resource->defined_as,
                               .code = request->answer.code};
        slot->value = made;
    }
    struct tally *tally = slot->value;
    tally->count++;
    tally->time += fakeapi_clock(traffic->api)->now - request->arrived;
}

static void on_answer(void *context, const struct request *request)
{
    struct traffic *traffic = context;
    ((struct seen_client *)map_get(&traffic->clients, text_of(request->agent)))->unanswered--;
    add_to_tally(traffic, request);
    struct exchange *exchange = find(traffic, request->id);
    if (!exchange)
        return;
    exchange->answered = fakeapi_clock(traffic->api)->now;
    exchange->code = request->answer.code;
    /* A leader renews its lease every two seconds, which would drown the rest. */
    if (!traffic->log ||
        (request->is_housekeeping && exchange->code / 100 == 2 && !exchange->fault))
        return;
    AUTO_BUFFER json = {0};
    AUTO_BUFFER line = {0};
    exchange_write(exchange, fakeapi_clock(traffic->api), &json);
    exchange_explain(buffer_text(&json), &line);
    fputs(line.data, traffic->log);
}

static void on_fault(void *context, const struct fault *fault, const char *target)
{
    struct traffic *traffic = context;
    struct exchange *exchange = find(traffic, fault->touched);
    if (exchange)
        exchange->fault = fault->id;
    if (!traffic->log)
        return;
    struct short_string now = time_format(clock_wall(fakeapi_clock(traffic->api)), 3);
    AUTO_BUFFER line = {0};
    printable_line(&line, "%.*s  fault %-10d %s: %s", TEXT_ARG(time_of_day(text_of(now.text))),
                   fault->id, fault->kind->name, target);
    fputs(line.data, traffic->log);
}

void traffic_start(struct traffic *traffic, struct fakeapi *api, FILE *log)
{
    static const struct observer observer = {
        .on_request = on_request, .on_answer = on_answer, .on_fault = on_fault};
    *traffic = (struct traffic){
        .api = api, .log = log, .recent = memory_allocate(TRAFFIC_KEPT * sizeof(struct exchange))};
    fakeapi_observe(api, &observer, traffic);
}

void traffic_stop(struct traffic *traffic)
{
    fakeapi_ignore(traffic->api, traffic);
    for (size_t i = 0; i < TRAFFIC_KEPT; i++)
        exchange_clear(&traffic->recent[i]);
    free(traffic->recent);
    map_clear(&traffic->clients, free);
    map_clear(&traffic->tallies, free_tally);
}
