#include "recorder/capture.h"

#include "common/json/write.h"
#include "common/kube/names.h"

/* A server that is busy or restarting is not worth a warning at its first stumble. */
enum { FAILURES_BEFORE_WARNING = 3 };

/* All that is remembered of an object. */
struct sighting {
    uint64_t list_number;
    char *uid, *version;
};

static void free_sighting(void *value)
{
    struct sighting *sighting = value;
    if (sighting) {
        free(sighting->uid);
        free(sighting->version);
    }
    free(sighting);
}

static void remember(struct capture *capture, const char *key, struct text object)
{
    struct text metadata = json_get(object, "metadata");
    struct sighting *sighting = NEW(struct sighting);
    *sighting = (struct sighting){capture->list_number, json_get_string(metadata, "uid"),
                                  json_get_string(metadata, "resourceVersion")};
    free_sighting(map_put(&capture->known, text_of(key), sighting));
}

static void append(struct capture *capture, enum record_type type, int64_t revision,
                   struct text json)
{
    struct record record = {type, capture->stream, clock_wall(capture->clock), revision, json};
    tape_append(capture->writer, record);
}

/* The kind and version are always ours: items of a list lack them, and redaction goes by them. */
static void write_event(struct capture *capture, enum record_type type, int64_t revision,
                        struct text object)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'kind':%s,'apiVersion':%s", capture->kind, capture->api_version);
    JSON_MEMBERS (member, object) {
        if (!text_in_list(member.key, "kind,apiVersion")) {
            json_key(&json, member.key);
            json_compact(&json, member.value);
        }
    }
    buffer_put(&json, '}');
    if (json_get_word(object, "metadata.name").size)
        append(capture, type, revision, buffer_text(&json));
    capture->events += capture->has_listed;
}

/* Its last state was never seen, so the event has just what names it. */
static void write_missed_deletion(struct capture *capture, const char *key,
                                  const struct sighting *sighting)
{
    AUTO_FREE char *namespace = text_copy(name_group(text_of(key)));
    AUTO_FREE char *name = text_copy(name_version(text_of(key)));
    AUTO_BUFFER stub = {0};
    json_write(&stub, "{'metadata':{'name':%s,'uid':%s}}", name, sighting->uid);
    if (*namespace)
        json_edit_string(&stub, "metadata.namespace", namespace);
    write_event(capture, RECORD_DELETED, 0, buffer_text(&stub));
}

static void on_list_start(void *context)
{
    struct capture *capture = context;
    capture->list_number++;
    if (capture->has_started)
        append(capture, RECORD_GAP, 0, TEXT("{}"));
}

static void on_item(void *context, struct text object)
{
    struct capture *capture = context;
    AUTO_FREE char *key = name_key_of(object);
    const struct sighting *before = map_get(&capture->known, text_of(key));
    struct text version = json_get_word(object, "metadata.resourceVersion");
    if (before && !text_is(json_get_word(object, "metadata.uid"), before->uid)) {
        write_missed_deletion(capture, key, before);
        before = NULL;
    }
    if (!before || !version.size || !text_is(version, before->version))
        write_event(capture, before ? RECORD_MODIFIED : RECORD_ADDED, 0, object);
    remember(capture, key, object);
}

static void finish_starting(struct capture *capture)
{
    if (capture->has_started)
        return;
    capture->has_started = true;
    capture->on_started(capture->context);
}

static void on_list_end(void *context, struct text version)
{
    struct capture *capture = context;
    MAP_EACH (entry, &capture->known) {
        const struct sighting *sighting = entry->value;
        if (sighting->list_number != capture->list_number) {
            write_missed_deletion(capture, entry->key.data, sighting);
            free_sighting(map_remove(&capture->known, entry->key));
        }
    }
    if (!capture->has_started)
        text_to_integer(version, &capture->first_revision);
    capture->has_listed = true;
    capture->failures = 0;
    finish_starting(capture);
}

static void on_event(void *context, struct text type_name, struct text object)
{
    struct capture *capture = context;
    AUTO_FREE char *key = name_key_of(object);
    enum record_type type;
    int64_t revision = 0;
    record_type_parse(type_name, &type);
    text_to_integer(json_get_word(object, "metadata.resourceVersion"), &revision);
    write_event(capture, type, revision, object);
    if (type == RECORD_DELETED)
        free_sighting(map_remove(&capture->known, text_of(key)));
    else
        remember(capture, key, object);
    capture->failures = 0;
}

static bool on_failure(void *context, const struct api_answer *answer)
{
    struct capture *capture = context;
    bool is_refused = answer->code == 403 || answer->code == 404 || answer->code == 405;
    bool gives_up = is_refused && !capture->has_listed;
    if (++capture->failures == FAILURES_BEFORE_WARNING || gives_up) {
        capture->on_problem(capture->context, capture, answer->problem);
        finish_starting(capture);
    }
    return !gives_up;
}

void capture_start(struct capture *capture, struct api_client *client)
{
    static const struct reflector_events events = {on_list_start, on_item, on_list_end, on_event,
                                                   on_failure};
    capture->clock = api_client_clock(client);
    capture->reflector = reflector_new(client, capture->path, &events, capture);
}

void capture_free(struct capture *capture)
{
    reflector_free(capture->reflector);
    map_clear(&capture->known, free_sighting);
    free(capture->name);
    free(capture->path);
    free(capture->api_version);
    free(capture->kind);
    free(capture);
}
