/* What one check has judged, and what it has passed over. */
#pragma once

#include "common/base/map.h"

/* All zeros is nothing of either. */
struct counts {
    int64_t judged;
    struct map passed_over; /* by reason, to an int64_t */
};

void counts_free(struct counts *counts);

/* `reason` is a clause, such as "the pod has a volume claim". It is copied. */
void counts_pass_over(struct counts *counts, const char *reason);

/* How many were passed over for that reason. It is valid until `counts` are freed. */
int64_t *counts_slot(struct counts *counts, struct text reason);

void counts_add(struct counts *sum, const struct counts *more);
