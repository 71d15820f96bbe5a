/* What the real server's default admission plugins add to objects, or refuse them for. What
 * kubetape itself creates may come from a dump, and so has been through most of that. */
#pragma once

#include "fakeapi/resources/rule.h"

#define CLASS_ANNOTATION "volume.beta.kubernetes.io/storage-class"
#define CLAIM_PROTECTION "kubernetes.io/pvc-protection"
#define VOLUME_PROTECTION "kubernetes.io/pv-protection"

rule_prepare admit_pod, admit_claim, admit_volume, admit_ingress, volume_prepare;
rule_prepare approve_pod;
