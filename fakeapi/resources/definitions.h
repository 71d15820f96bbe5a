/* CustomResourceDefinitions. The catalog follows them by itself; here they get their defaults and
 * their status. */
#pragma once

#include "fakeapi/resources/rule.h"

#define DEFINITION_CLEANUP "customresourcecleanup.apiextensions.k8s.io"

rule_complete definition_complete;
rule_prepare definition_prepare, custom_prepare;
rule_begin_deletion definition_begin_deletion;
