/* Checks a value against the constraints of an OpenAPI schema: types, bounds, patterns and so on.
 */
#pragma once

#include "fakeapi/schema/compiled.h"
#include "fakeapi/validation/correlation.h"
#include "fakeapi/validation/validator.h"

/* What is wrong with a part that is paired and unchanged is let pass. That is called ratcheting. */
void validate_constraints(struct validator *validator, struct compiled_schema *compiled,
                          struct correlation *place);

/* Sets and keyed lists may have no element twice. */
void validate_list_types(struct validator *validator, tree *schema, tree *value);

/* What the schema calls an embedded resource must have a kind, a version and valid metadata. */
void validate_embedded(struct validator *validator, tree *schema, tree *value);
