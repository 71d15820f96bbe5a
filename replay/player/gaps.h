/* The stretches that a recorder missed, of the part of its tape that is played. */
#pragma once

#include "checks/verdict/verdict.h"
#include "tape/timeline.h"

struct gap {
    nanoseconds from, until; /* as offsets */
    uint32_t stream;
    char *reason;
};

struct gap_stream {
    char *resource;
    bool is_past; /* no later gap of it can start in the part that is played */
};

/* Set `start`, `from` and `until`; the rest starts as zeros. */
struct gaps {
    nanoseconds start;       /* of the tape */
    nanoseconds from, until; /* the part that is played, as offsets */
    VECTOR(struct gap_stream) streams;
    size_t past_streams;
    VECTOR(struct gap) all;
};

void gaps_free(struct gaps *gaps);

/* It must be told each stream's name, in the order of their declarations. */
void gaps_add_stream(struct gaps *gaps, const char *resource);

/* It must be shown the records in their order. */
void gaps_note(struct gaps *gaps, const struct tape_reader *reader, const struct record *record);

/* A gap is recorded at its end, which may be long after `until`. Returns whether later records can
 * still tell of one that began before. */
bool gaps_may_follow(const struct gaps *gaps);

/* In the order of time. Gaps that overlap are one, with the reason of the first. The caller frees
 * the list. */
missed_span_list gaps_merge(struct gaps *gaps);
