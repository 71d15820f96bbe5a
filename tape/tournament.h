/* Knows which of some numbered entrants has the lowest score, while the scores change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* That of an entrant that takes no part, as none does at first. */
#define NO_SCORE INT64_MAX

struct standing {
    int64_t score;
    size_t entrant;
};

/* All zeros is an empty one. */
struct tournament {
    /* A binary tree from index 1, whose leaves are the entrants. Each node is its better child. */
    struct standing *nodes;
    size_t leaves;
};

void tournament_free(struct tournament *self);
void tournament_set(struct tournament *self, size_t entrant, int64_t score);

/* Of equal scores, the lowest number wins. The score is NO_SCORE if nobody takes part. */
struct standing tournament_winner(const struct tournament *self);
