/* `merge`: puts together what the shards of one `test` or one `explore` have left. */
#pragma once

#include "scenario/suite/runner.h"

/* Of the options it heeds `words`, which are output folders or the JSON files in them, `output`,
 * `junit` and `format`. A shard that is missing makes a pass inconclusive. */
enum outcome shards_merge(const struct suite_options *options, struct error *error);
