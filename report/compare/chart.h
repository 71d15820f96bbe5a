/* One measure over time, as SVG: for each side a line at its median, in a band from its least to
 * its most. */
#pragma once

#include "report/compare/comparison.h"

void chart_write(const struct comparison *comparison, const struct measure *chart,
                 struct buffer *out);
