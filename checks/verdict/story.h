/* The few events that explain a failure, in the order that they happened. */
#pragma once

#include "common/base/times.h"

/* It owns both strings. */
struct story_line {
    nanoseconds time;
    /* Much happens in one instant. These two then give the order. */
    int64_t revision; /* the store's by then */
    uint64_t order;   /* among the journal's entries; 0 for a line of a check's own */
    char *text;
    char *remark; /* "delivered 0.41s", a status code, or "" */
    /* Which event it is, such as "request-9": see docs/internals/tape-format.md. It may be "". */
    struct short_string event;
    bool is_culprit; /* this very event broke the rule */
};
typedef VECTOR(struct story_line) story;

/* The caller frees it. */
struct story_line story_line_copy(const struct story_line *line);
void story_line_free(struct story_line *line);

/* Takes the line, and adds it as the culprit. A failure by omission has none. */
void story_blame(story *lines, struct story_line line);

/* Sorts the story, tells each event once, and makes its times count from `beginning`. */
void story_finish(story *lines, nanoseconds beginning);

void story_free(story *lines);
