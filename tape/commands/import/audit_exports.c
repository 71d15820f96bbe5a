#include "tape/commands/import/audit_exports.h"

#include <math.h>
#include <strings.h>

/* How kube-apiserver begins each event. */
#define EVENT_START "{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/"
/* And each batch that it sends to a webhook. */
#define BATCH_START "{\"kind\":\"EventList\",\"apiVersion\":\"audit.k8s.io/"

typedef bool export_reader(struct audit_log *log, struct text value, struct text member,
                           struct error *error);

/* Whether a line that is not JSON holds a part of an audit event. */
static bool audit_is_in_line(struct text line)
{
    static const char *const words[] = {"auditID",      "stageTimestamp", "audit.k8s.io/",
                                        "protoPayload", "AuditId",        "kube-audit"};
    ARRAY_EACH (word, words)
        if (text_contains(line, *word))
            return true;
    return false;
}

bool audit_may_own_line(struct text line)
{
    bool names_type = text_contains(line, "\"kind\"") || text_contains(line, "\"apiVersion\"");
    if (!names_type || audit_is_in_line(line))
        return true;
    const struct text starts[] = {TEXT(EVENT_START), TEXT(BATCH_START)};
    ARRAY_EACH (start, starts)
        if (line.size < start->size && memcmp(line.data, start->data, line.size) == 0)
            return true;
    return false;
}

/* Adds the members that are whole, of an object that breaks off. */
static void salvage(struct audit_log *log, struct text text)
{
    struct text rest = text, key, value;
    struct error ignored;
    size_t size = 0;
    while (text_skip(&rest, size ? "," : "{") && json_take(&rest, &key, &ignored) &&
           json_kind(key) == JSON_STRING && text_skip(&rest, ":") &&
           json_take(&rest, &value, &ignored))
        size = (size_t)(rest.data - text.data);
    AUTO_BUFFER closed = {0}, part = {0};
    buffer_append(&closed, size ? (struct text){text.data, size} : TEXT("{"));
    buffer_put(&closed, '}');
    struct text json = buffer_text(&closed);
    json_compact(&part, json_validate(&json, &ignored) ? json : TEXT("{}"));
    /* The members of a wrapper, or of an object inside an event, say nothing. */
    audit_log_add_part(log, json_get(buffer_text(&part), "auditID").size ? buffer_text(&part)
                                                                         : TEXT("{}"));
}

static bool add_loose(struct audit_log *log, struct text event, struct error *error)
{
    AUTO_BUFFER compact = {0};
    json_compact(&compact, event);
    return audit_log_add(log, buffer_text(&compact), error);
}

/* A server that was killed as it wrote goes on in the same line. */
static struct text last_event(struct text line)
{
    struct text last = NO_TEXT;
    for (const char *at; (at = memmem(line.data, line.size, EVENT_START, strlen(EVENT_START)));) {
        last = text_from(line, (size_t)(at - line.data));
        line = text_from(last, 1);
    }
    struct error ignored;
    return last.size && json_validate(&last, &ignored) ? last : NO_TEXT;
}

bool audit_read_line(struct audit_log *log, struct text line, struct error *error)
{
    const char *brace = line.size ? memchr(line.data, '{', line.size) : NULL;
    struct text text = brace ? text_from(line, (size_t)(brace - line.data)) : NO_TEXT;
    struct text rest = text, value;
    struct error ignored;
    bool is_json = json_take(&rest, &value, &ignored);
    if (is_json && json_get(value, "auditID").size)
        return add_loose(log, value, error);
    bool is_broken = !is_json && (brace == line.data || text_starts(text, "{\"kind\""));
    if (!line.size || !(is_broken || audit_is_in_line(line))) {
        log->foreign += line.size > 0;
        return true;
    }
    struct text next = last_event(line);
    if (next.size)
        text.size = (size_t)(next.data - text.data);
    salvage(log, text);
    return !next.size || add_loose(log, next, error);
}

/* Objects of two clusters would pass for versions of each other. */
static bool check_cluster(struct audit_log *log, struct text name, struct error *error)
{
    if (!name.size)
        return true;
    AUTO_FREE char *cluster = text_copy(name);
    if (!log->cluster)
        log->cluster = string_copy(cluster);
    return strcasecmp(log->cluster, cluster) == 0 ||
           fail(error, "it is of the cluster %s, and earlier entries are of %s; export only one",
                cluster, log->cluster);
}

static bool read_event(struct audit_log *log, struct text value, UNUSED struct text id,
                       struct error *error)
{
    return audit_log_add(log, value, error);
}

