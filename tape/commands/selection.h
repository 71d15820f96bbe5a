/* The chosen part of a tape: its starting state, then its events, gaps and notes in order of time.
 *
 * An object that comes into a label selector is ADDED, and one that leaves it DELETED, as in a
 * watch. A gap or a problem belongs to the selection if any of it overlaps the span. */
#pragma once

#include "common/base/map.h"
#include "common/kube/selector.h"
#include "tape/commands/tapes.h"

struct selection {
    struct timeline timeline;
    nanoseconds start, end; /* of the span, since 1970 */
    uint64_t gaps;          /* that it has given */

    struct tape_choice choice;
    selector labels;
    struct map admitted;                   /* the objects that the selector matches now */
    VECTOR(struct stream_choice) streams;  /* by number */
    STAILQ_HEAD(, annotation) annotations; /* gaps and notes, which are read ahead */
    struct annotation *current;
    struct map recoveries; /* the time of each problem's last one before the span */
    const struct timeline_event *next;
    bool has_ended;
};

struct selection_item {
    struct record record; /* an event, a gap or a note, with its time in the cluster's order */
    const struct tape_stream *stream; /* NULL for a note */
    bool is_start;
};

/* `selection` starts as zeros. Close it even after a failure. `activity` is as for a timeline. The
 * strings of `choice` are borrowed. */
bool selection_open(struct selection *selection, const char *path, struct tape_choice choice,
                    const char *activity, struct error *error);
void selection_close(struct selection *selection);

/* The item is valid until the next call. */
enum tape_status selection_next(struct selection *selection, struct selection_item *item,
                                struct error *error);

bool selection_wants_stream(struct selection *selection, uint32_t number);

/* "reading", unless that would be shown amid the results. */
const char *selection_activity(void);

static inline struct discovered stream_resource(const struct tape_stream *stream)
{
    return (struct discovered){stream->api_version, stream->entry};
}
