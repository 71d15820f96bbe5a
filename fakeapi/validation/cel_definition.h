/* Checks the CEL rules that a CustomResourceDefinition brings. */
#pragma once

#include "fakeapi/validation/validator.h"

/* Takes out of a schema what the release does not have yet of rules, as the real server does. */
void drop_newer_rule_fields(tree *schema, int minor);

/* The messages, reasons and paths of the rules of one node. */
void validate_rule_fields(struct validator *validator, tree *schema);

/* All rules of a structural schema must compile, and be within Kubernetes' limits on cost. */
void validate_rule_expressions(struct validator *validator, tree *schema);

/* The release whose functions a new expression may use. That is the one before the server's, so
 * that a cluster can be rolled back. */
int release_for_new_expressions(const struct request *request);
