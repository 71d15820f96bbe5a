/* Label selectors and field selectors. */
#pragma once

#include "common/base/buffer.h"
#include "common/json/scan.h"

enum selector_test {
    SELECT_IN,
    SELECT_NOT_IN,
    SELECT_EXISTS,
    SELECT_MISSING,
    SELECT_ABOVE,
    SELECT_BELOW,
};

struct requirement {
    char *key;
    enum selector_test test;
    string_list values;
    bool is_set; /* an object spelled it as an expression */
};

/* All must hold. All zeros selects everything. */
typedef VECTOR(struct requirement) selector;

/* Each adds to `out`, which the caller frees even after a failure. */
bool selector_parse_labels(struct text text, selector *out, struct error *error);
bool selector_parse_fields(struct text text, selector *out, struct error *error);
void selector_free(selector *requirements);

/* `value` is absent if the object has none under the requirement's key. */
bool requirement_holds(const struct requirement *requirement, struct text value);

/* `labels` is a JSON object, or absent. */
bool selector_matches_labels(const selector *requirements, struct text labels);

/* These add what an object spells in JSON: a map of labels; or a LabelSelector, or the
 * `matchExpressions` of a NodeSelectorTerm. */
void selector_read_map(struct text labels, selector *out);
void selector_read_object(struct text object, selector *out);
/* Whether a LabelSelector selects these labels. One that is absent selects nothing. */
bool selector_object_holds(struct text object, struct text labels);

/* Spells one that was read from an object as a query does, ordered by key. */
void selector_write(struct buffer *out, selector *requirements);
