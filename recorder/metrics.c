#include "recorder/metrics.h"

#include "common/os/metrics.h"
#include "common/os/terminal.h"
#include "recorder/capture.h"

#define NAME(ending) "kubetape_recorder_" ending

enum { EVENTS, GAPS, OBJECTS, BEHIND, FIGURES };

static const struct {
    const char *name;
    enum metric_type type;
    const char *help;
} families[FIGURES] = {
    {NAME("events_total"), METRIC_COUNTER, "Events written since the starting state."},
    {NAME("gaps_total"), METRIC_COUNTER, "Stretches in which events may have been missed."},
    {NAME("objects"), METRIC_GAUGE, "Objects that exist now."},
    {NAME("streams_behind"), METRIC_GAUGE, "Streams that are listing, failing or refused."},
};

static void write_resources(const struct session *session, struct buffer *out)
{
    struct map sums = {0};
    VECTOR_EACH (each, &session->captures) {
        const struct capture *capture = *each;
        struct map_entry *slot = map_slot(&sums, text_of(capture->name));
        if (!slot->value)
            slot->value = memory_allocate(FIGURES * sizeof(uint64_t));
        uint64_t *sum = slot->value;
        sum[EVENTS] += capture->events;
        sum[GAPS] += capture->gaps;
        sum[OBJECTS] += capture->known.count;
        sum[BEHIND] += !capture->is_retired && !capture_is_current(capture);
    }
    for (int figure = 0; figure < FIGURES; figure++) {
        metrics_family(out, families[figure].name, families[figure].type, families[figure].help);
        MAP_EACH (entry, &sums)
            metrics_sample(out, families[figure].name, (double)((uint64_t *)entry->value)[figure],
                           "resource", entry->key.data, NULL);
    }
    map_clear(&sums, free);
}

static void write_metrics(const struct metrics_endpoint *endpoint, struct buffer *out)
{
    const struct session *session = endpoint->session;
    struct api_counts counts = api_client_counts(session->client);
    struct tape_extent tape =
        session->writer ? tape_extent(session->writer) : (struct tape_extent){0};
    write_resources(session, out);
    metrics_single(out, NAME("problems"), METRIC_GAUGE, "Problems told and not recovered from.",
                   (double)session->problems.count);
    metrics_single(out, NAME("requests_total"), METRIC_COUNTER, "Requests sent to the cluster.",
                   (double)counts.requests);
    metrics_single(out, NAME("request_failures_total"), METRIC_COUNTER,
                   "Requests and watches that ended in an error.", (double)counts.failures);
    metrics_single(out, NAME("received_bytes_total"), METRIC_COUNTER,
                   "Bytes of the cluster's answers.", (double)counts.bytes);
    metrics_single(out, NAME("tape_bytes"), METRIC_GAUGE, "The size of the tape.",
                   (double)tape.bytes);
    metrics_single(out, NAME("tape_start_seconds"), METRIC_GAUGE,
                   "The time of the starting state, since 1970.", time_seconds(tape.start));
    metrics_single(out, NAME("tape_end_seconds"), METRIC_GAUGE,
                   "The time up to which the tape is on the disk, since 1970.",
                   time_seconds(tape.saved_until));
    metrics_single(out, NAME("folds_total"), METRIC_COUNTER,
                   "Times that old events were folded into the starting state.",
                   (double)endpoint->retention->compactions);
    metrics_process(out);
}

static void answer(void *context, struct http_stream *stream)
{
    const struct metrics_endpoint *endpoint = context;
    struct text target = text_of(stream->incoming.target), path = text_cut(&target, '?');
    struct buffer *body = &stream->outgoing.body;
    int status = 200;
    if (text_is(path, "/metrics"))
        write_metrics(endpoint, body);
    else if (!text_in_list(path, "/healthz,/readyz"))
        status = 404;
    else if (text_is(path, "/readyz") && endpoint->session->phase < SESSION_RECORDING)
        status = 503;
    if (!body->size)
        buffer_add(body, status == 200 ? "ok\n" : status == 503 ? "listing\n" : "try /metrics\n");
    http_begin_response(stream, status, METRICS_CONTENT_TYPE);
    http_finish(stream);
}

bool metrics_endpoint_start(struct metrics_endpoint *endpoint, struct error *error)
{
    const struct session *session = endpoint->session;
    struct address address;
    if (address_parse(text_of(session->options->metrics), -1, &address, error))
        endpoint->server = http_server_new(session->loop, &address, NULL, answer, endpoint, error);
    if (!endpoint->server)
        return fail_within(error, "--metrics");
    AUTO_FREE char *name = address_format(&address);
    terminal_tell("metrics at http://%s/metrics", name);
    return true;
}

void metrics_endpoint_free(struct metrics_endpoint *endpoint)
{
    http_server_free(endpoint->server);
}
