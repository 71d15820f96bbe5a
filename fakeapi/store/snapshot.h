/* What a store held at one moment, and the way back to it. */
#pragma once

#include "fakeapi/store/store.h"

/* Taking one copies nothing. When one of its objects changes, it keeps the old one compressed. */
struct snapshot;

/* The caller frees it before the store. */
struct snapshot *snapshot_take(struct store *store);
void snapshot_free(void *snapshot);

int64_t snapshot_revision(const struct snapshot *snapshot);
size_t snapshot_count(const struct snapshot *snapshot);

/* Goes back by ordinary changes, so that revisions go on rising and open watches follow. Returns
 * how many it made. */
int64_t snapshot_restore(const struct snapshot *snapshot, struct store *store);
