#include "tape/commands/import/audit_log.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"

#include <inttypes.h>

/* Those that change the object. "" is the object itself. */
#define SUBRESOURCES ",status,finalize,approval,ephemeralcontainers,resize,scale,binding,eviction"

/* The members of an event, found in one pass as its bodies may be large. */
struct event {
    struct text id, level, stage, uri, verb, agent, ref, status, request, response;
    struct text received, time, annotations;
};

static struct event read_event(struct text json)
{
    struct event event = {0};
    const struct {
        const char *key;
        struct text *value;
    } members[] = {
        {"auditID", &event.id},
        {"level", &event.level},
        {"stage", &event.stage},
        {"requestURI", &event.uri},
        {"verb", &event.verb},
        {"userAgent", &event.agent},
        {"objectRef", &event.ref},
        {"responseStatus", &event.status},
        {"requestObject", &event.request},
        {"responseObject", &event.response},
        {"requestReceivedTimestamp", &event.received},
        {"stageTimestamp", &event.time},
        {"annotations", &event.annotations},
    };
    JSON_MEMBERS (member, json)
        ARRAY_EACH (wanted, members)
            if (text_is(member.key, wanted->key) && json_kind(member.value) != JSON_NULL)
                *wanted->value = member.value;
    return event;
}

void audit_log_free(struct audit_log *log)
{
    VECTOR_EACH (entry, &log->entries)
        free(*entry);
    free(log->entries.items);
    map_clear(&log->ids, NULL);
    map_clear(&log->cut_ids, NULL);
    free(log->cluster);
}

char *audit_storage(const struct catalog *catalog, struct text api_version, struct text plural)
{
    const struct resource *resource = catalog_find(catalog, api_version, plural);
    if (resource)
        return string_copy(resource->storage);
    struct text group = name_group(api_version);
    return string_format("%.*s%s%.*s", TEXT_ARG(plural), group.size ? "." : "", TEXT_ARG(group));
}

char *audit_parameter(const struct audit_entry *entry, const char *name)
{
    /* The URI is a JSON string's contents, in which Go spells each "&" as an escape. */
    AUTO_FREE char *quoted = string_format("\"%.*s\"", TEXT_ARG(entry->uri));
    AUTO_BUFFER uri = {0};
    json_unquote(&uri, text_of(quoted));
    struct text query = buffer_text(&uri);
    text_cut(&query, '?');
    struct buffer value = {0};
    TEXT_EACH (pair, query, '&')
        if (text_is(text_cut(&pair, '='), name) && !value.size)
            url_decode(&value, pair, true);
    return buffer_take(&value);
}

bool audit_shows_object(const struct audit_entry *entry)
{
    struct text kind = json_get_word(entry->response, "kind");
    return kind.size && !text_in_list(kind, "Status,Scale,PartialObjectMetadata") &&
           json_get_word(entry->response, "metadata.name").size;
}

static enum audit_verb verb_of(const struct event *event)
{
    static const char *const words[] = {
        [AUDIT_GET] = "get",
        [AUDIT_LIST] = "list",
        [AUDIT_CREATE] = "create",
        [AUDIT_UPDATE] = "update",
        [AUDIT_PATCH] = "patch",
        [AUDIT_DELETE] = "delete",
        [AUDIT_DELETE_COLLECTION] = "deletecollection",
    };
    enum audit_verb verb = AUDIT_OTHER;
    ARRAY_EACH (word, words)
        if (*word && text_is(json_word(event->verb), *word))
            verb = (enum audit_verb)(word - words);
    struct text group = json_get_word(event->ref, "apiGroup");
    struct text plural = json_get_word(event->ref, "resource");
    struct text subresource = json_get_word(event->ref, "subresource");
    /* A review is answered and not stored. */
    if (!text_in_list(subresource, SUBRESOURCES) ||
        (text_starts(group, "auth") && text_ends(plural, "reviews")))
        return AUDIT_OTHER;
    if (verb != AUDIT_CREATE)
        return verb;
    if (text_is(subresource, "binding") || (!group.size && text_is(plural, "bindings")))
        return AUDIT_BIND;
    return text_is(subresource, "eviction") ? AUDIT_EVICT : AUDIT_CREATE;
}

/* AKS puts a string in the place of a body that is too large. */
static struct text body_of(struct text value)
{
    enum json_kind kind = json_kind(value);
    return kind == JSON_OBJECT || kind == JSON_ARRAY ? value : NO_TEXT;
}

