/* What the files of the control API share. */
#pragma once

#include "common/json/write.h"
#include "replay/control/control.h"
#include "replay/control/traffic.h"

struct control {
    struct control_parts parts;
    struct fakeapi *api;
    struct traffic traffic;
    struct map snapshots; /* by name */
    nanoseconds started;
};

/* One request. `name` is the step of the path that the table's "*" stands for. It, `body` and `out`
 * belong to the request, which is freed once it is answered. */
struct call {
    struct control *control;
    struct request *request;
    const char *name;
    struct text body; /* a JSON object, or absent */
    struct buffer *out;
};

/* It writes JSON to `out`, or refuses. With CALL_AGAIN it has changed nothing, and is called again
 * soon. */
enum call_result { CALL_DONE, CALL_AGAIN };
typedef enum call_result endpoint(struct call *call);

enum call_result call_refuse(struct call *call, int code, const char *format, ...) PRINTF(3, 4);

/* The body's "count", or 1. False if that has been refused. */
bool call_count(struct call *call, int64_t *count);

endpoint control_list_faults, control_show_fault, control_add_faults, control_remove_fault,
    control_clear_faults, control_step_fault;
endpoint control_list_clients, control_list_requests, control_show_checks, control_show_metrics;
endpoint control_show_replay, control_pause, control_resume, control_step_replay, control_set_speed;
endpoint control_list_snapshots, control_save_snapshot, control_remove_snapshot, control_reset;

/* Returns how many it removed. */
int control_remove_all_faults(struct control *control);

/* A static sentence, or NULL if this server can go back to a snapshot. */
const char *control_why_no_snapshots(const struct control *control);
