/* Tells which of a cluster's events a client's write has caused. An event names no author. */
#pragma once

#include "fakeapi/proxy/mirrored.h"

struct pending_write {
    const struct request *request;
    struct mirrored *mirrored; /* NULL unless it has begun */
    char *key;                 /* NULL until the answer has said which name was generated */
    nanoseconds sent;
    bool is_answered, is_met;
    bool was_going;  /* the object's deletion had begun before */
    int64_t version; /* of the object in the answer, or 0 */
    LIST_ENTRY(pending_write) link;
};

/* `write` starts as zeros, and must be ended before it or the request is freed. */
void pending_write_begin(struct pending_write *write, struct mirrored *mirrored,
                         const struct request *request);

/* The write has succeeded. `result` is the object in its answer, or NULL. */
void pending_write_confirm(struct pending_write *write, const struct object *result);

/* Whether the store shows what a confirmed write did. */
bool pending_write_is_settled(const struct pending_write *write);

/* Does nothing to one that has not begun. */
void pending_write_end(struct pending_write *write);

/* Whether the event must wait, as a write that is not answered yet may be its cause. */
bool pending_writes_hold_up(const struct mirrored *mirrored, const struct incoming_event *event);

/* The answered write that has caused the event, or NULL. */
struct pending_write *pending_writes_find_cause(const struct mirrored *mirrored,
                                                const struct incoming_event *event);

bool request_binds(const struct request *request);
