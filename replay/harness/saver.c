#include "replay/harness/saver.h"

#include "common/json/write.h"
#include "common/os/terminal.h"
#include "fakeapi/faults/fault.h"
#include "fakeapi/proxy/proxy.h"
#include "fakeapi/schema/discovery.h"
#include "tape/tape.h"

#define COMMIT_PERIOD SECOND

struct saver {
    struct fakeapi *api;
    struct tape_writer *writer;
    struct redactor *redactor;
    struct map streams; /* by "APIVERSION COLLECTION KIND NAMESPACED", to a uint32_t */
    struct timer commit;
    long long gaps;
    nanoseconds end; /* of the tape, once a proxy has begun to finish; else 0 */
};

static nanoseconds now(const struct saver *saver)
{
    return saver->end ? saver->end : clock_wall(fakeapi_clock(saver->api));
}

/* What a stream declares. A definition may come back with another kind or scope. */
struct declaration {
    struct text api_version;
    const char *collection;
    struct text kind;
    bool is_namespaced;
};

static uint32_t find_stream(struct saver *saver, struct declaration declared)
{
    AUTO_FREE char *key =
        string_format("%.*s %s %.*s %d", TEXT_ARG(declared.api_version), declared.collection,
                      TEXT_ARG(declared.kind), declared.is_namespaced);
    uint32_t *stream = map_get(&saver->streams, text_of(key));
    if (stream)
        return *stream;
    struct text name = text_of(declared.collection);
    AUTO_FREE char *plural = text_copy(text_cut(&name, '.'));
    AUTO_FREE char *api_version = text_copy(declared.api_version);
    AUTO_FREE char *kind = text_copy(declared.kind);
    const struct resource *resource =
        catalog_find(fakeapi_catalog(saver->api), declared.api_version, text_of(plural));
    AUTO_BUFFER entry = {0};
    /* The catalog may have moved on to another definition. */
    if (resource && (resource->release || (string_equal(resource->kind, kind) &&
                                           resource->is_namespaced == declared.is_namespaced)))
        discovery_write_entry(resource, &entry);
    else
        json_write(&entry, "{'name':%s,'kind':%s,'namespaced':%.*s}", plural, kind,
                   TEXT_ARG(json_truth(declared.is_namespaced)));
    stream = NEW(uint32_t);
    *stream = tape_add_stream(saver->writer, now(saver), api_version, buffer_text(&entry));
    map_put(&saver->streams, text_of(key), stream);
    return *stream;
}

static uint32_t stream_of(struct saver *saver, const struct object *object)
{
    return find_stream(
        saver, (struct declaration){object->api_version, collection_name(object->collection),
                                    json_get_word(object->json, "kind"), *object->namespace});
}

static uint32_t stream_of_resource(struct saver *saver, const struct resource *resource)
{
    return find_stream(saver,
                       (struct declaration){text_of(resource->api_version), resource->storage,
                                            text_of(resource->kind), resource->is_namespaced});
}

static void save_object(struct saver *saver, enum record_type type, const struct object *object,
                        int64_t revision)
{
    uint32_t stream = stream_of(saver, object);
    tape_append(saver->writer, (struct record){type, stream, now(saver), revision,
                                               redactor_apply(saver->redactor, object->json)});
}

static void save_about(struct saver *saver, enum record_type type, const struct resource *resource,
                       struct text json)
{
    uint32_t stream = stream_of_resource(saver, resource);
    tape_append(saver->writer, (struct record){type, stream, now(saver), 0, json});
    saver->gaps += type == RECORD_GAP;
}

static void save_note(struct saver *saver, struct text json)
{
    tape_append(saver->writer, (struct record){RECORD_NOTE, 0, now(saver), 0, json});
}

