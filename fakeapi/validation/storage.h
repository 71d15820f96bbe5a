/* Volumes of pods, claims, persistent volumes and storage classes. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_projection, check_claim_spec, check_claim_status, check_claim_template,
    check_volume_spec, check_topologies;
