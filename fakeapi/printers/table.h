/* Objects as the rows of a Table, which is what `kubectl get` asks for. */
#pragma once

#include "common/base/times.h"
#include "fakeapi/schema/catalog.h"

enum row_content { ROWS_HOLD_METADATA, ROWS_HOLD_OBJECT, ROWS_HOLD_NOTHING };

typedef VECTOR(struct column) columns;

/* The caller sets all but the last two. They are borrowed until `table_free`. */
struct table {
    const struct resource *resource;
    const char *version; /* of Table */
    enum row_content rows_hold;
    nanoseconds now; /* on the wall clock, for ages */
    columns list;
    tree *definition; /* a reference to what the columns lie in, or NULL */
};

/* Each appends its part. `metadata` is JSON: the list's, and the object's. `object` is in the
 * resource's version. The caller puts commas between rows. */
void table_begin(struct table *table, struct text metadata, struct buffer *out);
void table_add_row(const struct table *table, struct text object, struct text metadata,
                   struct buffer *out);
void table_end(struct buffer *out);

/* Zeros can be freed too. */
void table_free(struct table *table);
