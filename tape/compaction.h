/* Shortens a tape that is being written: its old events are folded into its starting state.
 *
 * The shorter tape is built beside the old one, a little at a time, while the writer goes on. Once
 * it has caught up it takes the old one's name, and the writer carries on in it. So at every moment
 * the name holds a whole tape, and a reader keeps the one that it opened. */
#pragma once

#include "tape/tape.h"

struct compaction;

/* Folds the records up to `time`, but none from number `record` on. The tape must have a start.
 * `writer` is borrowed until `compaction_free`. */
struct compaction *compaction_new(struct tape_writer *writer, nanoseconds time, uint64_t record,
                                  struct error *error);

/* Removes the file that a compaction of this tape has left, if its process was killed. */
void compaction_remove_leftover(const struct tape_writer *writer);

/* Before the end, this leaves the tape as it was. */
void compaction_free(struct compaction *compaction);

/* Works for about `budget`. Gives TAPE_END when it is done, and TAPE_RECORD if there is more.
 * If either file has been moved or deleted meanwhile, it ends with the tape as it was. */
enum tape_status compaction_step(struct compaction *compaction, nanoseconds budget,
                                 struct error *error);
