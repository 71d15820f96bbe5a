#include "recorder/capture.h"

#include "common/base/encoding.h"
#include "common/json/write.h"
#include "common/kube/gaps.h"
#include "common/kube/names.h"
#include "recorder/problems.h"

#include <assert.h>

/* A server that is busy or restarting is not worth a warning at its first stumble. */
enum { FAILURES_BEFORE_WARNING = 3 };
enum { MOST_MISFITS = 3 };

/* All that is remembered of an object, under the name that it has on the tape. */
struct known_object {
    uint64_t list_number;
    nanoseconds time; /* of its last event */
    const char *version;
    char uid[];
};

static void ask_for_discovery(const struct capture *capture)
{
    capture->session->capture_events->needs_discovery(capture->session->context);
}

static void remember(struct capture *capture, enum record_type type, struct text object,
                     nanoseconds time)
{
    AUTO_FREE char *key = name_key_of(object);
    if (type == RECORD_DELETED) {
        free(map_remove(&capture->known, text_of(key)));
        return;
    }
    struct text uid = json_get_word(object, "metadata.uid");
    struct text version = json_get_word(object, "metadata.resourceVersion");
    struct known_object *known = memory_allocate(sizeof *known + uid.size + version.size + 2);
    known->list_number = capture->list_number;
    known->time = time;
    memcpy(known->uid, uid.size ? uid.data : "", uid.size);
    char *after_uid = known->uid + uid.size + 1;
    memcpy(after_uid, version.size ? version.data : "", version.size);
    known->version = after_uid;
    free(map_put(&capture->known, text_of(key), known));
}

static void append(struct capture *capture, enum record_type type, int64_t revision,
                   struct text json)
{
    struct record record = {type, capture->stream, session_now(capture->session),
                            capture->is_ordered ? revision : 0, json};
    tape_append(capture->session->writer, record);
}

static void write_event(struct capture *capture, enum record_type type, int64_t revision,
                        struct text object)
{
    append(capture, type, revision, object);
    remember(capture, type, object, session_now(capture->session));
    capture->events += capture->session->has_start;
}

/* The kind and version are always ours: items of a list lack them, and redaction goes by them. The
 * result is valid while `room` is, and until the redactor's next use. */
static struct text prepare(struct capture *capture, struct text object, struct buffer *room)
{
    buffer_reserve(room, object.size);
    json_write(room, "{'kind':%s,'apiVersion':%s", capture->kind, capture->resource.api_version);
    JSON_MEMBERS (member, object) {
        if (!text_in_list(member.key, "kind,apiVersion")) {
            json_key(room, member.key);
            json_compact(room, member.value);
        }
    }
    buffer_put(room, '}');
    return redactor_apply(capture->session->redactor, buffer_text(room));
}

/* Its last state was never seen, so the event has just what names it. */
static void write_missed_deletion(struct capture *capture, struct text key,
                                  const struct known_object *known)
{
    AUTO_FREE char *namespace = text_copy(name_group(key));
    AUTO_FREE char *name = text_copy(name_version(key));
    AUTO_BUFFER stub = {0};
    json_write(&stub, "{'kind':%s,'apiVersion':%s,'metadata':{'name':%s,'uid':%s}}", capture->kind,
               capture->resource.api_version, name, known->uid);
    if (*namespace)
        json_edit_string(&stub, "metadata.namespace", namespace);
    write_event(capture, RECORD_DELETED, 0, buffer_text(&stub));
}

static void delete_unlisted(struct capture *capture)
{
    MAP_EACH (entry, &capture->known) {
        const struct known_object *known = entry->value;
        if (known->list_number != capture->list_number)
            write_missed_deletion(capture, entry->key, known);
    }
}

/* Returns whether the reflector knew of a later time. */
static bool update_whole_until(struct capture *capture)
{
    if (!capture->reflector)
        return false;
    nanoseconds time = capture->session->clock->epoch + reflector_whole_until(capture->reflector);
    if (time <= capture->whole_until)
        return false;
    capture->whole_until = time;
    return true;
}