/* A new entry with its own copy of each text. */
static struct audit_entry *copy_entry(struct audit_entry entry)
{
    struct text *texts[] = {&entry.id,          &entry.agent,    &entry.uri,
                            &entry.api_version, &entry.plural,   &entry.subresource,
                            &entry.namespace,   &entry.name,     &entry.storage,
                            &entry.request,     &entry.response, &entry.status};
    size_t size = sizeof entry;
    ARRAY_EACH (text, texts)
        size += (*text)->size;
    struct audit_entry *copy = memory_resize(NULL, size, 1);
    char *next = copy->data;
    ARRAY_EACH (text, texts) {
        (*text)->data = (*text)->size ? memcpy(next, (*text)->data, (*text)->size) : NULL;
        next += (*text)->size;
    }
    memcpy(copy, &entry, offsetof(struct audit_entry, data));
    return copy;
}

static bool is_dry_run(const struct audit_entry *entry)
{
    AUTO_FREE char *parameter = audit_parameter(entry, "dryRun");
    const char *path = entry->verb == AUDIT_EVICT ? "deleteOptions.dryRun" : "dryRun";
    return *parameter ||
           (audit_is_deletion(entry) && !json_is_empty(json_get(entry->request, path)));
}

static void name_target(struct audit_entry *entry, struct text ref)
{
    entry->plural = json_get_word(ref, "resource");
    entry->subresource = json_get_word(ref, "subresource");
    entry->namespace = json_get_word(ref, "namespace");
    entry->name = json_get_word(ref, "name");
    if (entry->verb == AUDIT_BIND)
        entry->plural = TEXT("pods");
    /* A name that the server made up is only in its answer. */
    struct text named = entry->verb == AUDIT_BIND ? entry->request : entry->response;
    if (!entry->name.size)
        entry->name = json_get_word(named, "metadata.name");
    /* A request about a namespace has that as its namespace too. */
    if (text_is(entry->plural, "namespaces") && !json_get_word(ref, "apiGroup").size)
        entry->namespace = NO_TEXT;
}

/* `entry` has its verb, times and flags. */
static void keep(struct audit_log *log, struct audit_entry entry, const struct event *event)
{
    entry.id = json_word(event->id);
    entry.agent = json_word(event->agent);
    entry.uri = json_word(event->uri);
    entry.status = event->status;
    entry.request = body_of(event->request);
    entry.response = json_kind(event->response) == JSON_OBJECT ? event->response : NO_TEXT;
    entry.shows_request =
        entry.request.size ||
        (!event->request.size && entry.uri.size && !entry.is_cut_short &&
         (entry.response.size || text_starts(json_word(event->level), "Request")) &&
         !json_member(event->annotations, TEXT("audit.k8s.io/truncated")).size);
    entry.was_mutated = text_contains(event->annotations, "\\\"mutated\\\":true");
    if (audit_is_write(&entry) ? is_dry_run(&entry) : !entry.response.size && entry.verb)
        return;
    if (audit_shows_object(&entry) && !audit_is_deletion(&entry))
        entry.request = NO_TEXT;
    name_target(&entry, event->ref);
    struct text group = json_get_word(event->ref, "apiGroup");
    AUTO_FREE char *api_version =
        string_format("%.*s%s%.*s", TEXT_ARG(group), group.size ? "/" : "",
                      TEXT_ARG(json_get_word(event->ref, "apiVersion")));
    entry.api_version = text_of(api_version);
    AUTO_FREE char *storage = audit_storage(log->catalog, entry.api_version, entry.plural);
    entry.storage = text_of(storage);
    entry.arrival = (int64_t)log->entries.count;
    VECTOR_PUSH(&log->entries, copy_entry(entry));
}

/* Whether it is the last event of a request that may have read or changed an object. */
static bool may_matter(const struct event *event)
{
    struct text stage = json_word(event->stage);
    return (!stage.size || text_in_list(stage, "ResponseComplete,Panic")) &&
           (!event->verb.size || verb_of(event) != AUDIT_OTHER);
}

/* Exports overlap, and deliver some entries twice. The ID alone does not tell, as a client may
 * choose it. */
static bool is_repeated(struct audit_log *log, struct text id, nanoseconds time)
{
    AUTO_FREE char *key = string_format("%.*s %" PRId64, TEXT_ARG(id), time / MILLISECOND);
    map_put(&log->ids, id, log);
    return map_put(&log->ids, text_of(key), log) != NULL && id.size;
}

/* `entry` has its times. */
static void keep_unless_refused(struct audit_log *log, struct audit_entry entry,
                                const struct event *event)
{
    int64_t code = json_get_integer(event->status, "code", 200);
    entry.verb = verb_of(event);
    /* A timeout or a fault of etcd leaves it open. Admission comes before anything is stored. */
    entry.is_in_doubt = text_is(json_word(event->stage), "Panic") ||
                        (code >= 500 && !text_contains(event->status, "webhook"));
    if (entry.is_in_doubt ? audit_is_write(&entry) : code / 100 == 2 && entry.verb)
        keep(log, entry, event);
}

