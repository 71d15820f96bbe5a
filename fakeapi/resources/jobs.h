/* Jobs and CronJobs: their defaults, their selectors, and what may change. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete job_complete;
rule_prepare job_prepare;
rule_check job_check, cron_job_check;
