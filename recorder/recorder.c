/* The steps: ask for the version, discover, probe, list everything, probe again, and then watch.
 *
 * The probes find out which streams share a store. They read one resource's version before and
 * after the first lists. A list whose version is not between the two came from elsewhere: an
 * aggregated API, or events kept in an etcd of their own. */
#include "recorder/recorder.h"

#include "common/json/write.h"
#include "common/kube/discovery.h"
#include "common/kube/names.h"
#include "recorder/capture.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define COMMIT_PERIOD (100 * MILLISECOND)

struct recorder {
    const struct record_options *options;
    struct loop *loop;
    struct clock *clock;
    struct kubeconfig config;
    struct api_client *client;
    struct discovery_run *discovery;
    struct tape_writer *writer;
    char *kubernetes;

    VECTOR(struct capture *) captures;
    size_t starting, probed; /* how many captures have yet to start; which one the probes read */
    int64_t lowest_revision;
    bool is_recording;
    nanoseconds began;
    struct timer commit, deadline;

    enum outcome outcome;
    struct error *error;
};

static void give_up(struct recorder *recorder, enum outcome outcome)
{
    recorder->outcome = outcome;
    loop_stop(recorder->loop);
}

static void give_up_on_server(struct recorder *recorder, const char *problem)
{
    error_set(recorder->error, "cannot record %s: %s", recorder->config.server, problem);
    give_up(recorder, OUTCOME_INCONCLUSIVE);
}

static void warn(struct recorder *recorder, const char *what, const char *problem)
{
    fprintf(stderr, "kubetape: cannot follow %s: %s\n", what, problem);
    AUTO_BUFFER note = {0};
    json_write(&note, "{'note':'problem','resource':%s,'message':%s}", what, problem);
    tape_append(recorder->writer, (struct record){RECORD_NOTE, 0, clock_wall(recorder->clock), 0,
                                                  buffer_text(&note)});
}

static void on_problem(void *recorder, const struct capture *capture, const char *problem)
{
    warn(recorder, capture->name, problem);
}

static void commit(void *context)
{
    struct recorder *recorder = context;
    if (!tape_commit(recorder->writer, clock_wall(recorder->clock), recorder->error))
        give_up(recorder, OUTCOME_INCONCLUSIVE);
    timer_after(recorder->clock, &recorder->commit, COMMIT_PERIOD);
}

static void stop(void *context)
{
    loop_stop(((struct recorder *)context)->loop);
}

static void on_interrupt(void *recorder, UNUSED int signal)
{
    stop(recorder);
}

static void probe(struct recorder *recorder, api_on_answer *on_answer)
{
    AUTO_FREE char *path =
        string_format("%s?limit=1", recorder->captures.items[recorder->probed]->path);
    api_send(recorder->client, "GET", path, NO_TEXT, on_answer, recorder);
}

static int64_t revision_of(const struct api_answer *answer)
{
    int64_t revision = 0;
    text_to_integer(json_get_word(answer->body, "metadata.resourceVersion"), &revision);
    return revision;
}

