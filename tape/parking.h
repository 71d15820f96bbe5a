/* Holds the JSON of records that have been read and are not wanted yet.
 *
 * A minute of a big cluster's events is a good part of the cluster's own size. So a *parked*
 * record's JSON stays in its block, compressed. No block is expanded more than once again. */
#pragma once

#include "tape/tape.h"

/* One record's JSON. It must not move while it is parked. */
struct held_json {
    struct text *json; /* its `data` is NULL while it is parked */
    char *copy;        /* what that points to, if it owns it */
    struct parked_block *block;
    uint32_t index, offset; /* in the block, while it is parked */
};

/* All zeros is an empty one. Free it after all that it holds. */
struct parking {
    struct parked_block *newest, *expanded;
    struct buffer plain; /* of the block that was expanded last */
};
void parking_free(struct parking *parking);

/* Parks the JSON of the record that `reader` has just given. `held->json` is that text. */
void parking_add(struct parking *parking, const struct tape_reader *reader, struct held_json *held);

/* Makes `held->json` valid: until the next call if it was parked. */
void parking_fetch(struct parking *parking, struct held_json *held);

/* The JSON if no block need be expanded for it, or else absent. It lasts until the next fetch. */
struct text parking_peek(const struct parking *parking, const struct held_json *held);

/* Makes a valid one last until it is released. */
void held_json_keep(struct held_json *held);

void parking_release(struct parking *parking, struct held_json *held);
