/* Namespaces, nodes, and the small rules of other things that shape a cluster. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete namespace_complete, node_complete, policy_complete, limit_range_complete;
rule_prepare namespace_prepare, limit_range_prepare, priority_class_prepare;
rule_check namespace_check, node_check, priority_class_check, quota_check, event_check,
    ingress_check;
rule_begin_deletion namespace_begin_deletion;

/* Whether the request's namespace takes new objects. */
bool namespace_admits(struct request *request, const char *name);
