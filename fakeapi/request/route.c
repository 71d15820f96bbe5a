#include "fakeapi/request/route.h"

#include "common/base/encoding.h"
#include "common/json/yaml.h"
#include "common/kube/names.h"
#include "fakeapi/codec/protobuf.h"
#include "fakeapi/request/loss.h"
#include "fakeapi/request/state.h"
#include "fakeapi/request/status.h"

struct request *request_new(struct fakeapi *api, const char *method, const char *target)
{
    struct request *request = NEW(struct request);
    *request = (struct request){.api = api,
                                .agent = "",
                                .arrived = api->clock->now,
                                .method = string_copy(method),
                                .target = string_copy(target),
                                .verb = VERB_GET,
                                .namespace = string_copy(""),
                                .name = string_copy(""),
                                .view.schema = &api->catalog.schema};
    struct text rest = text_of(target);
    request->path = text_copy(text_cut(&rest, '?'));
    return request;
}

struct request *request_new_internal(struct fakeapi *api, enum author author, const char *method,
                                     const char *target)
{
    struct request *request = request_new(api, method, target);
    request->phase = PHASE_EXECUTE;
    request->is_internal = true;
    request->skips_admission = true;
    request->user = &apiserver_user;
    request->author = author;
    return request;
}

bool request_integer(struct request *request, const char *name, int64_t *value)
{
    const char *given = request_query(request, name);
    if (!*given || text_to_integer(text_of(given), value))
        return true;
    return status_bad_request(request, "strconv.ParseInt: parsing \"%s\": invalid syntax", given);
}

static void read_query(struct request *request)
{
    struct text query = text_of(request->target);
    text_cut(&query, '?');
    TEXT_EACH (pair, query, '&') {
        AUTO_BUFFER name = {0};
        AUTO_BUFFER value = {0};
        if (url_decode(&name, text_cut(&pair, '='), true) && url_decode(&value, pair, true) &&
            !map_get(&request->query, buffer_text(&name)))
            map_put(&request->query, buffer_text(&name), buffer_take(&value));
    }
}

static bool read_step(struct request *request, struct text step, char **into)
{
    AUTO_BUFFER decoded = {0};
    if (!url_decode(&decoded, step, false))
        return status_bad_request(request, "invalid URL escape in \"%.*s\"", TEXT_ARG(step));
    if (text_contains(buffer_text(&decoded), "/"))
        return status_no_route(request, false);
    string_replace(into, buffer_take(&decoded));
    return true;
}

/* Returns false, and leaves it a get, if the method does not suit the path. */
static bool choose_verb(struct request *request, bool is_watch_path)
{
    static const struct {
        const char *method;
        bool is_named;
        enum verb verb;
    } verbs[] = {
        {"GET", true, VERB_GET},
        {"GET", false, VERB_LIST},
        {"POST", false, VERB_CREATE},
        {"PUT", true, VERB_UPDATE},
        {"PATCH", true, VERB_PATCH},
        {"DELETE", true, VERB_DELETE},
        {"DELETE", false, VERB_DELETE_COLLECTION},
    };
    bool is_named = *request->name;
    if (string_equal(request->method, "GET") &&
        (is_watch_path || (!is_named && request_flag(request, "watch")))) {
        request->verb = VERB_WATCH;
        return true;
    }
    if (string_equal(request->method, "POST") && *request->endpoint->subresource)
        is_named = false;
    request->verb = VERB_GET;
    ARRAY_EACH (row, verbs) {
        if (string_equal(request->method, row->method) && row->is_named == is_named) {
            request->verb = row->verb;
            return true;
        }
    }
    return false;
}

static bool read_selectors(struct request *request)
{
    const struct resource *resource = request->resource;
    struct error error;
    if (!selector_parse_labels(text_of(request_query(request, "labelSelector")), &request->labels,
                               &error) ||
        !selector_parse_fields(text_of(request_query(request, "fieldSelector")), &request->fields,
                               &error))
        return status_bad_request(request, "%s", error.message);
    bool has_own = *resource->selectable;
    VECTOR_EACH (field, &request->fields) {
        if (text_in_list(text_of(field->key),
                         has_own ? resource->selectable : "metadata.name,metadata.namespace"))
            continue;
        if (has_own || !resource->type)
            return status_bad_request(request, "field label not supported: %s", field->key);
        return status_bad_request(
            request,
            "\"%s\" is not a known field selector: only \"metadata.name\", \"metadata.namespace\"",
            field->key);
    }
    return true;
}

/* Takes "namespaces/NAME/" off the front, unless what follows is a namespace's own subresource. */
static struct text take_namespace(struct text *path)
{
    struct text rest = *path;
    if (!text_skip(&rest, "namespaces/"))
        return NO_TEXT;
    struct text name = text_cut(&rest, '/');
    if (!rest.size || text_in_list(rest, "status,finalize"))
        return NO_TEXT;
    *path = rest;
    return name;
}

