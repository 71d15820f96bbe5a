/* no-retry-loop: the subject must not repeat a request whose answer cannot change. */
#pragma once

#include "checks/judge.h"

extern const struct check no_retry_loop_check;
