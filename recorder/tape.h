/* A tape: one LMDB file that holds a sequence of records. docs/tape-format.md has the layout.
 *
 * Records are numbered from 0 and packed into blocks. The summary says how many there are.
 *
 * 1. Every value is a zstd frame with a checksum, as LMDB itself notices no damage.
 * 2. A block is stored under the number of its first record, and repeats that number inside.
 * 3. One transaction writes the last block and the summary, so they always agree. The last block is
 *    written again as it grows, and the others never change.
 * 4. After a failed write the writer does nothing more. The file keeps its last whole state.
 * 5. A reader gives exactly the records that the summary counted when it was opened, or an error.
 */
#pragma once

#include "common/buffer.h"
#include "common/times.h"

enum { TAPE_VERSION = 1 };

/* These numbers are on disk. */
enum record_type {
    RECORD_RESOURCE = 1, /* declares the next stream: {"apiVersion", "resource": an APIResource} */
    RECORD_ADDED = 2,    /* this and the next two hold an object */
    RECORD_MODIFIED = 3,
    RECORD_DELETED = 4,
    RECORD_READY = 5, /* the starting state is whole: {"unordered": [streams]} */
    RECORD_GAP = 6,   /* the stream missed events; the difference follows */
    RECORD_NOTE = 7,  /* {"note": its kind, ...} */
};

struct record {
    enum record_type type;
    uint32_t stream;
    nanoseconds time; /* since 1970 */
    /* The event's resourceVersion, or 0 if that says nothing of when it happened, as in a list.
     * In RECORD_READY, the version up to which events belong to the starting state. */
    int64_t revision;
    struct text json; /* compact */
};

/* "ADDED" and so on, for the three that are events. */
const char *record_type_name(enum record_type type);
bool record_type_parse(struct text name, enum record_type *type);

static inline bool record_is_event(const struct record *record)
{
    return record->type >= RECORD_ADDED && record->type <= RECORD_DELETED;
}

struct tape_writer;

/* Fails if the file exists: for saying so before other work begins. */
bool tape_check_new(const char *path, struct error *error);

/* Fails if the file exists. `source` says what made the tape; `kubernetes` may be empty. */
struct tape_writer *tape_create(const char *path, const char *source, const char *kubernetes,
                                struct error *error);

/* Returns the number of the new stream. `entry` is the JSON of an APIResource. */
uint32_t tape_add_stream(struct tape_writer *writer, nanoseconds time, const char *api_version,
                         struct text entry);

/* Secrets are redacted here, so that no path leads around it. A failure shows at the next commit.
 */
void tape_append(struct tape_writer *writer, struct record record);

/* Makes all that was appended durable. The tape then lasts until `time`. */
bool tape_commit(struct tape_writer *writer, nanoseconds time, struct error *error);

/* Both free the writer. The second removes the file. */
bool tape_close(struct tape_writer *writer, nanoseconds time, struct error *error);
void tape_discard(struct tape_writer *writer);

struct tape_reader;

struct tape_facts {
    struct buffer header; /* JSON: source, kubernetes, redacted */
    uint64_t records, bytes;
    nanoseconds end;
    bool is_closed; /* false while it is being written, or if its writer was killed */
};

struct tape_reader *tape_open(const char *path, struct error *error);
void tape_reader_free(struct tape_reader *reader);
const struct tape_facts *tape_facts(const struct tape_reader *reader);

enum tape_status { TAPE_RECORD, TAPE_END, TAPE_ERROR };

/* The record is valid until the next call, and its JSON is valid. */
enum tape_status tape_read(struct tape_reader *reader, struct record *record, struct error *error);
