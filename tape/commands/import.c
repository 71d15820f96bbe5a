/* Makes a tape from JSON. Each value is told apart by its shape, so a dump of a cluster's objects
 * may be followed by what happened to them. */
#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/os/terminal.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/schema/discovery.h"
#include "tape/commands/audit_exports.h"
#include "tape/commands/importer.h"
#include "tape/commands/input.h"
#include "tape/commands/tapes.h"

char *usual_plural(const struct catalog *catalog, struct text object)
{
    struct text kind = json_get_word(object, "kind");
    const struct resource *known =
        catalog_find_kind(catalog, json_get_word(object, "apiVersion"), kind);
    if (known && known->type)
        return string_copy(known->plural);
    bool ends_in_y =
        text_ends(kind, "y") && kind.size > 1 && !strchr("aeiou", kind.data[kind.size - 2]);
    char *plural = string_format("%.*s%s", (int)kind.size - ends_in_y, kind.data,
                                 ends_in_y              ? "ies"
                                 : text_ends(kind, "s") ? "es"
                                                        : "s");
    return string_lower(plural);
}

uint32_t importer_stream(struct importer *importer, struct text object, const char *plural)
{
    AUTO_FREE char *api_version = json_get_string(object, "apiVersion");
    AUTO_FREE char *kind = json_get_string(object, "kind");
    if (string_equal(kind, "CustomResourceDefinition"))
        catalog_define(&importer->catalog, object, true);
    AUTO_FREE char *key = string_format("%s %s", api_version, kind);
    struct map_entry *slot = map_slot(&importer->streams, text_of(key));
    if (slot->value)
        return *(uint32_t *)slot->value;
    const struct resource *known =
        catalog_find_kind(&importer->catalog, text_of(api_version), text_of(kind));
    AUTO_FREE char *usual = usual_plural(&importer->catalog, object);
    AUTO_BUFFER entry = {0};
    if (known)
        discovery_write_entry(known, &entry);
    else
        json_write(&entry, "{'name':%s,'kind':%s,'namespaced':%.*s}", *plural ? plural : usual,
                   kind, TEXT_ARG(json_truth(json_get_word(object, "metadata.namespace").size)));
    uint32_t *stream = slot->value = NEW(uint32_t);
    return *stream =
               tape_add_stream(importer->writer, importer->last, api_version, buffer_text(&entry));
}

/* A tape keeps an object as it is given, and a client that cannot decode one fails its whole list.
 * The first such object is named. */
static void check_types(struct importer *importer, struct text object)
{
    const struct resource *known = catalog_find_kind(
        &importer->catalog, json_get_word(object, "apiVersion"), json_get_word(object, "kind"));
    AUTO_BUFFER ignored = {0};
    struct error error;
    if (!known ||
        normalise_object(&importer->catalog.schema, known, object,
                         (struct normalise_options){.omits_defaults = true}, &ignored, &error) ||
        importer->misfits++)
        return;
    AUTO_FREE char *key = name_key_of(object);
    error_set(&importer->first_misfit, "%s %s: %s", known->kind, key, error.message);
}

static void write_starting(struct importer *importer, struct text object, uint32_t stream)
{
    check_types(importer, object);
    tape_append(importer->writer, (struct record){RECORD_ADDED, stream, importer->start, 0,
                                                  redactor_apply(importer->redactor, object)});
    importer->objects++;
}

/* A state that came with no time is taken to hold until just before the first event. */
static void end_start(struct importer *importer, nanoseconds otherwise)
{
    if (importer->is_ready)
        return;
    importer->is_ready = true;
    if (!importer->has_times)
        importer->start = MAX(otherwise, 0);
    tape_append(importer->writer, (struct record){RECORD_READY, 0, importer->start, 0, TEXT("{}")});
}

void importer_write_event(struct importer *importer, struct record record)
{
    end_start(importer, record.time - SECOND);
    importer->last = MAX(importer->last, record.time);
    if (record_is_event(&record)) {
        check_types(importer, record.json);
        record.json = redactor_apply(importer->redactor, record.json);
        record.revision = MAX(record.revision, 0);
        importer->events++;
    }
    tape_append(importer->writer, record);
}

void importer_write_problem(struct importer *importer, const char *resource, const char *message)
{
    AUTO_BUFFER note = {0};
    terminal_tell("%s: %s", resource, message);
    json_write(&note, "{'note':'problem','resource':%s,'message':%s}", resource, message);
    importer_write_event(importer,
                         (struct record){RECORD_NOTE, 0, importer->start, 0, buffer_text(&note)});
}

static bool has_audit_log(const struct importer *importer)
{
    return audit_log_of(importer->audit)->seen > 0;
}

static bool has_watch_events(const struct importer *importer)
{
    return importer->is_ready || importer->has_times;
}

static bool check_object(const struct importer *importer, struct text object, struct error *error)
{
    static const char *const required[] = {"apiVersion", "kind", "metadata.name"};
    ARRAY_EACH (path, required)
        if (!json_get_word(object, *path).size)
            return fail(error, "its \"object\" has no %s", *path);
    const struct resource *known = catalog_find_kind(
        &importer->catalog, json_get_word(object, "apiVersion"), json_get_word(object, "kind"));
    bool has_namespace = json_get_word(object, "metadata.namespace").size;
    return !known || known->is_namespaced == has_namespace ||
           fail(error, "a %s must %shave a namespace", known->kind, has_namespace ? "not " : "");
}

