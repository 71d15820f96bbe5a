/* An audit log has requests and their answers, and no events. This keeps each object as the log
 * last showed it, and works out what each write did to it.
 *
 * The entries that matter are held in memory and sorted, as the logs of several apiservers come one
 * after the other. They are never put in a file, since they are not yet redacted. */
#include "common/json/write.h"
#include "common/kube/names.h"
#include "replay/tapes/importer.h"

#include <stdio.h>

#define WRITES "create,update,patch,delete,deletecollection"
/* Those whose answer is the object itself, and the two that stand for a change to it. */
#define SUBRESOURCES ",status,finalize,approval,ephemeralcontainers,resize,binding,scale"

struct entry {
    nanoseconds time;
    size_t arrival;
    char *json; /* {"verb", "ref", "body"} */
};

/* What is left of a deleted object keeps a late answer from bringing it back. */
struct known {
    struct buffer json;
    int64_t revision;
    uint32_t stream;
    bool is_deleted;
};

struct audit {
    struct importer *importer;
    VECTOR(struct entry) entries;
    struct map objects;  /* by "RESOURCE.GROUP KEY" */
    struct map unusable; /* by resource, to a count of writes */
    long long seen;
};

/* One object, as one request left it. */
struct write {
    nanoseconds time;
    struct text verb, ref;
    struct buffer object;
    struct known *known;
};

struct audit *audit_new(struct importer *importer)
{
    struct audit *audit = NEW(struct audit);
    audit->importer = importer;
    return audit;
}

static void free_known(void *known)
{
    buffer_free(&((struct known *)known)->json);
    free(known);
}

void audit_free(struct audit *audit)
{
    VECTOR_EACH (entry, &audit->entries)
        free(entry->json);
    free(audit->entries.items);
    map_clear(&audit->objects, free_known);
    map_clear(&audit->unusable, free);
    free(audit);
}

bool audit_has_entries(const struct audit *audit)
{
    return audit->seen > 0;
}

/* The same for all versions and aliases of a resource. The caller frees it. */
static char *storage_name(const struct audit *audit, struct text group, struct text version,
                          struct text plural)
{
    AUTO_FREE char *api_version =
        string_format("%.*s%s%.*s", TEXT_ARG(group), group.size ? "/" : "", TEXT_ARG(version));
    const struct resource *resource =
        catalog_find(&audit->importer->catalog, text_of(api_version), plural);
    return resource ? string_copy(resource->storage)
                    : string_format("%.*s%s%.*s", TEXT_ARG(plural), group.size ? "." : "",
                                    TEXT_ARG(group));
}

static char *storage_of(const struct audit *audit, struct text ref)
{
    return storage_name(audit, json_get_word(ref, "apiGroup"), json_get_word(ref, "apiVersion"),
                        json_get_word(ref, "resource"));
}

/* `metadata` has the name and the namespace. */
static struct known *find_known(struct audit *audit, const char *storage, struct text metadata)
{
    struct text name = json_get_word(metadata, "name");
    /* A request about a namespace has that as its namespace too. */
    struct text namespace =
        string_equal(storage, "namespaces") ? NO_TEXT : json_get_word(metadata, "namespace");
    AUTO_FREE char *key =
        string_format("%s %.*s/%.*s", storage, TEXT_ARG(namespace), TEXT_ARG(name));
    struct map_entry *slot = map_slot(&audit->objects, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct known);
    return slot->value;
}

static int64_t revision_of(struct text object)
{
    int64_t revision = 0;
    text_to_integer(json_get_word(object, "metadata.resourceVersion"), &revision);
    return revision;
}

static void learn(struct known *known, struct text object)
{
    buffer_truncate(&known->json, 0);
    buffer_append(&known->json, object);
    known->revision = MAX(known->revision, revision_of(object));
    known->is_deleted = false;
}

void audit_know(struct audit *audit, struct text object, uint32_t stream)
{
    struct text api_version = json_get_word(object, "apiVersion");
    const struct resource *resource =
        catalog_find_kind(&audit->importer->catalog, api_version, json_get_word(object, "kind"));
    AUTO_FREE char *plural = usual_plural(&audit->importer->catalog, object);
    AUTO_FREE char *storage =
        storage_name(audit, name_group(api_version), name_version(api_version),
                     text_of(resource ? resource->plural : plural));
    struct known *known = find_known(audit, storage, json_get(object, "metadata"));
    learn(known, object);
    known->stream = stream;
}

static void count_unusable(struct audit *audit, struct text ref)
{
    AUTO_FREE char *storage = storage_of(audit, ref);
    struct map_entry *slot = map_slot(&audit->unusable, text_of(storage));
    if (!slot->value)
        slot->value = NEW(long long);
    ++*(long long *)slot->value;
}

