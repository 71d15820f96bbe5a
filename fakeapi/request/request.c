#include "fakeapi/request/request.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"
#include "fakeapi/codec/convert.h"
#include "fakeapi/request/list_sender.h"

#include "common/json/write.h"
#include "fakeapi/store/state.h"
#include <assert.h>
#include <strings.h>

void request_free(struct request *request)
{
    assert(!request->paused_by);
    if (request->on_free)
        request->on_free(request);
    VECTOR_EACH (possession, &request->possessions)
        possession->release(possession->owned);
    free(request->possessions.items);
    answer_reset(request, 0);
    free(request->method);
    free(request->target);
    free(request->path);
    free(request->namespace);
    free(request->name);
    free(request->webhook);
    map_clear(&request->query, free);
    selector_free(&request->labels);
    selector_free(&request->fields);
    buffer_free(&request->body);
    object_list_free(&request->listing.objects);
    string_list_free(&request->undecoded_fields);
    string_list_free(&request->unknown_fields);
    string_list_free(&request->warnings);
    free(request);
}

void request_own(struct request *request, void *owned, void (*release)(void *owned))
{
    VECTOR_PUSH(&request->possessions, (struct possession){owned, release});
}

#define TO(phase) (1U << (phase))

void request_enter(struct request *request, enum phase phase)
{
    UNUSED static const unsigned successors[] = {
        [PHASE_AUTHENTICATE] = TO(PHASE_ROUTE) | TO(PHASE_RESPOND),
        [PHASE_ROUTE] = TO(PHASE_AUTHORIZE) | TO(PHASE_RESPOND),
        [PHASE_AUTHORIZE] = TO(PHASE_FAULT_BEFORE),
        [PHASE_FAULT_BEFORE] = TO(PHASE_EXECUTE) | TO(PHASE_FAULT_AFTER),
        [PHASE_EXECUTE] = TO(PHASE_MUTATE) | TO(PHASE_DECODE) | TO(PHASE_FAULT_AFTER),
        [PHASE_MUTATE] = TO(PHASE_PREPARE) | TO(PHASE_FAULT_AFTER),
        [PHASE_PREPARE] = TO(PHASE_VALIDATE) | TO(PHASE_FAULT_AFTER),
        [PHASE_VALIDATE] = TO(PHASE_ENCODE) | TO(PHASE_FAULT_AFTER),
        [PHASE_ENCODE] = TO(PHASE_COMMIT) | TO(PHASE_EXECUTE) | TO(PHASE_FAULT_AFTER),
        [PHASE_COMMIT] = TO(PHASE_EXECUTE) | TO(PHASE_DECODE) | TO(PHASE_FAULT_AFTER),
        [PHASE_DECODE] = TO(PHASE_FAULT_AFTER),
        [PHASE_FAULT_AFTER] = TO(PHASE_RESPOND),
        [PHASE_RESPOND] = 0,
    };
    assert(successors[request->phase] & TO(phase));
    assert(!request->paused_by && !request->awaited);
    assert(phase < PHASE_MUTATE || phase > PHASE_COMMIT || request->write);
    assert(!request->is_internal || (phase >= PHASE_EXECUTE && phase <= PHASE_COMMIT));
    request->phase = phase;
    request->next_fault = 0;
}

const char *verb_name(enum verb verb)
{
    static const char *const names[] = {"get",    "list",  "watch",  "create",
                                        "update", "patch", "delete", "deletecollection"};
    return names[verb];
}

bool request_is_write(const struct request *request)
{
    return request->verb >= VERB_CREATE;
}

bool request_is_dry_run(const struct request *request)
{
    bool is_eviction = string_equal(request->endpoint->subresource, "eviction");
    return *request_query(request, "dryRun") ||
           ((is_eviction || string_equal(request->method, "DELETE")) &&
            !json_is_empty(json_get(buffer_text(&request->body),
                                    is_eviction ? "deleteOptions.dryRun" : "dryRun")));
}

bool request_connects(const struct request *request)
{
    return request->endpoint && *request->endpoint->subresource &&
           text_in_list(text_of(request->endpoint->subresource), "exec,attach,portforward,proxy");
}

bool request_lists(const struct request *request)
{
    return request->verb == VERB_LIST ||
           (request->verb == VERB_WATCH && request_flag(request, "sendInitialEvents"));
}

const char *request_query(const struct request *request, const char *name)
{
    const char *value = map_get(&request->query, text_of(name));
    return value ? value : "";
}

bool request_flag(const struct request *request, const char *name)
{
    const char *value = map_get(&request->query, text_of(name));
    return value && !string_equal(value, "0") && strcasecmp(value, "false") != 0;
}

struct object *request_object(const struct request *request)
{
    AUTO_FREE char *key = name_key(request->namespace, request->name);
    return request->collection ? store_get(request->collection, key) : NULL;
}

