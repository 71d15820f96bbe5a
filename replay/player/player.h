/* Plays a tape into the store, at a pace.
 *
 * The run's clock is the tape's, counted from where the replay starts. Events, faults and a
 * withholder's timers all come by it. It goes on after the tape's end, for those timers. */
#pragma once

#include "checks/verdict/verdict.h"
#include "replay/player/applier.h"
#include "tape/timeline.h"

struct player_options {
    double speed;                  /* 0 means as fast as clients can follow */
    const char *from, *until;      /* a duration from the tape's start, an RFC 3339 time, or NULL */
    const char *from_option;       /* for errors, if it is not "--from" */
    struct withholder *withholder; /* borrowed; may be NULL */
    bool is_paused;
    bool has_no_end; /* the run lasts until it is stopped, so every timer fires at last */
    /* Gets a tape's note that ties the run's clock to the time, whenever the pace is set. May be
     * NULL. */
    void (*on_pace)(void *context, struct text note);
    void *context;
};

/* Checks the part of the tape that is to be played, and puts the state at `from` into the store.
 * `api` must outlive it. NULL on failure. */
struct player *player_new(struct fakeapi *api, const char *path, struct player_options options,
                          struct error *error);
void player_free(struct player *player);

/* Starts the run's clock. `on_end` gets NULL, or why the rest of the tape cannot be read. */
void player_start(struct player *player, void (*on_end)(void *context, const char *problem),
                  void *context);

/* `position` is the time on the run's clock. */
struct player_state {
    nanoseconds position;
    double speed;
    bool has_started, is_paused, has_ended;
};
struct player_state player_state(const struct player *player);

/* Goes on from where it is, at this pace. Also brings the faults' clock up to date, and makes the
 * player look again for the next one that is due. */
void player_set_pace(struct player *player, double speed, bool is_paused);

/* Plays the next event now, after any faults that come before it. False at the end of the tape. */
bool player_step(struct player *player);

/* For a withholder. The run's clock, which unlike `position` goes past the tape's end. */
nanoseconds player_now(const struct player *player);

/* Sets or moves a timer on the run's clock, or stops it for NEVER. It must outlive the player. */
void player_set_timer(struct player *player, struct timer *timer, nanoseconds due);

struct applier *player_applier(const struct player *player);

/* Opens the part that is played, to know what is to come. `timeline` is as for
 * `timeline_open`, but for its span. */
bool player_open_timeline(const struct player *player, struct timeline *timeline,
                          struct error *error);

/* Whether it has ever played with no regard to time, which makes the subject's times meaningless.
 */
bool player_has_raced(const struct player *player);

/* After the tape's end: whether a timer is still to fire. One that is due much later never does. */
bool player_is_in_overtime(const struct player *player);

/* Those of the part that is played. The caller frees the list. */
missed_span_list player_gaps(struct player *player);

/* The minor release of the cluster that a tape was made of; or ANY_RELEASE if it does not say. */
int player_release_of(const char *path);

uint64_t player_events(const struct player *player);
nanoseconds player_length(const struct player *player);