nanoseconds newest_stamp(struct text value)
{
    static const char names[] = "creationTimestamp,time,lastTransitionTime,lastUpdateTime,"
                                "lastHeartbeatTime,renewTime,startTime,startedAt,finishedAt,"
                                "lastTimestamp,eventTime,lastObservedTime,deletionTimestamp";
    nanoseconds newest = 0;
    JSON_ELEMENTS (element, value) {
        nanoseconds time = newest_stamp(element.value);
        newest = MAX(newest, time);
    }
    JSON_MEMBERS (member, value) {
        nanoseconds time = 0;
        if (text_in_list(member.key, names))
            time_parse(json_word(member.value), &time);
        else if (!text_in_list(member.key, "fieldsV1,data,labels,annotations"))
            time = newest_stamp(member.value);
        int64_t grace = text_is(member.key, "deletionTimestamp")
                            ? json_get_integer(value, "deletionGracePeriodSeconds", 0)
                            : 0;
        newest = MAX(newest, time - MAX(MIN(grace, INT32_MAX), 0) * SECOND);
    }
    return newest;
}

static bool import_object(struct importer *importer, struct text object, struct error *error)
{
    if (has_watch_events(importer) || has_audit_log(importer))
        return fail(error, "objects make up the starting state, and must come before all events");
    if (!check_object(importer, object, error))
        return false;
    nanoseconds stamp = newest_stamp(object);
    importer->newest_stamp = MAX(importer->newest_stamp, stamp);
    uint32_t stream = importer_stream(importer, object, "");
    write_starting(importer, object, stream);
    audit_know(importer->audit, object, stream);
    return true;
}

/* kubectl prints no times, so the object's own must do. */
static bool find_time(struct importer *importer, struct text line, struct record *record,
                      struct error *error)
{
    if (importer->has_times || json_get(line, "time").size) {
        if (!time_parse(json_get_word(line, "time"), &record->time))
            return fail(error, "its \"time\" must be in RFC 3339, such as 2025-01-31T12:00:00Z");
        if (!importer->has_times && !importer->is_ready)
            importer->start = record->time - (importer->objects ? MIN(SECOND, record->time) : 0);
        importer->has_times = true;
        return true;
    }
    nanoseconds stamp = newest_stamp(record->json);
    if (!stamp && !importer->newest_stamp)
        return fail(error, "it has no \"time\", and its object has no timestamp to go by");
    bool is_starting = !importer->is_ready && record->type == RECORD_ADDED;
    record->time = importer->newest_stamp =
        MAX(stamp, importer->newest_stamp + (is_starting ? 0 : MILLISECOND));
    importer->guessed += !is_starting;
    return true;
}

static void note_watch_error(struct importer *importer, struct text status)
{
    AUTO_FREE char *message = json_get_string(status, "message");
    AUTO_FREE char *complaint = redactor_complaint(importer->redactor, message);
    AUTO_BUFFER note = {0};
    terminal_tell("the watch broke off, so events may be missing: %s", message);
    json_write(&note, "{'note':'problem','resource':'the watch','message':%s}", complaint);
    tape_append(importer->writer,
                (struct record){RECORD_NOTE, 0, importer->last, 0, buffer_text(&note)});
}

static bool import_event(struct importer *importer, struct text line, struct error *error)
{
    struct text type = json_get_word(line, "type");
    struct record record = {.json = json_get(line, "object")};
    if (text_is(type, "ERROR"))
        note_watch_error(importer, record.json);
    if (text_in_list(type, "BOOKMARK,ERROR"))
        return true;
    if (has_audit_log(importer))
        return fail(error, "watch events and an audit log cannot share a tape");
    if (!record_type_parse(type, &record.type))
        return fail(error, "its \"type\" must be ADDED, MODIFIED or DELETED");
    if (!check_object(importer, record.json, error) || !find_time(importer, line, &record, error))
        return false;
    AUTO_FREE char *plural = json_get_string(line, "resource");
    record.stream = importer_stream(importer, record.json, plural);
    if (!importer->is_ready && record.type == RECORD_ADDED &&
        (!importer->has_times || record.time == importer->start)) {
        write_starting(importer, record.json, record.stream);
        return true;
    }
    if (!json_get_bool(line, "unordered"))
        text_to_integer(json_get_word(record.json, "metadata.resourceVersion"), &record.revision);
    importer_write_event(importer, record);
    return true;
}

static bool import_value(void *context, struct text value, struct error *error);

