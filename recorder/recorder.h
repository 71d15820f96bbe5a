/* Records a cluster onto a tape. It sends nothing but GET. */
#pragma once

#include "common/base/outcome.h"
#include "recorder/options.h"

/* Reports its progress on standard error. Unless it passes, `error` says why. */
enum outcome recorder_run(const struct record_options *options, struct error *error);
