/* Reads one tape of a comparison, and enters what it tells. */
#pragma once

#include "report/compare/comparison.h"

/* `span` chooses the part of a recording. The comparison's `from` and `length` are set. */
bool measure_tape(struct comparison *comparison, size_t number, struct timeline_span span,
                  struct error *error);
