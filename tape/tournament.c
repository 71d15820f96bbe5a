#include "tape/tournament.h"

#include "common/base/memory.h"

void tournament_free(struct tournament *self)
{
    free(self->nodes);
}

static void play(struct standing *nodes, size_t node)
{
    struct standing left = nodes[2 * node], right = nodes[2 * node + 1];
    nodes[node] = right.score < left.score ? right : left;
}

static void grow(struct tournament *self)
{
    size_t leaves = MAX(2 * self->leaves, 1);
    struct standing *nodes = memory_allocate(2 * leaves * sizeof *nodes);
    for (size_t i = 0; i < leaves; i++)
        nodes[leaves + i] =
            i < self->leaves ? self->nodes[self->leaves + i] : (struct standing){NO_SCORE, i};
    for (size_t node = leaves - 1; node; node--)
        play(nodes, node);
    free(self->nodes);
    *self = (struct tournament){nodes, leaves};
}

void tournament_set(struct tournament *self, size_t entrant, int64_t score)
{
    while (entrant >= self->leaves)
        grow(self);
    self->nodes[self->leaves + entrant].score = score;
    for (size_t node = (self->leaves + entrant) / 2; node; node /= 2)
        play(self->nodes, node);
}

struct standing tournament_winner(const struct tournament *self)
{
    return self->leaves ? self->nodes[1] : (struct standing){.score = NO_SCORE};
}
