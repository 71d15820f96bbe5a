#include "replay/control/control.h"

#include "common/base/encoding.h"
#include "fakeapi/reclaimer.h"
#include "fakeapi/store/snapshot.h"
#include "replay/control/faults.h"
#include "replay/control/inspection.h"
#include "replay/control/metrics.h"
#include "replay/control/steering.h"

#define RETRY_PERIOD (10 * MILLISECOND)

static enum call_result show_server(struct call *call)
{
    const struct control *control = call->control;
    struct fakeapi *api = control->api;
    json_write(call->out,
               "{'kubetape':%s,'mode':%s,'kubernetes':%s,'seed':%lld,'revision':%lld,'seconds':%f}",
               KUBETAPE_VERSION,
               fakeapi_is_proxy(api)   ? "proxy"
               : control->parts.player ? "replay"
                                       : "serve",
               fakeapi_catalog(api)->version, (long long)fakeapi_seed(api),
               (long long)store_revision(fakeapi_store(api)),
               time_seconds(fakeapi_clock(api)->now - control->started));
    return CALL_DONE;
}

static const struct route {
    const char *method, *path;
    endpoint *serve;
    const char *keys; /* of the query for GET, and else of the body */
} routes[] = {
    {"GET", "", show_server, ""},
    {"GET", "faults", control_list_faults, ""},
    {"POST", "faults", control_add_faults, "fault,faults"},
    {"DELETE", "faults", control_clear_faults, ""},
    {"GET", "faults/*", control_show_fault, ""},
    {"DELETE", "faults/*", control_remove_fault, ""},
    {"POST", "faults/*/step", control_step_fault, "count"},
    {"GET", "clients", control_list_clients, ""},
    {"GET", "requests", control_list_requests, "after,last,client,verb,resource,namespace,name"},
    {"GET", "checks", control_show_checks, ""},
    {"GET", "metrics", control_show_metrics, ""},
    {"GET", "replay", control_show_replay, ""},
    {"POST", "replay/pause", control_pause, ""},
    {"POST", "replay/resume", control_resume, ""},
    {"POST", "replay/step", control_step_replay, "count"},
    {"POST", "replay/speed", control_set_speed, "speed"},
    {"GET", "snapshots", control_list_snapshots, ""},
    {"PUT", "snapshots/*", control_save_snapshot, ""},
    {"DELETE", "snapshots/*", control_remove_snapshot, ""},
    {"POST", "reset", control_reset, "snapshot"},
};

static bool matches(const char *pattern, struct text path, struct text *name)
{
    TEXT_EACH (wanted, text_of(pattern), '/') {
        struct text step = text_cut(&path, '/');
        if (text_is(wanted, "*") && step.size)
            *name = step;
        else if (!text_equal(wanted, step))
            return false;
    }
    return !path.size;
}

static const struct route *find_route(struct call *call)
{
    struct request *request = call->request;
    struct text path = text_of(request->path), name = NO_TEXT;
    bool is_current = text_skip(&path, CONTROL_PATH) && (!path.size || text_skip(&path, "/"));
    AUTO_BUFFER methods = {0};
    AUTO_BUFFER paths = {0};
    ARRAY_EACH (route, routes) {
        if (*route->path && !text_in_list(text_of(route->path), buffer_string(&paths)))
            buffer_printf(&paths, "%s,", route->path);
        if (!is_current || !matches(route->path, path, &name))
            continue;
        if (string_equal(route->method, request->method)) {
            AUTO_BUFFER decoded = {0};
            string_replace(
                &request->name,
                text_copy(url_decode(&decoded, name, false) ? buffer_text(&decoded) : name));
            call->name = request->name;
            return route;
        }
        buffer_separate(&methods, " and ");
        buffer_add(&methods, route->method);
    }
    struct error error;
    error_unknown(&error, "path under " CONTROL_PATH, path, paths.data);
    if (methods.size)
        call_refuse(call, 405, "%s takes %s", request->path, methods.data);
    else
        call_refuse(call, 404, "%s", error.message);
    return NULL;
}

