/* A write as the CEL expressions of a policy or a webhook see it, and their evaluation. */
#pragma once

#include "fakeapi/admission/attributes.h"
#include "fakeapi/validation/policy_program.h"

struct activation {
    const struct admission *admission;
    const struct policy_program *program;
    struct cel_run run; /* its arena also holds the messages that are returned */
    struct cel_value values[POLICY_VARIABLE_COUNT];
    uint64_t budget;
    bool is_over_budget;
};

/* The objects are borrowed, may be NULL, and are of the endpoint `as`. It must not be moved. */
void activation_begin(struct activation *self, const struct admission *admission,
                      const struct policy_program *program, const struct resource *as, tree *object,
                      tree *old, tree *params);
void activation_end(struct activation *self);
#define AUTO_ACTIVATION SCOPED(activation_end) struct activation

/* Whether no match condition is false. If so, `*problem` says why one has failed, or is NULL. */
bool activation_matches(struct activation *self, const char **problem);

/* For what follows the match conditions: adds `namespaceObject`, and renews the budget. */
void activation_widen(struct activation *self);

/* An error's text is the message for the client. Once it `is_over_budget`, all are errors. */
struct cel_value activation_evaluate(struct activation *self,
                                     const struct policy_expression *expression);
