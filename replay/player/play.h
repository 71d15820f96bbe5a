/* One recorded event on its way into the store, and who may hold it back. */
#pragma once

#include "fakeapi/fakeapi.h"

struct player;

/* A filter must keep no part of it. */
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
    /* Reads the tape, before the player holds a copy of the cluster too. May be NULL. */
    bool (*survey)(struct withholder *self, struct player *player, struct error *error);
    /* Comes when the tape has been checked, before the first event. May be NULL. */
    bool (*open)(struct withholder *self, struct error *error);
    /* May edit `play->json`, and change the store. Returns false to leave the event out. */
    bool (*filter)(struct withholder *self, struct play *play);
    /* The subject has just changed that recorded object. May be NULL. */
    void (*follow_up)(struct withholder *self, struct collection *collection, const char *key);
    /* Appends how the subject did beside the recording: lines for people, and a JSON object. May be
     * NULL. */
    void (*summarise)(struct withholder *self, struct buffer *lines, struct buffer *json);
    void (*free)(struct withholder *self);
};

/* Whether the event is about the lock by which the recorded `leader` kept others out. */
bool play_is_lock_of(const struct play *play, const char *leader);
