/* Affinity terms and spread constraints. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_label_keys, check_spread;

/* No two constraints of a pod's spec have the same key and action. */
void validate_spread_pairs(struct validator *self, tree *spec);
