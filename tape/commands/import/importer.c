#include "tape/commands/import/importer.h"

#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/os/terminal.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/schema/discovery.h"

#include <assert.h>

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
    uint32_t *stream = NEW(uint32_t);
    *stream = tape_add_stream(importer->writer, importer->last, api_version, buffer_text(&entry));
    slot->value = stream;
    return *stream;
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
                         (struct normalise_options){.omits_defaults = true}, &ignored, &error))
        return;
    importer->misfits++;
    if (importer->misfits > 1)
        return;
    AUTO_FREE char *key = name_key_of(object);
    error_set(&importer->first_misfit, "%s %s: %s", known->kind, key, error.message);
}

void importer_write_starting(struct importer *importer, struct text object, uint32_t stream)
{
    assert(!importer->is_ready);
    check_types(importer, object);
    tape_append(importer->writer, (struct record){RECORD_ADDED, stream, importer->start, 0,
                                                  redactor_apply(importer->redactor, object)});
    importer->objects++;
}

void importer_end_start(struct importer *importer, nanoseconds otherwise)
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
    /* A state that came with no time is taken to hold until just before the first event. */
    importer_end_start(importer, record.time - SECOND);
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
