/* Checks the schema in a CustomResourceDefinition. */
#pragma once

#include "fakeapi/validation/validator.h"

/* It must be structural, its defaults valid, and its CEL rules compiled and affordable. */
void validate_schema(struct validator *validator, tree *schema);
