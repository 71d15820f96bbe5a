#include "replay/player/masked_reads.h"

#include "common/os/terminal.h"
#include "tape/redact.h"

/* An informer reads every ConfigMap of a cluster. */
enum { MOST_NAMED = 5 };

struct masked_reads {
    struct fakeapi *api;
    struct map seen; /* by the ConfigMap's key */
};

/* Some clients ask for metadata alone, and kubectl for a table. */
static bool gets_values(const struct request *request)
{
    const struct view *view = &request->view;
    return request->author == AUTHOR_SUBJECT && request->collection &&
           string_equal(collection_name(request->collection), "configmaps") &&
           !view->metadata_version && (!view->table_version || view->rows_hold == ROWS_HOLD_OBJECT);
}

static void note_read(struct masked_reads *reads, const struct object *object)
{
    if (reads->seen.count > MOST_NAMED || map_get(&reads->seen, text_of(object->key)))
        return;
    if (!holds_mask(json_get(object->json, "data")) &&
        !holds_mask(json_get(object->json, "binaryData")))
        return;
    map_put(&reads->seen, text_of(object->key), reads);
    if (reads->seen.count == 1)
        terminal_tell("the subject read the masked ConfigMap %s; if it needs the values, make the "
                      "tape with --keep-values ConfigMap:data",
                      object->key);
    else if (reads->seen.count <= MOST_NAMED)
        terminal_tell("the subject read the masked ConfigMap %s", object->key);
    else
        terminal_tell("the subject read more masked ConfigMaps");
}

static void on_answer(void *reads, const struct request *request)
{
    if (gets_values(request) && request->verb == VERB_GET && request->answer.object)
        note_read(reads, request->answer.object);
}

static void on_listed(void *reads, const struct request *request)
{
    if (!gets_values(request))
        return;
    VECTOR_EACH (object, &request->listing.objects)
        note_read(reads, *object);
}

static void on_shown(void *reads, const struct request *request, UNUSED enum change_type type,
                     struct object *object)
{
    if (gets_values(request))
        note_read(reads, object);
}

struct masked_reads *masked_reads_new(struct fakeapi *api)
{
    static const struct observer observer = {
        .on_answer = on_answer, .on_listed = on_listed, .on_shown = on_shown};
    struct masked_reads *reads = NEW(struct masked_reads);
    reads->api = api;
    fakeapi_observe(api, &observer, reads);
    return reads;
}

void masked_reads_free(struct masked_reads *reads)
{
    if (!reads)
        return;
    fakeapi_ignore(reads->api, reads);
    map_clear(&reads->seen, NULL);
    free(reads);
}
