/* What the tape's writer and reader must agree on. */
#pragma once

#include "recorder/tape.h"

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

/* And of a writer: an empty tape beside it with the same header; a start on getting that to the
 * disk; and, on success, carrying on in that one, which is taken. */
const char *tape_path(const struct tape_writer *writer);
struct tape_writer *tape_draft(const struct tape_writer *writer, struct error *error);
bool tape_write_back(struct tape_writer *draft, struct error *error);
bool tape_replace(struct tape_writer *writer, struct tape_writer *draft, struct error *error);

static inline MDB_val tape_value(struct text text)
{
    return (MDB_val){text.size, (void *)text.data};
}
