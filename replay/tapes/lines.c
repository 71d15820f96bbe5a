/* A tape as lines of JSON, and back. */
#include "common/file.h"
#include "common/json/write.h"
#include "fakeapi/api/catalog.h"
#include "fakeapi/api/discovery.h"
#include "recorder/timeline.h"
#include "replay/tapes/tapes.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

/* The plural that a line needs not state. The caller frees it. */
static char *usual_plural(const struct catalog *catalog, struct text object)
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
    for (char *letter = plural; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return plural;
}

static void write_line(const struct catalog *catalog, const struct timeline *timeline,
                       const struct timeline_event *event, struct buffer *out)
{
    struct text object = event->record.json;
    AUTO_FREE char *usual = usual_plural(catalog, object);
    AUTO_FREE char *plural = json_get_string(text_of(event->stream->entry), "name");
    json_write(out, "{'time':%s,'type':%s,'object':%.*s",
               time_format(timeline->start + event->offset, 9).text,
               record_type_name(event->record.type), TEXT_ARG(object));
    if (!string_equal(plural, usual))
        json_write(out, ",'resource':%s", plural);
    if (!event->is_start && !event->record.revision &&
        json_get(object, "metadata.resourceVersion").size)
        json_write(out, ",'unordered':true");
    buffer_add(out, "}\n");
}

bool tape_export(const char *path, struct error *error)
{
    SCOPED(timeline_close) struct timeline timeline = {0};
    SCOPED(catalog_free) struct catalog catalog = {0};
    AUTO_BUFFER line = {0};
    catalog_load(&catalog, ANY_RELEASE);
    const struct timeline_event *event;
    bool ok = timeline_open(&timeline, path, error);
    while (ok && (ok = timeline_next(&timeline, &event, error)) && event && !ferror(stdout)) {
        buffer_truncate(&line, 0);
        write_line(&catalog, &timeline, event, &line);
        fwrite(line.data, 1, line.size, stdout);
    }
    return ok;
}

struct importer {
    struct catalog catalog;
    struct tape_writer *writer;
    struct map streams; /* by "APIVERSION KIND", to a uint32_t */
    nanoseconds start, last;
    bool has_lines, is_ready;
};

static uint32_t stream_of(struct importer *importer, struct text line, struct text object,
                          nanoseconds time)
{
    AUTO_FREE char *api_version = json_get_string(object, "apiVersion");
    AUTO_FREE char *kind = json_get_string(object, "kind");
    AUTO_FREE char *key = string_format("%s %s", api_version, kind);
    struct map_entry *slot = map_slot(&importer->streams, text_of(key));
    if (slot->value)
        return *(uint32_t *)slot->value;
    const struct resource *known =
        catalog_find_kind(&importer->catalog, text_of(api_version), text_of(kind));
    AUTO_FREE char *stated = json_get_string(line, "resource");
    AUTO_FREE char *usual = usual_plural(&importer->catalog, object);
    AUTO_BUFFER entry = {0};
    if (known)
        discovery_write_entry(known, &entry);
    else
        json_write(&entry, "{'name':%s,'kind':%s,'namespaced':%.*s}", *stated ? stated : usual,
                   kind, TEXT_ARG(json_truth(json_get_word(object, "metadata.namespace").size)));
    uint32_t *stream = slot->value = NEW(uint32_t);
    return *stream = tape_add_stream(importer->writer, time, api_version, buffer_text(&entry));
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

static void end_start(struct importer *importer)
{
    if (!importer->is_ready)
        tape_append(importer->writer,
                    (struct record){RECORD_READY, 0, importer->start, 0, TEXT("{}")});
    importer->is_ready = true;
}

static bool import_line(struct importer *importer, struct text raw, struct error *error)
{
    if (!json_validate(&raw, error))
        return false;
    AUTO_BUFFER compact = {0};
    json_compact(&compact, raw);
    struct text line = buffer_text(&compact);
    struct record record = {.json = json_get(line, "object")};
    if (text_is(json_get_word(line, "type"), "BOOKMARK"))
        return true;
    if (!record_type_parse(json_get_word(line, "type"), &record.type))
        return fail(error, "its \"type\" must be ADDED, MODIFIED or DELETED");
    if (!time_parse(json_get_word(line, "time"), &record.time))
        return fail(error, "its \"time\" must be in RFC 3339, such as 2025-01-31T12:00:00Z");
    if (!check_object(importer, record.json, error))
        return false;
    if (!importer->has_lines)
        importer->start = record.time;
    importer->has_lines = true;
    importer->last = MAX(importer->last, record.time);
    if (record.type != RECORD_ADDED || record.time != importer->start)
        end_start(importer);
    if (importer->is_ready && !json_get_bool(line, "unordered"))
        text_to_integer(json_get_word(record.json, "metadata.resourceVersion"), &record.revision);
    record.revision = MAX(record.revision, 0);
    if (text_is(json_get_word(record.json, "kind"), "CustomResourceDefinition"))
        catalog_define(&importer->catalog, record.json, true);
    record.stream = stream_of(importer, line, record.json, record.time);
    tape_append(importer->writer, record);
    return true;
}

static bool import_lines(struct importer *importer, FILE *file, const char *name,
                         struct error *error)
{
    AUTO_FREE char *data = NULL;
    size_t capacity = 0, number = 0;
    for (ssize_t size; (size = getline(&data, &capacity, file)) >= 0;) {
        struct text line = {data, (size_t)size};
        if (++number == 1 && (text_starts(line, "\xff\xfe") || text_starts(line, "\xfe\xff")))
            return fail(error, "%s is UTF-16; convert it to UTF-8", name);
        text_skip(&line, "\xef\xbb\xbf");
        if (text_trim(line).size && !import_line(importer, line, error))
            return fail_within(error, "%s:%zu", name, number);
    }
    if (ferror(file))
        return fail(error, "cannot read %s: %s", name, strerror(errno));
    end_start(importer);
    return importer->has_lines || fail(error, "%s holds no events", name);
}

bool tape_import(const char *input, const char *output, struct error *error)
{
    FILE *file = fopen(string_equal(input, "-") ? "/dev/stdin" : input, "re");
    if (!file)
        return fail(error, "cannot read %s: %s", input, strerror(errno));
    struct importer importer = {.writer = tape_create(output, "import", "", error)};
    catalog_load(&importer.catalog, ANY_RELEASE);
    bool ok = importer.writer && import_lines(&importer, file, input, error) &&
              tape_commit(importer.writer, importer.last, error);
    if (ok)
        ok = tape_close(importer.writer, importer.last, error);
    else if (importer.writer)
        tape_discard(importer.writer);
    map_clear(&importer.streams, free);
    catalog_free(&importer.catalog);
    fclose(file);
    return ok;
}
