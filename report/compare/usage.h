/* Follows how many pods wait, how many nodes are in use, and how full those are, through one tape.
 *
 * A node is in use while it has an unfinished pod that a drain would evict. */
#pragma once

#include "tape/lives/lives.h"

enum { SERIES_POINTS = 120 };

/* A number that changes over time. */
struct gauge {
    double value, peak;
    double area;                 /* its integral over seconds, within the tape's span */
    double areas[SERIES_POINTS]; /* the same, for each equal part of the chart's span */
};

/* Of one resource, over the nodes in use. */
struct fill {
    struct gauge requested, allocatable;
    bool is_requested; /* by any pod */
};

struct usage {
    nanoseconds length, chart_length; /* set these, and leave the rest as zeros */
    nanoseconds now;
    struct gauge waiting, nodes_used;
    struct map fills;                /* by a resource's name */
    struct map nodes;                /* by name */
    VECTOR(struct used_by_pod) pods; /* by their lives' index */
};

/* Both take events at times that never fall. */
void usage_see_node(struct usage *usage, const struct record *event, nanoseconds time);
void usage_see_pod(struct usage *usage, const struct life *life, struct text json,
                   nanoseconds time);

/* The tape has been read. */
void usage_conclude(struct usage *usage);

/* For how many seconds the tape covers that part of the chart. */
double usage_seconds(const struct usage *usage, size_t point);

void usage_free(struct usage *usage);