/* A line of the log, which some tools have already parsed. */
static bool read_message(struct audit_log *log, UNUSED struct text value, struct text message,
                         struct error *error)
{
    if (json_get(message, "auditID").size)
        return audit_log_add(log, message, error);
    AUTO_BUFFER line = {0};
    json_unquote(&line, message);
    log->foreign += json_kind(message) == JSON_OBJECT;
    return audit_read_line(log, text_trim(buffer_text(&line)), error);
}

/* Tools that print tables give a cell of JSON as a string. Other strings stay what they are. */
static void write_cell(struct buffer *out, struct text cell)
{
    AUTO_BUFFER unquoted = {0};
    json_unquote(&unquoted, cell);
    struct text json = buffer_text(&unquoted);
    struct error ignored;
    if ((text_starts(json, "{") || text_starts(json, "[")) && json_validate(&json, &ignored))
        json_compact(out, json);
    else if (!cell.size || text_in_list(cell, "\"\",\"None\""))
        buffer_add(out, "null");
    else
        buffer_append(out, cell);
}

/* A row of Azure Monitor's tables AKSAudit and AKSAuditAdmin. */
static bool read_aks_row(struct audit_log *log, struct text row, UNUSED struct text id,
                         struct error *error)
{
    static const struct {
        const char *column, *member;
        bool is_needed;
    } columns[] = {
        {"AuditId", "auditID", true},
        {"Level", "level", false},
        {"Stage", "stage", true},
        {"RequestUri", "requestURI", true},
        {"Verb", "verb", true},
        {"UserAgent", "userAgent", false},
        {"ObjectRef", "objectRef", false},
        {"ResponseStatus", "responseStatus", false},
        {"RequestObject", "requestObject", false},
        {"ResponseObject", "responseObject", false},
        {"RequestReceivedTime", "requestReceivedTimestamp", false},
        {"StageReceivedTime", "stageTimestamp", true},
        {"Annotations", "annotations", false},
    };
    AUTO_BUFFER event = {0};
    buffer_put(&event, '{');
    ARRAY_EACH (column, columns) {
        struct text cell = json_get(row, column->column);
        if (!cell.size && column->is_needed)
            return fail(error, "it lacks the column %s; export all columns", column->column);
        json_key(&event, text_of(column->member));
        write_cell(&event, cell);
    }
    buffer_put(&event, '}');
    return audit_log_add(log, buffer_text(&event), error);
}

/* A body has been through protobuf's Struct, in which each number is a double: 30 may be 30.0. */
static void write_with_integers(struct buffer *out, struct text value)
{
    enum json_kind kind = json_kind(value);
    if (kind == JSON_OBJECT || kind == JSON_ARRAY) {
        buffer_put(out, value.data[0]);
        for (struct json_cursor part = json_open(value, kind); json_next(&part);) {
            if (kind == JSON_OBJECT)
                json_key(out, part.key);
            else
                json_comma(out);
            write_with_integers(out, part.value);
        }
        buffer_put(out, value.data[value.size - 1]);
        return;
    }
    AUTO_FREE char *digits = kind == JSON_NUMBER ? text_copy(value) : NULL;
    double number = digits && strpbrk(digits, ".eE") ? strtod(digits, NULL) : NAN;
    if (number == trunc(number) && fabs(number) < 0x1p63)
        buffer_printf(out, "%lld", (long long)number);
    else
        buffer_append(out, value);
}

/* Sets `member` of the event to the payload's "request" or "response". BigQuery has it as a string
 * under that name and "Json". */
static void add_gke_body(struct buffer *event, const char *member, struct text payload,
                         const char *name)
{
    AUTO_FREE char *other_name = string_format("%sJson", name);
    struct text given = json_get(payload, name);
    AUTO_BUFFER cell = {0}, body = {0};
    write_cell(&cell, given.size ? given : json_get(payload, other_name));
    if (json_kind(buffer_text(&cell)) != JSON_OBJECT)
        return;
    write_with_integers(&body, buffer_text(&cell));
    json_edit(&body, "@type", NO_TEXT);
    if (!json_is_empty(buffer_text(&body)))
        json_edit(event, member, buffer_text(&body));
}

/* From "core/v1/namespaces/shop/pods/web/status", by the rule that kube-apiserver has for paths. */
static void write_gke_reference(struct buffer *out, struct text path)
{
    struct text group = text_cut(&path, '/'), version = text_cut(&path, '/');
    struct text plural = text_cut(&path, '/'), name = text_cut(&path, '/'), namespace = NO_TEXT;
    if (text_is(plural, "namespaces") && !text_in_list(path, ",status,finalize")) {
        namespace = name;
        plural = text_cut(&path, '/');
        name = text_cut(&path, '/');
    }
    const struct {
        const char *key;
        struct text value;
    } members[] = {{"apiGroup", text_is(group, "core") ? NO_TEXT : group},
                   {"apiVersion", version},
                   {"namespace", namespace},
                   {"resource", plural},
                   {"name", name},
                   {"subresource", text_cut(&path, '/')}};
    buffer_put(out, '{');
    ARRAY_EACH (member, members) {
        json_key(out, text_of(member->key));
        json_quote(out, member->value);
    }
    buffer_put(out, '}');
}

