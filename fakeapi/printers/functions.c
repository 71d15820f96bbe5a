#include "fakeapi/printers/functions.h"

#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/kube/selector.h"

#include "fakeapi/printers/workloads.h"
#include <ctype.h>

enum { FEW = 3 };

static void plain(struct cell cell)
{
    if (json_kind(cell.value) == JSON_STRING)
        json_unquote(cell.out, cell.value);
    else
        buffer_append(cell.out, cell.value);
}

static void add_word(struct cell cell, const char *before, const char *path)
{
    struct text word = json_get_word(cell.value, path);
    if (word.size)
        buffer_printf(cell.out, "%s%.*s", before, TEXT_ARG(word));
}

static void age(struct cell cell)
{
    cell_span(cell, cell.value, NO_TEXT);
}

static void capital(struct cell cell)
{
    buffer_add(cell.out, text_is(cell.value, "true") ? "True" : "False");
}

static void established(struct cell cell)
{
    struct text condition = json_find(json_get(cell.value, "conditions"), "type", "Established");
    buffer_append(cell.out, json_truth(text_is(json_get_word(condition, "status"), "True")));
}

static void served_versions(struct cell cell)
{
    SCOPED(string_list_free) string_list names = {0};
    JSON_ELEMENTS (version, cell.value)
        if (json_get_bool(version.value, "served"))
            VECTOR_PUSH(&names,
                        string_format("%.*s%s", TEXT_ARG(json_get_word(version.value, "name")),
                                      json_get_bool(version.value, "storage") ? "(storage)" : ""));
    string_list_sort(&names);
    VECTOR_EACH (name, &names)
        buffer_printf(cell.out, "%s%s", name == names.items ? "" : ",", *name);
}

static void write_selector(struct cell cell, void (*read)(struct text json, selector *out))
{
    SCOPED(selector_free) selector requirements = {0};
    read(cell.value, &requirements);
    selector_write(cell.out, &requirements);
}

static void labels(struct cell cell)
{
    write_selector(cell, selector_read_map);
}

static void label_selector(struct cell cell)
{
    write_selector(cell, selector_read_object);
}

static void key(struct cell cell)
{
    add_word(cell, "", "namespace");
    add_word(cell, "/", "name");
}

/* "replicaset.apps/web" for an owner, and "pod/web" for what an event is about. */
static void reference(struct cell cell)
{
    struct text kind = json_get_word(cell.value, "kind");
    struct text group = name_group(json_get_word(cell.value, "apiVersion"));
    for (size_t i = 0; i < kind.size; i++)
        buffer_put(cell.out, (char)tolower((unsigned char)kind.data[i]));
    if (group.size && json_get(cell.value, "controller").size)
        buffer_printf(cell.out, ".%.*s", TEXT_ARG(group));
    add_word(cell, "/", "name");
}

static void event_source(struct cell cell)
{
    static const char *const parts[][4] = {
        {"source.component", "deprecatedSource.component", "reportingComponent",
         "reportingController"},
        {"source.host", "deprecatedSource.host", "reportingInstance", "reportingInstance"}};
    ARRAY_EACH (part, parts) {
        size_t size = cell.out->size;
        ARRAY_EACH (path, *part)
            if (cell.out->size == size)
                add_word(cell, part == parts ? "" : ", ", *path);
    }
}

static void entries(struct cell cell)
{
    SCOPED(json_values_free) json_values found = {0};
    json_select(cell.value, TEXT(".data.*"), &found);
    json_select(cell.value, TEXT(".binaryData.*"), &found);
    buffer_printf(cell.out, "%zu", found.count);
}

static void phase(struct cell cell)
{
    if (json_get(cell.value, "metadata.deletionTimestamp").size)
        buffer_add(cell.out, "Terminating");
    else
        add_word(cell, "", "status.phase");
}

static void modes(struct cell cell)
{
    static const char *const names[][2] = {{"ReadWriteOnce", "RWO"},
                                           {"ReadOnlyMany", "ROX"},
                                           {"ReadWriteMany", "RWX"},
                                           {"ReadWriteOncePod", "RWOP"}};
    ARRAY_EACH (name, names) {
        if (json_find(cell.value, "", (*name)[0]).size) {
            buffer_separate(cell.out, ",");
            buffer_add(cell.out, (*name)[1]);
        }
    }
}

static void class_name(struct cell cell)
{
    add_word(cell, "", "name");
    JSON_MEMBERS (note, json_get(cell.value, "annotations"))
        if (text_ends(note.key, ".kubernetes.io/is-default-class") &&
            text_is(note.value, "\"true\""))
            buffer_add(cell.out, " (default)");
}

