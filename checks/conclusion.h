/* Turns what a judge and the faults have found into a verdict. */
#pragma once

#include "checks/judge.h"

/* What a scenario's `expect` fails as. */
#define EXPECT_CHECK "expect"

/* Adds the failures and the counts that the judge has so far. */
void conclusion_add_checks(struct verdict *verdict, const struct judge *judge);

/* Fills in all but the name, the duration and what belongs to a replay or a scenario. `judge` has
 * finished, or is NULL. `reason` says why the run proves nothing, or is NULL. The first of these
 * decides the outcome:
 *
 * 1. Protobuf lost a field, before the first failure if there is one.
 * 2. kubetape stood still just before the first failure, or before an end that has no `reason`.
 * 3. A check failed.
 * 4. There is a `reason`.
 * 5. A fault never fired.
 * 6. The checks have seen too little. */
void conclusion_draw(struct verdict *verdict, const struct fakeapi *api, const struct judge *judge,
                     const char *reason);