/* The HTTP code for one of google.rpc.Code, as far as it matters. It may be 5, 5.0 or "5". */
static int http_code(struct text given)
{
    enum { OK = 0, UNKNOWN = 2, DEADLINE_EXCEEDED = 4, INTERNAL = 13, UNAVAILABLE = 14 };
    struct text spelled = json_kind(given) == JSON_STRING ? json_word(given) : given;
    int64_t rpc_code = OK;
    if (json_kind(given) > JSON_NULL && !text_to_integer(text_cut(&spelled, '.'), &rpc_code))
        rpc_code = UNKNOWN;
    bool is_server_error = rpc_code == UNKNOWN || rpc_code == DEADLINE_EXCEEDED ||
                           rpc_code == INTERNAL || rpc_code == UNAVAILABLE;
    return rpc_code == OK ? 200 : is_server_error ? 500 : 400;
}

static void add_gke_status(struct buffer *event, struct text payload)
{
    struct text response = json_get(buffer_text(event), "responseObject");
    AUTO_BUFFER status = {0};
    buffer_append(&status,
                  text_is(json_get_word(response, "kind"), "Status") ? response : TEXT("{}"));
    AUTO_FREE char *number = string_format("%d", http_code(json_get(payload, "status.code")));
    json_edit(&status, "code", text_of(number));
    json_edit(&status, "message", json_get(payload, "status.message"));
    json_edit(event, "responseStatus", buffer_text(&status));
}

/* A LogEntry of Cloud Audit Logs. It has no level, no query and only one time. */
static bool read_gke_entry(struct audit_log *log, struct text entry, struct text payload,
                           struct error *error)
{
    if (!text_is(json_get_word(payload, "serviceName"), "k8s.io")) {
        log->foreign++;
        return true;
    }
    struct text labels = json_get(entry, "resource.labels");
    AUTO_FREE char *cluster =
        string_format("%.*s/%.*s/%.*s", TEXT_ARG(json_get_word(labels, "project_id")),
                      TEXT_ARG(json_get_word(labels, "location")),
                      TEXT_ARG(json_get_word(labels, "cluster_name")));
    if (json_get(labels, "cluster_name").size && !check_cluster(log, text_of(cluster), error))
        return false;
    AUTO_FREE char *time = json_get_string(entry, "timestamp");
    if (text_ends(text_of(time), " UTC")) /* BigQuery's way */
        string_replace(&time, string_format("%.*sZ", (int)(strlen(time) - strlen(" UTC")), time));
    nanoseconds ignored;
    if (!time_parse(text_of(time), &ignored))
        return fail(error, "its \"timestamp\" must be in RFC 3339");
    AUTO_FREE char *id = json_get_string(entry, "insertId");
    AUTO_FREE char *method = json_get_string(payload, "methodName");
    AUTO_FREE char *path = json_get_string(payload, "resourceName");
    AUTO_FREE char *agent = json_get_string(payload, "requestMetadata.callerSuppliedUserAgent");
    const char *dot = strrchr(method, '.');
    bool has_only_begun =
        json_get_bool(entry, "operation.first") && !json_get_bool(entry, "operation.last");
    AUTO_BUFFER event = {0};
    json_write(&event, "{'auditID':%s,'stage':%s,'verb':%s,'userAgent':%s,'stageTimestamp':%s", id,
               has_only_begun ? "ResponseStarted" : "ResponseComplete", dot ? dot + 1 : "", agent,
               time);
    json_key(&event, TEXT("objectRef"));
    write_gke_reference(&event, text_of(path));
    buffer_put(&event, '}');
    struct text annotations = json_get(entry, "labels");
    if (json_word(json_member(annotations, TEXT("command.gke.io/dryRun"))).size ||
        json_get_word(annotations, "command_gke_io_dryrun").size /* as BigQuery spells it */)
        json_edit_string(&event, "requestURI", "?dryRun=All");
    json_edit(&event, "annotations", annotations);
    add_gke_body(&event, "requestObject", payload, "request");
    add_gke_body(&event, "responseObject", payload, "response");
    add_gke_status(&event, payload);
    return audit_log_add(log, buffer_text(&event), error);
}

static bool refuse_gke_payload(UNUSED struct audit_log *log, UNUSED struct text value,
                               UNUSED struct text method, struct error *error)
{
    return fail(error, "this is the protoPayload of a GKE entry, which lacks its time; import the "
                       "entries whole, as `gcloud logging read --format=json` prints them");
}