static void write_mark(struct capture *capture)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'until':%s}", time_format(capture->whole_until, 9).text);
    if (capture->is_retired)
        json_edit(&json, "ended", TEXT("true"));
    append(capture, RECORD_MARK, capture->revision, buffer_text(&json));
}

void capture_mark_progress(struct capture *capture)
{
    if (update_whole_until(capture))
        write_mark(capture);
}

void capture_mark_gap(struct capture *capture, const char *reason)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'from':%s,'reason':%s}", time_format(capture->whole_until, 9).text, reason);
    append(capture, RECORD_GAP, capture->revision, buffer_text(&json));
    capture->is_gap_marked = true;
    capture->gaps++;
}

/* The start may stop waiting in the middle of a list, so each item asks. */
static void go_on_listing(struct capture *capture)
{
    capture->session->last_listed = capture->session->clock->now;
    if (!capture->is_gap_marked && (capture->session->has_start || capture->has_listed))
        capture_mark_gap(capture, capture->gap_reason);
}

static void on_list_start(void *context)
{
    struct capture *capture = context;
    update_whole_until(capture);
    capture->list_number++;
    capture->revision = 0;
    capture->is_gap_marked = false;
    go_on_listing(capture);
}

static bool is_namespaced(struct discovered resource)
{
    return json_get_bool(text_of(resource.entry), "namespaced");
}

/* A definition can come back with another kind or scope under the same path. An object that shows
 * this makes the stream wait for discovery, which is believed if it keeps saying the same. */
static bool stops_at_misfit(struct capture *capture, struct text object)
{
    bool may_be_custom = text_contains(name_group(text_of(capture->resource.api_version)), ".");
    if (!may_be_custom || capture->misfits >= MOST_MISFITS)
        return false;
    struct text kind = json_get_word(object, "kind");
    bool has_namespace = json_get_word(object, "metadata.namespace").size;
    if (!kind.size ||
        (text_is(kind, capture->kind) && has_namespace == is_namespaced(capture->resource)))
        return false;
    reflector_stop(capture->reflector);
    capture->misfits++;
    capture->refusal = 404;
    ask_for_discovery(capture);
    return true;
}

static void on_item(void *context, struct text item)
{
    struct capture *capture = context;
    go_on_listing(capture);
    if (!json_get_word(item, "metadata.name").size || stops_at_misfit(capture, item))
        return;
    AUTO_BUFFER room = {0};
    struct text object = prepare(capture, item, &room);
    AUTO_FREE char *key = name_key_of(object);
    struct known_object *before = map_get(&capture->known, text_of(key));
    struct text version = json_get_word(object, "metadata.resourceVersion");
    if (before && !text_is(json_get_word(object, "metadata.uid"), before->uid)) {
        write_missed_deletion(capture, text_of(key), before);
        before = NULL;
    }
    if (before && version.size && text_is(version, before->version))
        before->list_number = capture->list_number;
    else
        write_event(capture, before ? RECORD_MODIFIED : RECORD_ADDED, 0, object);
}

static void reach(struct capture *capture, struct text version)
{
    capture->revision = 0;
    text_to_integer(version, &capture->revision);
    capture->gap_reason = GAP_HISTORY_LOST;
}

static void on_bookmark(void *context, struct text version)
{
    struct capture *capture = context;
    reach(capture, version);
    update_whole_until(capture);
    write_mark(capture);
}

static void stop_awaiting(struct capture *capture)
{
    if (!capture->is_awaited)
        return;
    capture->is_awaited = false;
    capture->session->capture_events->on_settled(capture->session->context);
}

static void look_for_new_resources(const struct capture *capture)
{
    bool defines = string_equal(capture->kind, "CustomResourceDefinition");
    if (!capture->session->has_start)
        capture->session->has_definitions |= defines && capture->known.count;
    else if (defines || string_equal(capture->kind, "APIService"))
        ask_for_discovery(capture);
}

