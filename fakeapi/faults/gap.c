#include "fakeapi/faults/gap.h"

#include "fakeapi/faults/engine.h"
#include "fakeapi/request/state.h"
#include "fakeapi/watch/watch.h"

static char *loss_key(const struct request *request)
{
    return string_format("%s %s", request->collection->name, request->agent);
}

static void note_loss(const struct watch *watch)
{
    AUTO_FREE char *key = loss_key(watch->request);
    int64_t *newest = map_counter(&watch->request->api->faults->lost, text_of(key));
    /* A bookmark may have taken the client past the cursor. */
    *newest = MAX(*newest, MAX(watch->cursor, watch->next_revision - 1));
}

bool gap_expires_watch(const struct request *request)
{
    const struct map *lost = &request->api->faults->lost;
    int64_t version;
    if (!lost->count ||
        !text_to_integer(text_of(request_query(request, "resourceVersion")), &version))
        return false;
    AUTO_FREE char *key = loss_key(request);
    const int64_t *newest = map_get(lost, text_of(key));
    return newest && version > 0 && version <= *newest;
}

void gap_note_list(const struct request *request)
{
    AUTO_FREE char *key = loss_key(request);
    free(map_remove(&request->api->faults->lost, text_of(key)));
}

void gap_end(struct fault *fault)
{
    struct watch *watch, *following;
    TAILQ_FOREACH_SAFE (watch, &fault->api->watches, of_server, following) {
        if (fault_matches_watch(fault, watch->request)) {
            fault_note_request(fault, watch->request);
            if (watch->is_waiting)
                note_loss(watch);
            watch_expire(watch);
        }
    }
}
