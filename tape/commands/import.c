/* Makes a tape from JSON. Each value is told apart by its shape, so a dump of a cluster's objects
 * may be followed by what happened to them. */
#include "common/json/write.h"
#include "common/os/terminal.h"
#include "tape/commands/import/audit.h"
#include "tape/commands/import/audit_exports.h"
#include "tape/commands/import/importer.h"
#include "tape/commands/import/input.h"
#include "tape/commands/tapes.h"

struct import {
    struct importer importer;
    struct audit *audit;
    size_t stray_line; /* the first that is not JSON, which only an audit log may have; or 0 */
    struct error stray_error;
};

static bool has_audit_log(const struct import *import)
{
    return audit_log_of(import->audit)->seen > 0;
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

static bool import_object(struct import *import, struct text object, struct error *error)
{
    struct importer *importer = &import->importer;
    if (has_watch_events(importer) || has_audit_log(import))
        return fail(error, "objects make up the starting state, and must come before all events");
    if (!check_object(importer, object, error))
        return false;
    nanoseconds stamp = newest_stamp(object);
    importer->newest_stamp = MAX(importer->newest_stamp, stamp);
    uint32_t stream = importer_stream(importer, object, "");
    importer_write_starting(importer, object, stream);
    audit_know(import->audit, object, stream);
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
    record->time = MAX(stamp, importer->newest_stamp + (is_starting ? 0 : MILLISECOND));
    importer->newest_stamp = record->time;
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

static bool import_event(struct import *import, struct text line, struct error *error)
{
    struct importer *importer = &import->importer;
    struct text type = json_get_word(line, "type");
    struct record record = {.json = json_get(line, "object")};
    if (text_is(type, "ERROR"))
        note_watch_error(importer, record.json);
    if (text_in_list(type, "BOOKMARK,ERROR"))
        return true;
    if (has_audit_log(import))
        return fail(error, "watch events and an audit log cannot share a tape");
    if (!record_type_parse(type, &record.type))
        return fail(error, "its \"type\" must be ADDED, MODIFIED or DELETED");
    if (!check_object(importer, record.json, error) || !find_time(importer, line, &record, error))
        return false;
    AUTO_FREE char *plural = json_get_string(line, "resource");
    record.stream = importer_stream(importer, record.json, plural);
    if (!importer->is_ready && record.type == RECORD_ADDED &&
        (!importer->has_times || record.time == importer->start)) {
        importer_write_starting(importer, record.json, record.stream);
        return true;
    }
    if (!json_get_bool(line, "unordered"))
        text_to_integer(json_get_word(record.json, "metadata.resourceVersion"), &record.revision);
    importer_write_event(importer, record);
    return true;
}

static bool import_value(void *context, struct text value, struct error *error);

/* The items of a list that came straight from a server lack their kind and version. */
static bool import_items(struct import *import, struct text list, struct error *error)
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
        if (!import_value(import, buffer_text(&whole), error))
            return fail_within(error, "item %lld", number);
    }
    return true;
}

static bool import_value(void *context, struct text value, struct error *error)
{
    struct import *import = context;
    struct importer *importer = &import->importer;
    if (!tape_check(importer->writer, error))
        return false;
    struct text kind = json_get_word(value, "kind");
    if (json_kind(value) == JSON_ARRAY ||
        (text_ends(kind, "List") && !json_get(value, "metadata.name").size))
        return import_items(import, value, error);
    if (audit_is_export(value))
        return has_watch_events(importer)
                   ? fail(error, "watch events and an audit log cannot share a tape")
                   : audit_read_export(audit_log_of(import->audit), value, error);
    if (kind.size)
        return import_object(import, value, error);
    if (json_get(value, "type").size || json_get(value, "object").size)
        return import_event(import, value, error);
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
    struct import *import = context;
    struct importer *importer = &import->importer;
    if (has_watch_events(importer) || !check_format(line, error))
        return false;
    /* An object that is cut short is a damaged dump. */
    if (!has_audit_log(import) && text_starts(line, "{") && !audit_may_own_line(line))
        return false;
    if (!import->stray_line) {
        import->stray_line = number;
        import->stray_error = *error;
    }
    return audit_read_line(audit_log_of(import->audit), line, error);
}

static bool read_input(struct import *import, const char *input, struct error *error)
{
    struct importer *importer = &import->importer;
    struct input_visitor visitor = {import_value, import_line, import};
    bool ok = input_read(input, &visitor, error);
    if (import->stray_line && !has_audit_log(import) && (ok || has_watch_events(importer)))
        return fail(error, "%s:%zu: %s", input, import->stray_line, import->stray_error.message);
    return ok;
}

static bool import_all(struct import *import, const char *input, struct error *error)
{
    struct importer *importer = &import->importer;
    tape_hurry(importer->writer);
    if (!read_input(import, input, error) || !audit_finish(import->audit, error))
        return false;
    if (!importer->objects && !importer->events)
        return fail(error, "%s holds no events", input);
    importer_end_start(importer, importer->newest_stamp);
    return tape_commit(importer->writer, importer->last, error);
}

static void import_free(struct import *import)
{
    struct importer *importer = &import->importer;
    audit_free(import->audit);
    redactor_free(importer->redactor);
    map_clear(&importer->streams, free);
    catalog_free(&importer->catalog);
}

bool tape_import(const char *input, const struct redaction_options *redaction, const char *output,
                 struct error *error)
{
    SCOPED(import_free) struct import import = {0};
    struct importer *importer = &import.importer;
    importer->redactor = redactor_new(redaction, error);
    catalog_load(&importer->catalog, ANY_RELEASE);
    import.audit = audit_new(importer);
    if (!importer->redactor)
        return false;
    AUTO_BUFFER header = {0};
    json_write(&header, "{'source':'import','kubernetes':''}");
    redactor_describe(importer->redactor, &header);
    importer->writer = tape_begin(output, buffer_text(&header), error);
    if (!importer->writer)
        return false;
    if (!import_all(&import, input, error)) {
        tape_discard(importer->writer);
        return false;
    }
    if (!tape_finish(importer->writer, importer->last, error))
        return false;
    redactor_warn_of_unused(importer->redactor);
    if (importer->misfits)
        terminal_tell("clients may be unable to read %lld of the objects, such as %s",
                      importer->misfits, importer->first_misfit.message);
    if (importer->guessed)
        terminal_tell("%lld event%s had no time; the objects' timestamps stand in",
                      importer->guessed, noun_ending(importer->guessed));
    terminal_tell("wrote %lld object%s and %lld event%s to %s", importer->objects,
                  noun_ending(importer->objects), importer->events, noun_ending(importer->events),
                  output);
    return true;
}