static void on_list_end(void *context, struct text version)
{
    struct capture *capture = context;
    go_on_listing(capture);
    assert(capture->is_gap_marked || !capture->session->has_start);
    delete_unlisted(capture);
    on_bookmark(capture, version);
    if (!capture->has_listed && (!capture->is_ordered || !capture->session->has_start)) {
        capture->unjudged = capture->revision;
        if (capture->session->phase >= SESSION_RECORDING)
            capture->session->capture_events->needs_probe(capture->session->context);
    }
    capture->has_listed = true;
    look_for_new_resources(capture);
    stop_awaiting(capture);
}

static void on_steady(void *context)
{
    struct capture *capture = context;
    capture->failures = 0;
    capture->gap_reason = GAP_HISTORY_LOST;
    if (problem_resolve(capture->session, WHOLE_CLUSTER))
        ask_for_discovery(capture);
    problem_resolve(capture->session, capture->title);
}

static void on_event(void *context, struct text type_name, struct text object)
{
    struct capture *capture = context;
    enum record_type type;
    record_type_parse(type_name, &type);
    if (stops_at_misfit(capture, object))
        return;
    reach(capture, json_get_word(object, "metadata.resourceVersion"));
    AUTO_BUFFER room = {0};
    if (json_get_word(object, "metadata.name").size)
        write_event(capture, type, capture->revision, prepare(capture, object, &room));
    if (capture->failures)
        on_steady(capture);
    look_for_new_resources(capture);
}

static bool on_failure(void *context, const struct api_answer *answer)
{
    struct capture *capture = context;
    struct session *session = capture->session;
    int code = answer->code;
    /* A server that is starting refuses for a moment what it has allowed before. */
    bool gives_up = code == 404 || ((code == 403 || code == 405) && !capture->has_listed);
    bool is_general = code == 401 || answer->is_unreached;
    bool is_lasting = ++capture->failures >= FAILURES_BEFORE_WARNING;
    if (is_general && is_lasting)
        problem_report(session, WHOLE_CLUSTER, answer->problem);
    else if (code == 404 && session->has_start && capture->failures == 1)
        ask_for_discovery(capture); /* its definition has most likely been deleted */
    else if ((is_lasting && !map_get(&session->problems, TEXT(WHOLE_CLUSTER))) ||
             (gives_up && (code != 404 || !session->has_start)))
        problem_report(session, capture->title, answer->problem);
    if (gives_up) {
        capture->refusal = code;
        capture->refused_at = session->clock->now;
    }
    if (gives_up || is_lasting)
        stop_awaiting(capture);
    return !gives_up;
}

void capture_start(struct capture *capture, const char *reason)
{
    static const struct reflector_events events = {
        on_list_start, on_item, on_list_end, on_event, on_failure, on_bookmark, on_steady};
    struct session *session = capture->session;
    AUTO_BUFFER path = {0};
    const char *labels = filter_labels_for(&session->options->filter, capture->resource);
    buffer_printf(&path, "%s%s", capture->path, labels ? "?labelSelector=" : "");
    url_encode(&path, text_of(labels));
    update_whole_until(capture);
    reflector_free(capture->reflector);
    capture->reflector = reflector_new(session->client, path.data, &events, capture);
    capture->refusal = 0;
    capture->is_retired = false;
    capture->floor = session->probed_revision;
    if (reason) {
        capture->gap_reason = reason;
    } else if (capture->revision) {
        AUTO_FREE char *version = string_format("%lld", (long long)capture->revision);
        reflector_resume(capture->reflector, version);
        capture->has_listed = true;
        capture->is_awaited = false;
    }
    if (session->phase == SESSION_STOP_DRAINING)
        reflector_finish(capture->reflector, session->stopped);
}

