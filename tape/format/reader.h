/* What the rest of the format needs of a reader, besides tape/tape.h. */
#pragma once

#include "tape/format/layout.h"

/* Of the record that was read last. */
struct place tape_place(const struct tape_reader *reader);

/* Where the JSON of the record that was just read can be had again. */
struct record_source {
    struct text frame; /* its block, compressed; valid as the record is */
    uint64_t load;     /* the same for the records of one frame */
    size_t offset;     /* in the expanded block */
};
struct record_source tape_source(const struct tape_reader *reader, struct text json);

/* As `tape_seek`, and to no index beyond that record. */
bool tape_seek_before(struct tape_reader *reader, nanoseconds time, uint64_t record,
                      struct error *error);

/* Starts again: it recalls the records of `recalled`, which is taken, and goes on from `rest`. */
void tape_revisit(struct tape_reader *reader, places recalled, struct place rest);

/* Takes in what has been committed since it was opened. */
bool tape_refresh(struct tape_reader *reader, struct error *error);