bool audit_add(struct audit *audit, struct text entry, struct error *error)
{
    struct text verb = json_get_word(entry, "verb"), ref = json_get(entry, "objectRef");
    struct text subresource = json_get_word(ref, "subresource");
    bool is_write = text_in_list(verb, WRITES);
    audit->seen++;
    if (json_get(entry, "responseStatus.code").size &&
        json_get_integer(entry, "responseStatus.code", -1) < 0)
        return fail(error, "its \"responseStatus.code\" must be a whole number, such as 200");
    if (!text_is(json_get_word(entry, "stage"), "ResponseComplete") ||
        json_get_integer(entry, "responseStatus.code", 200) / 100 != 2 ||
        !json_get_word(ref, "resource").size || !(is_write || text_in_list(verb, "get,list")) ||
        !text_in_list(subresource, SUBRESOURCES) ||
        text_ends(json_get_word(ref, "resource"), "reviews") ||
        text_contains(json_get_word(entry, "requestURI"), "dryRun=All") ||
        json_find(json_get(entry, "requestObject.dryRun"), "", "All").size)
        return true;
    struct text body =
        json_get(entry, text_is(subresource, "binding") ? "requestObject" : "responseObject");
    if (json_kind(body) != JSON_OBJECT) {
        if (is_write)
            count_unusable(audit, ref);
        return true;
    }
    struct entry kept = {.arrival = audit->entries.count};
    if (!time_parse(json_get_word(entry, "stageTimestamp"), &kept.time))
        return fail(error, "its \"stageTimestamp\" must be in RFC 3339");
    struct buffer json = {0};
    json_write(&json, "{'verb':'%.*s','ref':%.*s,'body':%.*s}", TEXT_ARG(verb), TEXT_ARG(ref),
               TEXT_ARG(body));
    kept.json = text_copy(buffer_text(&json));
    buffer_free(&json);
    VECTOR_PUSH(&audit->entries, kept);
    return true;
}

static bool exists(const struct known *known)
{
    return known->json.size && !known->is_deleted;
}

static void emit(struct audit *audit, struct write *write, enum record_type type,
                 struct text object)
{
    struct known *known = write->known;
    if (type == RECORD_ADDED) {
        AUTO_FREE char *plural = json_get_string(write->ref, "resource");
        known->stream = importer_stream(audit->importer, object, plural);
    }
    /* Only a revision that this very write made says when it happened. */
    int64_t revision = revision_of(object);
    bool is_fresh = revision > known->revision && text_in_list(write->verb, WRITES);
    importer_write_event(audit->importer, (struct record){type, known->stream, write->time,
                                                          is_fresh ? revision : 0, object});
    if (object.data != known->json.data)
        learn(known, object);
    known->is_deleted = type == RECORD_DELETED;
}

/* Whether finalizers or a grace period keep it for now. */
static bool lingers(struct text object)
{
    return !json_is_empty(json_get(object, "metadata.finalizers")) ||
           json_get_integer(object, "metadata.deletionGracePeriodSeconds", 0) > 0 ||
           (text_is(json_get_word(object, "kind"), "Namespace") &&
            !json_is_empty(json_get(object, "spec.finalizers")));
}

static void take_object(struct audit *audit, struct write *write)
{
    struct known *known = write->known;
    struct text object = buffer_text(&write->object), before = buffer_text(&known->json);
    bool is_write = text_in_list(write->verb, WRITES);
    bool is_same =
        text_equal(json_get_word(object, "metadata.uid"), json_get_word(before, "metadata.uid"));
    bool is_gone = is_write && !lingers(object) &&
                   (text_starts(write->verb, "delete") ||
                    json_get_word(object, "metadata.deletionTimestamp").size);
    int64_t revision = revision_of(object);
    /* The write that removes an object answers with the revision that it had before. */
    if ((is_same && known->is_deleted) ||
        (revision && revision <= known->revision && !(is_gone && is_same)))
        return;
    if (exists(known) && !is_same)
        emit(audit, write, RECORD_DELETED, before);
    if (!exists(known))
        emit(audit, write, RECORD_ADDED, object);
    else if (!is_gone)
        emit(audit, write, RECORD_MODIFIED, object);
    if (is_gone)
        emit(audit, write, RECORD_DELETED, object);
}

