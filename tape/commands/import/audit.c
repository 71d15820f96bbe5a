#include "tape/commands/import/audit.h"

#include "common/os/terminal.h"
#include "tape/commands/import/audit_losses.h"
#include "tape/commands/import/audit_requests.h"

#include <inttypes.h>

/* The default of kube-apiserver's --event-ttl. */
#define EVENT_LIFETIME (60 * MINUTE)

/* What is left of a deleted object keeps a late answer from bringing it back. */
struct known {
    struct buffer json;
    struct text storage;
    int64_t revision;
    uint32_t stream;
    bool is_deleted;
    bool may_survive;    /* its deletion was logged without options, so may have been a dry run */
    nanoseconds dumped;  /* the starting state has what was done to it before this */
    nanoseconds created; /* when the request for that began, if the log has it */
    nanoseconds written; /* when its last write ended */
};

struct audit {
    struct importer *importer;
    struct audit_log log;
    struct audit_losses losses;
    struct map resources; /* by `storage`, to a map from "NAMESPACE/NAME" to a `known` */
    struct map expiries;  /* of Events, by "TIME UID" of each write */
};

struct audit *audit_new(struct importer *importer)
{
    struct audit *audit = NEW(struct audit);
    audit->importer = importer;
    audit->log.catalog = &importer->catalog;
    return audit;
}

static void free_known(void *known)
{
    buffer_free(&((struct known *)known)->json);
    free(known);
}

static void free_objects(void *objects)
{
    map_clear(objects, free_known);
    free(objects);
}

void audit_free(struct audit *audit)
{
    audit_log_free(&audit->log);
    audit_losses_free(&audit->losses);
    map_clear(&audit->resources, free_objects);
    map_clear(&audit->expiries, NULL);
    free(audit);
}

struct audit_log *audit_log_of(struct audit *audit)
{
    return &audit->log;
}

static struct map_entry *find_resource(struct audit *audit, struct text storage)
{
    struct map_entry *resource = map_slot(&audit->resources, storage);
    if (!resource->value)
        resource->value = NEW(struct map);
    return resource;
}

static struct known *find_known(struct audit *audit, struct text storage, struct text namespace,
                                struct text name)
{
    struct map_entry *resource = find_resource(audit, storage);
    AUTO_FREE char *key = string_format("%.*s/%.*s", TEXT_ARG(namespace), TEXT_ARG(name));
    struct known *known = map_get(resource->value, text_of(key));
    if (!known) {
        known = NEW(struct known);
        known->storage = resource->key;
        map_put(resource->value, text_of(key), known);
    }
    return known;
}

static struct known *find_object(struct audit *audit, struct text storage, struct text object)
{
    return find_known(audit, storage, json_get_word(object, "metadata.namespace"),
                      json_get_word(object, "metadata.name"));
}

static bool exists(const struct known *known)
{
    return known->json.size && !known->is_deleted;
}

static struct text uid_of(struct text object)
{
    return json_get_word(object, "metadata.uid");
}

static bool is_terminating(struct text object)
{
    return json_get_word(object, "metadata.deletionTimestamp").size;
}

static int64_t revision_of(struct text object)
{
    int64_t revision = 0;
    text_to_integer(json_get_word(object, "metadata.resourceVersion"), &revision);
    return revision;
}

/* `object` may be what is known already. */
static void learn(struct audit *audit, struct known *known, struct text object, nanoseconds time)
{
    if (object.data != known->json.data) {
        buffer_truncate(&known->json, 0);
        buffer_append(&known->json, object);
    }
    known->revision = MAX(known->revision, revision_of(object));
    known->written = time;
    if (text_is(known->storage, "events") && !known->is_deleted) {
        AUTO_FREE char *key = string_format("%019" PRId64 " %.*s", time, TEXT_ARG(uid_of(object)));
        map_put(&audit->expiries, text_of(key), known);
    }
}

