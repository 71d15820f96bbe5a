/* Get, list, and the start of a watch. */
#include "common/base/encoding.h"
#include "common/net/websocket.h"
#include "fakeapi/request/state.h"
#include "fakeapi/verbs/narrowing.h"
#include "fakeapi/verbs/rest.h"

#include <inttypes.h>

/* 0 if the request names none. */
static bool read_version(struct request *request, int64_t *version)
{
    const char *given = request_query(request, "resourceVersion");
    *version = 0;
    if (*given && (!text_to_integer(text_of(given), version) || *version < 0))
        return status_bad_request(request, "invalid resource version: \"%s\"", given);
    return true;
}

static bool check_reached(struct request *request, int64_t version)
{
    int64_t current = request->api->store.revision;
    if (version <= current)
        return true;
    status_fail(request, 504, "Timeout",
                "Timeout: Too large resource version: %" PRId64 ", current: %" PRId64, version,
                current);
    status_add_cause(request, "ResourceVersionTooLarge", "Too large resource version", "");
    return status_retry_after(request, 1);
}

bool rest_get(struct request *request)
{
    int64_t version;
    if (!read_version(request, &version) || !check_reached(request, version))
        return false;
    struct object *object = request_object(request);
    return object ? answer_object(request, 200, object) : status_not_found(request);
}

static bool refuse_option(struct request *request, const char *field, const char *why)
{
    struct status_details options = {"meta.k8s.io", "ListOptions", ""};
    return status_invalid(request, options, FIELD_FORBIDDEN, field, "%s", why);
}

/* Fills the listing with up to `limit` objects after the key `after`. Returns how many more there
 * are, if it `counts`; or else just whether there are any. */
static int64_t gather(struct request *request, const char *after, int64_t limit, bool counts)
{
    struct listing *listing = &request->listing;
    AUTO_FREE char *prefix =
        string_format("%s%s", request->namespace, *request->namespace ? "/" : "");
    struct map narrowed = {0};
    bool is_narrowed = narrow_listing(request, &narrowed);
    const struct map *entries = is_narrowed ? &narrowed : &request->collection->entries;
    int64_t remaining = 0;
    for (struct map_entry *entry = map_seek(entries, text_of(*after ? after : prefix));
         entry && text_starts(entry->key, prefix) && (counts || !remaining);
         entry = map_next(entry)) {
        struct object *object =
            is_narrowed ? entry->value : store_entry_at(entry, listing->revision);
        if (!object || text_is(entry->key, after) || !request_selects(request, object))
            continue;
        if (limit > 0 && listing->objects.count == (size_t)limit)
            remaining++;
        else
            object_list_add(&listing->objects, object);
    }
    map_clear(&narrowed, NULL);
    listing->is_first_page = !*after;
    listing->is_last_page = !remaining;
    return remaining;
}

/* A token is "REVISION/REMAINING/KEY" in base64, so that only the first page must count. */
static bool read_token(struct request *request, const char *token, char **after, int64_t *remaining)
{
    AUTO_BUFFER decoded = {0};
    bool is_base64 = base64_decode(&decoded, text_of(token));
    struct text rest = buffer_text(&decoded);
    if (!is_base64 || !text_to_integer(text_cut(&rest, '/'), &request->listing.revision) ||
        !text_to_integer(text_cut(&rest, '/'), remaining) || *remaining < 0 || !rest.size ||
        request->listing.revision > request->api->store.revision)
        return status_bad_request(request, "invalid continue token: continue key is not valid");
    string_replace(after, text_copy(rest));
    if (request->listing.revision >= request->collection->compacted)
        return true;
    return status_fail(request, 410, "Expired",
                       "The provided continue parameter is too old to display a consistent list "
                       "result. You can start a new list without the continue parameter.");
}

static void write_token(struct request *request, int64_t remaining, struct buffer *out)
{
    const object_list *objects = &request->listing.objects;
    AUTO_FREE char *token = string_format("%" PRId64 "/%" PRId64 "/%s", request->listing.revision,
                                          remaining, objects->items[objects->count - 1]->key);
    buffer_add(out, ",\"continue\":\"");
    base64_encode(out, text_of(token));
    buffer_put(out, '"');
}