static void on_last_probe(void *context, const struct api_answer *answer)
{
    struct recorder *recorder = context;
    int64_t highest = answer->problem ? INT64_MAX : revision_of(answer);
    struct record ready = {.type = RECORD_READY, .time = clock_wall(recorder->clock)};
    size_t followed = 0, objects = 0;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'unordered':[");
    VECTOR_EACH (each, &recorder->captures) {
        const struct capture *capture = *each;
        followed += capture->has_listed;
        objects += capture->known.count;
        if (recorder->lowest_revision && capture->first_revision >= recorder->lowest_revision &&
            capture->first_revision <= highest) {
            ready.revision = MAX(ready.revision, capture->first_revision);
        } else {
            json_comma(&json);
            json_write(&json, "%d", (int)capture->stream);
        }
    }
    buffer_add(&json, "]}");
    if (!followed) {
        give_up_on_server(recorder, "no resource could be listed");
        return;
    }
    ready.json = buffer_text(&json);
    tape_append(recorder->writer, ready);
    commit(recorder);
    if (recorder->outcome != OUTCOME_PASSED)
        return;
    recorder->is_recording = true;
    recorder->began = recorder->clock->now;
    fprintf(stderr, "kubetape: recording %zu resources of %s to %s, starting from %zu objects\n",
            followed, recorder->config.server, recorder->options->output, objects);
    if (recorder->options->duration)
        timer_after(recorder->clock, &recorder->deadline, recorder->options->duration);
}

static void on_capture_started(void *context)
{
    struct recorder *recorder = context;
    if (--recorder->starting == 0)
        probe(recorder, on_last_probe);
}

static void on_first_probe(void *context, const struct api_answer *answer)
{
    struct recorder *recorder = context;
    if (answer->code >= 400 && recorder->probed + 1 < recorder->captures.count) {
        recorder->probed++;
        probe(recorder, on_first_probe);
        return;
    }
    recorder->lowest_revision = revision_of(answer);
    recorder->starting = recorder->captures.count;
    VECTOR_EACH (capture, &recorder->captures)
        capture_start(*capture, recorder->client);
}

static char *full_name(const struct discovered *resource)
{
    struct text group = name_group(text_of(resource->api_version));
    return string_format("%.*s%s%.*s", TEXT_ARG(json_get_word(text_of(resource->entry), "name")),
                         group.size ? "." : "", TEXT_ARG(group));
}

static bool is_called(const struct discovered *resource, struct text word)
{
    struct text entry = text_of(resource->entry), kind = json_get_word(entry, "kind");
    AUTO_FREE char *name = full_name(resource);
    AUTO_FREE char *given = text_copy(word);
    return text_is(word, name) || text_equal(word, json_get_word(entry, "name")) ||
           (word.size == kind.size && strncasecmp(given, kind.data, kind.size) == 0) ||
           json_find(json_get(entry, "shortNames"), "", given).size;
}

static bool is_wanted(const struct recorder *recorder, const struct discovered *resource)
{
    TEXT_EACH (word, text_of(recorder->options->resources), ',')
        if (is_called(resource, text_trim(word)))
            return true;
    return !recorder->options->resources;
}

static bool check_wanted(const struct recorder *recorder, const struct discovery *discovery)
{
    TEXT_EACH (word, text_of(recorder->options->resources), ',') {
        AUTO_BUFFER known = {0};
        bool exists = false;
        VECTOR_EACH (resource, &discovery->resources) {
            exists |= is_called(resource, text_trim(word));
            buffer_printf(&known, "%.*s,",
                          TEXT_ARG(json_get_word(text_of(resource->entry), "name")));
        }
        if (!exists)
            return fail_unknown(recorder->error, "resource", text_trim(word),
                                buffer_string(&known));
    }
    return true;
}

/* Two groups show objects that another group has too. */
static bool is_alias(const struct recorder *recorder, const struct discovery *discovery,
                     const struct discovered *resource)
{
    if (!text_in_list(name_group(text_of(resource->api_version)), "extensions,events.k8s.io"))
        return false;
    VECTOR_EACH (other, &discovery->resources)
        if (text_in_list(name_group(text_of(other->api_version)),
                         ",apps,networking.k8s.io,policy") &&
            is_called(other, json_get_word(text_of(resource->entry), "name")) &&
            is_wanted(recorder, other))
            return true;
    return false;
}

static void add_capture(struct recorder *recorder, const struct discovered *resource)
{
    struct text entry = text_of(resource->entry);
    struct buffer path = {0};
    name_collection_path(
        &path, text_of(resource->api_version),
        text_of(json_get_bool(entry, "namespaced") ? recorder->options->namespace : NULL),
        json_get_word(entry, "name"));
    struct capture *capture = NEW(struct capture);
    *capture = (struct capture){
        .writer = recorder->writer,
        .name = full_name(resource),
        .path = buffer_take(&path),
        .api_version = string_copy(resource->api_version),
        .kind = json_get_string(entry, "kind"),
        .stream = tape_add_stream(recorder->writer, clock_wall(recorder->clock),
                                  resource->api_version, entry),
        .on_started = on_capture_started,
        .on_problem = on_problem,
        .context = recorder,
    };
    VECTOR_PUSH(&recorder->captures, capture);
    /* The probes should read the main store, which events may not be in. */
    struct capture **first = &recorder->captures.items[0];
    if (string_equal((*first)->name, "events")) {
        recorder->captures.items[recorder->captures.count - 1] = *first;
        *first = capture;
    }
}

static void on_discovery(void *context, const struct discovery *discovery)
{
    struct recorder *recorder = context;
    recorder->discovery = NULL;
    if (discovery->problem || !discovery->resources.count) {
        give_up_on_server(recorder,
                          discovery->problem ? discovery->problem : "it has nothing to watch");
        return;
    }
    if (!check_wanted(recorder, discovery) ||
        !(recorder->writer = tape_create(recorder->options->output, "record", recorder->kubernetes,
                                         recorder->error))) {
        give_up(recorder, OUTCOME_BAD_INPUT);
        return;
    }
    VECTOR_EACH (broken, &discovery->broken)
        warn(recorder, "a group", *broken);
    VECTOR_EACH (resource, &discovery->resources)
        if (is_wanted(recorder, resource) && !is_alias(recorder, discovery, resource))
            add_capture(recorder, resource);
    commit(recorder);
    probe(recorder, on_first_probe);
}

static void on_version(void *context, const struct api_answer *answer)
{
    struct recorder *recorder = context;
    if (answer->problem && answer->code != 403) {
        give_up_on_server(recorder, answer->problem);
        return;
    }
    recorder->kubernetes = json_get_string(answer->body, "gitVersion");
    recorder->discovery = discovery_start(recorder->client, on_discovery, recorder);
}

static void finish(struct recorder *recorder)
{
    if (!recorder->is_recording) {
        if (recorder->writer)
            tape_discard(recorder->writer);
        if (recorder->outcome == OUTCOME_PASSED)
            give_up_on_server(recorder, "stopped before the first lists were stored");
        return;
    }
    if (!tape_close(recorder->writer, clock_wall(recorder->clock), recorder->error)) {
        recorder->outcome = OUTCOME_INCONCLUSIVE;
        return;
    }
    uint64_t events = 0;
    VECTOR_EACH (capture, &recorder->captures)
        events += (*capture)->events;
    fprintf(stderr, "kubetape: saved %" PRIu64 " events over %s to %s\n", events,
            duration_format(recorder->clock->now - recorder->began).text,
            recorder->options->output);
}

static void run(struct recorder *recorder)
{
    recorder->clock = loop_clock(recorder->loop);
    loop_on_interrupt(recorder->loop, on_interrupt, recorder);
    api_send(recorder->client, "GET", "/version", NO_TEXT, on_version, recorder);
    loop_run(recorder->loop);
    finish(recorder);
    discovery_cancel(recorder->discovery);
    VECTOR_EACH (capture, &recorder->captures)
        capture_free(*capture);
    free(recorder->captures.items);
    free(recorder->kubernetes);
    timer_stop(recorder->clock, &recorder->commit);
    timer_stop(recorder->clock, &recorder->deadline);
}

enum outcome recorder_run(const struct record_options *options, struct error *error)
{
    struct recorder recorder = {.options = options,
                                .commit = {.fire = commit, .context = &recorder},
                                .deadline = {.fire = stop, .context = &recorder},
                                .error = error};
    if (!(recorder.loop = loop_new(error)))
        return OUTCOME_INCONCLUSIVE;
    if (tape_check_new(options->output, error) &&
        kubeconfig_load(options->kubeconfig, options->context, &recorder.config, error) &&
        (recorder.client =
             api_client_new(recorder.loop, &recorder.config, "kubetape-recorder", error)))
        run(&recorder);
    else
        recorder.outcome = OUTCOME_BAD_INPUT;
    api_client_free(recorder.client);
    kubeconfig_free(&recorder.config);
    loop_free(recorder.loop);
    return recorder.outcome;
}