/* `rest` is [watch/][namespaces/NAME/]PLURAL[/NAME[/SUBRESOURCE]]. */
static bool route_resource(struct request *request, struct text api_version, struct text rest)
{
    const struct catalog *catalog = &request->api->catalog;
    bool is_watch_path = text_skip(&rest, "watch/");
    struct text namespace = take_namespace(&rest), plural = text_cut(&rest, '/');
    const struct resource *resource = catalog_find(catalog, api_version, plural);
    if (!resource)
        return status_no_route(request, !catalog_has_group(catalog, name_group(api_version)));
    if (!read_step(request, namespace, &request->namespace) ||
        !read_step(request, text_cut(&rest, '/'), &request->name))
        return false;
    if (!resource->release)
        request_own(request, catalog_hold(resource), catalog_let_go);
    request->resource = request->endpoint = resource;
    request->lacks_namespace = resource->is_namespaced && *request->name && !namespace.size;
    bool has_verb = choose_verb(request, is_watch_path);
    if (request->lacks_namespace || (namespace.size && !resource->is_namespaced))
        return status_no_route(request, !resource->type);
    if (rest.size) {
        struct text subresource = text_cut(&rest, '/');
        AUTO_FREE char *path = string_format("%s/%.*s", resource->plural, TEXT_ARG(subresource));
        const struct resource *endpoint = catalog_find(catalog, api_version, text_of(path));
        if (!endpoint)
            return resource->type ? status_no_route(request, false) : status_not_found(request);
        request->endpoint = endpoint;
        has_verb = choose_verb(request, false);
    }
    bool spans_namespaces = resource->is_namespaced && !namespace.size;
    if (!has_verb || !resource_allows(request->endpoint, verb_name(request->verb)) ||
        (spans_namespaces && request_is_write(request)))
        return status_not_allowed(request);
    request->collection = store_collection(&request->api->store, resource->storage);
    request->view.resource = resource;
    return (*request->name && !is_watch_path) || read_selectors(request);
}

bool request_route(struct request *request)
{
    read_query(request);
    struct text rest = text_of(request->path);
    if (rest.size > 1 && text_ends(rest, "/"))
        request->path[--rest.size] = '\0';
    bool is_grouped = text_skip(&rest, "/apis/");
    if (!is_grouped && !text_skip(&rest, "/api/"))
        return true;
    struct text api_version = rest;
    if (is_grouped)
        text_cut(&rest, '/');
    text_cut(&rest, '/');
    api_version.size -= rest.size + 1;
    return !rest.size || route_resource(request, api_version, rest);
}

void request_aim_at_pod(struct request *request, const char *name)
{
    const struct catalog *catalog = &request->api->catalog;
    string_replace(&request->name, string_copy(name));
    request->resource = catalog_find(catalog, TEXT("v1"), TEXT("pods"));
    request->endpoint = catalog_find(catalog, TEXT("v1"), TEXT("pods/binding"));
    request->collection = store_collection(&request->api->store, "pods");
}

/* The value of one ";KEY=VALUE" of a media type. */
static struct text parameter(struct text parameters, const char *key)
{
    TEXT_EACH (pair, parameters, ';')
        if (text_is(text_trim(text_cut(&pair, '=')), key))
            return text_trim(pair);
    return NO_TEXT;
}

static const char *meta_version(struct text version)
{
    return text_is(version, "v1") ? "meta.k8s.io/v1" : "meta.k8s.io/v1beta1";
}

static bool accept_table(struct request *request, struct text type, struct text version)
{
    const char *included = request_query(request, "includeObject");
    if (!text_is(type, "application/json") || !text_in_list(version, "v1,v1beta1"))
        return false;
    request->view.table_version = meta_version(version);
    request->view.clock = request->api->clock;
    request->view.rows_hold = string_equal(included, "Object") ? ROWS_HOLD_OBJECT
                              : string_equal(included, "None") ? ROWS_HOLD_NOTHING
                                                               : ROWS_HOLD_METADATA;
    return true;
}

static bool accept_media(struct request *request, struct text media)
{
    struct text type = text_trim(text_cut(&media, ';')), as = parameter(media, "as");
    struct text version = parameter(media, "v");
    if (text_is(as, "Table"))
        return accept_table(request, type, version);
    bool is_protobuf = text_is(type, PROTOBUF_TYPE);
    bool is_many = request->verb == VERB_LIST || request->verb == VERB_DELETE_COLLECTION;
    bool wants_metadata =
        text_is(as, is_many ? "PartialObjectMetadataList" : "PartialObjectMetadata") &&
        text_in_list(version, "v1,v1beta1");
    if (as.size && !wants_metadata)
        return false;
    if (is_protobuf ? !wants_metadata && !request->resource->type
                    : !text_in_list(type, "application/json,application/*,*/*"))
        return false;
    request->view.is_protobuf = is_protobuf;
    if (wants_metadata)
        request->view.metadata_version = meta_version(version);
    return true;
}