void capture_retire(struct capture *capture, nanoseconds time, const char *reason)
{
    update_whole_until(capture);
    reflector_free(capture->reflector);
    capture->reflector = NULL;
    capture->is_retired = true;
    capture->has_listed = false;
    capture->revision = 0;
    capture->failures = 0;
    capture->misfits = 0;
    capture->list_number++;
    if (capture->known.count)
        capture_mark_gap(capture, reason);
    delete_unlisted(capture);
    capture->whole_until = time;
    write_mark(capture);
    problem_resolve(capture->session, capture->title);
    stop_awaiting(capture);
}

void capture_recall(struct capture *capture, const struct record *record)
{
    if (record_is_event(record))
        remember(capture, record->type, record->json, record->time);
    capture->revision = record->revision;
    capture->is_ordered |= record->revision != 0;
    capture->is_retired = record->type == RECORD_MARK && json_get_bool(record->json, "ended");
    if (record->type == RECORD_GAP)
        time_parse(json_get_word(record->json, "from"), &capture->whole_until);
    else if (record->type == RECORD_MARK &&
             !time_parse(json_get_word(record->json, "until"), &capture->whole_until))
        capture->whole_until = record->time;
    if (!record_is_event(record))
        capture->is_gap_marked = record->type == RECORD_GAP;
}

void capture_rewrite_before(struct capture *capture, nanoseconds time, const char *reason)
{
    bool must_list = time == NEVER;
    MAP_EACH (entry, &capture->known) {
        struct known_object *known = entry->value;
        if (known->time < time) {
            known->version = "";
            must_list = true;
        }
    }
    if (must_list) {
        capture->revision = 0;
        capture->gap_reason = reason;
    }
}

bool capture_follows(const struct capture *capture, struct discovered resource)
{
    struct text entry = text_of(resource.entry);
    return string_equal(capture->resource.api_version, resource.api_version) &&
           text_equal(json_get(text_of(capture->resource.entry), "name"),
                      json_get(entry, "name")) &&
           text_is(json_get_word(entry, "kind"), capture->kind) &&
           is_namespaced(capture->resource) == is_namespaced(resource);
}

bool capture_is_current(const struct capture *capture)
{
    return capture->reflector && !capture->refusal && reflector_is_current(capture->reflector);
}

bool capture_knows(const struct capture *capture, const char *key)
{
    return map_get(&capture->known, text_of(key)) != NULL;
}

/* The streams of one resource follow each other in the order of the namespaces. */
static struct text namespace_for(const struct capture *capture)
{
    const struct session *session = capture->session;
    if (!is_namespaced(capture->resource))
        return NO_TEXT;
    struct text rest = text_of(session->options->filter.namespaces);
    VECTOR_EACH (earlier, &session->captures)
        if (capture_follows(*earlier, capture->resource))
            text_cut(&rest, ',');
    return text_cut(&rest, ',');
}

struct capture *capture_new(struct session *session, struct text declaration)
{
    struct text entry = json_get(declaration, "resource");
    struct discovered resource = {json_get_string(declaration, "apiVersion"), text_copy(entry)};
    struct capture *capture = NEW(struct capture);
    *capture = (struct capture){.session = session,
                                .resource = resource,
                                .name = discovered_name(resource),
                                .kind = json_get_string(entry, "kind"),
                                .stream = (uint32_t)session->captures.count,
                                .gap_reason = GAP_HISTORY_LOST};
    AUTO_FREE char *namespace = text_copy(namespace_for(capture));
    struct buffer path = {0};
    name_collection_path(&path, text_of(resource.api_version), text_of(namespace),
                         json_get_word(entry, "name"));
    capture->path = buffer_take(&path);
    capture->title =
        *namespace && !string_equal(namespace, session->options->filter.namespaces)
            ? string_format("%s in %s", capture->name, redactor_name(session->redactor, namespace))
            : string_copy(capture->name);
    VECTOR_PUSH(&session->captures, capture);
    return capture;
}

void capture_free(struct capture *capture)
{
    reflector_free(capture->reflector);
    map_clear(&capture->known, free);
    free(capture->resource.api_version);
    free(capture->resource.entry);
    free(capture->name);
    free(capture->title);
    free(capture->path);
    free(capture->kind);
    free(capture);
}
