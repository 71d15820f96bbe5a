/* Order and equality of the values that hold no others. */
#pragma once

#include "cel/values/value.h"

/* The `opaque` of each of the libraries' kinds that can be compared starts with this. */
struct cel_identity {
    struct text text; /* the same for equal values, and only for those */
};

enum cel_order { CEL_LESS = -1, CEL_SAME, CEL_GREATER, CEL_NOT_A_NUMBER, CEL_UNORDERED };

/* Numbers of different kinds are compared too. */
enum cel_order cel_compare(struct cel_run *run, struct cel_value a, struct cel_value b);

bool cel_scalars_equal(struct cel_run *run, struct cel_value a, struct cel_value b);

/* The same for equal values. */
uint64_t cel_scalar_hash(struct cel_run *run, struct cel_value value);
