/* The three forms of a comparison. Each appends to `out`. */
#pragma once

#include "common/os/outfile.h"
#include "report/compare/comparison.h"

void comparison_write_text(const struct comparison *comparison, struct buffer *out);
void comparison_write_json(const struct comparison *comparison, struct buffer *out);

/* One HTML page, with no script. */
void comparison_write_page(const struct comparison *comparison, struct buffer *out);

extern const struct outfile_kind comparison_file;