/* The items of a list that came straight from a server lack their kind and version. */
static bool import_items(struct importer *importer, struct text list, struct error *error)
{
    AUTO_FREE char *kind = json_get_string(list, "kind");
    kind[strlen(kind) - (*kind ? strlen("List") : 0)] = '\0';
    long long number = 0;
    JSON_ELEMENTS (item, json_kind(list) == JSON_ARRAY ? list : json_get(list, "items")) {
        AUTO_BUFFER whole = {0};
        buffer_append(&whole, item.value);
        if (*kind && json_kind(item.value) == JSON_OBJECT && !json_get(item.value, "kind").size) {
            json_edit_string(&whole, "kind", kind);
            json_edit(&whole, "apiVersion", json_get(list, "apiVersion"));
        }
        number++;
        if (!import_value(importer, buffer_text(&whole), error))
            return fail_within(error, "item %lld", number);
    }
    return true;
}

static bool import_value(void *context, struct text value, struct error *error)
{
    struct importer *importer = context;
    if (!tape_check(importer->writer, error))
        return false;
    struct text kind = json_get_word(value, "kind");
    if (json_kind(value) == JSON_ARRAY ||
        (text_ends(kind, "List") && !json_get(value, "metadata.name").size))
        return import_items(importer, value, error);
    if (audit_is_export(value))
        return has_watch_events(importer)
                   ? fail(error, "watch events and an audit log cannot share a tape")
                   : audit_read_export(audit_log_of(importer->audit), value, error);
    if (kind.size)
        return import_object(importer, value, error);
    if (json_get(value, "type").size || json_get(value, "object").size)
        return import_event(importer, value, error);
    return fail(error, "this is no watch event, audit event, object or list");
}

/* Names the formats that the clouds' tools give unless they are asked for JSON. */
static bool check_format(struct text line, struct error *error)
{
    if (text_is(line, "---") || text_starts(line, "apiVersion:") || text_starts(line, "insertId:"))
        return fail(error, "this is YAML; ask for JSON, as with `kubectl get -o json` or `gcloud "
                           "logging read --format=json`");
    static const char *const csv_signs[] = {"\"\"auditID\"\"", ",AuditId,", ",\"AuditId\",",
                                            "protoPayload.methodName,"};
    ARRAY_EACH (sign, csv_signs)
        if (text_contains(line, *sign))
            return fail(error,
                        "this is CSV; export the log as JSON, as `aws logs`, `gcloud logging "
                        "read --format=json` and `az monitor log-analytics query` do");
    return true;
}

/* `error` says why the line is not JSON. Whether that matters may show only later. */
static bool import_line(void *context, struct text line, size_t number, struct error *error)
{
    struct importer *importer = context;
    if (has_watch_events(importer) || !check_format(line, error))
        return false;
    /* An object that is cut short is a damaged dump. */
    if (!has_audit_log(importer) && text_starts(line, "{") && !audit_may_own_line(line))
        return false;
    if (!importer->stray_line) {
        importer->stray_line = number;
        importer->stray_error = *error;
    }
    return audit_read_line(audit_log_of(importer->audit), line, error);
}

static bool read_input(struct importer *importer, const char *input, struct error *error)
{
    struct input_visitor visitor = {import_value, import_line, importer};
    bool ok = input_read(input, &visitor, error);
    if (importer->stray_line && !has_audit_log(importer) && (ok || has_watch_events(importer)))
        return fail(error, "%s:%zu: %s", input, importer->stray_line,
                    importer->stray_error.message);
    return ok;
}

static bool import_all(struct importer *importer, const char *input, struct error *error)
{
    tape_hurry(importer->writer);
    if (!read_input(importer, input, error) || !audit_finish(importer->audit, error))
        return false;
    if (!importer->objects && !importer->events)
        return fail(error, "%s holds no events", input);
    end_start(importer, importer->newest_stamp);
    return tape_commit(importer->writer, importer->last, error);
}

static void importer_free(struct importer *importer)
{
    audit_free(importer->audit);
    redactor_free(importer->redactor);
    map_clear(&importer->streams, free);
    catalog_free(&importer->catalog);
}

bool tape_import(const char *input, const struct redaction_options *redaction, const char *output,
                 struct error *error)
{
    SCOPED(importer_free) struct importer importer = {.redactor = redactor_new(redaction, error)};
    catalog_load(&importer.catalog, ANY_RELEASE);
    importer.audit = audit_new(&importer);
    if (!importer.redactor)
        return false;
    AUTO_BUFFER header = {0};
    json_write(&header, "{'source':'import','kubernetes':''}");
    redactor_describe(importer.redactor, &header);
    if (!(importer.writer = tape_begin(output, buffer_text(&header), error)))
        return false;
    if (!import_all(&importer, input, error)) {
        tape_discard(importer.writer);
        return false;
    }
    if (!tape_finish(importer.writer, importer.last, error))
        return false;
    redactor_warn_of_unused(importer.redactor);
    if (importer.misfits)
        terminal_tell("clients may be unable to read %lld of the objects, such as %s",
                      importer.misfits, importer.first_misfit.message);
    if (importer.guessed)
        terminal_tell("%lld event%s had no time; the objects' timestamps stand in",
                      importer.guessed, noun_ending(importer.guessed));
    terminal_tell("wrote %lld object%s and %lld event%s to %s", importer.objects,
                  noun_ending(importer.objects), importer.events, noun_ending(importer.events),
                  output);
    return true;
}
