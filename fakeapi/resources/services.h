/* Services: their defaults, and what is demanded of them. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete service_complete;
rule_check service_check;

bool service_has_node_ports(tree *service);
/* Whether it has node ports or external addresses. */
bool service_is_external(tree *service);
/* Whether it has a node port for a load balancer's health checks. */
bool service_needs_health_check(tree *service);
