#include "replay/control/inspection.h"

#include "checks/conclusion.h"
#include "fakeapi/watch/watches.h"

static void write_watch(struct buffer *out, const struct watch_status *watch)
{
    const struct request *request = watch->request;
    json_comma(out);
    json_write(out,
               "{'request':%lld,'resource':%s,'namespace':%s,'path':%s,'sent':%lld,'behind':%lld,"
               "'lagSeconds':%f,'held':%.*s}",
               (long long)request->id, request->resource->full_name, request->namespace,
               request->target, (long long)watch->sent, (long long)watch->behind,
               time_seconds(watch->lag), TEXT_ARG(json_truth(watch->is_held)));
}

enum call_result control_list_clients(struct call *call)
{
    const struct control *control = call->control;
    watch_status_list open = watches_describe(control->api);
    json_write(call->out, "{'clients':[");
    MAP_EACH (entry, &control->traffic.clients) {
        const struct seen_client *client = entry->value;
        AUTO_BUFFER watches = {0};
        buffer_put(&watches, '[');
        bool is_subject = client->is_subject; /* it may share its User-Agent with an onlooker */
        VECTOR_EACH (watch, &open) {
            if (text_is(entry->key, watch->request->agent)) {
                write_watch(&watches, watch);
                is_subject |= watch->request->author == AUTHOR_SUBJECT;
            }
        }
        /* The controllers of one program share a connection, each under a name of its own. */
        if (watches.size == 1 && !client->unanswered &&
            !http_server_connections(control->parts.harness->server, entry->key.data))
            continue;
        json_comma(call->out);
        json_write(call->out,
                   "{'client':%s,'subject':%.*s,'requests':%lld,'unanswered':%lld,"
                   "'idleSeconds':%f,'watches':%.*s]}",
                   entry->key.data, TEXT_ARG(json_truth(is_subject)), (long long)client->requests,
                   (long long)client->unanswered,
                   time_seconds(fakeapi_clock(control->api)->now - client->last_seen),
                   TEXT_ARG(buffer_text(&watches)));
    }
    free(open.items);
    buffer_add(call->out, "]}");
    return CALL_DONE;
}

/* "deployments" names "deployments.apps" too. */
static bool is_resource(struct text wanted, struct text actual)
{
    struct text name = text_cut(&wanted, '/'), full_name = text_cut(&actual, '/');
    return text_equal(wanted, actual) &&
           (text_equal(name, full_name) || text_equal(name, text_cut(&full_name, '.')));
}

static bool is_wanted(const struct request *request, const struct exchange *exchange)
{
    const char *verbs = request_query(request, "verb"), *name = request_query(request, "name");
    const char *resource = request_query(request, "resource");
    const char *namespace = request_query(request, "namespace");
    return strstr(exchange->client, request_query(request, "client")) &&
           (!*verbs || text_in_list(text_of(exchange->verb), verbs)) &&
           (!*resource || is_resource(text_of(resource), text_of(exchange->resource))) &&
           (!*namespace || string_equal(namespace, exchange->namespace)) &&
           (!*name || string_equal(name, exchange->name));
}

enum call_result control_list_requests(struct call *call)
{
    struct request *request = call->request;
    const struct traffic *traffic = &call->control->traffic;
    int64_t after = 0, last = TRAFFIC_KEPT;
    if (!request_integer(request, "after", &after) || !request_integer(request, "last", &last) ||
        after < 0 || last < 0)
        return call_refuse(call, 400, "after and last must be whole numbers");
    struct error error;
    if (!fault_check_verbs(text_of(request_query(request, "verb")), &error))
        return call_refuse(call, 400, "%s", error.message);
    uint64_t newest = fakeapi_counts(call->control->api).requests, id = newest;
    const struct exchange *exchange;
    while (last && id > (uint64_t)after && (exchange = traffic_find(traffic, id))) {
        last -= is_wanted(request, exchange);
        id--;
    }
    bool is_cut = last && id > MAX((uint64_t)after, traffic->forgotten);
    json_write(call->out, "{'newest':%lld,'truncated':%.*s,'requests':[", (long long)newest,
               TEXT_ARG(json_truth(is_cut)));
    while ((exchange = traffic_find(traffic, ++id))) {
        if (is_wanted(request, exchange)) {
            json_comma(call->out);
            exchange_write(exchange, fakeapi_clock(call->control->api), call->out);
        }
    }
    buffer_add(call->out, "]}");
    return CALL_DONE;
}

enum call_result control_show_checks(struct call *call)
{
    const struct judge *judge = call->control->parts.judge;
    if (!judge)
        return call_refuse(call, 409, "no checks are running; start the server with --as");
    AUTO_VERDICT so_far = {0};
    conclusion_add_checks(&so_far, judge);
    json_write(call->out, "{'role':%s,'ready':%.*s,'waiting':%.*s", call->control->parts.role,
               TEXT_ARG(json_truth(judge->has_begun)), TEXT_ARG(json_truth(judge->is_waiting)));
    verdict_write_checks(call->out, &so_far);
    buffer_put(call->out, '}');
    return CALL_DONE;
}
