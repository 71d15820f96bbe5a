/* The server's numbers, for Prometheus. */
#pragma once

#include "replay/control/call.h"

endpoint control_show_metrics;
