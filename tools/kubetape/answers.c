#include "tools/kubetape/answers.h"

#include "checks/verdict/explanation.h"
#include "common/base/printable.h"
#include "common/os/terminal.h"
#include "replay/control/traffic.h"

#include <inttypes.h>

static int64_t number(struct text json, const char *key)
{
    return json_get_integer(json, key, 0);
}

static struct short_string duration(struct text json, const char *key)
{
    struct text seconds = json_get(json, key);
    double milliseconds = seconds.size ? strtod(seconds.data, NULL) * 1000 + 0.5 : 0;
    return duration_format((nanoseconds)milliseconds * MILLISECOND);
}

static void add_line_end(struct buffer *out, struct text json, const char *key)
{
    AUTO_FREE char *string = json_get_string(json, key);
    printable_line(out, "%s", string);
}

/* The IDs alone go to standard output, for a script to keep. */
int explain_added(struct text answer, struct buffer *out, struct error *error)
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

int explain_faults(struct text answer, struct buffer *out, UNUSED struct error *error)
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

int explain_removed(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t fired = number(answer, "fired");
    buffer_printf(out, "removed fault %" PRId64 ", which fired %" PRId64 " time%s\n",
                  number(answer, "id"), fired, noun_ending(fired));
    return OUTCOME_PASSED;
}

int explain_cleared(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t count = number(answer, "removed");
    buffer_printf(out, "removed %" PRId64 " fault%s\n", count, noun_ending(count));
    return OUTCOME_PASSED;
}

int explain_stepped(struct text answer, struct buffer *out, struct error *error)
{
    JSON_ELEMENTS (released, json_get(answer, "released"))
        printable_line(out, "%.*s", TEXT_ARG(json_word(released.value)));
    if (out->size)
        return OUTCOME_PASSED;
    error_set(error, "the fault is holding nothing");
    return OUTCOME_INCONCLUSIVE;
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

int explain_clients(struct text answer, struct buffer *out, UNUSED struct error *error)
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

int explain_requests(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    if (json_get_bool(answer, "truncated"))
        terminal_tell("only the last %d requests are kept", TRAFFIC_KEPT);
    JSON_ELEMENTS (request, json_get(answer, "requests"))
        exchange_explain(request.value, out);
    return OUTCOME_PASSED;
}

int explain_checks(struct text answer, struct buffer *out, struct error *error)
{
    bool is_ready = json_get_bool(answer, "ready");
    AUTO_VERDICT so_far = {0};
    verdict_read(answer, &so_far);
    VECTOR_EACH (check, &so_far.checks)
        buffer_printf(out, "%-4s %s\n",
                      check->has_failed ? "FAIL"
                      : is_ready        ? "ok"
                                        : "-",
                      check->name);
    verdict_explain(out, &so_far);
    if (so_far.failures.count)
        return OUTCOME_FAILED;
    if (is_ready)
        return OUTCOME_PASSED;
    error_set(error, "the subject is not watching yet");
    return OUTCOME_INCONCLUSIVE;
}

int explain_replay(struct text answer, struct buffer *out, UNUSED struct error *error)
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

int explain_snapshot(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t count = number(answer, "objects");
    buffer_printf(out, "%.*s: %" PRId64 " object%s at revision %" PRId64 "\n",
                  TEXT_ARG(json_get_word(answer, "name")), count, noun_ending(count),
                  number(answer, "revision"));
    return OUTCOME_PASSED;
}

int explain_snapshots(struct text answer, struct buffer *out, struct error *error)
{
    JSON_ELEMENTS (snapshot, json_get(answer, "snapshots"))
        explain_snapshot(snapshot.value, out, error);
    return OUTCOME_PASSED;
}

int explain_reset(struct text answer, struct buffer *out, UNUSED struct error *error)
{
    int64_t changes = number(answer, "changes"), faults = number(answer, "faultsRemoved");
    buffer_printf(out, "made %" PRId64 " change%s, and removed %" PRId64 " fault%s\n", changes,
                  noun_ending(changes), faults, noun_ending(faults));
    return OUTCOME_PASSED;
}
