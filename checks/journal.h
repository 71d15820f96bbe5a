/* The recent events that are worth telling, from which a failure's story is picked. */
#pragma once

#include "checks/verdict/story.h"
#include "fakeapi/fakeapi.h"

struct journal;

/* It observes `api`, which must outlive it. */
struct journal *journal_new(struct fakeapi *api);
void journal_free(struct journal *journal);

/* Times are told from this moment on. */
void journal_begin(struct journal *journal);

/* Each adds the last few entries of some sort: about one object; about faults; about anything. */
void journal_tell_object(const struct journal *journal, const char *collection, const char *key,
                         story *lines);
void journal_tell_faults(const struct journal *journal, story *lines);
void journal_tell_latest(const struct journal *journal, story *lines);

/* As `story_finish`, with the moment of `journal_begin`. */
void journal_finish(const struct journal *journal, story *lines);

/* "pod default/p". The caller frees it. */
char *journal_name(const struct object *object);
