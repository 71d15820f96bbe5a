/* What compaction needs of a writer, besides tape/tape.h. */
#pragma once

#include "tape/format/file.h"
#include "tape/tape.h"

/* It is the writer's. */
const struct tape_file *tape_file_of(const struct tape_writer *writer);

/* As `tape_create`, with exactly the header that `model` has. */
struct tape_writer *tape_create_like(const struct tape_writer *model, const char *path,
                                     struct error *error);

/* As `tape_commit`, but it always writes, waits for the disk, and ends any hurry. */
bool tape_sync(struct tape_writer *writer, nanoseconds time, struct error *error);

/* The writer carries on in the file of `successor`, which has been renamed to its own. It takes
 * `successor`. */
void tape_take_over(struct tape_writer *writer, struct tape_writer *successor);
