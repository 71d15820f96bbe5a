#include "replay/control/metrics.h"

#include "common/os/metrics.h"
#include "fakeapi/watch/watches.h"

static void write_requests(struct buffer *out, const struct traffic *traffic)
{
    static const char *const names[] = {"kubetape_requests_total",
                                        "kubetape_request_seconds_total"};
    static const char *const helps[] = {"Requests that have ended. Code 0 means no answer.",
                                        "The time that they waited for their answers to begin."};
    for (size_t family = 0; family < COUNT(names); family++) {
        metrics_family(out, names[family], METRIC_COUNTER, helps[family]);
        MAP_EACH (entry, &traffic->tallies) {
            const struct tally *tally = entry->value;
            AUTO_FREE char *code = string_format("%d", tally->code);
            metrics_sample(out, names[family],
                           family ? time_seconds(tally->time) : (double)tally->count, "verb",
                           tally->verb, "resource", tally->resource, "code", code, NULL);
        }
    }
}

static void write_watches(struct buffer *out, const struct fakeapi *api)
{
    size_t behind = 0;
    nanoseconds longest = 0;
    watch_status_list open = watches_describe(api);
    VECTOR_EACH (watch, &open) {
        behind += watch->behind;
        longest = MAX(longest, watch->lag);
    }
    metrics_single(out, "kubetape_watches", METRIC_GAUGE, "Open watches.", (double)open.count);
    free(open.items);
    metrics_single(out, "kubetape_watch_events_total", METRIC_COUNTER, "Events sent on watches.",
                   (double)fakeapi_counts(api).events);
    metrics_single(out, "kubetape_watch_backlog_events", METRIC_GAUGE,
                   "Events that have happened and are not sent yet.", (double)behind);
    metrics_single(out, "kubetape_watch_lag_seconds", METRIC_GAUGE,
                   "The age of the oldest of those.", time_seconds(longest));
}

static void write_store(struct buffer *out, const struct store *store)
{
    metrics_single(out, "kubetape_store_revision", METRIC_GAUGE, "The newest revision.",
                   (double)store_revision(store));
    metrics_family(out, "kubetape_store_objects", METRIC_GAUGE, "Objects in the store.");
    STORE_EACH_COLLECTION (collection, store)
        if (collection_count(collection))
            metrics_sample(out, "kubetape_store_objects", (double)collection_count(collection),
                           "resource", collection_name(collection), NULL);
}

static void write_faults(struct buffer *out, const struct faults *faults)
{
    metrics_family(out, "kubetape_faults_fired_total", METRIC_COUNTER, "Times that faults fired.");
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        int64_t fired = 0;
        VECTOR_EACH (fault, faults_all(faults))
            fired += (*fault)->kind == kind ? (*fault)->fired : 0;
        metrics_sample(out, "kubetape_faults_fired_total", (double)fired, "kind", kind->name, NULL);
    }
}

static void write_checks(struct buffer *out, const struct judge *judge)
{
    metrics_family(out, "kubetape_check_failed", METRIC_GAUGE, "1 once the check has failed.");
    VECTOR_EACH (running, &judge->checks)
        metrics_sample(out, "kubetape_check_failed", judge_has_failed(judge, running->check->name),
                       "check", running->check->name, NULL);
}

enum call_result control_show_metrics(struct call *call)
{
    const struct control *control = call->control;
    struct fakeapi *api = control->api;
    struct buffer *out = call->out;
    call->request->answer.content_type = METRICS_CONTENT_TYPE;
    write_requests(out, &control->traffic);
    metrics_single(out, "kubetape_connections", METRIC_GAUGE, "Open connections of clients.",
                   (double)http_server_connections(control->parts.harness->server, NULL));
    write_watches(out, api);
    write_store(out, fakeapi_store(api));
    write_faults(out, fakeapi_faults(api));
    if (control->parts.judge)
        write_checks(out, control->parts.judge);
    if (control->parts.player)
        metrics_single(out, "kubetape_replay_position_seconds", METRIC_GAUGE,
                       "How much of the tape has been played.",
                       time_seconds(player_state(control->parts.player).position));
    if (fakeapi_is_proxy(api))
        metrics_single(out, "kubetape_upstream_failures_total", METRIC_COUNTER,
                       "Requests that the real apiserver did not answer.",
                       (double)fakeapi_counts(api).upstream_failures);
    metrics_process(out);
    return CALL_DONE;
}