bool audit_log_add(struct audit_log *log, struct text json, struct error *error)
{
    struct event event = read_event(json);
    struct audit_entry entry = {0};
    log->seen++;
    if (json_get(event.status, "code").size && json_get_integer(event.status, "code", -1) < 0)
        return fail(error, "its \"responseStatus.code\" must be a whole number, such as 200");
    bool has_time = time_parse(json_word(event.time), &entry.time);
    if (has_time) {
        log->trend += log->latest ? (entry.time < log->latest) - (entry.time > log->latest) : 0;
        log->latest = entry.time;
    }
    /* A request has no end if its server died, or could not log it, as with a patch in YAML. */
    if (has_time && text_is(json_word(event.stage), "RequestReceived") && event.ref.size &&
        verb_of(&event) >= AUDIT_CREATE)
        keep(log,
             (struct audit_entry){.verb = verb_of(&event),
                                  .received = entry.time,
                                  .time = entry.time,
                                  .is_in_doubt = true,
                                  .is_beginning = true},
             &event);
    if (!may_matter(&event))
        return true;
    if (!event.stage.size || !event.verb.size)
        return fail(error, "an audit event must have its \"stage\" and \"verb\"");
    if (!json_get_word(event.ref, "resource").size)
        return true;
    if (!has_time)
        return fail(error, "its \"stageTimestamp\" must be in RFC 3339");
    if (!time_parse(json_word(event.received), &entry.received))
        entry.received = entry.time;
    bool is_write = verb_of(&event) >= AUDIT_CREATE;
    if ((is_write || event.response.size) && !is_repeated(log, json_word(event.id), entry.time))
        keep_unless_refused(log, entry, &event);
    return true;
}

void audit_log_add_part(struct audit_log *log, struct text part)
{
    struct event event = read_event(part);
    struct audit_entry entry = {.is_cut_short = true};
    log->cut_short++;
    /* The times come last in an event, so its neighbour's must often do. */
    if (!time_parse(json_word(event.time), &entry.time))
        entry.time = log->latest;
    entry.received = entry.time;
    if (!may_matter(&event) || text_in_list(json_word(event.verb), "get,list"))
        return;
    if (event.id.size)
        map_put(&log->cut_ids, json_word(event.id), log);
    if (event.verb.size && event.ref.size && event.status.size)
        keep_unless_refused(log, entry, &event);
    else
        keep(log, entry, &(struct event){.id = event.id});
}

static int compare_entries(const void *left, const void *right)
{
    const struct audit_entry *a = *(struct audit_entry *const *)left;
    const struct audit_entry *b = *(struct audit_entry *const *)right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* A request is logged when it ends, so one that follows from another can be logged first. Answers
 * have versions, which sort that out. A change without one goes after an answer that overlaps it:
 * to make it again does no harm, but to lose it under an older state would. A deletion moves only
 * if it names that answer's UID, as it could else hit a successor. */
static void postpone_unanswered(struct audit_log *log)
{
    struct map next_answers = {0};
    for (size_t i = log->entries.count; i--;) {
        struct audit_entry *entry = log->entries.items[i];
        AUTO_FREE char *key = string_format("%.*s %.*s/%.*s", TEXT_ARG(entry->storage),
                                            TEXT_ARG(entry->namespace), TEXT_ARG(entry->name));
        if (audit_is_write(entry) && audit_shows_object(entry)) {
            map_put(&next_answers, text_of(key), entry);
            continue;
        }
        const struct audit_entry *next = map_get(&next_answers, text_of(key));
        if (!next || next->received >= entry->time || entry->verb <= AUDIT_CREATE)
            continue;
        if (!audit_is_deletion(entry) || text_equal(json_get_word(entry->status, "details.uid"),
                                                    json_get_word(next->response, "metadata.uid")))
            entry->place = next->time + 1;
    }
    map_clear(&next_answers, NULL);
}

static bool is_superseded(const struct audit_log *log, const struct audit_entry *entry)
{
    if (!entry->id.size || !(entry->is_cut_short || entry->is_beginning))
        return false;
    return map_get(&log->ids, entry->id) ||
           (entry->is_beginning && map_get(&log->cut_ids, entry->id));
}

void audit_log_sort(struct audit_log *log)
{
    size_t count = 0;
    VECTOR_EACH (entry, &log->entries) {
        if (is_superseded(log, *entry))
            free(*entry);
        else
            log->entries.items[count++] = *entry;
    }
    log->entries.count = count;
    /* One that was cut short at the head of the log takes the time of the next. */
    nanoseconds next_time = log->latest;
    for (size_t i = count; i--;) {
        struct audit_entry *entry = log->entries.items[i];
        if (!entry->time) {
            entry->time = next_time;
            entry->received = next_time;
        }
        next_time = entry->time;
        entry->place = entry->time;
        entry->arrival *= log->trend > 0 ? -1 : 1;
    }
    VECTOR_SORT(&log->entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        log->entries.items[i]->arrival = (int64_t)i;
    postpone_unanswered(log);
    VECTOR_SORT(&log->entries, compare_entries);
}