void saver_note(struct saver *saver, const char *format, ...)
{
    if (!saver)
        return;
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    save_note(saver, buffer_text(&json));
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    static const enum record_type types[] = {RECORD_ADDED, RECORD_MODIFIED, RECORD_DELETED};
    struct saver *saver = context;
    const struct object *object = change->object;
    save_object(saver, types[change->type], object, object->revision);
    if (change->author != AUTHOR_TAPE)
        saver_note(saver, "{'note':'author','revision':%lld,'author':%s,'request':%lld}",
                   (long long)object->revision, author_name(change->author),
                   (long long)(request ? request->id : 0));
}

/* Adds a member, unless `word` is empty. */
static void write_word(struct buffer *json, const char *key, struct text word)
{
    if (word.size) {
        json_key(json, text_of(key));
        json_quote(json, word);
    }
}

static void write_flag(struct buffer *json, const char *key, bool is_set)
{
    if (is_set)
        json_write(json, ",%s:true", key);
}

/* Of its body, which may hold a secret, only the names of what it creates or binds to. */
static void on_request(void *saver, const struct request *request)
{
    AUTO_FREE char *target = request_printable_target(request);
    struct text name = *request->name ? text_of(request->name) : request_new_name(request);
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'note':'request','request':%lld,'author':%s,'client':%s,'method':%s,'path':%s",
               (long long)request->id, author_name(request->author), request->agent,
               request->method, target);
    write_word(&json, "namespace", text_of(request->namespace));
    write_word(&json, "name", name);
    write_word(&json, "node", request_bind_target(request));
    write_flag(&json, "presumed", request->is_presumed_subject);
    write_flag(&json, "lacksNamespace", request->lacks_namespace);
    write_flag(&json, "housekeeping", request->is_housekeeping);
    if (request->webhook)
        json_write(&json, ",'webhook':%s,'for':%lld", request->endpoint->subresource,
                   (long long)request->called_for);
    buffer_put(&json, '}');
    save_note(saver, buffer_text(&json));
}

static void on_answer(void *saver, const struct request *request)
{
    const struct answer *answer = &request->answer;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'note':'answer','request':%lld,'code':%d", (long long)request->id,
               answer->code);
    if (answer->code && answer->object)
        json_write(&json, ",'revision':%lld", (long long)answer->object->revision);
    if (answer->code && answer->is_status)
        write_word(&json, "reason", json_get_word(buffer_text(&answer->document), "reason"));
    buffer_put(&json, '}');
    save_note(saver, buffer_text(&json));
}

static void on_listed(void *saver, const struct request *request)
{
    const struct listing *listing = &request->listing;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'note':'listed','request':%lld,'revision':%lld,'objects':%lld,'members':[",
               (long long)request->id, (long long)listing->revision,
               (long long)listing->objects.count);
    VECTOR_EACH (object, &listing->objects) {
        json_comma(&json);
        json_write(&json, "%lld", (long long)(*object)->revision);
    }
    buffer_put(&json, ']');
    write_flag(&json, "page", !listing->is_first_page || !listing->is_last_page);
    buffer_put(&json, '}');
    save_note(saver, buffer_text(&json));
}

static void on_watch_broken(void *saver, const struct request *request, int code)
{
    saver_note(saver, "{'note':'broken','request':%lld,'code':%d}", (long long)request->id, code);
}

static void on_shown(void *saver, const struct request *request, enum change_type type,
                     struct object *object)
{
    saver_note(saver, "{'note':'delivery','request':%lld,'type':%s,'revision':%lld}",
               (long long)request->id, change_type_name(type), (long long)object->revision);
}

static void on_fault(void *saver, const struct fault *fault, const char *target)
{
    saver_note(saver,
               "{'note':'fault','fault':%s,'target':%s,'id':%d,'firing':%lld,'request':%lld,"
               "'revision':%lld}",
               fault->text, target, fault->id, (long long)fault->fired, (long long)fault->touched,
               (long long)fault->touched_revision);
}

static void on_gap(void *saver, const struct resource *resource, nanoseconds from,
                   const char *reason)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'from':%s,'reason':%s}", time_format(from, 9).text, reason);
    save_about(saver, RECORD_GAP, resource, buffer_text(&json));
}

