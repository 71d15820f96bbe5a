/* The steps of a scenario's runs without faults.
 *
 * From a fault to the next `heal`, the subject may see each change by itself, or several at once.
 * So there is more than one fair way to take those steps, and a run with faults may end as any
 * does. */
#pragma once

#include "scenario/scenario.h"

enum pace {
    PACE_STEADY,  /* the cluster comes to rest between any two of those changes */
    PACE_HURRIED, /* they all come at once */
    PACE_MERGED,  /* the same, and the subject is sent only their sum */
    PACE_PATIENT, /* steady, but it lingers at its last rest, and then has the subject list again */
    PACE_SLOW,    /* steady, but it lingers at each rest from the first fault on */
};

/* It ends at the first rest after `changes` changes, or with the scenario for INT64_MAX. The caller
 * frees its `items`. */
script clean_script_of(struct scenario *scenario, enum pace pace, int64_t changes);

/* The same for any two scripts that run alike, whatever the faults of their scenarios. */
uint64_t clean_script_hash(const struct scenario *scenario, const script *steps);
