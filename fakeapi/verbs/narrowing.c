#include "fakeapi/verbs/narrowing.h"

#include "common/kube/names.h"
#include "fakeapi/request/state.h"

static bool find_named(const struct request *request, const char *name, struct map *found)
{
    if (request->resource->is_namespaced && !*request->namespace)
        return false;
    AUTO_FREE char *key = name_key(request->namespace, name);
    const struct map_entry *entry = map_seek(&request->collection->entries, text_of(key));
    struct object *object = entry ? store_entry_at(entry, request->listing.revision) : NULL;
    if (object && string_equal(object->key, key))
        map_put(found, text_of(key), object);
    return true;
}

static void add_node(const struct object *pod, string_list *words)
{
    AUTO_BUFFER room = {0};
    struct text node = selected_node_of(pod, &room);
    if (node.size)
        VECTOR_PUSH(words, text_copy(node));
}

/* Building the lookup costs as much as several scans. So it waits until there have been so many,
 * and so close together that the history would have kept it current. */
static bool is_lookup_worthwhile(struct fakeapi *api, const struct collection *pods)
{
    enum { SCANS_PER_BUILD = 8 };
    struct node_book *book = &api->nodes;
    if (lookup_is_recent(&book->pods, pods))
        return true;
    lookup_free(&book->pods);
    if (book->since < pods->compacted)
        *book = (struct node_book){.since = api->store.revision};
    book->scans = MIN(book->scans + 1, SCANS_PER_BUILD);
    return book->scans == SCANS_PER_BUILD;
}

bool narrow_listing(const struct request *request, struct map *found)
{
    struct fakeapi *api = request->api;
    const struct collection *collection = request->collection;
    const char *name =
        *request->name ? request->name : request_selected_value(request, "metadata.name");
    const char *node = request_selected_value(request, "spec.nodeName");
    if (*name && find_named(request, name, found))
        return true;
    if (!*node || !string_equal(collection->name, "pods") ||
        request->listing.revision < collection_revision(collection) ||
        !is_lookup_worthwhile(api, collection))
        return false;
    lookup_update(&api->nodes.pods, collection, add_node);
    lookup_find(&api->nodes.pods, collection, node, "", found);
    return true;
}
