/* Checks a CustomResourceDefinition: its names, its versions and its conversion. */
#pragma once

#include "fakeapi/validation/validator.h"

/* `old` is NULL in a creation. */
void validate_definition(struct validator *self, tree *definition, tree *old);
