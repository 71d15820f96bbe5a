/* The commands that steer a running server. Each is one request to its control API. */
#include "common/encoding.h"
#include "common/json/write.h"
#include "replay/control/traffic.h"
#include "replay/verdict.h"
#include "tools/kubetape/commands.h"
#include "tools/kubetape/remote.h"

#include <inttypes.h>

static const struct option remote_options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(remote.kubeconfig),
     "the one that the server wrote ($KUBECONFIG)"},
    {"context", 0, "NAME", option_string, AT(remote.context), "its context, in a merged file"},
    {0},
};

static const struct option step_options[] = {
    {"count", 'n', "N", option_count, AT(remote.count), "this many (1)"},
    {0},
};

static const struct option request_options[] = {
    {"last", 'n', "N", option_count, AT(remote.count), "only the newest N"},
    {0},
};

/* Puts an answer into words, and returns the exit code. */
typedef int explainer(struct text answer, struct buffer *out, struct error *error);

static int ask(const struct settings *settings, struct remote_call call, explainer *explain,
               struct error *error)
{
    AUTO_BUFFER answer = {0};
    AUTO_BUFFER words = {0};
    int code = remote_call(settings, call, &answer, error);
    if (code != OUTCOME_PASSED)
        return code;
    code = explain(buffer_text(&answer), &words, error);
    if (settings->prints_json)
        puts(answer.data);
    else
        fputs(buffer_string(&words), stdout);
    return code;
}

/* `pattern` is a path with "*" where the operand goes. */
static int ask_about(const struct settings *settings, const char *method, const char *pattern,
                     struct text body, explainer *explain, struct error *error)
{
    AUTO_BUFFER path = {0};
    struct text rest = text_of(pattern);
    if (!*settings->line.operands.items[0])
        return refuse(error, "the operand is empty");
    buffer_append(&path, text_cut(&rest, '*'));
    url_encode(&path, text_of(settings->line.operands.items[0]));
    buffer_append(&path, rest);
    return ask(settings, (struct remote_call){method, path.data, body}, explain, error);
}

static int64_t number(struct text json, const char *key)
{
    return json_get_integer(json, key, 0);
}

static struct label duration(struct text json, const char *key)
{
    struct text seconds = json_get(json, key);
    double milliseconds = seconds.size ? strtod(seconds.data, NULL) * 1000 + 0.5 : 0;
    return duration_format((nanoseconds)milliseconds * MILLISECOND);
}

static void add_line_end(struct buffer *out, struct text json, const char *key)
{
    AUTO_FREE char *string = json_get_string(json, key);
    traffic_add_printable(out, text_of(string));
    buffer_put(out, '\n');
}

/* The IDs alone go to standard output, for a script to keep. */
static int explain_added(struct text answer, struct buffer *out, struct error *error)
{
    int code = OUTCOME_PASSED;
    JSON_ELEMENTS (fault, json_get(answer, "faults")) {
        buffer_printf(out, "%" PRId64 "\n", number(fault.value, "id"));
        if (text_is(json_get_word(fault.value, "state"), "ended") &&
            !number(fault.value, "fired")) {
            AUTO_FREE char *text = json_get_string(fault.value, "fault");
            error_set(error, "fault '%s' found nothing to act on", text);
            code = OUTCOME_INCONCLUSIVE;
        }
    }
    return code;
}

/* Words that a shell has split are one fault again, each quoted if it needs that. */
static char *join_words(const string_list *words)
{
    struct buffer fault = {0};
    VECTOR_EACH (word, words) {
        struct text value = text_of(*word), key = text_cut(&value, '=');
        const char *quote = text_contains(value, "'") ? "\"" : "'";
        buffer_separate(&fault, " ");
        if (word > words->items && text_contains(value, " "))
            buffer_printf(&fault, "%.*s=%s%.*s%s", TEXT_ARG(key), quote, TEXT_ARG(value), quote);
        else
            buffer_add(&fault, *word);
    }
    return buffer_take(&fault);
}

