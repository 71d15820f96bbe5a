/* The resources that keep pods running from a template, and their autoscalers. */
#pragma once

#include "fakeapi/resources/rule.h"

#define TEMPLATE_LABELS "spec.template.metadata.labels"

rule_complete workload_complete, controller_complete, daemon_set_complete, autoscaler_complete;
rule_prepare daemon_set_prepare, autoscaler_prepare;
rule_check workload_check, deployment_check, stateful_set_check, revision_check;

/* Whether `spec.selector` is no valid selector. */
bool workload_has_bad_selector(struct validator *self, tree *object);

/* Whether a selector, or with `is_plain` a map of labels, matches the object's template. */
bool workload_selects(tree *given, bool is_plain, tree *object);

/* A valid selector must match the template's labels. */
void workload_check_selector(struct validator *self, tree *object);
