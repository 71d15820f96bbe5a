#include "fakeapi/request/loss.h"

#include "common/os/terminal.h"
#include "fakeapi/request/state.h"

/* Returns whether it is new, and there was room for it. */
static bool add_once(string_list *names, const char *name)
{
    enum { MOST_NAMES = 100 };
    VECTOR_EACH (known, names)
        if (string_equal(*known, name))
            return false;
    if (names->count == MOST_NAMES)
        return false;
    VECTOR_PUSH(names, string_copy(name));
    return true;
}

/* `field` may be "" for the whole kind. */
static void note(struct request *request, const char *field, bool spoils, const char *consequence)
{
    bool is_option = request->verb >= VERB_DELETE && strchr(field, '#');
    const char *kind = is_option ? "DeleteOptions" : request->endpoint->kind;
    AUTO_FREE char *name = string_format("%s%s%s", kind, *field ? "." : "", field);
    if (add_once(&request->api->told_losses, name))
        terminal_tell("warning: kubetape has no protobuf for %s, so %s", name, consequence);
    if (spoils && !request->is_housekeeping)
        add_once(&request->api->lost_fields, name);
}

static bool is_lossy(const struct request *request, struct object *object)
{
    return request->view.is_protobuf && object && !render_is_whole(&request->view, object);
}

void loss_choose_encoding(struct request *request)
{
    if (!request->view.is_protobuf || !request->accepts_json)
        return;
    /* A watch cannot change its mind, and more of the same may be on its way. */
    bool needs_json = request->api->catalog.is_behind ||
                      (request->verb == VERB_WATCH && request->collection &&
                       request->collection->has_unknown_fields) ||
                      is_lossy(request, request->answer.object);
    VECTOR_EACH (object, &request->listing.objects)
        needs_json = needs_json || is_lossy(request, *object);
    if (needs_json && request->collection)
        request->collection->has_unknown_fields = true;
    request->view.is_protobuf = !needs_json;
}

bool loss_needs_new_watch(const struct request *request, struct object *object)
{
    if (!request->accepts_json || !is_lossy(request, object))
        return false;
    request->collection->has_unknown_fields = true;
    return true;
}

void loss_note_sent(struct request *request, struct object *object)
{
    if (!is_lossy(request, object))
        return;
    SCOPED(string_list_free) string_list fields = {0};
    render_list_left_out(&request->view, object, &fields);
    VECTOR_EACH (field, &fields)
        note(request, *field, request->author == AUTHOR_SUBJECT, "a client was not shown it");
}

/* An update leaves either the status alone, or all but the status and the metadata. */
static bool can_change(const struct request *request, const char *field)
{
    struct text top = {field, strcspn(field, ".")};
    if (request->verb != VERB_UPDATE || !request->resource->has_status)
        return true;
    if (string_equal(request->endpoint->subresource, "status"))
        return text_in_list(top, "status,metadata");
    return !text_is(top, "status");
}

void loss_note_written(struct request *request, const string_list *kept)
{
    bool has_kept = false;
    VECTOR_EACH (field, kept) {
        if (can_change(request, *field)) {
            note(request, *field, true, "an update has left it as it was");
            has_kept = true;
        }
    }
    /* A release that the user has named drops what it does not have, as its real server does. */
    bool spoils = !request->api->catalog.is_exact || has_kept;
    VECTOR_EACH (field, &request->undecoded_fields)
        if (can_change(request, *field))
            note(request, *field, spoils, "what a client wrote in it is lost");
}

void loss_note_refused(struct request *request)
{
    const struct catalog *catalog = &request->api->catalog;
    const struct resource *resource = request->resource;
    /* A real server has no protobuf for a custom resource either. */
    bool is_built_in = !resource->defined_as &&
                       (catalog->is_behind || catalog_has_group(catalog, text_of(resource->group)));
    if (!resource->type && is_built_in && !request->api->upstream)
        note(request, "", request->author == AUTHOR_SUBJECT, "a client's request was refused");
}
