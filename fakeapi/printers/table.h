/* Objects as the rows of a Table, which is what `kubectl get` asks for. */
#pragma once

#include "common/base/times.h"
#include "fakeapi/schema/catalog.h"

enum row_content { ROWS_HOLD_METADATA, ROWS_HOLD_OBJECT, ROWS_HOLD_NOTHING };

typedef VECTOR(struct column) columns;

/* The caller sets all but `list`. They are borrowed until `table_end`. */
struct table {
    struct buffer *out;
    const struct resource *resource;
    const char *version; /* of Table */
    enum row_content rows_hold;
    nanoseconds now; /* on the wall clock, for ages */
    columns list;
};

/* Each appends its part. `metadata` is JSON: the list's, and the object's. `object` is in the
 * resource's version. */
void table_begin(struct table *table, struct text metadata);
void table_add_row(const struct table *table, struct text object, struct text metadata);
void table_end(struct table *table);
