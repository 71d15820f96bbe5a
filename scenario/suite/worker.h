/* A child process that performs one trial, so that trials run side by side and a crash costs one.
 *
 * It writes lines to a channel: "step N" as each starts, "real" if it cannot skip time, and last
 * the verdict. It inherits the pool's `interrupt_defer`, so a signal ends its run and never keeps
 * it from tidying up. */
#pragma once

#include "scenario/scenario_run.h"
#include "scenario/suite/results.h"

struct worker {
    struct trial *trial;
    pid_t process;
    int channel;
    struct buffer unread;
    size_t step; /* 0 while the subject is starting */
    nanoseconds started;
    bool skips; /* idle time, and so keeps a processor busy */
    bool is_cancelled;
};

extern const struct outfile_kind run_tape_file;

/* Fails if a file that is not an earlier run's has the place of one that the trial may leave. */
bool worker_check_output(const struct trial *trial, const char *output, struct error *error);

/* What a trial that does not pass leaves behind goes into `output`, unless that is NULL. `trial` is
 * borrowed, and must not move until the worker has ended. */
bool worker_start(struct worker *worker, struct trial *trial, struct scenario_run_options options,
                  const char *output, struct error *error);

/* Asks it to stop. Its verdict is then inconclusive, unless a check had failed. */
void worker_cancel(struct worker *worker);

/* Reads what the channel has. Returns false once the worker has ended; its trial then has a
 * verdict.
 */
bool worker_listen(struct worker *worker);