static bool field_holds(const struct requirement *requirement, const struct object *object)
{
    static const char *const flags = "spec.unschedulable,spec.hostNetwork";
    static const char *const counts = "status.replicas,status.successful";
    struct text key = text_of(requirement->key);
    if (text_is(key, "metadata.name"))
        return requirement_holds(requirement, text_of(object->name));
    struct text node = json_word(object->node);
    if (text_is(key, "spec.nodeName") && node.size && !memchr(node.data, '\\', node.size))
        return requirement_holds(requirement, node);
    if (text_is(key, "spec.nodeName") && !object->node.size)
        return requirement_holds(requirement, TEXT(""));
    AUTO_FREE char *path =
        convert_selector_path(object->api_version, object->collection->name, requirement->key);
    struct text in_status = text_of(path);
    struct text value = text_skip(&in_status, "status.") ? json_get(object->status, in_status.data)
                                                         : json_get(object->json, path);
    AUTO_BUFFER spelled = {0};
    if (json_kind(value) == JSON_STRING)
        json_unquote(&spelled, value);
    else if (json_kind(value) == JSON_BOOL || json_kind(value) == JSON_NUMBER)
        buffer_append(&spelled, value);
    else
        buffer_add(&spelled, text_in_list(key, flags)    ? "false"
                             : text_in_list(key, counts) ? "0"
                                                         : "");
    return requirement_holds(requirement, buffer_text(&spelled));
}

const char *request_selected_value(const struct request *request, const char *field)
{
    VECTOR_EACH (requirement, &request->fields)
        if (requirement->test == SELECT_IN && requirement->values.count == 1 &&
            string_equal(requirement->key, field))
            return requirement->values.items[0];
    return "";
}

struct text selected_node_of(const struct object *object, struct buffer *room)
{
    if (json_kind(object->node) != JSON_STRING)
        return object->node;
    json_unquote(room, object->node);
    return buffer_text(room);
}

bool request_selects(const struct request *request, const struct object *object)
{
    if ((*request->namespace && !string_equal(request->namespace, object->namespace)) ||
        (*request->name && !string_equal(request->name, object->name)) ||
        !selector_matches_labels(&request->labels, object->labels))
        return false;
    bool is_opaque =
        request->is_converted && !text_is(object->api_version, request->resource->api_version);
    VECTOR_EACH (requirement, &request->fields)
        if ((!is_opaque || text_starts(text_of(requirement->key), "metadata.")) &&
            !field_holds(requirement, object))
            return false;
    return true;
}

/* The size of the separator that starts `path`, or 0. Go's router decodes before it splits. */
static size_t separator_size(struct text path)
{
    if (text_starts(path, "/"))
        return 1;
    return text_starts(path, "%2F") || text_starts(path, "%2f") ? 3 : 0;
}

/* Takes the first segment that is not empty off `path`. It is empty if there is none. */
static struct text take_segment(struct text *path)
{
    while (separator_size(*path))
        *path = text_from(*path, separator_size(*path));
    struct text segment = {path->data, 0};
    while (path->size && !separator_size(*path)) {
        *path = text_from(*path, 1);
        segment.size++;
    }
    return segment;
}

static bool segment_is_among(struct text segment, const char *words)
{
    AUTO_BUFFER decoded = {0};
    return url_decode(&decoded, segment, false) && text_in_list(buffer_text(&decoded), words);
}

/* Takes off `path` what the apiserver itself reads, which is at most
 * /apis/GROUP/VERSION/[watch/|proxy/][namespaces/NAME/]PLURAL/NAME/SUBRESOURCE. Returns whether the
 * rest of the target may be meant for something behind the apiserver. */
static bool take_api_path(struct text *path)
{
    static const char *const plain_subresources =
        "approval,binding,ephemeralcontainers,eviction,finalize,log,resize,scale,status,token";
    struct text segment;
    do {
        segment = take_segment(path);
        if (segment_is_among(segment, "proxy,exec,attach,portforward"))
            return true;
    } while (segment.size && !segment_is_among(segment, "api,apis"));
    if (segment_is_among(segment, "apis"))
        take_segment(path);
    take_segment(path); /* the version */
    segment = take_segment(path);
    bool has_proxy_prefix = segment_is_among(segment, "proxy"); /* as up to 1.9 */
    if (has_proxy_prefix || segment_is_among(segment, "watch"))
        segment = take_segment(path);
    if (segment_is_among(segment, "namespaces")) {
        take_segment(path);
        take_segment(path); /* the plural */
    }
    take_segment(path); /* the name */
    if (has_proxy_prefix)
        return true;
    segment = take_segment(path);
    struct text rest = *path;
    return take_segment(&rest).size ||
           (segment.size && !segment_is_among(segment, plain_subresources));
}

char *request_printable_target(const struct request *request)
{
    struct text query = text_of(request->target);
    struct text path = text_cut(&query, '?');
    struct text rest = path;
    if (!take_api_path(&rest))
        return string_copy(request->target);
    path.size -= rest.size;
    return string_format("%.*s%s", TEXT_ARG(path), take_segment(&rest).size ? "/..." : "");
}

