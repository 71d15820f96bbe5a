/* The control API, which steers a running server. docs/reference/control.md is its contract.
 *
 * It shares the server's port and tokens. Its requests meet no fault, check or observer. */
#pragma once

#include "checks/judge.h"
#include "replay/harness/harness.h"
#include "replay/player/player.h"

#define CONTROL_PATH "/kubetape/v1"
/* The `details.group` of its failures, by which a client tells them from another server's. */
#define CONTROL_GROUP "kubetape"

/* All are borrowed. */
struct control_parts {
    struct harness *harness;
    struct judge *judge;   /* or NULL */
    struct player *player; /* or NULL */
    bool logs_requests;    /* on standard error */
};

struct control;

/* What the store holds now becomes the snapshot "start". */
struct control *control_new(struct control_parts parts);

/* Stop the harness first. */
void control_free(struct control *control);
