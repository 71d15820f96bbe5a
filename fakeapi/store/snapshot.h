/* What a store held at one moment, and the way back to it. */
#pragma once

#include "fakeapi/store/store.h"

/* It shares its objects with the store, so taking one copies no data. */
struct snapshot {
    struct map objects; /* by "COLLECTION KEY" */
    int64_t revision;
};

/* The caller frees it, and uses it only while the store lives. */
struct snapshot *snapshot_take(const struct store *store);
void snapshot_free(void *snapshot);

/* Goes back by ordinary changes, so that revisions go on rising and open watches follow. Returns
 * how many it made. */
int64_t snapshot_restore(const struct snapshot *snapshot, struct store *store);