static bool read_record(struct audit_log *log, struct text record, long long number,
                        struct error *error)
{
    if (!audit_is_export(record)) {
        log->foreign++;
        return true;
    }
    return audit_read_export(log, record, error) || fail_within(error, "entry %lld", number);
}

static bool read_batch(struct audit_log *log, struct text value, struct text records,
                       struct error *error)
{
    long long number = 0;
    JSON_ELEMENTS (record, records)
        if (!read_record(log, record.value, ++number, error))
            return false;
    log->lacks_rest = json_get_word(value, "nextToken").size ||
                      json_get_word(value, "NextToken").size ||
                      json_get_word(value, "nextPageToken").size;
    return true;
}

/* Logs Insights gives each row as [{"field", "value"}], and stops at a limit. */
static bool read_insights(struct audit_log *log, struct text value, struct text rows,
                          struct error *error)
{
    long long number = 0;
    JSON_ELEMENTS (row, rows) {
        struct text message = json_get(json_find(row.value, "field", "@message"), "value");
        if (!message.size)
            return fail(error, "its rows lack @message; query with `fields @message`");
        number++;
        if (!read_message(log, row.value, message, error))
            return fail_within(error, "entry %lld", number);
    }
    AUTO_FREE char *matched = text_copy(json_get(value, "statistics.recordsMatched"));
    log->lacks_rest |= strtod(matched, NULL) > (double)number ||
                       !text_in_list(json_get_word(value, "status"), ",Complete");
    return true;
}

/* Azure Monitor's query API gives a table's columns once, and each row as an array. */
static bool read_tables(struct audit_log *log, struct text value, struct text tables,
                        struct error *error)
{
    long long number = 0;
    JSON_ELEMENTS (table, tables) {
        struct text columns = json_get(table.value, "columns");
        JSON_ELEMENTS (cells, json_get(table.value, "rows")) {
            AUTO_BUFFER row = {0};
            buffer_put(&row, '{');
            struct json_cursor column = json_open(columns, JSON_ARRAY);
            JSON_ELEMENTS (cell, cells.value) {
                if (!json_next(&column))
                    break;
                json_key(&row, json_get_word(column.value, "name"));
                buffer_append(&row, cell.value);
            }
            buffer_put(&row, '}');
            if (!read_record(log, buffer_text(&row), ++number, error))
                return false;
        }
    }
    log->lacks_rest |= json_get(value, "error").size > 0; /* as when it met the limit of size */
    return true;
}

/* A value is of the first form whose member it has. */
static const struct form {
    const char *member;
    export_reader *read;
} forms[] = {
    {"auditID", read_event},
    {"events", read_batch},     /* aws logs filter-log-events, and get-log-events */
    {"logEvents", read_batch},  /* a CloudWatch subscription, as Firehose stores it */
    {"results", read_insights}, /* aws logs get-query-results */
    {"message", read_message},  /* one event of CloudWatch */
    {"@message", read_message}, /* a download from the console of Logs Insights */
    {"entries", read_batch},    /* Cloud Logging's entries.list */
    {"protoPayload", read_gke_entry},
    {"protopayload_auditlog", read_gke_entry}, /* a sink to BigQuery */
    {"methodName", refuse_gke_payload},
    {"jsonPayload", read_message},    /* a log that an agent sent to Cloud Logging */
    {"records", read_batch},          /* Azure Event Hubs */
    {"tables", read_tables},          /* Azure Monitor's query API */
    {"properties.log", read_message}, /* AKS, to a storage account or an event hub */
    {"log_s", read_message},          /* the table AzureDiagnostics */
    {"AuditId", read_aks_row},
};

static const struct form *form_of(struct text value)
{
    if (json_get(value, "auditID").size)
        return forms;
    /* An object of Kubernetes, or a watch's event, may have any member. */
    if (json_get(value, "kind").size || json_get(value, "object").size)
        return NULL;
    ARRAY_EACH (form, forms)
        if (json_get(value, form->member).size)
            return form;
    return NULL;
}

bool audit_is_export(struct text value)
{
    return json_kind(value) == JSON_STRING ? audit_is_in_line(value) : form_of(value) != NULL;
}

bool audit_read_export(struct audit_log *log, struct text value, struct error *error)
{
    static const char *const sources[] = {"logGroup", "resourceId", "ResourceId", "_ResourceId"};
    const struct form *form = form_of(value);
    if (!form)
        return read_message(log, value, value, error);
    /* CloudWatch first tries a subscription with a message of its own. */
    if (form->read == read_batch && text_is(json_get_word(value, "messageType"), "CONTROL_MESSAGE"))
        return true;
    if (form->read != read_event)
        ARRAY_EACH (source, sources)
            if (!check_cluster(log, json_get_word(value, *source), error))
                return false;
    return form->read(log, value, json_get(value, form->member), error);
}
