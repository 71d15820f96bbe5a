/* Two pods on one node cannot have the same host port, protocol and address. */
#pragma once

#include "checks/scheduler/rule.h"

extern const struct rule host_ports_rule;
