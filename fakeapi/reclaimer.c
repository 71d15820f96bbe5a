#include "fakeapi/reclaimer.h"

#include "fakeapi/request/state.h"
#include "fakeapi/store/snapshot.h"

enum { FEWEST_CHANGES_PER_SWEEP = 200 };

struct reclaimer {
    struct fakeapi *api;
    const struct map *snapshots;
    /* For each definition's name, an int64_t: a revision before which it had no objects. */
    struct map names;
    size_t changes; /* to definitions, since the last sweep */
    struct timer sweep;
};

static bool has_resource(const struct catalog *catalog, struct text storage)
{
    AUTO_RESOURCES candidates = catalog_candidates(catalog, storage);
    bool has_one = false;
    VECTOR_EACH (resource, &candidates)
        has_one |= text_is(storage, (*resource)->storage);
    return has_one;
}

/* The last change of a collection without entries is the one at `compacted`. */
static bool is_in_use(const struct reclaimer *self, const struct collection *collection,
                      int64_t since)
{
    if (collection->entries.count || !LIST_EMPTY(&collection->watches))
        return true;
    MAP_EACH (entry, self->snapshots) {
        const struct snapshot *snapshot = entry->value;
        if (snapshot->revision >= since && snapshot->revision < collection->compacted)
            return true;
    }
    return has_resource(&self->api->catalog, text_of(collection->name));
}

static void sweep(void *context)
{
    struct reclaimer *self = context;
    struct store *store = &self->api->store;
    self->changes = 0;
    catalog_forget_unserved(&self->api->catalog);
    MAP_EACH (entry, &self->names) {
        struct collection *collection = store_collection(store, entry->key.data);
        if (is_in_use(self, collection, *(const int64_t *)entry->value))
            continue;
        store_forget_collection(store, collection);
        free(map_remove(&self->names, entry->key));
    }
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct reclaimer *self = context;
    const struct object *definition = change->object;
    if (!string_equal(definition->collection->name, DEFINITIONS))
        return;
    if (!map_get(&self->names, text_of(definition->name)))
        *map_counter(&self->names, text_of(definition->name)) =
            change->type == CHANGE_ADDED ? definition->revision : 0;
    self->changes++;
    if (self->changes >= MAX(FEWEST_CHANGES_PER_SWEEP, self->names.count / 2))
        timer_after(self->api->clock, &self->sweep, 0);
}

struct reclaimer *reclaimer_new(struct fakeapi *api, const struct map *snapshots)
{
    static const struct observer observer = {.on_change = on_change};
    struct reclaimer *self = NEW(struct reclaimer);
    *self = (struct reclaimer){
        .api = api, .snapshots = snapshots, .sweep = {.fire = sweep, .context = self}};
    fakeapi_observe(api, &observer, self);
    return self;
}

void reclaimer_free(struct reclaimer *self)
{
    if (!self)
        return;
    fakeapi_ignore(self->api, self);
    timer_stop(self->api->clock, &self->sweep);
    map_clear(&self->names, free);
    free(self);
}
