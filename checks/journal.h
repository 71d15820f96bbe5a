/* The recent events that are worth telling, from which a failure's story is picked. */
#pragma once

#include "fakeapi/fakeapi.h"

/* It owns both strings. */
struct story_line {
    nanoseconds time;
    uint64_t order;
    char *text;
    char *remark; /* "delivered 0.41s", a status code, or "" */
};
typedef VECTOR(struct story_line) story;

/* Takes `text`. */
void story_add(story *lines, nanoseconds time, char *text);
void story_free(story *lines);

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

/* Sorts the story, drops what it has twice, and makes its times count from the beginning. */
void journal_finish(const struct journal *journal, story *lines);

/* "pod default/p". The caller frees it. */
char *journal_name(const struct object *object);
