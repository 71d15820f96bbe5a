/* Gives a Service its address and node ports. The cluster has IPv4 only. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_prepare service_prepare;