void audit_know(struct audit *audit, struct text object, uint32_t stream)
{
    const struct catalog *catalog = &audit->importer->catalog;
    struct text api_version = json_get_word(object, "apiVersion");
    const struct resource *resource =
        catalog_find_kind(catalog, api_version, json_get_word(object, "kind"));
    AUTO_FREE char *plural = usual_plural(catalog, object);
    AUTO_FREE char *storage =
        audit_storage(catalog, api_version, text_of(resource ? resource->plural : plural));
    struct known *known = find_object(audit, text_of(storage), object);
    nanoseconds of_metadata = newest_stamp(json_get(object, "metadata"));
    nanoseconds of_status = resource && resource->type ? newest_stamp(object) : 0;
    known->dumped = MAX(of_metadata, of_status);
    known->stream = stream;
    learn(audit, known, object, known->dumped);
    audit_losses_add_stream(&audit->losses, known->storage, stream);
}

static void lose(struct audit *audit, const struct audit_entry *entry, enum loss loss)
{
    audit_losses_count(&audit->losses, entry->storage, loss, entry->received);
}

static void emit(struct audit *audit, const struct audit_entry *entry, struct known *known,
                 enum record_type type, struct text object)
{
    if (type == RECORD_ADDED) {
        AUTO_FREE char *plural = text_copy(entry->plural);
        known->stream = importer_stream(audit->importer, object, plural);
        known->created = entry->verb == AUDIT_CREATE ? entry->received : 0;
        known->dumped = 0;
        audit_losses_add_stream(&audit->losses, known->storage, known->stream);
    } else if (text_is(known->storage, DEFINITIONS)) {
        catalog_define(&audit->importer->catalog, object, true);
    }
    /* Only a revision that this very write made says when it happened. */
    int64_t revision = revision_of(object);
    bool is_fresh = revision > known->revision && audit_is_write(entry);
    nanoseconds time = MAX(entry->time, audit->importer->last);
    importer_write_event(audit->importer, (struct record){type, known->stream, time,
                                                          is_fresh ? revision : 0, object});
    known->is_deleted = type == RECORD_DELETED;
    known->may_survive = audit_is_deletion(entry) && !entry->request.size;
    learn(audit, known, object, entry->time);
}

/* Removes what is left of a resource under a prefix of "NAMESPACE/NAME". */
static void remove_all(struct audit *audit, const struct audit_entry *entry, struct map *objects,
                       const char *prefix)
{
    MAP_EACH_UNDER (each, objects, prefix) {
        struct known *known = each->value;
        if (exists(known))
            emit(audit, entry, known, RECORD_DELETED, buffer_text(&known->json));
    }
}

static void work_out(struct audit *audit, const struct audit_entry *entry, struct known *known);

/* The server deletes some objects straight from its storage, which no log shows. */
static void delete_unlogged(struct audit *audit, const struct audit_entry *cause,
                            struct known *known)
{
    struct text plural = known->storage;
    const struct audit_entry deletion = {
        .verb = AUDIT_DELETE,
        .received = cause->received,
        .time = cause->time,
        .plural = text_cut(&plural, '.'),
        .storage = known->storage,
        .shows_request = cause->shows_request || cause->response.size,
    };
    if (exists(known))
        work_out(audit, &deletion, known);
}

/* Makes `object` what is known, or its last state. */
static void change(struct audit *audit, const struct audit_entry *entry, struct known *known,
                   struct text object, bool is_gone)
{
    bool is_definition = text_is(known->storage, DEFINITIONS);
    struct map *defined =
        is_definition ? map_get(&audit->resources, json_get_word(object, "metadata.name")) : NULL;
    if (defined && is_gone)
        remove_all(audit, entry, defined, "");
    /* It lets a namespace go once that is empty, whatever the log has shown of the emptying. */
    if (text_is(entry->subresource, "finalize") && audit_is_by_namespace_controller(entry)) {
        AUTO_FREE char *prefix = string_format("%.*s/", TEXT_ARG(entry->name));
        MAP_EACH (resource, &audit->resources)
            remove_all(audit, entry, resource->value, prefix);
    }
    bool begins_to_go = is_terminating(object) && !is_terminating(buffer_text(&known->json));
    emit(audit, entry, known, is_gone ? RECORD_DELETED : RECORD_MODIFIED, object);
    if (defined && begins_to_go && !text_is(json_get_word(object, "metadata.name"), DEFINITIONS))
        MAP_EACH (each, defined)
            delete_unlogged(audit, entry, each->value);
    if (is_gone && text_is(known->storage, "services"))
        delete_unlogged(audit, entry, find_object(audit, TEXT("endpoints"), object));
}

