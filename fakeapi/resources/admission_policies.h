/* ValidatingAdmissionPolicies. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_check admission_policy_check;
