#include "replay/stage/saver.h"

#include "common/json/write.h"
#include "fakeapi/api/discovery.h"
#include "fakeapi/faults/fault.h"
#include "recorder/tape.h"

#define COMMIT_PERIOD SECOND

struct saver {
    struct fakeapi *api;
    struct tape_writer *writer;
    struct redactor *redactor;
    struct map streams; /* by "APIVERSION COLLECTION", to a uint32_t */
    struct timer commit;
};

static nanoseconds now(const struct saver *saver)
{
    return clock_wall(saver->api->clock);
}

static uint32_t stream_of(struct saver *saver, const struct object *object)
{
    AUTO_FREE char *key =
        string_format("%.*s %s", TEXT_ARG(object->api_version), object->collection->name);
    struct map_entry *slot = map_slot(&saver->streams, text_of(key));
    if (slot->value)
        return *(uint32_t *)slot->value;
    struct text name = text_of(object->collection->name);
    AUTO_FREE char *plural = text_copy(text_cut(&name, '.'));
    AUTO_FREE char *api_version = text_copy(object->api_version);
    const struct resource *resource =
        catalog_find(&saver->api->catalog, object->api_version, text_of(plural));
    AUTO_BUFFER entry = {0};
    if (resource) /* a version stops being served when its definition changes */
        discovery_write_entry(resource, &entry);
    else
        json_write(&entry, "{'name':%s,'kind':%.*s,'namespaced':%.*s}", plural,
                   TEXT_ARG(json_get(object->json, "kind")),
                   TEXT_ARG(json_truth(*object->namespace)));
    uint32_t *stream = slot->value = NEW(uint32_t);
    return *stream = tape_add_stream(saver->writer, now(saver), api_version, buffer_text(&entry));
}

static void save_object(struct saver *saver, enum record_type type, const struct object *object,
                        int64_t revision)
{
    uint32_t stream = stream_of(saver, object);
    tape_append(saver->writer, (struct record){type, stream, now(saver), revision,
                                               redactor_apply(saver->redactor, object->json)});
}

void saver_note(struct saver *saver, struct text json)
{
    tape_append(saver->writer, (struct record){RECORD_NOTE, 0, now(saver), 0, json});
}

PRINTF(2, 3) static void note(struct saver *saver, const char *format, ...)
{
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    saver_note(saver, buffer_text(&json));
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    static const enum record_type types[] = {RECORD_ADDED, RECORD_MODIFIED, RECORD_DELETED};
    struct saver *saver = context;
    const struct object *object = change->object;
    save_object(saver, types[change->type], object, object->revision);
    if (change->author != AUTHOR_TAPE)
        note(saver, "{'note':'author','revision':%lld,'author':%s,'request':%lld}",
             (long long)object->revision, author_name(change->author),
             (long long)(request ? request->id : 0));
}

/* Never its body, which may hold a secret. */
static void on_request(void *saver, const struct request *request)
{
    AUTO_FREE char *target = request_printable_target(request);
    note(saver, "{'note':'request','request':%lld,'author':%s,'client':%s,'method':%s,'path':%s}",
         (long long)request->id, author_name(request->author), request->agent, request->method,
         target);
}

static void on_answer(void *saver, const struct request *request)
{
    note(saver, "{'note':'answer','request':%lld,'code':%d}", (long long)request->id,
         request->answer.code);
}

static void on_listed(void *saver, const struct request *request)
{
    note(saver, "{'note':'listed','request':%lld,'revision':%lld,'objects':%lld}",
         (long long)request->id, (long long)request->listing.revision,
         (long long)request->listing.objects.count);
}

static void on_shown(void *saver, const struct request *request, enum change_type type,
                     struct object *object)
{
    note(saver, "{'note':'delivery','request':%lld,'type':%s,'revision':%lld}",
         (long long)request->id, change_type_name(type), (long long)object->revision);
}

static void on_fault(void *saver, const struct fault *fault, const char *target)
{
    note(saver, "{'note':'fault','fault':%s,'target':%s}", fault->text, target);
}

static void commit(void *context)
{
    struct saver *saver = context;
    struct error told_at_close;
    if (tape_commit(saver->writer, now(saver), &told_at_close))
        timer_after(saver->api->clock, &saver->commit, COMMIT_PERIOD);
}

struct saver *saver_new(struct fakeapi *api, const char *path, struct redactor *redactor,
                        struct error *error)
{
    static const struct observer observer = {on_change, on_request, on_answer,
                                             on_listed, on_shown,   on_fault};
    AUTO_BUFFER header = {0};
    json_write(&header, "{'source':'run','kubernetes':%s}", api->catalog.version);
    redactor_describe(redactor, &header);
    struct tape_writer *writer = tape_create(path, buffer_text(&header), error);
    if (!writer)
        return NULL;
    tape_hurry(writer); /* while we wait for a disk, nobody is served */
    struct saver *saver = NEW(struct saver);
    *saver = (struct saver){api, writer, redactor, .commit = {.fire = commit, .context = saver}};
    MAP_EACH (collection, &api->store.collections) {
        SCOPED(object_list_free) object_list objects = store_list(collection->value);
        VECTOR_EACH (object, &objects)
            save_object(saver, RECORD_ADDED, *object, 0);
    }
    tape_append(writer, (struct record){RECORD_READY, 0, now(saver), 0, TEXT("{}")});
    note(saver, "{'note':'seed','seed':'%lld'}", (long long)api->seed);
    commit(saver);
    fakeapi_observe(api, &observer, saver);
    return saver;
}

bool saver_close(struct saver *saver, struct error *error)
{
    fakeapi_ignore(saver->api, saver);
    timer_stop(saver->api->clock, &saver->commit);
    bool ok = tape_close(saver->writer, now(saver), error);
    redactor_warn_of_unused(saver->redactor);
    map_clear(&saver->streams, free);
    free(saver);
    return ok;
}