static int add_faults(struct settings *settings, struct error *error)
{
    string_list *texts = &settings->run.stage.faults;
    if (settings->line.operands.count)
        VECTOR_PUSH(texts, join_words(&settings->line.operands));
    if (!texts->count)
        return refuse(error, "usage: kubetape fault add FAULT; see `kubetape help faults`");
    AUTO_BUFFER body = {0};
    json_write(&body, "{'faults':[");
    VECTOR_EACH (text, texts) {
        struct fault *fault = fault_parse(*text, error);
        if (!fault) {
            error_prefix(error, "fault '%s'", *text);
            return OUTCOME_BAD_INPUT;
        }
        fault_free(fault);
        json_comma(&body);
        json_write(&body, "%s", *text);
    }
    buffer_add(&body, "]}");
    return ask(settings, (struct remote_call){"POST", "faults", buffer_text(&body)}, explain_added,
               error);
}

static int explain_faults(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    buffer_add(out, "ID   STATE      FIRED  WAITING  FAULT\n");
    JSON_ELEMENTS (fault, json_get(answer, "faults")) {
        buffer_printf(out, "%-4" PRId64 " %-10.*s %5" PRId64 "  %7" PRId64 "  ",
                      number(fault.value, "id"), TEXT_ARG(json_get_word(fault.value, "state")),
                      number(fault.value, "fired"), number(fault.value, "waiting"));
        add_line_end(out, fault.value, "fault");
    }
    return OUTCOME_PASSED;
}

static int list_faults(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "faults", NO_TEXT}, explain_faults, error);
}

static int explain_removed(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t fired = number(answer, "fired");
    buffer_printf(out, "removed fault %" PRId64 ", which fired %" PRId64 " time%s\n",
                  number(answer, "id"), fired, noun_ending(fired));
    return OUTCOME_PASSED;
}

static int remove_fault(struct settings *settings, struct error *error)
{
    return ask_about(settings, "DELETE", "faults/*", NO_TEXT, explain_removed, error);
}

static int explain_cleared(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t count = number(answer, "removed");
    buffer_printf(out, "removed %" PRId64 " fault%s\n", count, noun_ending(count));
    return OUTCOME_PASSED;
}

static int clear_faults(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"DELETE", "faults", NO_TEXT}, explain_cleared, error);
}

static int explain_stepped(struct text answer, struct buffer *out, struct error *error)
{
    JSON_ELEMENTS (released, json_get(answer, "released")) {
        traffic_add_printable(out, json_word(released.value));
        buffer_put(out, '\n');
    }
    if (out->size)
        return OUTCOME_PASSED;
    error_set(error, "the fault is holding nothing");
    return OUTCOME_INCONCLUSIVE;
}

static char *count_body(const struct settings *settings)
{
    return string_format("{\"count\":%" PRId64 "}", MAX(settings->remote.count, 1));
}

static int step_fault(struct settings *settings, struct error *error)
{
    AUTO_FREE char *body = count_body(settings);
    return ask_about(settings, "POST", "faults/*/step", text_of(body), explain_stepped, error);
}

static void explain_watch(struct text watch, struct buffer *out)
{
    struct text namespace = json_get_word(watch, "namespace");
    AUTO_FREE char *what = string_format("%.*s%s%.*s", TEXT_ARG(json_get_word(watch, "resource")),
                                         namespace.size ? " in " : "", TEXT_ARG(namespace));
    buffer_printf(out, "  %-48s %6" PRId64 " sent", what, number(watch, "sent"));
    if (number(watch, "behind"))
        buffer_printf(out, ", %" PRId64 " %s for %s", number(watch, "behind"),
                      json_get_bool(watch, "held") ? "held" : "behind",
                      duration(watch, "lagSeconds").text);
    buffer_put(out, '\n');
}

static int explain_clients(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    JSON_ELEMENTS (client, json_get(answer, "clients")) {
        int64_t requests = number(client.value, "requests");
        buffer_add(out, json_get_bool(client.value, "subject") ? "subject " : "client ");
        add_line_end(out, client.value, "client");
        buffer_printf(out, "  %" PRId64 " request%s, %" PRId64 " unanswered, the last %s ago\n",
                      requests, noun_ending(requests), number(client.value, "unanswered"),
                      duration(client.value, "idleSeconds").text);
        JSON_ELEMENTS (watch, json_get(client.value, "watches"))
            explain_watch(watch.value, out);
    }
    if (!out->size)
        buffer_add(out, "no client is connected\n");
    return OUTCOME_PASSED;
}

