/* What the tape's writer and reader must agree on. */
#pragma once

#include "recorder/tape.h"

#include <lmdb.h>

#define KEY_VERSION TEXT("kubetape")
#define KEY_HEADER TEXT("header")
#define KEY_SUMMARY TEXT("summary")

/* No lock file, so that a tape is one file and opens in a read-only folder. `tape_lock` stands in.
 */
enum { TAPE_OPEN_FLAGS = MDB_NOSUBDIR | MDB_NOLOCK };

enum {
    BLOCK_HEAD = 8,                  /* the number of its first record */
    RECORD_HEAD = 1 + 4 + 8 + 8 + 4, /* type, stream, time, revision, size */
    LARGEST_RECORD = 32 * 1024 * 1024,
    LARGEST_BLOCK = 64 * 1024 * 1024,
};

struct block_key {
    char bytes[9];
};
struct block_key tape_block_key(uint64_t first_record);

/* Integers are big-endian. */
void tape_put_integer(struct buffer *out, uint64_t value, size_t size);
uint64_t tape_take_integer(struct text *rest, size_t size);

/* LOCK_SH for a read transaction, LOCK_EX for a write, LOCK_UN after either. */
void tape_lock(MDB_env *environment, int operation);

static inline MDB_val tape_value(struct text text)
{
    return (MDB_val){text.size, (void *)text.data};
}
