/* The CEL expressions of ValidatingAdmissionPolicies, and of webhooks' configurations. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_check admission_policy_check, webhook_configuration_check;
