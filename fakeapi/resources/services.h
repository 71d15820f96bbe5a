/* Services: their defaults, and the addresses and ports that the server hands out. The cluster has
 * IPv4 alone. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete service_complete;
rule_prepare service_prepare;
rule_check service_check;
