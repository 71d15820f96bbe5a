/* One request to the control API, and what its endpoints work on. */
#pragma once

#include "checks/judge.h"
#include "common/json/write.h"
#include "replay/control/traffic.h"
#include "replay/harness/harness.h"
#include "replay/player/player.h"

#define CONTROL_PATH "/kubetape/v1"
/* The `details.group` of its failures, by which a client tells them from another server's. */
#define CONTROL_GROUP "kubetape"

/* All are borrowed. */
struct control_parts {
    struct harness *harness;
    struct judge *judge;   /* or NULL */
    const char *role;      /* the name of that judge's */
    struct player *player; /* or NULL */
    bool logs_requests;    /* on standard error */
};

struct control {
    struct control_parts parts;
    struct fakeapi *api;
    struct traffic traffic;
    struct map snapshots;        /* by name */
    struct reclaimer *reclaimer; /* or NULL */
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
