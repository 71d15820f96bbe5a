/* What an index lists: which of the records so far still matter: with those alone, what follows
 * makes sense.
 *
 * They are each stream's declaration, last record, and last gap or mark; the READY record; the last
 * event of each object that exists; and each problem that has not been recovered from. */
#pragma once

#include "common/base/map.h"
#include "tape/format/layout.h"

/* All zeros is an empty one. */
struct index_builder {
    struct map entries; /* to a `struct place` */
    struct buffer key;  /* kept to spare allocations */
};

void index_builder_free(struct index_builder *index);
void index_builder_add(struct index_builder *index, const struct record *record,
                       struct place place);

/* In the order of the tape. The caller frees `items`. */
places index_builder_list(const struct index_builder *index);