static bool check_list_options(struct request *request)
{
    const char *match = request_query(request, "resourceVersionMatch");
    const char *version = request_query(request, "resourceVersion");
    if (*match && !*version)
        return refuse_option(
            request, "resourceVersionMatch",
            "resourceVersionMatch is forbidden unless resourceVersion is provided");
    if (*match && !text_in_list(text_of(match), "Exact,NotOlderThan"))
        return status_invalid(request, (struct status_details){"meta.k8s.io", "ListOptions", ""},
                              FIELD_UNSUPPORTED, "resourceVersionMatch",
                              "\"%s\": supported values: \"Exact\", \"NotOlderThan\", \"\"", match);
    if (string_equal(match, "Exact") && string_equal(version, "0"))
        return refuse_option(
            request, "resourceVersionMatch",
            "resourceVersionMatch \"exact\" is forbidden for resourceVersion \"0\"");
    if (*request_query(request, "sendInitialEvents"))
        return refuse_option(request, "sendInitialEvents",
                             "sendInitialEvents is forbidden for list");
    if (!*request_query(request, "continue") || !*version || string_equal(version, "0"))
        return true;
    return status_bad_request(request,
                              "specifying resource version is not allowed when using continue");
}

static bool choose_revision(struct request *request, int64_t limit)
{
    const char *match = request_query(request, "resourceVersionMatch");
    int64_t version;
    if (!read_version(request, &version) || !check_reached(request, version))
        return false;
    bool is_exact = version && (*match ? string_equal(match, "Exact") : limit > 0);
    if (is_exact && version < request->collection->compacted)
        return status_fail(request, 410, "Expired",
                           "The resourceVersion for the provided list is too old.");
    request->listing.revision = is_exact ? version : request->api->list_revision(request);
    return true;
}

bool rest_list(struct request *request)
{
    const char *token = request_query(request, "continue");
    AUTO_FREE char *after = string_copy("");
    int64_t limit = 0, remained = 0;
    if (!request_integer(request, "limit", &limit) || !check_list_options(request) ||
        !(*token ? read_token(request, token, &after, &remained) : choose_revision(request, limit)))
        return false;
    /* The real server answers "any version" from its cache, which does not page. */
    if (!*token && string_equal(request_query(request, "resourceVersion"), "0"))
        limit = 0;
    bool is_filtered = request->labels.count || request->fields.count;
    int64_t remaining = gather(request, after, limit, !is_filtered && !*token);
    if (remaining)
        remaining = MAX(remaining, remained - limit);
    answer_reset(request, 200);
    request->answer.is_list = true;
    struct buffer *metadata = &request->answer.document;
    json_write(metadata, "{'resourceVersion':'%lld'", (long long)request->listing.revision);
    if (remaining)
        write_token(request, remaining, metadata);
    else if (!request->resource->type && !request->view.metadata_version &&
             !request->view.table_version)
        json_write(metadata, ",'continue':''");
    if (remaining && !is_filtered)
        json_write(metadata, ",'remainingItemCount':%lld", (long long)remaining);
    buffer_put(metadata, '}');
    return true;
}

static bool check_websocket(struct request *request)
{
    if (request->is_internal || !websocket_is_asked(&request->stream->incoming))
        return true;
    struct websocket_refusal refusal = websocket_check(&request->stream->incoming);
    if (refusal.status)
        answer_text(request, refusal.status, refusal.body);
    return !refusal.status;
}

bool rest_watch(struct request *request)
{
    const char *match = request_query(request, "resourceVersionMatch");
    bool is_explicit = *request_query(request, "sendInitialEvents");
    int64_t version, seconds;
    if (!read_version(request, &version) || !request_integer(request, "timeoutSeconds", &seconds))
        return false;
    if (is_explicit && !string_equal(match, "NotOlderThan"))
        return refuse_option(
            request, "resourceVersionMatch",
            "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
    if (!is_explicit && *match)
        return refuse_option(
            request, "resourceVersionMatch",
            "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided");
    if (!check_websocket(request))
        return false;
    if (is_explicit ? request_flag(request, "sendInitialEvents") : !version) {
        if (!check_reached(request, version))
            return false;
        request->listing.revision = request->api->list_revision(request);
        gather(request, "", 0, false);
    } else {
        request->listing.revision = version ? version : request->api->store.revision;
    }
    answer_reset(request, 200);
    return true;
}
