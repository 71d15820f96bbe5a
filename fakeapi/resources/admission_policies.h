/* ValidatingAdmissionPolicies and their bindings, and the CEL expressions of webhooks'
 * configurations. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_check admission_policy_check, policy_binding_check, webhook_configuration_check;
