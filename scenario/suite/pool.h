/* The workers that are running, the signals that stop them, and the lines that show how they do. */
#pragma once

#include "common/net/loop.h"
#include "scenario/suite/worker.h"

struct pool {
    size_t jobs; /* the most that run at once */
    VECTOR(struct worker) workers;
    bool is_interrupted; /* the workers have been told to stop */
    bool is_live;        /* standard error is a terminal that can be redrawn */
    nanoseconds began;
    int live_lines;
    struct loop *loop;
    struct error failure; /* why there is no loop, and so why no worker can start */
};

/* From now on, SIGINT, SIGTERM and SIGHUP only interrupt the pool. It must not move. */
void pool_open(struct pool *pool, size_t jobs);

/* Every worker must have ended. */
void pool_close(struct pool *pool);

bool pool_has_room(const struct pool *pool);

/* About how many trials like those that are running it takes at once. */
size_t pool_width(const struct pool *pool);

/* See `worker_start`. */
bool pool_start(struct pool *pool, struct trial *trial, struct scenario_run_options options,
                const char *output, struct error *error);

/* Waits a moment for news of the workers, of which there must be one. `on_end` hears of each worker
 * that has ended, and must start none. The worker is valid only during that call. */
void pool_listen(struct pool *pool, void (*on_end)(void *context, const struct worker *worker),
                 void *context);

/* Redraws a line for each worker, and `footer` below them, if the pool is live. Erase them before
 * printing anything else. */
void pool_draw(struct pool *pool, const char *footer);
void pool_erase(struct pool *pool);