static int list_clients(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "clients", NO_TEXT}, explain_clients, error);
}

static int explain_requests(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    if (json_get_bool(answer, "truncated"))
        fprintf(stderr, "kubetape: only the last %d requests are kept\n", TRAFFIC_KEPT);
    JSON_ELEMENTS (request, json_get(answer, "requests"))
        exchange_explain(request.value, out);
    return OUTCOME_PASSED;
}

static int list_requests(struct settings *settings, struct error *error)
{
    AUTO_BUFFER path = {0};
    buffer_printf(&path, "requests?last=%" PRId64,
                  settings->remote.count ? settings->remote.count : TRAFFIC_KEPT + 1);
    VECTOR_EACH (word, &settings->line.operands) {
        struct text value = text_of(*word), key = text_cut(&value, '=');
        if (!value.size) {
            error_set(error, "\"%s\" is not key=value, such as verb=create", *word);
            return OUTCOME_BAD_INPUT;
        }
        buffer_put(&path, '&');
        url_encode(&path, key);
        buffer_put(&path, '=');
        url_encode(&path, value);
    }
    return ask(settings, (struct remote_call){"GET", path.data, NO_TEXT}, explain_requests, error);
}

static int explain_checks(struct text answer, struct buffer *out, struct error *error)
{
    bool is_ready = json_get_bool(answer, "ready");
    JSON_ELEMENTS (check, json_get(answer, "checks"))
        buffer_printf(out, "%-4s %.*s\n",
                      json_get_bool(check.value, "failed") ? "FAIL"
                      : is_ready                           ? "ok"
                                                           : "-",
                      TEXT_ARG(json_get_word(check.value, "check")));
    verdict_explain(out, answer);
    if (!json_is_empty(json_get(answer, "failures")))
        return OUTCOME_FAILED;
    error_set(error, "the subject is not watching yet");
    return is_ready ? OUTCOME_PASSED : OUTCOME_INCONCLUSIVE;
}

static int show_checks(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "checks", NO_TEXT}, explain_checks, error);
}

static int explain_replay(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    struct text speed = json_get(answer, "speed");
    int64_t events = number(answer, "events");
    buffer_printf(out, "%.*s at %s of %s, after %" PRId64 " event%s, at speed %.*s\n",
                  TEXT_ARG(json_get_word(answer, "state")),
                  duration(answer, "positionSeconds").text, duration(answer, "lengthSeconds").text,
                  events, noun_ending(events),
                  TEXT_ARG(json_kind(speed) == JSON_STRING ? json_word(speed) : speed));
    return OUTCOME_PASSED;
}

static int steer(struct settings *settings, const char *path, const char *body, struct error *error)
{
    return ask(settings, (struct remote_call){"POST", path, text_of(body)}, explain_replay, error);
}

static int show_player(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "replay", NO_TEXT}, explain_replay, error);
}

static int pause_player(struct settings *settings, struct error *error)
{
    return steer(settings, "replay/pause", NULL, error);
}

static int resume_player(struct settings *settings, struct error *error)
{
    return steer(settings, "replay/resume", NULL, error);
}

static int step_player(struct settings *settings, struct error *error)
{
    AUTO_FREE char *body = count_body(settings);
    return steer(settings, "replay/step", body, error);
}

static int set_speed(struct settings *settings, struct error *error)
{
    double speed;
    if (!read_speed(&speed, settings->line.operands.items[0], error))
        return OUTCOME_BAD_INPUT;
    AUTO_FREE char *body = string_format("{\"speed\":%.15g}", speed);
    return steer(settings, "replay/speed", speed > 0 ? body : "{\"speed\":\"max\"}", error);
}

static int explain_snapshot(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t count = number(answer, "objects");
    buffer_printf(out, "%.*s: %" PRId64 " object%s at revision %" PRId64 "\n",
                  TEXT_ARG(json_get_word(answer, "name")), count, noun_ending(count),
                  number(answer, "revision"));
    return OUTCOME_PASSED;
}

