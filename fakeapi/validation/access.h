/* What webhooks and aggregated roles select. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_webhook_rule, check_aggregation;
