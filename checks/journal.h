/* The recent events that are worth telling, from which a failure's story is picked.
 *
 * A request that is repeated is told once, as its last time, with how often and since when. It is
 * never folded across anything but other requests: not across a change, a fault or a step. */
#pragma once

#include "checks/lines.h"
#include "checks/verdict/verdict.h"

struct journal;

/* It observes `api`, which must outlive it. */
struct journal *journal_new(struct fakeapi *api);
void journal_free(struct journal *journal);

/* Times are told from this moment on. */
void journal_begin(struct journal *journal);

/* A scenario has gone on to its next step. */
void journal_see_step(struct journal *journal);

/* Each adds the last few entries of some sort: about one object; about faults; about anything. */
void journal_tell_object(const struct journal *journal, const char *collection, const char *key,
                         story *lines);
void journal_tell_faults(const struct journal *journal, story *lines);
void journal_tell_latest(const struct journal *journal, story *lines);

/* Finishes the story of a failure that has come to light now, and gives the failure that time. */
void journal_finish(const struct journal *journal, struct failure *failure);
