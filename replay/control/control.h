/* The control API, which steers a running server. docs/reference/control.md is its contract.
 *
 * It shares the server's port and tokens. Its requests meet no fault, check or observer. */
#pragma once

#include "replay/control/call.h"

/* What the store holds now becomes the snapshot "start". */
struct control *control_new(struct control_parts parts);

/* Stop the harness first. */
void control_free(struct control *control);
