#include "fakeapi/resources/admission_policies.h"

#include "fakeapi/validation/policy_program.h"

void admission_policy_check(struct validator *self, tree *policy, UNUSED tree *old)
{
    size_t mark = validator_enter(self, "spec");
    validate_policy_expressions(self, tree_get(policy, "spec"));
    validator_leave(self, mark);
}

void webhook_configuration_check(struct validator *self, tree *configuration, UNUSED tree *old)
{
    TREE_ELEMENTS (webhook, tree_get(configuration, "webhooks")) {
        size_t mark = validator_enter(self, AT("webhooks[%zu]", webhook_index));
        validate_policy_expressions(self, webhook);
        validator_leave(self, mark);
    }
}
