/* The part of a scheduler's workload that is about the rules of placement. Its terms are about the
 * label `app` of pods and the label `zone` of nodes, which the rest of that workload changes too.
 */
#pragma once

#include "explore/builder.h"

/* Adds the volumes, claims and namespace that the constraints name, and a pod in that namespace on
 * the node `a`. */
void constraints_set_up(struct builder *builder);

/* Each appends members of an object's shorthand, with a comma before each. */
void constraints_write_pod(struct builder *builder, bool is_placed, struct buffer *fields);
void constraints_write_node(struct builder *builder, struct buffer *fields);

/* Changes what the rules say of the node, or of the pod unless that is NULL; or adds pods that the
 * rest of the workload leaves alone. */
void constraints_act(struct builder *builder, const char *node, const char *pod);