/* Takes an object that an answer has shown. */
static void take_object(struct audit *audit, const struct audit_entry *entry, struct known *known,
                        struct text object, bool is_gone)
{
    struct text before = buffer_text(&known->json);
    bool is_same = known->json.size && text_equal(uid_of(object), uid_of(before));
    int64_t revision = revision_of(object);
    /* A write that began after the deletion had ended shows that there was none. */
    bool has_survived =
        known->may_survive && audit_is_write(entry) && entry->received > known->written;
    /* The write that removes an object answers with the revision that it had before. */
    if ((is_same && known->is_deleted && !has_survived) ||
        (revision <= known->revision && !(is_gone && is_same)))
        return;
    /* A read may be older than a write whose revision is not known. */
    if (is_same && !audit_is_write(entry) && entry->received < known->written)
        return;
    if (is_same && known->is_deleted)
        audit_losses_count(&audit->losses, known->storage, LOSS_GUESSED, known->written);
    if (exists(known) && !is_same) {
        lose(audit, entry, LOSS_MISSING);
        emit(audit, entry, known, RECORD_DELETED, before);
    }
    bool is_new = !exists(known);
    if (is_new)
        emit(audit, entry, known, RECORD_ADDED, object);
    if (!is_new || is_gone)
        change(audit, entry, known, object, is_gone);
}

static bool is_gone_after(const struct audit_entry *entry, struct text object)
{
    return audit_is_write(entry) && !audit_lingers(object) &&
           (audit_is_deletion(entry) || is_terminating(object));
}

/* Whether the request is about an object that is not the known one, or is already part of it. */
static bool is_outdated(const struct audit_entry *entry, const struct known *known)
{
    struct text uid = audit_target_uid(entry), own = uid_of(buffer_text(&known->json));
    if (uid.size && own.size)
        return !text_equal(uid, own) || entry->time < known->dumped;
    return entry->time < known->dumped ||
           (audit_is_deletion(entry) && entry->received < known->created);
}

/* A deletion is answered with a Status only if it removed the object. */
static bool has_removed(const struct audit_entry *entry)
{
    return entry->verb == AUDIT_DELETE &&
           (text_is(json_get_word(entry->status, "status"), "Success") ||
            text_is(json_get_word(entry->response, "kind"), "Status"));
}

/* Takes a write to an object that exists, whose answer shows at most a part of it. */
static void work_out(struct audit *audit, const struct audit_entry *entry, struct known *known)
{
    struct text before = buffer_text(&known->json);
    if (is_outdated(entry, known))
        return;
    if (has_removed(entry)) {
        /* Options that were not logged may have asked for a dry run. */
        if (!entry->shows_request)
            lose(audit, entry, LOSS_GUESSED);
        change(audit, entry, known, before, true);
        return;
    }
    AUTO_BUFFER after = {0};
    enum certainty certainty = audit_apply(&audit->importer->catalog, entry, before, &after);
    struct text kind = json_get_word(entry->response, "kind");
    const char *shown = text_is(kind, "PartialObjectMetadata") ? "metadata"
                        : text_is(kind, "Scale") && after.size ? "metadata.resourceVersion"
                                                               : NULL;
    if (shown && revision_of(entry->response) &&
        text_equal(json_get_word(entry->response, "metadata.name"),
                   json_get_word(before, "metadata.name"))) {
        if (!after.size)
            buffer_append(&after, before);
        json_edit(&after, shown, json_get(entry->response, shown));
        struct text object = buffer_text(&after);
        take_object(audit, entry, known, object, is_gone_after(entry, object));
        return;
    }
    if (certainty != CERTAIN)
        lose(audit, entry, certainty == GUESSED ? LOSS_GUESSED : LOSS_MISSING);
    if (certainty == UNKNOWN)
        return;
    struct text object = buffer_text(&after);
    if (is_gone_after(entry, object))
        change(audit, entry, known, audit_is_deletion(entry) ? before : object, true);
    else if (!text_equal(object, before))
        change(audit, entry, known, object, false);
}

