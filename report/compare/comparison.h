/* Several tapes of the same pods, measured and set side by side.
 *
 * A *side* is one way to schedule them, such as the recording or one configuration. It has one
 * tape, or several that repeat it. Tapes are numbered across all sides. A value is NAN for a tape
 * that does not tell it. */
#pragma once

#include "report/compare/usage.h"

struct side {
    char *name;
    size_t first, count; /* its tapes */
};

struct compared_tape {
    char *path;
    char *verdict; /* of a saved run, as its JSON has it; or NULL */
    bool is_replay, is_timed;
    uint64_t gaps;
};

enum unit { UNIT_COUNT, UNIT_SECONDS, UNIT_SHARE };

/* One row of the table, or one chart. */
struct measure {
    char *key, *label;
    enum unit unit;
    size_t points;  /* 1 in the table, and SERIES_POINTS in a chart */
    double *values; /* by point, and then by tape */
    bool is_remark; /* people are shown it only if it is not 0 */
};
typedef VECTOR(struct measure) measure_list;

enum fate { FATE_ABSENT, FATE_BOUND, FATE_LEFT, FATE_DELETED, FATE_PREEMPTED, FATE_EVICTED, FATES };

/* What became of a pod in one tape. */
struct pod_outcome {
    enum fate fate;
    double wait;        /* in seconds, until it was bound */
    const char *reason; /* why it waited, or NULL */
};

struct compared_pod {
    char *key;
    bool is_chance; /* it differs, but any two sides have repeats that agree on it */
    struct pod_outcome outcomes[];
};

struct comparison {
    VECTOR(struct side) sides;
    VECTOR(struct compared_tape) tapes;
    nanoseconds from; /* since 1970; 0 if each tape counts from its own start */
    nanoseconds length;
    measure_list figures, charts;
    struct map pods;                         /* by what tells a pod from others */
    struct map reasons;                      /* a set */
    VECTOR(struct compared_pod *) differing; /* by key; those of chance last */
};

void comparison_free(struct comparison *comparison);

/* Over a side's repeats. All three are NAN if none has a value. */
struct spread {
    double least, median, most;
};

/* `values` is by tape. */
struct spread spread_of(const struct side *side, const double *values);

/* What became of a pod on one side. */
struct side_outcome {
    size_t fates[FATES]; /* in how many repeats */
    struct spread wait;
    const char *reason; /* of the repeat in which it waited longest; or NULL */
};
struct side_outcome side_outcome_of(const struct side *side, const struct compared_pod *pod);
