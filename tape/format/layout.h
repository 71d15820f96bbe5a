/* What the tape's writer and reader must agree on. */
#pragma once

#include "tape/tape.h"

#include <lmdb.h>

#define KEY_VERSION TEXT("kubetape")
#define KEY_HEADER TEXT("header")
#define KEY_SUMMARY TEXT("summary")

/* No lock file, so that a tape is one file and opens in a read-only folder. So the writer knows of
 * no reader, and uses the pages of old states again. A reader checks that it was not overtaken. */
enum { TAPE_OPEN_FLAGS = MDB_NOSUBDIR | MDB_NOLOCK };

enum {
    BLOCK_HEAD = 8,                  /* the number of its first record */
    RECORD_HEAD = 1 + 4 + 8 + 8 + 4, /* type, stream, time, revision, size */
    INDEX_HEAD = 8 + 8,  /* the number of the next record, and the latest time before it */
    INDEX_ENTRY = 8 + 8, /* a place */
    LARGEST_RECORD = 32 * 1024 * 1024,
    LARGEST_BLOCK = 64 * 1024 * 1024,
};

enum { KEY_BLOCK = 'b', KEY_INDEX = 'i' };

/* A block goes by the number of its first record, and an index by its own. */
struct numbered_key {
    char bytes[9];
};
struct numbered_key tape_key(char kind, uint64_t number);
#define KEY_TEXT(key) ((struct text){(key).bytes, sizeof(key).bytes})

/* Where a record is: its own number, and its block's. */
struct place {
    uint64_t block, record;
};
typedef VECTOR(struct place) places;

/* Integers are big-endian. */
void tape_put_integer(struct buffer *out, uint64_t value, size_t size);
uint64_t tape_take_integer(struct text *rest, size_t size);

/* False if `rest` is too short for it. Nothing else is checked. */
bool tape_take_record(struct text *rest, struct record *record);

/* Replaces `plain`. False unless the frame has a checksum and passes it. */
bool tape_expand(struct text frame, struct buffer *plain);

/* The pages that LMDB has mapped count as the process's memory, which would grow with the tape.
 * This maps the file anew, between transactions. It returns LMDB's code. */
int tape_shed_pages(MDB_env *environment);

int tape_descriptor(MDB_env *environment);

/* A writer's claim, which lasts until it closes the file or dies. False if another has it. */
bool tape_claim(MDB_env *environment);
bool tape_is_claimed(MDB_env *environment);

/* What folding needs of a reader: the place of the record last read; `tape_seek` with a second
 * bound; the same for a list of its own, which is taken; and news of later commits. */
struct place tape_place(const struct tape_reader *reader);
bool tape_seek_before(struct tape_reader *reader, nanoseconds time, uint64_t record,
                      struct error *error);
void tape_revisit(struct tape_reader *reader, places recalled, struct place rest);
bool tape_refresh(struct tape_reader *reader, struct error *error);

/* Where the writer's file was at its last commit. */
const char *tape_path(const struct tape_writer *writer);

/* An empty tape beside the writer's, with the same header. */
struct tape_writer *tape_draft(const struct tape_writer *writer, struct error *error);

/* False once either file has been moved or deleted. */
bool tape_is_beside(const struct tape_writer *writer, const struct tape_writer *draft);

/* Starts to get the draft to the disk. */
bool tape_write_back(struct tape_writer *draft, struct error *error);

/* Waits until all of it is there. */
bool tape_complete_draft(const struct tape_writer *writer, struct tape_writer *draft,
                         struct error *error);

/* On success the writer carries on in the draft, which is taken. */
bool tape_replace(struct tape_writer *writer, struct tape_writer *draft, struct error *error);

static inline MDB_val tape_value(struct text text)
{
    return (MDB_val){text.size, (void *)text.data};
}