char *request_describe(const struct request *request)
{
    if (!request->resource) {
        AUTO_FREE char *target = request_printable_target(request);
        return string_format("%s %.*s", request->method, (int)strcspn(target, "?"), target);
    }
    if (request->webhook)
        return string_format("POST webhook/%s%s%s", request->endpoint->subresource,
                             *request->name ? " " : "", request->name);
    struct buffer text = {0};
    const char *action = request->verb == VERB_WATCH  ? "WATCH"
                         : request->verb == VERB_LIST ? "LIST"
                                                      : request->method;
    buffer_printf(&text, "%s %s", action, request->resource->plural);
    const char *steps[] = {request->name, request->endpoint->subresource};
    ARRAY_EACH (step, steps)
        if (**step)
            buffer_printf(&text, "/%s", *step);
    return buffer_take(&text);
}

struct text request_new_name(const struct request *request)
{
    if (request->verb != VERB_CREATE || *request->name)
        return NO_TEXT;
    return request->answer.object ? text_of(request->answer.object->name)
                                  : json_get_word(buffer_text(&request->body), "metadata.name");
}

struct text request_bind_target(const struct request *request)
{
    struct text body = buffer_text(&request->body);
    bool is_binding = request->verb == VERB_CREATE && request->endpoint &&
                      string_equal(request->endpoint->kind, "Binding");
    return is_binding ? json_get_word(body, "target.name") : NO_TEXT;
}

/* Appends the value of a Warning header (RFC 7234, 5.5). A control character becomes a space. */
static void write_warning(struct buffer *out, struct text words)
{
    buffer_add(out, "299 - \"");
    while (words.size) {
        uint32_t point;
        size_t size = utf8_decode(words, &point);
        if (size && (point == '"' || point == '\\'))
            buffer_put(out, '\\');
        buffer_append(out, !size ? TEXT(UTF8_REPLACEMENT)
                           : point < ' ' || (point >= 0x7f && point < 0xa0)
                               ? TEXT(" ")
                               : (struct text){words.data, size});
        words = text_from(words, MAX(size, 1));
    }
    buffer_put(out, '"');
}

void request_warn(struct request *request, const char *format, ...)
{
    /* Upstream's figures: warnings are cut short only when together they are too long. */
    enum { ALL_WARNINGS = 4096, CUT_WARNING = 256, MOST_WARNINGS = 100 };
    AUTO_BUFFER words = {0}, header = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&words, format, arguments);
    va_end(arguments);
    size_t used = 0;
    VECTOR_EACH (earlier, &request->warnings)
        used += strlen(*earlier) - strlen("299 - \"\"");
    struct text whole = buffer_text(&words);
    write_warning(&header,
                  used + whole.size > ALL_WARNINGS ? utf8_truncate(whole, CUT_WARNING) : whole);
    VECTOR_EACH (earlier, &request->warnings)
        if (string_equal(*earlier, header.data))
            return;
    if (used < ALL_WARNINGS && request->warnings.count < MOST_WARNINGS)
        VECTOR_PUSH(&request->warnings, buffer_take(&header));
}

void answer_reset(struct request *request, int code)
{
    object_release(request->answer.object);
    buffer_free(&request->answer.document);
    request->answer = (struct answer){.code = code};
}

bool answer_object(struct request *request, int code, struct object *object)
{
    object_retain(object);
    answer_reset(request, code);
    request->answer.object = object;
    return true;
}

void answer_text(struct request *request, int code, const char *text)
{
    answer_reset(request, code);
    request->answer.content_type = "text/plain; charset=utf-8";
    buffer_add(&request->answer.document, text);
}

static void add_headers(const struct request *request, struct http_message *response)
{
    if (request->answer.retry_after) {
        AUTO_FREE char *seconds = string_format("%d", request->answer.retry_after);
        http_add_header(response, "retry-after", text_of(seconds));
    }
    VECTOR_EACH (warning, &request->warnings)
        http_add_header(response, "warning", text_of(*warning));
}

void request_respond(struct request *request)
{
    assert(request->answer.code);
    request_enter(request, PHASE_RESPOND);
    const struct answer *answer = &request->answer;
    struct http_stream *stream = request->stream;
    struct buffer *body = &stream->outgoing.body;
    struct text document = buffer_text(&answer->document);
    const char *content_type = view_content_type(&request->view, false);
    bool is_streamed = false;
    if (answer->object) {
        render_object(&request->view, answer->object, body);
    } else if (answer->is_list) {
        is_streamed = true;
    } else if (answer->is_status) {
        render_status(&request->view, document, body);
    } else if (answer->type) {
        render_document(&request->view, answer->type, document, body);
    } else {
        buffer_append(body, document);
        content_type = answer->content_type ? answer->content_type : "application/json";
    }
    http_begin_response(stream, answer->code, content_type);
    add_headers(request, &stream->outgoing);
    http_disown(stream);
    if (is_streamed)
        list_sender_start(stream, &request->view, document, &request->listing.objects);
    else
        http_finish(stream);
    request_free(request);
}