/* Before 1.17, client-go reads a watch as the type that it prefers, whichever it is sent. */
static bool reads_only_first_type(const struct request *request)
{
    enum { NEGOTIATES_WATCHES_SINCE = 17 };
    if (request->verb != VERB_WATCH || !request->stream)
        return false;
    struct text agent = text_of(http_header(&request->stream->incoming, "user-agent"));
    text_cut(&agent, '/');
    int minor = release_of(agent);
    return minor != ANY_RELEASE && minor < NEGOTIATES_WATCHES_SINCE;
}

/* Whether one of the media is the JSON of what the request has been granted in protobuf. */
static bool offers_json(struct request *request, struct text accept)
{
    const struct view granted = request->view;
    bool is_offered = false;
    TEXT_EACH (media, accept, ',') {
        request->view.metadata_version = NULL;
        is_offered |= accept_media(request, media) && !request->view.is_protobuf &&
                      request->view.metadata_version == granted.metadata_version;
        request->view = granted;
    }
    return is_offered && !reads_only_first_type(request);
}

bool request_negotiate(struct request *request, const char *accept)
{
    if (!*accept || !request->resource)
        return true;
    TEXT_EACH (media, text_of(accept), ',') {
        if (accept_media(request, media)) {
            request->accepts_json =
                request->view.is_protobuf && offers_json(request, text_of(accept));
            return true;
        }
    }
    if (strstr(accept, PROTOBUF_TYPE))
        loss_note_refused(request);
    return status_fail(request, 406, "NotAcceptable",
                       "only the following media types are accepted: application/json%s",
                       request->resource->type ? ", " PROTOBUF_TYPE : "");
}

static bool choose_patch_type(struct request *request, struct text type)
{
    bool is_built_in = request->resource->type;
    if (text_is(type, "application/merge-patch+json"))
        request->patch_type = PATCH_MERGE;
    else if (text_is(type, "application/json-patch+json"))
        request->patch_type = PATCH_JSON;
    else if (text_is(type, "application/strategic-merge-patch+json") && is_built_in)
        request->patch_type = PATCH_STRATEGIC;
    else if (text_is(type, "application/apply-patch+yaml") && request->api->catalog.minor >= 16)
        request->patch_type = PATCH_APPLY;
    else
        return status_fail(
            request, 415, "UnsupportedMediaType",
            "the body of the request was in an unknown format - accepted media types "
            "include: application/json-patch+json, application/merge-patch+json, "
            "application/apply-patch+yaml%s",
            is_built_in ? ", application/strategic-merge-patch+json" : "");
    return true;
}

static bool keep_first(void *body, struct text json, UNUSED struct error *error)
{
    if (!((struct buffer *)body)->size)
        buffer_append(body, json);
    return true;
}

static bool decode_json(struct text body, struct buffer *out, struct error *error)
{
    if (!json_validate(&body, error))
        return false;
    json_compact(out, body);
    return true;
}

static bool decode_yaml(struct text body, struct buffer *out, struct error *error)
{
    return yaml_each_document("body", body, keep_first, out, error) && out->size;
}

static bool decode_patch(struct request *request, struct text type, struct text body)
{
    if (!choose_patch_type(request, type))
        return false;
    struct error error = {.message = "the body is empty"};
    bool ok = request->patch_type == PATCH_APPLY ? decode_yaml(body, &request->body, &error)
                                                 : decode_json(body, &request->body, &error);
    if (!ok)
        return status_bad_request(request, "error decoding patch: %s", error.message);
    return true;
}

bool request_decode(struct request *request, const char *content_type, struct text body)
{
    bool is_deletion = string_equal(request->method, "DELETE");
    if (!request->resource || !request_is_write(request) || request_connects(request) ||
        (is_deletion && !body.size))
        return true;
    struct text media = text_of(content_type), type = text_trim(text_cut(&media, ';'));
    const struct type *message = is_deletion
                                     ? schema_type(request->view.schema, "meta/v1.DeleteOptions")
                                     : request->endpoint->type;
    struct error error = {"the body is empty"};
    bool ok;
    if (request->verb == VERB_PATCH)
        return decode_patch(request, type, body);
    request->is_body_protobuf = text_is(type, PROTOBUF_TYPE);
    if (request->is_body_protobuf && !message)
        loss_note_refused(request);
    if (!type.size || text_is(type, "application/json"))
        ok = decode_json(body, &request->body, &error);
    else if (text_is(type, "application/yaml"))
        ok = decode_yaml(body, &request->body, &error);
    else if (request->is_body_protobuf && message)
        ok = protobuf_decode(message, body, &request->body, &request->undecoded_fields, &error);
    else
        return status_fail(
            request, 415, "UnsupportedMediaType",
            "the body of the request was in an unknown format - accepted media types "
            "include: application/json, application/yaml%s",
            message ? ", " PROTOBUF_TYPE : "");
    if (ok)
        return true;
    buffer_free(&request->body);
    return status_bad_request(
        request, "the object provided is unrecognized (must be of type %s): %s",
        is_deletion ? "DeleteOptions" : request->endpoint->kind, error.message);
}