static void node_status(struct cell cell)
{
    bool is_known = json_find(json_get(cell.value, "status.conditions"), "type", "Ready").size;
    buffer_add(cell.out, !is_known                                 ? "Unknown"
                         : has_true_condition(cell.value, "Ready") ? "Ready"
                                                                   : "NotReady");
    if (json_get_bool(cell.value, "spec.unschedulable"))
        buffer_add(cell.out, ",SchedulingDisabled");
}

static void node_roles(struct cell cell)
{
    JSON_MEMBERS (label, cell.value) {
        struct text role =
            text_is(label.key, "kubernetes.io/role") ? json_word(label.value) : label.key;
        if (role.data != label.key.data || text_skip(&role, "node-role.kubernetes.io/")) {
            buffer_separate(cell.out, ",");
            buffer_append(cell.out, role);
        }
    }
}

static void service_address(struct cell cell)
{
    SCOPED(json_values_free) json_values found = {0};
    TEXT_EACH (path,
               TEXT(".spec.externalName .status.loadBalancer.ingress[*].ip "
                    ".status.loadBalancer.ingress[*].hostname .spec.externalIPs[*]"),
               ' ')
        json_select(cell.value, path, &found);
    cells_format(NO_TEXT, &found, cell.now, cell.out);
    if (!found.count && text_is(json_get_word(cell.value, "spec.type"), "LoadBalancer"))
        buffer_add(cell.out, "<pending>");
}

static void service_port(struct cell cell)
{
    buffer_append(cell.out, json_get(cell.value, "port"));
    if (json_get(cell.value, "nodePort").size)
        buffer_printf(cell.out, ":%.*s", TEXT_ARG(json_get(cell.value, "nodePort")));
    add_word(cell, "/", "protocol");
}

static void add_remainder(struct buffer *out, size_t count)
{
    if (count > FEW)
        buffer_printf(out, " + %zu more...", count - FEW);
}

static void endpoints(struct cell cell)
{
    size_t count = 0;
    JSON_ELEMENTS (subset, json_get(cell.value, "subsets")) {
        struct text ports = json_get(subset.value, "ports");
        JSON_ELEMENTS (port, json_is_empty(ports) ? TEXT("[{}]") : ports) {
            struct text number = json_get(port.value, "port");
            JSON_ELEMENTS (address, json_get(subset.value, "addresses"))
                if (count++ < FEW)
                    buffer_printf(cell.out, "%s%.*s%s%.*s", count > 1 ? "," : "",
                                  TEXT_ARG(json_get_word(address.value, "ip")),
                                  number.size ? ":" : "", TEXT_ARG(number));
        }
    }
    add_remainder(cell.out, count);
    if (json_is_empty(json_get(cell.value, "subsets")))
        buffer_add(cell.out, "<none>");
}

static void secure_port(struct cell cell)
{
    buffer_add(cell.out, ", 443");
}

static const struct function {
    const char *name;
    cell_function *write;
    const char *joint;
    size_t most; /* of the values that are shown; 0 for all */
} functions[] = {
    {"", plain, .joint = ","},
    {"spaced", plain, .joint = ", "},
    {"first", plain, .most = 1},
    {"few", plain, ",", FEW},
    {"age", .write = age},
    {"capital", .write = capital},
    {"class-name", .write = class_name},
    {"endpoints", .write = endpoints},
    {"entries", .write = entries},
    {"established", .write = established},
    {"event-source", .write = event_source},
    {"job-duration", .write = cell_job_duration},
    {"job-status", .write = cell_job_status},
    {"job-target", .write = cell_job_target},
    {"key", key, .joint = ", "},
    {"labels", .write = labels},
    {"modes", .write = modes},
    {"node-roles", .write = node_roles},
    {"node-status", .write = node_status},
    {"phase", .write = phase},
    {"pod-gates", .write = cell_pod_gates},
    {"pod-ready", .write = cell_pod_ready},
    {"pod-restarts", .write = cell_pod_restarts},
    {"pod-status", .write = cell_pod_status},
    {"reference", .write = reference},
    {"scaler-targets", .write = cell_scaler_targets},
    {"secure-port", .write = secure_port},
    {"selector", .write = label_selector},
    {"served-versions", .write = served_versions},
    {"service-address", .write = service_address},
    {"service-ports", service_port, .joint = ","},
};

void cells_format(struct text function, const json_values *values, nanoseconds now,
                  struct buffer *out)
{
    if (text_is(function, "count") && values->count)
        buffer_printf(out, "%zu", values->count);
    ARRAY_EACH (row, functions) {
        if (!text_is(function, row->name))
            continue;
        for (size_t i = 0; i < values->count && (!row->most || i < row->most); i++) {
            buffer_add(out, i && row->joint ? row->joint : "");
            row->write((struct cell){out, values->items[i], now});
        }
        if (row->most == FEW)
            add_remainder(out, values->count);
    }
}
