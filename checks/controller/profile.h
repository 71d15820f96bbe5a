/* The cluster at one moment, in a form that can be compared between runs.
 *
 * A *snapshot* is the stored objects as JSON. Its *profile* puts them into groups. An object whose
 * name is the same in every run is a group by itself. The others are grouped by kind, owner and
 * generateName. A group has a column for each field, with its members' values in sorted order, so
 * that it does not matter which of three replicas has which. */
#pragma once

#include "fakeapi/store/store.h"

/* What a profile has for a time that the subject may have read off the clock. */
#define SOME_TIME "a time"

/* Appends a snapshot. `given_times` is a set of the times that count by their value. */
void snapshot_write(struct buffer *json, struct store *store, const struct map *given_times);

/* Adds one to the counter that `counts` has under each name that was not generated. */
void snapshot_count_names(struct text snapshot, struct map *counts);

struct group {
    char *title;        /* "pod default/web-0", or "pod default/web-* of replicaset default/web" */
    string_list names;  /* of its members, as "pod default/web-x7k2p" */
    struct map columns; /* by the paths of checks/controller/fields.h, to string lists of JSON */
    bool is_secret;
};

struct profile {
    struct map groups;
};

struct profile_options {
    const struct map *lasting;  /* a set of the names that every run has */
    const string_list *ignored; /* each is "COLLECTION" or "COLLECTION FIELD" */
};

/* A value that is the UID or the passing name of an object is replaced by one that lasts. */
struct profile profile_of(struct text snapshot, struct profile_options options);
void profile_free(struct profile *profile);