static int explain_snapshots(struct text answer, struct buffer *out, struct error *error)
{
    JSON_ELEMENTS (snapshot, json_get(answer, "snapshots"))
        explain_snapshot(snapshot.value, out, error);
    return OUTCOME_PASSED;
}

static int save_snapshot(struct settings *settings, struct error *error)
{
    return ask_about(settings, "PUT", "snapshots/*", NO_TEXT, explain_snapshot, error);
}

static int list_snapshots(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "snapshots", NO_TEXT}, explain_snapshots,
               error);
}

static int remove_snapshot(struct settings *settings, struct error *error)
{
    return ask_about(settings, "DELETE", "snapshots/*", NO_TEXT, explain_snapshot, error);
}

static int explain_reset(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t changes = number(answer, "changes"), faults = number(answer, "faultsRemoved");
    buffer_printf(out, "made %" PRId64 " change%s, and removed %" PRId64 " fault%s\n", changes,
                  noun_ending(changes), faults, noun_ending(faults));
    return OUTCOME_PASSED;
}

static int reset(struct settings *settings, struct error *error)
{
    const string_list *operands = &settings->line.operands;
    if (operands->count > 1)
        return refuse(error, "usage: kubetape reset [SNAPSHOT]");
    AUTO_BUFFER body = {0};
    json_write(&body, "{'snapshot':%s}", operands->count ? operands->items[0] : "start");
    return ask(settings, (struct remote_call){"POST", "reset", buffer_text(&body)}, explain_reset,
               error);
}

/* Each takes the options of them all, after any of its own. */
#define REMOTE(name, usage, operands, run, summary, example, ...)                                  \
    {                                                                                              \
        name, usage, summary, example, operands, run,                                              \
        {                                                                                          \
            __VA_OPT__(__VA_ARGS__, ) remote_options, json_options                                 \
        }                                                                                          \
    }

const struct subcommand control_commands[] = {
    REMOTE("fault add", "FAULT", ANY_NUMBER, add_faults,
           "Put a fault in force on a running server, and print its ID.",
           "fault add 'hold resource=pods client=kube-scheduler'", plan_options),
    REMOTE("fault list", "", 0, list_faults, "Show its faults, and how often each has fired.",
           "fault list"),
    REMOTE("fault step", "ID", 1, step_fault,
           "Let through the event or request that a fault has held longest.", "fault step 1 -n 3",
           step_options),
    REMOTE("fault remove", "ID", 1, remove_fault, "End a fault, and let go of what it holds.",
           "fault remove 1"),
    REMOTE("fault clear", "", 0, clear_faults, "End every fault.", "fault clear"),
    REMOTE("clients", "", 0, list_clients, "Show who is connected, with their watches and lag.",
           "clients"),
    REMOTE("requests", "[KEY=VALUE]...", ANY_NUMBER, list_requests,
           "Show recent requests, by client, verb, resource, namespace or name.",
           "requests verb=create resource=pods/binding", request_options),
    REMOTE("checks", "", 0, show_checks, "Show the checks, and exit 1 if one has failed.",
           "checks --json"),
    REMOTE("player status", "", 0, show_player, "Show where a replay is.", "player status"),
    REMOTE("player pause", "", 0, pause_player, "Pause it.", "player pause"),
    REMOTE("player resume", "", 0, resume_player, "Let it go on.", "player resume"),
    REMOTE("player step", "", 0, step_player, "Pause it, and play its next event.",
           "player step -n 10", step_options),
    REMOTE("player speed", "N|max", 1, set_speed, "Change its speed.", "player speed 10"),
    REMOTE("snapshot save", "NAME", 1, save_snapshot, "Remember all objects as they are now.",
           "snapshot save ready"),
    REMOTE("snapshot list", "", 0, list_snapshots, "Show the snapshots.", "snapshot list"),
    REMOTE("snapshot remove", "NAME", 1, remove_snapshot, "Forget one.", "snapshot remove ready"),
    REMOTE("reset", "[SNAPSHOT]", ANY_NUMBER, reset,
           "Go back to a snapshot or to the start, and end every fault.", "reset ready"),
    {0},
};
