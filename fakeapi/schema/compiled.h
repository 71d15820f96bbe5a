/* The patterns and CEL rules of one custom resource's schema, each compiled when first needed. */
#pragma once

#include "cel/cel.h"
#include "cel/regex/regex.h"

#define RULES_KEY "x-kubernetes-validations"

/* All zeros is an empty one. It must not outlast the schema. */
struct compiled_schema {
    struct cel_arena arena;
    struct map parts; /* by the address of what they were made from */
};

/* Leaves it empty. */
void compiled_schema_free(struct compiled_schema *self);

/* For a string of the schema. NULL if it is no valid pattern. */
struct regex *compiled_pattern(struct compiled_schema *self, tree *pattern);

/* The variables of a rule. */
enum { RULE_SELF, RULE_OLD_SELF, RULE_VARIABLE_COUNT };

/* Either it has a program, or a problem, or its source is empty. */
struct compiled_expression {
    const struct cel_program *program;
    const char *problem;
};

struct compiled_rule {
    struct compiled_expression rule, message;
};

struct compiled_rules {
    const struct cel_type *type; /* of `self` */
    struct compiled_rule rules[];
};

/* The rules of one node of the schema, in their order. They may use what the release `minor` has,
 * which must be the same in each call. */
const struct compiled_rules *compiled_rules(struct compiled_schema *self, tree *node,
                                            bool is_resource, int minor);
