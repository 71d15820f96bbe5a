/* `successors-survive`: the subject does not delete an object that it has never seen, in place of
 * an earlier one of that name. A precondition on the UID prevents that. */
#pragma once

#include "checks/judge.h"

extern const struct check successors_survive_check;