static bool is_stored_object(struct text object)
{
    return json_get_word(object, "apiVersion").size && json_get_word(object, "kind").size &&
           json_get_word(object, "metadata.name").size && revision_of(object) > 0;
}

static void take_unanswered(struct audit *audit, const struct audit_entry *entry)
{
    struct known *known = find_known(audit, entry->storage, entry->namespace, entry->name);
    struct text uid = audit_target_uid(entry);
    bool is_another = uid.size && !text_equal(uid, uid_of(buffer_text(&known->json)));
    /* An update brings the whole object, as its client had read it. */
    if (entry->verb == AUDIT_UPDATE && is_another && is_stored_object(entry->request) &&
        !text_is(entry->subresource, "scale") &&
        known == find_object(audit, entry->storage, entry->request)) {
        AUTO_BUFFER sent = {0};
        audit_write_updated(entry, &sent);
        take_object(audit, entry, known, buffer_text(&sent), is_gone_after(entry, entry->request));
    } else if (entry->verb == AUDIT_CREATE) {
        /* A dump has it, unless that was taken before this began. */
        if (!exists(known) || known->dumped + SECOND <= entry->received)
            lose(audit, entry, LOSS_MISSING);
    } else if (!known->json.size || (known->is_deleted && (is_another || !uid.size) &&
                                     entry->received > known->written)) {
        lose(audit, entry, LOSS_MISSING);
    } else if (exists(known)) {
        if (is_another && entry->received > known->written && entry->time >= known->dumped)
            lose(audit, entry, LOSS_MISSING);
        work_out(audit, entry, known);
    }
}

/* The answer to a deletecollection has the objects as they were before it. */
static void take_list(struct audit *audit, const struct audit_entry *entry)
{
    struct text kind = json_get_word(entry->response, "kind");
    AUTO_FREE char *item_kind = text_copy((struct text){kind.data, kind.size - strlen("List")});
    bool is_partial = string_equal(item_kind, "PartialObjectMetadata");
    struct audit_entry read = *entry;
    read.verb = AUDIT_LIST;
    JSON_ELEMENTS (item, json_get(entry->response, "items")) {
        if (!json_get_word(item.value, "metadata.name").size)
            continue;
        AUTO_BUFFER object = {0};
        buffer_append(&object, item.value);
        json_edit_string(&object, "kind", item_kind);
        json_edit(&object, "apiVersion", json_get(entry->response, "apiVersion"));
        struct known *known = find_object(audit, entry->storage, item.value);
        if (!is_partial && is_stored_object(buffer_text(&object)))
            take_object(audit, &read, known, buffer_text(&object), false);
        if (entry->verb == AUDIT_DELETE_COLLECTION && exists(known) &&
            text_equal(uid_of(item.value), uid_of(buffer_text(&known->json))))
            work_out(audit, entry, known);
    }
}

static void delete_selected(struct audit *audit, const struct audit_entry *entry)
{
    AUTO_FREE char *limit = audit_parameter(entry, "limit");
    enum certainty certainty = text_in_list(text_of(limit), ",0") ? CERTAIN : UNKNOWN;
    AUTO_FREE char *prefix = string_format("%.*s/", TEXT_ARG(entry->namespace));
    MAP_EACH_UNDER (each, find_resource(audit, entry->storage)->value, prefix) {
        struct known *known = each->value;
        if (certainty != UNKNOWN && exists(known) &&
            audit_selects(entry, buffer_text(&known->json), &certainty))
            work_out(audit, entry, known);
    }
    if (certainty != CERTAIN)
        lose(audit, entry, certainty == GUESSED ? LOSS_GUESSED : LOSS_MISSING);
}

