#include "fakeapi/printers/workloads.h"

#include "common/json/path.h"
#include "common/kube/pod.h"

static bool is_sidecar(struct text pod, struct text status)
{
    AUTO_FREE char *name = json_get_string(status, "name");
    struct text container = json_find(json_get(pod, "spec.initContainers"), "name", name);
    return text_is(json_get_word(container, "restartPolicy"), "Always");
}

static size_t count_of(struct text object, struct text path)
{
    SCOPED(json_values_free) json_values found = {0};
    json_select(object, path, &found);
    return found.count;
}

void cell_pod_ready(struct cell cell)
{
    size_t ready =
        count_of(cell.value, TEXT(".status.containerStatuses[?(@.ready==true)].state.running"));
    JSON_ELEMENTS (status, json_get(cell.value, "status.initContainerStatuses"))
        ready += is_sidecar(cell.value, status.value) && json_get_bool(status.value, "ready");
    buffer_printf(
        cell.out, "%zu/%zu", ready,
        count_of(cell.value, TEXT(".spec.containers[*]")) +
            count_of(cell.value, TEXT(".spec.initContainers[?(@.restartPolicy=='Always')]")));
}

/* Why a container is not running, if it says. */
static void write_trouble(struct buffer *out, struct text status)
{
    struct text ended = json_get(status, "state.terminated");
    buffer_append(out, json_get_word(status, "state.waiting.reason"));
    buffer_append(out, json_get_word(ended, "reason"));
    long long signal = json_get_integer(ended, "signal", 0);
    if (ended.size && !json_get_word(ended, "reason").size)
        buffer_printf(out, "%s:%lld", signal ? "Signal" : "ExitCode",
                      signal ? signal : (long long)json_get_integer(ended, "exitCode", 0));
}

static bool write_initialising(struct buffer *out, struct text pod)
{
    size_t done = 0;
    JSON_ELEMENTS (status, json_get(pod, "status.initContainerStatuses")) {
        if (!json_get_integer(status.value, "state.terminated.exitCode", 1) ||
            (is_sidecar(pod, status.value) && json_get_bool(status.value, "started"))) {
            done++;
            continue;
        }
        AUTO_BUFFER trouble = {0};
        write_trouble(&trouble, status.value);
        if (trouble.size && !string_equal(trouble.data, "PodInitializing"))
            buffer_printf(out, "Init:%s", trouble.data);
        else
            buffer_printf(out, "Init:%zu/%zu", done,
                          count_of(pod, TEXT(".spec.initContainers[*]")));
        return true;
    }
    return false;
}

void cell_pod_status(struct cell cell)
{
    struct text pod = cell.value, reason = json_get_word(pod, "status.reason");
    if (json_get(pod, "metadata.deletionTimestamp").size && !pod_is_finished(pod)) {
        buffer_add(cell.out, text_is(reason, "NodeLost") ? "Unknown" : "Terminating");
        return;
    }
    if (write_initialising(cell.out, pod))
        return;
    JSON_ELEMENTS (status, json_get(pod, "status.containerStatuses"))
        if (!cell.out->size)
            write_trouble(cell.out, status.value);
    if (string_equal(cell.out->data, "Completed") &&
        count_of(pod, TEXT(".status.containerStatuses[?(@.ready==true)].state.running"))) {
        buffer_truncate(cell.out, 0);
        buffer_add(cell.out, has_true_condition(pod, "Ready") ? "Running" : "NotReady");
    }
    if (count_of(pod, TEXT(".status.conditions[?(@.reason=='SchedulingGated')]")))
        reason = TEXT("SchedulingGated");
    if (!cell.out->size)
        buffer_append(cell.out, reason.size ? reason : json_get_word(pod, "status.phase"));
}

void cell_pod_restarts(struct cell cell)
{
    long long restarts = 0;
    struct text latest = NO_TEXT;
    JSON_ELEMENTS (status, json_get(cell.value, "status.containerStatuses")) {
        struct text ended = json_get(status.value, "lastState.terminated.finishedAt");
        restarts += (int32_t)json_get_integer(status.value, "restartCount", 0);
        if (json_kind(ended) == JSON_STRING && text_compare(ended, latest) > 0)
            latest = ended;
    }
    buffer_printf(cell.out, "%lld", restarts);
    if (restarts && latest.size) {
        buffer_add(cell.out, " (");
        cell_span(cell, latest, NO_TEXT);
        buffer_add(cell.out, " ago)");
    }
}

void cell_pod_gates(struct cell cell)
{
    size_t open = 0, count = 0;
    JSON_ELEMENTS (gate, json_get(cell.value, "spec.readinessGates")) {
        AUTO_FREE char *type = json_get_string(gate.value, "conditionType");
        open += has_true_condition(cell.value, type);
        count++;
    }
    if (count)
        buffer_printf(cell.out, "%zu/%zu", open, count);
}

void cell_job_status(struct cell cell)
{
    static const char *const states[] = {"Complete",  "Failed",        "Terminating",
                                         "Suspended", "FailureTarget", "SuccessCriteriaMet"};
    bool is_going = json_get(cell.value, "metadata.deletionTimestamp").size;
    ARRAY_EACH (state, states)
        if (!cell.out->size &&
            (string_equal(*state, "Terminating") ? is_going
                                                 : has_true_condition(cell.value, *state)))
            buffer_add(cell.out, *state);
    if (!cell.out->size)
        buffer_add(cell.out, "Running");
}

void cell_job_target(struct cell cell)
{
    long long parallelism = json_get_integer(cell.value, "parallelism", 0);
    buffer_printf(cell.out, "%lld", (long long)json_get_integer(cell.value, "completions", 1));
    if (!json_get(cell.value, "completions").size && parallelism > 1)
        buffer_printf(cell.out, " of %lld", parallelism);
}

void cell_job_duration(struct cell cell)
{
    cell_span(cell, json_get(cell.value, "startTime"), json_get(cell.value, "completionTime"));
}

static void write_level(struct buffer *out, struct text level)
{
    struct text share = json_get(level, "averageUtilization"),
                amount = json_get_word(level, "averageValue");
    amount = amount.size ? amount : json_get_word(level, "value");
    if (share.size)
        buffer_printf(out, "%.*s%%", TEXT_ARG(share));
    else
        buffer_append(out, amount.size ? amount : TEXT("<unknown>"));
}

/* A metric has one member beside its type. */
static struct text source_of(struct text metric)
{
    JSON_MEMBERS (member, metric)
        if (json_kind(member.value) == JSON_OBJECT)
            return member.value;
    return NO_TEXT;
}

void cell_scaler_targets(struct cell cell)
{
    struct json_cursor current =
        json_open(json_get(cell.value, "status.currentMetrics"), JSON_ARRAY);
    JSON_ELEMENTS (metric, json_get(cell.value, "spec.metrics")) {
        struct text source = source_of(metric.value), name = json_get_word(source, "name");
        buffer_separate(cell.out, ", ");
        if (name.size)
            buffer_printf(cell.out, "%.*s: ", TEXT_ARG(name));
        write_level(cell.out,
                    json_next(&current) ? json_get(source_of(current.value), "current") : NO_TEXT);
        buffer_put(cell.out, '/');
        write_level(cell.out, json_get(source, "target"));
    }
}
