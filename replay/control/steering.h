/* The control API's hold on time: the pace of a replay, and snapshots of the store. */
#pragma once

#include "replay/control/call.h"

endpoint control_show_replay, control_pause, control_resume, control_step_replay, control_set_speed;
endpoint control_list_snapshots, control_save_snapshot, control_remove_snapshot, control_reset;

/* A static sentence, or NULL if this server can go back to a snapshot. */
const char *control_why_no_snapshots(const struct control *control);
