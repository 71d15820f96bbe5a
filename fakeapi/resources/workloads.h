/* The resources that make pods from a template, and the budgets that protect those. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete job_complete, controller_complete, daemon_set_complete;
rule_prepare job_prepare, daemon_set_prepare;
rule_check workload_check, deployment_check, stateful_set_check, job_check, cron_job_check,
    budget_check;
