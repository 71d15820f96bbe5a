/* The few events that explain a failure, in the order that they happened. */
#pragma once

#include "common/base/times.h"

/* It owns both strings. */
struct story_line {
    nanoseconds time;
    uint64_t order; /* among the journal's entries; 0 for a line of a check's own */
    char *text;
    char *remark; /* "delivered 0.41s", a status code, or "" */
};
typedef VECTOR(struct story_line) story;

/* Takes `text`. */
void story_add(story *lines, nanoseconds time, char *text);

/* Sorts the story, drops what it has twice, and makes its times count from `beginning`. */
void story_finish(story *lines, nanoseconds beginning);

void story_free(story *lines);
