/* Reads a tape as the cluster lived it: a starting state, then events in the cluster's order.
 *
 * A recorder gets each resource on a stream of its own, so the order of arrival across streams
 * means little. Streams that share a store also share its resourceVersions, which give the order.
 *
 * 1. Each stream keeps its own order.
 * 2. Events of ordered streams come by resourceVersion, if they arrived within the look-ahead. One
 *    that was overtaken takes the time of the event that overtook it.
 * 3. Other events, and the difference found after a gap, come by time of arrival.
 * 4. The first lists were made at different versions. Events up to the newest of them are folded
 *    into the starting state, which is then the cluster at one moment.
 * 5. With `from`, the starting state is the one at that time. Offsets still count from the tape's
 *    start. What the tape's index lets it skip is never read, notes and gaps included.
 */
#pragma once

#include "tape/parking.h"
#include "tape/progress.h"
#include "tape/tape.h"
#include "tape/tournament.h"

#include <bsd/sys/queue.h>

/* How late an event may arrive and still be put in its place. */
#define TIMELINE_AHEAD MINUTE

/* The timeline owns it until it is closed. */
struct tape_stream {
    char *api_version;
    char *entry; /* the JSON of its APIResource */
    bool is_unordered;
    STAILQ_HEAD(, timeline_event) queue;
};

struct timeline_event {
    struct record record; /* `revision` is 0 if it could not be ordered */
    const struct tape_stream *stream;
    bool is_start;      /* part of the starting state, and so ADDED */
    nanoseconds offset; /* from the start; it never falls */
    uint64_t arrival;
    STAILQ_ENTRY(timeline_event) link;
    struct held_json held;
};

/* Each is a duration from the tape's start, an RFC 3339 time, "end", or NULL. */
struct timeline_span {
    const char *from, *until;
    const char *from_option; /* for errors, if it is not "--from" */
};

struct timeline {
    struct timeline_span span;
    const char *activity; /* such as "reading", to have progress shown; or NULL */
    bool salvages;        /* read what is left of a damaged tape */
    struct tape_reader *reader;
    nanoseconds start, length;
    nanoseconds from, until;              /* the span, as offsets */
    bool is_folded;                       /* it once began earlier */
    VECTOR(struct tape_stream *) streams; /* it grows as the tape is read */
    uint64_t gaps;
    /* Hear of each note, gap and mark, as far ahead as the tape has been read. Each may be NULL. */
    record_visitor *on_note, *on_gap, *on_mark;
    void *context;

    VECTOR(struct timeline_event *) starting;
    size_t started;
    struct timeline_event *current;
    struct tournament by_arrival, by_revision; /* of the streams, by their first events */
    struct parking parking;
    size_t buffered;
    uint64_t arrivals, ready_at;
    int64_t ready_revision;
    nanoseconds newest, offset;
    bool is_ready, is_read;
    struct progress progress;
};

/* `timeline` starts as zeros, apart from `span`, `activity`, `salvages`, the visitors and
 * `context`. Close it even after a failure. */
bool timeline_open(struct timeline *timeline, const char *path, struct error *error);
void timeline_close(struct timeline *timeline);

/* Gives NULL at the end of the span. The event is valid until the next call. */
bool timeline_next(struct timeline *timeline, const struct timeline_event **event,
                   struct error *error);

/* When the stretch that a gap's record tells of began. It ended at the record's time. */
nanoseconds gap_start(const struct record *gap);

/* Whether the record shows that no later gap of its stream starts before `end`. */
bool record_settles_stream(const struct tape_reader *reader, const struct record *record,
                           nanoseconds end);
