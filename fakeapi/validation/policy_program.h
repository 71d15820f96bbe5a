/* The CEL expressions of a ValidatingAdmissionPolicy, or of a webhook, compiled. */
#pragma once

#include "cel/cel.h"
#include "fakeapi/validation/validator.h"

/* The variables that they may name, in the order of `cel_evaluate`'s values. */
enum {
    POLICY_OBJECT,
    POLICY_OLD_OBJECT,
    POLICY_REQUEST,
    POLICY_NAMESPACE,
    POLICY_PARAMS,
    POLICY_VARIABLES,
    POLICY_AUTHORIZER,
    POLICY_OWN_CHECK, /* authorizer.requestResource */
    POLICY_VARIABLE_COUNT
};

enum policy_part {
    PART_CONDITIONS,
    PART_VARIABLES,
    PART_VALIDATIONS,
    PART_MESSAGES,
    PART_ANNOTATIONS,
    PART_COUNT
};

/* It has a program, or a problem, or else an empty source. */
struct policy_expression {
    tree *entry; /* the element of the spec's list */
    const char *source, *problem;
    const struct cel_program *program;
};

struct policy_program {
    struct cel_arena arena;
    struct policy_expressions {
        struct policy_expression *items; /* one for each element of the list */
        size_t count;
    } parts[PART_COUNT];
};

/* `spec` is a policy's, or anything else with `matchConditions`. The program keeps a reference to
 * it. The expressions may use what the release `minor` has. */
struct policy_program *policy_program_new(tree *spec, int minor);
void policy_program_free(struct policy_program *program);

/* Refuses each expression that does not compile. The validator's path is that of `spec`. */
void validate_policy_expressions(struct validator *validator, tree *spec);
