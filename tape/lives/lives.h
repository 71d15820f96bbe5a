/* Gathers the life of every pod and node from a tape's events. A replay reads them first, to know
 * what is to come, and `compare` sets them side by side. It keeps no object. */
#pragma once

#include "common/base/map.h"
#include "tape/lives/nodes.h"
#include "tape/timeline.h"

/* All zeros is an empty one. */
struct lives {
    VECTOR(struct life *) pods; /* by their index; NULL for each that is forgotten */
    struct map names;           /* by key, to the first and the last pod of that name */
    struct map nodes;           /* by name, to a struct node_life */
    struct map schedulers;      /* the names that pods give, to a size_t: how many of them waited */
    struct map preemptors;      /* a set of names */
    struct map nominees;        /* by key, to the node to which that waiting pod is nominated */
    VECTOR(int64_t) subject_revisions; /* in a saved run, the subject's changes, rising */
    bool names_victims;
};

/* Whether the event is of that resource of the core group. */
bool event_is_of(const struct timeline_event *event, const char *plural);

/* Takes the next event, at a time that never falls. Returns the pod that it is of, or NULL. */
struct life *lives_see(struct lives *lives, const struct timeline_event *event, nanoseconds time);

void lives_note(struct lives *lives, const struct record *note);

/* The tape has been read. Only now is each pod's `ending` sure. */
void lives_conclude(struct lives *lives);

/* The first pod that had the name, or NULL. */
const struct life *lives_first(const struct lives *lives, const char *key);

/* Once they are concluded, frees a life that never waited, never ended, and had its name alone. */
void lives_forget(struct lives *lives, struct life *life);

void lives_free(struct lives *lives);