/* Some answers have only a part of the object, which goes on top of what is known of it. */
static bool complete(struct write *write, struct text body)
{
    struct text kind = json_get_word(body, "kind"), known = buffer_text(&write->known->json);
    struct buffer *object = &write->object;
    if (!text_in_list(kind, "Binding,Scale,PartialObjectMetadata,Status")) {
        buffer_append(object, body);
        return true;
    }
    if (!exists(write->known))
        return false;
    buffer_append(object, known);
    if (text_is(kind, "PartialObjectMetadata")) {
        json_edit(object, "metadata", json_get(body, "metadata"));
    } else if (text_is(kind, "Scale")) {
        struct text replicas = json_get(body, "spec.replicas");
        json_edit(object, "spec.replicas", replicas.size ? replicas : TEXT("0"));
        json_edit(object, "metadata.resourceVersion", json_get(body, "metadata.resourceVersion"));
    } else if (text_is(kind, "Binding")) {
        json_edit(object, "spec.nodeName", json_get(body, "target.name"));
    }
    return true;
}

static void take_body(struct audit *audit, struct write write, struct text body)
{
    AUTO_FREE char *storage = storage_of(audit, write.ref);
    struct text kind = json_get_word(body, "kind");
    bool is_bare = text_in_list(kind, "Status,Binding"),
         is_write = text_in_list(write.verb, WRITES);
    struct text metadata = is_bare ? write.ref : json_get(body, "metadata");
    if (!json_get_word(metadata, "name").size || !kind.size ||
        !json_get_word(body, "apiVersion").size || (!is_bare && !revision_of(body)) ||
        (!is_write && text_in_list(kind, "Scale,PartialObjectMetadata")))
        return;
    write.known = find_known(audit, storage, metadata);
    struct text uid = json_get_word(body, "details.uid");
    if (!complete(&write, body)) {
        if (!write.known->is_deleted && !text_is(kind, "Status"))
            count_unusable(audit, write.ref);
    } else if (!is_bare) {
        take_object(audit, &write);
    } else if (text_is(kind, "Binding")) {
        if (!json_get_word(buffer_text(&write.known->json), "spec.nodeName").size)
            emit(audit, &write, RECORD_MODIFIED, buffer_text(&write.object));
    } else if (text_is(write.verb, "delete") &&
               (!uid.size ||
                text_equal(uid, json_get_word(buffer_text(&write.object), "metadata.uid")))) {
        emit(audit, &write, RECORD_DELETED, buffer_text(&write.object));
    }
    buffer_free(&write.object);
}

static void take_entry(struct audit *audit, const struct entry *entry)
{
    struct text json = text_of(entry->json), body = json_get(json, "body");
    struct write write = {entry->time, json_get_word(json, "verb"), .ref = json_get(json, "ref")};
    struct text kind = json_get_word(body, "kind");
    if (!text_in_list(write.verb, "list,deletecollection") || !text_ends(kind, "List")) {
        take_body(audit, write, body);
        return;
    }
    AUTO_FREE char *item_kind = text_copy((struct text){kind.data, kind.size - strlen("List")});
    JSON_ELEMENTS (item, json_get(body, "items")) {
        /* The answer has them as they were, and a pod on a node only begins to go. */
        if (json_kind(item.value) != JSON_OBJECT ||
            (text_is(write.verb, "deletecollection") && string_equal(item_kind, "Pod") &&
             json_get_word(item.value, "spec.nodeName").size &&
             !text_in_list(json_get_word(item.value, "status.phase"), "Succeeded,Failed")))
            continue;
        AUTO_BUFFER object = {0};
        buffer_append(&object, item.value);
        json_edit_string(&object, "kind", item_kind);
        json_edit(&object, "apiVersion", json_get(body, "apiVersion"));
        take_body(audit, write, buffer_text(&object));
    }
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

bool audit_finish(struct audit *audit, struct error *error)
{
    struct importer *importer = audit->importer;
    VECTOR_SORT(&audit->entries, compare_entries);
    VECTOR_EACH (entry, &audit->entries)
        take_entry(audit, entry);
    if (audit->seen && !importer->events)
        return fail(
            error,
            "none of the %lld audit events shows a change to an object; the policy must log "
            "writes at the level RequestResponse",
            audit->seen);
    MAP_EACH (resource, &audit->unusable) {
        long long count = *(long long *)resource->value;
        AUTO_FREE char *message =
            string_format("%lld write%s missing, as the log does not show the object", count,
                          count == 1 ? " is" : "s are");
        AUTO_BUFFER note = {0};
        fprintf(stderr, "kubetape: %s: %s\n", resource->key.data, message);
        json_write(&note, "{'note':'problem','resource':%s,'message':%s}", resource->key.data,
                   message);
        importer_write_event(
            importer, (struct record){RECORD_NOTE, 0, importer->start, 0, buffer_text(&note)});
    }
    return true;
}
