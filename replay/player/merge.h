/* A three-way merge of JSON objects. */
#pragma once

#include "common/base/buffer.h"

/* Appends `current`, changed wherever `after` differs from `before`. Conditions merge by their
 * type; other lists are replaced whole. */
void merge_change(struct text before, struct text after, struct text current, struct buffer *out);
