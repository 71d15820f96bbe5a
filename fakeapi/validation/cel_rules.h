/* Runs the rules that a custom resource's schema has under x-kubernetes-validations. */
#pragma once

#include "fakeapi/schema/compiled.h"
#include "fakeapi/validation/correlation.h"
#include "fakeapi/validation/validator.h"

/* The releases that turned these on: CustomResourceValidationExpressions, CRDValidationRatcheting.
 */
enum { FIRST_WITH_RULES = 25, FIRST_TO_RATCHET = 30 };

struct cel_rules_options {
    bool is_resource; /* the value is a whole object */
    bool ratchets;    /* a broken rule about what has not changed is only warned of */
    /* The value is a default of a definition that is being checked. Then a rule that does not
     * compile is an error. Else it is one that a real cluster has accepted, and is warned of. */
    bool is_default;
};

void validate_cel_rules(struct validator *validator, struct compiled_schema *compiled,
                        struct correlation *place, struct cel_rules_options options);

/* Appends the path that a rule's `fieldPath` stands for. False if the schema has no such field. */
bool cel_rule_field_path(struct buffer *out, tree *schema, struct text path);
