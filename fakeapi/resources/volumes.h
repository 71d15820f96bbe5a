/* What is demanded of PersistentVolumes and their claims. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_prepare claim_prepare, claim_approve, csi_driver_prepare;
rule_check claim_check, volume_check, csi_node_check;
