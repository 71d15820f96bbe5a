/* The commands that steer a running server. Each is one request to its control API. */
#include "common/base/encoding.h"
#include "common/json/write.h"
#include "replay/control/traffic.h"
#include "tools/kubetape/answers.h"
#include "tools/kubetape/families.h"
#include "tools/kubetape/remote.h"

#include <inttypes.h>

static const struct option remote_options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(remote.kubeconfig),
     "the one that the server wrote ($KUBECONFIG)"},
    {"context", 0, "NAME", option_string, AT(remote.context),
     "the server's context, in a merged file"},
    {0},
};

static const struct option step_options[] = {
    {"count", 'n', "N", option_count, AT(remote.count), "take N steps (1)"},
    {0},
};

static const struct option request_options[] = {
    {"last", 'n', "N", option_count, AT(remote.count), "only the newest N"},
    {0},
};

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
    string_list *texts = &settings->server.run.harness.faults;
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

static int list_faults(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "faults", NO_TEXT}, explain_faults, error);
}

static int remove_fault(struct settings *settings, struct error *error)
{
    return ask_about(settings, "DELETE", "faults/*", NO_TEXT, explain_removed, error);
}

static int clear_faults(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"DELETE", "faults", NO_TEXT}, explain_cleared, error);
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

static int list_clients(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "clients", NO_TEXT}, explain_clients, error);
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

static int show_checks(struct settings *settings, struct error *error)
{
    return ask(settings, (struct remote_call){"GET", "checks", NO_TEXT}, explain_checks, error);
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

#define REMOTE_OPTIONS remote_options, json_options

const struct subcommand control_commands[] = {
    {.name = "fault add",
     .usage = "FAULT",
     .summary = "Put a fault in force, and print its ID.",
     .details =
         "The fault may be one argument or many. It exits 3 if an action finds nothing to act on.",
     .example = "fault add 'hold resource=pods client=kube-scheduler'",
     .operands = ANY_NUMBER,
     .run = add_faults,
     .options = {plan_options, REMOTE_OPTIONS}},
    {.name = "fault list",
     .summary = "Show the faults, and how often each has fired.",
     .example = "fault list",
     .run = list_faults,
     .options = {REMOTE_OPTIONS}},
    {.name = "fault step",
     .usage = "ID",
     .summary = "Let through what a fault has held longest.",
     .details = "That is an event or a request. It exits 3 if the fault is holding nothing.",
     .example = "fault step 1 -n 3",
     .operands = 1,
     .run = step_fault,
     .options = {step_options, REMOTE_OPTIONS}},
    {.name = "fault remove",
     .usage = "ID",
     .summary = "End a fault, and let go of what it holds.",
     .example = "fault remove 1",
     .operands = 1,
     .run = remove_fault,
     .options = {REMOTE_OPTIONS}},
    {.name = "fault clear",
     .summary = "End every fault.",
     .example = "fault clear",
     .run = clear_faults,
     .options = {REMOTE_OPTIONS}},
    {.name = "clients",
     .summary = "Show who is connected, with their watches and lag.",
     .example = "clients",
     .run = list_clients,
     .options = {REMOTE_OPTIONS}},
    {.name = "requests",
     .usage = "[KEY=VALUE]...",
     .summary = "Show recent requests.",
     .example = "requests verb=create resource=pods/binding",
     .operands = ANY_NUMBER,
     .run = list_requests,
     .options = {request_options, REMOTE_OPTIONS}},
    {.name = "checks",
     .summary = "Show the checks, and exit 1 if one has failed.",
     .details = "The server needs --as. It exits 3 until the subject is watching.",
     .example = "checks --json",
     .run = show_checks,
     .options = {REMOTE_OPTIONS}},
    {.name = "player status",
     .summary = "Show where a replay is.",
     .example = "player status",
     .run = show_player,
     .options = {REMOTE_OPTIONS}},
    {.name = "player pause",
     .summary = "Pause a replay.",
     .example = "player pause",
     .run = pause_player,
     .options = {REMOTE_OPTIONS}},
    {.name = "player resume",
     .summary = "Let a replay go on.",
     .example = "player resume",
     .run = resume_player,
     .options = {REMOTE_OPTIONS}},
    {.name = "player step",
     .summary = "Pause a replay, and play its next event.",
     .example = "player step -n 10",
     .run = step_player,
     .options = {step_options, REMOTE_OPTIONS}},
    {.name = "player speed",
     .usage = "N|max",
     .summary = "Change the speed of a replay.",
     .example = "player speed 10",
     .operands = 1,
     .run = set_speed,
     .options = {REMOTE_OPTIONS}},
    {.name = "snapshot save",
     .usage = "NAME",
     .summary = "Remember all objects as they are now.",
     .example = "snapshot save ready",
     .operands = 1,
     .run = save_snapshot,
     .options = {REMOTE_OPTIONS}},
    {.name = "snapshot list",
     .summary = "Show the snapshots.",
     .example = "snapshot list",
     .run = list_snapshots,
     .options = {REMOTE_OPTIONS}},
    {.name = "snapshot remove",
     .usage = "SNAPSHOT",
     .summary = "Forget a snapshot.",
     .example = "snapshot remove ready",
     .operands = 1,
     .run = remove_snapshot,
     .options = {REMOTE_OPTIONS}},
    {.name = "reset",
     .usage = "[SNAPSHOT]",
     .summary = "Go back to a snapshot or the start, and end every fault.",
     .details = "Clients see ordinary deletions, updates and creations, so they may stay "
                "connected. A proxy, or a server with --as, refuses it.",
     .example = "reset ready",
     .operands = ANY_NUMBER,
     .run = reset,
     .options = {REMOTE_OPTIONS}},
    {0},
};