static void take_entry(struct audit *audit, const struct audit_entry *entry)
{
    struct text response = entry->response;
    bool is_of_many = entry->verb == AUDIT_LIST || entry->verb == AUDIT_DELETE_COLLECTION;
    if (!entry->plural.size) {
        audit_losses_count(&audit->losses, ANY_RESOURCE, LOSS_UNREADABLE, entry->time);
    } else if (entry->is_in_doubt) {
        lose(audit, entry, LOSS_IN_DOUBT);
    } else if (is_of_many && text_ends(json_get_word(response, "kind"), "List")) {
        take_list(audit, entry);
    } else if (entry->verb == AUDIT_DELETE_COLLECTION) {
        delete_selected(audit, entry);
    } else if (audit_shows_object(entry) && entry->verb != AUDIT_BIND) {
        /* What has no revision, such as a metric, is not stored. */
        if (is_stored_object(response))
            take_object(audit, entry, find_object(audit, entry->storage, response), response,
                        is_gone_after(entry, response));
        else if (audit_is_write(entry))
            lose(audit, entry, LOSS_MISSING);
    } else if (audit_is_write(entry)) {
        take_unanswered(audit, entry);
    }
}

/* etcd removes an Event by itself, some time after its last write. */
static void expire_events(struct audit *audit, nanoseconds now)
{
    nanoseconds begin = audit->log.entries.items[0]->time;
    MAP_EACH (expiry, &audit->expiries) {
        struct known *known = expiry->value;
        struct text key = expiry->key;
        nanoseconds written = 0;
        text_to_integer(text_cut(&key, ' '), &written);
        if (written + EVENT_LIFETIME > now)
            return;
        map_remove(&audit->expiries, expiry->key);
        if (!exists(known) || !written || written != known->written)
            continue;
        nanoseconds time = MAX(written + EVENT_LIFETIME, begin);
        struct audit_entry removal = {
            .verb = AUDIT_DELETE, .received = time, .time = time, .storage = known->storage};
        lose(audit, &removal, LOSS_EXPIRED);
        emit(audit, &removal, known, RECORD_DELETED, buffer_text(&known->json));
    }
}

static void tell_of_input(struct audit *audit)
{
    const struct audit_log *log = &audit->log;
    if (log->lacks_rest)
        importer_write_problem(audit->importer, "the audit log",
                               "the export says that its query has more results than it holds");
    if (!audit->importer->objects)
        importer_write_problem(audit->importer, "the starting state",
                               "no objects came before the audit log, so those that it never shows "
                               "are missing");
    if (log->cut_short)
        terminal_tell("%lld of the log's entries %s cut short", log->cut_short,
                      log->cut_short == 1 ? "is" : "are");
    if (log->foreign)
        terminal_tell("left out %lld line%s or message%s without an audit event", log->foreign,
                      noun_ending(log->foreign), noun_ending(log->foreign));
}

bool audit_finish(struct audit *audit, struct error *error)
{
    struct audit_log *log = &audit->log;
    if (!log->seen && log->cut_short + log->foreign)
        return fail(error, "none of its %lld entries is a whole audit event",
                    log->cut_short + log->foreign);
    if (!log->seen)
        return true;
    audit_log_sort(log);
    VECTOR_EACH (entry, &log->entries) {
        expire_events(audit, (*entry)->time);
        take_entry(audit, *entry);
    }
    if (!audit->importer->events)
        return fail(error,
                    "none of the %lld audit events shows a change to an object; the policy must "
                    "log writes at the level RequestResponse",
                    log->seen);
    audit_losses_write(&audit->losses, audit->importer);
    tell_of_input(audit);
    return true;
}