static void on_whole(void *saver, const struct resource *resource, nanoseconds until)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'until':%s}", time_format(until, 9).text);
    save_about(saver, RECORD_MARK, resource, buffer_text(&json));
}

static void on_problem(void *context, const char *title, const char *message)
{
    struct saver *saver = context;
    if (!message) {
        saver_note(saver, "{'note':'recovered','resource':%s}", title);
        return;
    }
    AUTO_FREE char *complaint = redactor_complaint(saver->redactor, message);
    saver_note(saver, "{'note':'problem','resource':%s,'message':%s}", title, complaint);
}

static void on_finish(void *context)
{
    struct saver *saver = context;
    saver->end = now(saver);
}

static void commit(void *context)
{
    struct saver *saver = context;
    struct error told_at_close;
    if (tape_commit(saver->writer, now(saver), &told_at_close))
        timer_after(fakeapi_clock(saver->api), &saver->commit, COMMIT_PERIOD);
}

/* A mirrored object has the cluster's resourceVersion, so it does not tell its own revision. */
static void note_revisions(struct saver *saver, const object_list *objects)
{
    AUTO_BUFFER pairs = {0};
    VECTOR_EACH (object, objects) {
        buffer_separate(&pairs, ",");
        json_write(&pairs, "[%s,%lld]", (*object)->key, (long long)(*object)->revision);
    }
    if (objects->count)
        saver_note(saver, "{'note':'mirrored','resource':%s,'revisions':[%.*s]}",
                   collection_name(objects->items[0]->collection), TEXT_ARG(buffer_text(&pairs)));
}

struct saver *saver_new(struct fakeapi *api, const char *path, struct redactor *redactor,
                        struct error *error)
{
    static const struct observer observer = {on_change,
                                             on_request,
                                             on_answer,
                                             on_listed,
                                             on_shown,
                                             on_fault,
                                             .on_watch_broken = on_watch_broken};
    static const struct proxy_listener listener = {on_gap, on_whole, on_problem, on_finish};
    AUTO_BUFFER header = {0};
    json_write(&header, "{'source':'run','kubernetes':%s}", fakeapi_catalog(api)->version);
    if (fakeapi_is_proxy(api))
        json_edit(&header, "proxy", TEXT("true"));
    redactor_describe(redactor, &header);
    struct tape_writer *writer = tape_create(path, buffer_text(&header), error);
    if (!writer)
        return NULL;
    tape_hurry(writer); /* while we wait for a disk, nobody is served */
    struct saver *saver = NEW(struct saver);
    *saver = (struct saver){api, writer, redactor, .commit = {.fire = commit, .context = saver}};
    STORE_EACH_COLLECTION (collection, fakeapi_store(api)) {
        SCOPED(object_list_free) object_list objects = store_list(collection);
        VECTOR_EACH (object, &objects)
            save_object(saver, RECORD_ADDED, *object, 0);
        if (fakeapi_is_proxy(api))
            note_revisions(saver, &objects);
    }
    tape_append(writer, (struct record){RECORD_READY, 0, now(saver), 0, TEXT("{}")});
    saver_note(saver, "{'note':'seed','seed':'%lld'}", (long long)fakeapi_seed(api));
    if (fakeapi_is_proxy(api))
        proxy_listen(api, &listener, saver);
    commit(saver);
    fakeapi_observe(api, &observer, saver);
    return saver;
}

bool saver_close(struct saver *saver, struct error *error)
{
    fakeapi_ignore(saver->api, saver);
    if (fakeapi_is_proxy(saver->api))
        proxy_listen(saver->api, NULL, NULL);
    if (saver->gaps)
        terminal_tell("the saved tape has %lld gap%s that `kubetape tape info` lists", saver->gaps,
                      noun_ending(saver->gaps));
    timer_stop(fakeapi_clock(saver->api), &saver->commit);
    bool ok = tape_close(saver->writer, now(saver), error);
    redactor_warn_of_unused(saver->redactor);
    map_clear(&saver->streams, free);
    free(saver);
    return ok;
}
