/* Puts a saved replay's times back on the clock of the tape that it played, by its notes of pace.
 */
#pragma once

#include "tape/tape.h"

/* The part of a recording that a replay played. */
struct stretch {
    nanoseconds from; /* since 1970 */
    nanoseconds length;
};

/* `*is_replay` is whether the tape is a saved replay that got as far as playing. */
bool pace_read_stretch(const char *path, bool *is_replay, struct stretch *stretch,
                       struct error *error);

struct pace_change {
    nanoseconds time, position;
    double speed;
};

/* All zeros is one that has had no notes. */
struct pace {
    VECTOR(struct pace_change) changes;
    size_t reached;
    nanoseconds position;
    nanoseconds noted; /* the furthest position that a note gives */
    bool has_raced;    /* at --speed max, so that its times mean nothing */
};

/* Takes any note of the tape, before the events that follow it. */
void pace_note(struct pace *pace, const struct record *note);

/* Where the replay was at `time`, which never falls. */
nanoseconds pace_position(struct pace *pace, nanoseconds time);

void pace_free(struct pace *pace);
