/* What the tape's writer and reader must agree on. */
#pragma once

#include "tape/tape.h"

#define KEY_VERSION TEXT("kubetape")
#define KEY_HEADER TEXT("header")
#define KEY_SUMMARY TEXT("summary")

enum {
    BLOCK_HEAD = 8,                  /* the number of its first record */
    RECORD_HEAD = 1 + 4 + 8 + 8 + 4, /* type, stream, time, revision, size */
    INDEX_HEAD = 8 + 8,  /* the number of the next record, and the latest time before it */
    INDEX_ENTRY = 8 + 8, /* a place */
    LARGEST_RECORD = 32 * 1024 * 1024,
    LARGEST_BLOCK = 64 * 1024 * 1024,
};

/* Of a zstd frame (RFC 8878, 3.1.1). */
enum { DESCRIPTOR_AT = 4, HAS_CHECKSUM = 1 << 2, CHECKSUM_SIZE = 4 };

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

/* Claims the file for a writer, until it closes the file or dies. False if another has it. */
bool tape_claim(int descriptor);

bool tape_is_claimed(int descriptor);
