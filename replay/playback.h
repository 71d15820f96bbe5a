/* Drives a run by a tape: plays it, and then waits until the subject has settled. */
#pragma once

#include "replay/engine/run.h"

struct playback_options {
    const char *tape; /* NULL to serve without one */
    struct player_options player;
    bool has_speed; /* the user has chosen one */
    bool only_orphans;
    const char *taken_over; /* see `struct withholding_options` */
    nanoseconds settle;     /* how long the subject must be quiet */
    nanoseconds patience;   /* how long it may take to get ready, and to settle with no progress */
};

struct playback {
    struct run *run;
    const struct playback_options *options;
    struct player *player;
    struct withholder *withholder; /* NULL without a role */
    struct masked_reads *masked_reads;
    struct timer poll;
    bool has_played, has_told_of_overtime;
    nanoseconds rested; /* when the subject was last found to have settled */
    char *problem;      /* why the rest of the tape could not be read, or NULL */
};

/* Puts the tape's starting state into the store of a run that is setting up. Both arguments are
 * borrowed. Close it, before the run, even after a failure. */
bool playback_open(struct playback *playback, struct run *run,
                   const struct playback_options *options, struct error *error);

/* The subject is ready. Without a command the run goes on after the tape, until it is stopped. */
void playback_begin(struct playback *playback);

/* Gives the verdict the tape's gaps and its summary, and appends that summary for people. */
void playback_summarise(struct playback *playback, struct verdict *verdict, struct buffer *lines);

/* Zeros can be closed too. */
void playback_close(struct playback *playback);
