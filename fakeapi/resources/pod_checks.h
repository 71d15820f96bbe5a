/* What is demanded of a pod beyond its spec, and what each kind of write may change in it. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_check pod_check;
