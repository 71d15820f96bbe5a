/* Secrets and ConfigMaps. No message shows a value. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete secret_complete;
rule_check secret_check, config_map_check;