static bool check_key(struct text key, const char *known, struct error *error)
{
    if (text_in_list(key, known))
        return true;
    return *known
               ? fail_unknown(error, "parameter", key, known)
               : fail(error, "\"%.*s\" is not expected: this takes no parameters", TEXT_ARG(key));
}

/* A misspelled parameter must not pass for an absent one. */
static bool read_parameters(struct call *call, const struct route *route, struct error *error)
{
    const struct http_message *message = &call->request->stream->incoming;
    bool is_get = string_equal(route->method, "GET");
    MAP_EACH (entry, &call->request->query)
        if (!is_get && *route->keys)
            return fail(error, "parameters go into a JSON body here, not into the query");
        else if (!check_key(entry->key, route->keys, error))
            return false;
    call->body = text_trim(buffer_text(&message->body));
    if (message->is_oversize)
        return fail(error, "the body is too large");
    if (!call->body.size) {
        call->body = NO_TEXT;
        return true;
    }
    if (!json_validate(&call->body, error))
        return fail_within(error, "the body is not JSON");
    JSON_MEMBERS (member, call->body)
        if (!check_key(member.key, is_get ? "" : route->keys, error))
            return false;
    return json_kind(call->body) == JSON_OBJECT || fail(error, "the body must be a JSON object");
}

struct pending_call {
    struct call call;
    endpoint *serve;
    struct timer retry;
};

static void on_abandoned(void *owner, UNUSED const char *failure)
{
    struct pending_call *pending = owner;
    timer_stop(fakeapi_clock(pending->call.control->api), &pending->retry);
    request_free(pending->call.request);
    free(pending);
}

static void attempt(void *context)
{
    struct pending_call *pending = context;
    struct call *call = &pending->call;
    answer_reset(call->request, 200);
    if (pending->serve(call) == CALL_AGAIN) {
        timer_after(fakeapi_clock(call->control->api), &pending->retry, RETRY_PERIOD);
        return;
    }
    if (!call->request->answer.is_status && !call->request->answer.content_type)
        buffer_put(call->out, '\n');
    request_respond(call->request);
    free(pending);
}

static bool intercept(void *context, struct http_stream *stream)
{
    struct control *control = context;
    const struct http_message *message = &stream->incoming;
    if (!text_starts(text_of(message->target), "/kubetape/"))
        return false;
    struct request *request = request_new(control->api, message->method, message->target);
    request->stream = stream;
    request_route(request);
    struct call call = {control, request, .out = &request->answer.document};
    const struct route *route = NULL;
    struct error error;
    if (!fakeapi_may_steer(request))
        call_refuse(&call, 401, "Unauthorized");
    else if ((route = find_route(&call)) && !read_parameters(&call, route, &error))
        call_refuse(&call, 400, "%s", error.message);
    if (!route || request->answer.code) {
        request_respond(request);
        return true;
    }
    struct pending_call *pending = stream->owner = NEW(struct pending_call);
    *pending = (struct pending_call){call, route->serve, {.fire = attempt, .context = pending}};
    stream->on_close = on_abandoned;
    attempt(pending);
    return true;
}

struct control *control_new(struct control_parts parts)
{
    struct fakeapi *api = parts.harness->api;
    struct control *control = NEW(struct control);
    *control = (struct control){.parts = parts, .api = api, .started = fakeapi_clock(api)->now};
    traffic_start(&control->traffic, api, parts.logs_requests ? stderr : NULL);
    if (!control_why_no_snapshots(control))
        map_put(&control->snapshots, TEXT("start"), snapshot_take(fakeapi_store(api)));
    if (!parts.judge && !parts.player && !fakeapi_is_proxy(api))
        control->reclaimer = reclaimer_new(api, &control->snapshots);
    parts.harness->intercept = intercept;
    parts.harness->interceptor = control;
    return control;
}

void control_free(struct control *control)
{
    if (!control)
        return;
    control->parts.harness->intercept = NULL;
    traffic_stop(&control->traffic);
    reclaimer_free(control->reclaimer);
    map_clear(&control->snapshots, snapshot_free);
    free(control);
}
