/* What is demanded of PersistentVolumes and their claims. */
#pragma once

#include "fakeapi/resources/rule.h"

#define CLAIM_PROTECTION "kubernetes.io/pvc-protection"
#define VOLUME_PROTECTION "kubernetes.io/pv-protection"

rule_check claim_check, volume_check;
