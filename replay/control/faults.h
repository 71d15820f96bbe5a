/* The control API's faults. */
#pragma once

#include "replay/control/call.h"

endpoint control_list_faults, control_show_fault, control_add_faults, control_remove_fault,
    control_clear_faults, control_step_fault;

/* Returns how many it removed. */
int control_remove_all_faults(struct control *control);
