/* `no-field-fight`: the subject and a companion do not keep undoing each other's change. */
#pragma once

#include "checks/judge.h"

extern const struct check no_field_fight_check;
