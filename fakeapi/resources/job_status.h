/* What a Job's status may say, and how it may change. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_check job_status_check;
