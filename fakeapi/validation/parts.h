/* Rules that tie several fields of a type together, wherever that type appears. They run after
 * those of validation.txt, with the validator's path at the value. */
#pragma once

#include "fakeapi/validation/validator.h"

struct part {
    const char *type;
    part_check *check;
    /* Or the type is a choice among these members, in the order in which the real server looks.
     * NAME:OTHER is reported as OTHER. */
    const char *choices, *noun;
};

/* NULL if the type has no such rule. */
const struct part *part_find(const char *type);
