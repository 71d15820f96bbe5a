/* Plays a tape into the store.
 *
 * An object goes in as it was recorded. Once someone else has changed it, each recorded change is
 * applied on top instead, so that what the subject or a fault did stays done. */
#pragma once

#include "checks/verdict/verdict.h"
#include "fakeapi/fakeapi.h"
#include "tape/timeline.h"

/* One recorded event on its way into the store. A filter must keep no part of it. */
struct play {
    enum change_type type;
    struct collection *collection;
    const char *key;
    struct buffer json;
    struct object *current; /* in the store, or NULL */
    nanoseconds offset;     /* on the tape; 0 for all that comes before the run starts */
    bool is_repeat;         /* it was deferred */
    bool is_deferred;       /* set it to have the event again when the subject changes the object */
};

/* Withholds the decisions of the controller that the subject stands in for. */
struct withholder {
    /* May edit `play->json`. Returns false to leave the event out. */
    bool (*filter)(struct withholder *self, struct play *play);
    /* The subject is ready. */
    void (*begin)(struct withholder *self);
    /* Appends how the subject did beside the recording: lines for people, and a JSON object. */
    void (*summarise)(struct withholder *self, struct buffer *lines, struct buffer *json);
    void (*free)(struct withholder *self);
};

/* Whether the event is about the lock by which the recorded `leader` kept others out. */
bool play_is_lock_of(const struct play *play, const char *leader);

struct player_options {
    double speed;                  /* 0 means as fast as clients can follow */
    const char *from, *until;      /* a duration from the tape's start, an RFC 3339 time, or NULL */
    struct withholder *withholder; /* borrowed; may be NULL */
    bool is_paused;
};

struct player;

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

/* Those of the part that is played. The caller frees the list. */
missed_span_list player_gaps(struct player *player);

/* The minor release of the cluster that a tape was made of; or ANY_RELEASE if it does not say. */
int player_release_of(const char *path);

uint64_t player_events(const struct player *player);
nanoseconds player_length(const struct player *player);
