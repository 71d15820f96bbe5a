/* A tape: one LMDB file with a sequence of records. docs/internals/tape-format.md has the layout.
 *
 * Records are numbered from 0 and packed into blocks. The summary says how many there are.
 *
 * 1. Every value is a zstd frame with a checksum, as LMDB itself notices no damage.
 * 2. A block is stored under the number of its first record, and repeats that number inside.
 * 3. One transaction writes the last block and the summary, so they always agree. The last block is
 *    written again as it grows, and the others never change.
 * 4. After a failed write the writer does nothing more. The file keeps its last whole state.
 * 5. A reader gives exactly the records that the summary counted when it was opened, or an error.
 * 6. An index names the records before it that still matter. It is written in one transaction with
 *    the block that precedes it. Reading those, and then on, gives the same state as reading all.
 * 7. A tape has one writer at a time. It never waits for a reader, nor a reader for it.
 * 8. At each commit the writer follows a file that was moved, and goes on in a copy of one that was
 *    deleted. It says so on standard error.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/times.h"

enum { TAPE_VERSION = 1 };

/* These numbers are on disk. */
enum record_type {
    RECORD_RESOURCE = 1, /* declares the next stream: {"apiVersion", "resource": an APIResource} */
    RECORD_ADDED = 2,    /* this and the next two hold an object */
    RECORD_MODIFIED = 3,
    RECORD_DELETED = 4,
    RECORD_READY = 5, /* the starting state is whole: {"unordered": [streams]} */
    RECORD_GAP = 6,   /* the stream missed events, and the difference follows: {"from", "reason"} */
    RECORD_NOTE = 7,  /* {"note": its kind, ...} */
    RECORD_MARK = 8,  /* the stream is whole up to this revision, or has {"ended": true} */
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

/* Fails if the file exists. `header` is JSON, with the "source" that made the tape and the version
 * of "kubernetes". It is copied, and the standing rules are added to its "redacted". */
struct tape_writer *tape_create(const char *path, struct text header, struct error *error);

/* Goes on with a tape. `visit` gets records from which its state follows, as after `tape_seek`. The
 * file does not change before the first commit. A record is valid during its visit. */
typedef void record_visitor(void *context, const struct record *record);
struct tape_writer *tape_reopen(const char *path, record_visitor *visit, void *context,
                                struct error *error);

/* `header` is copied as it is, and reaches the file together with the next records. */
void tape_set_header(struct tape_writer *writer, struct text header);

/* For a tape that can be made again: it waits for the disk only when it is closed. */
void tape_hurry(struct tape_writer *writer);

struct tape_extent {
    struct text header; /* the writer's; valid until it is set, freed or compacted */
    uint64_t records, bytes;
    uint64_t starting_records; /* up to and with RECORD_READY; 0 if that is yet to come */
    nanoseconds start, end;
    nanoseconds saved_until; /* 0 if the file is lost */
};
struct tape_extent tape_extent(const struct tape_writer *writer);

/* Returns the number of the new stream. `entry` is the JSON of an APIResource. */
uint32_t tape_add_stream(struct tape_writer *writer, nanoseconds time, const char *api_version,
                         struct text entry);

/* An event's object must come from `redactor_apply`. Notes and Secrets are redacted here, so that
 * no path leads around that. A failure shows at the next commit. The JSON is copied. */
void tape_append(struct tape_writer *writer, struct record record);

/* Fails if a write has. */
bool tape_check(const struct tape_writer *writer, struct error *error);

/* Makes all that was appended durable. The tape then lasts until `time`. */
bool tape_commit(struct tape_writer *writer, nanoseconds time, struct error *error);

/* Frees the writer. It also fails if the tape is whole but no longer has the path it was given. */
bool tape_close(struct tape_writer *writer, nanoseconds time, struct error *error);

/* Frees the writer, and removes its file. */
void tape_discard(struct tape_writer *writer);

/* Frees the writer, and leaves the file as it was last committed. */
void tape_release(struct tape_writer *writer);

/* As `tape_create` and `tape_close`, for a tape that can be made again: after a failure, or a
 * signal between the two, there is no file. */
struct tape_writer *tape_begin(const char *path, struct text header, struct error *error);
bool tape_finish(struct tape_writer *writer, nanoseconds time, struct error *error);

struct tape_reader;

struct tape_facts {
    struct buffer header; /* JSON: source, kubernetes, redacted */
    uint64_t records, bytes, indexes;
    nanoseconds start; /* to be relied on only if it has indexes */
    nanoseconds end;
    bool is_closed; /* false while it is being written, or if its writer was killed */
    bool has_writer;
    /* When salvaging: it once had at least so many records; and `header` is a stand-in. */
    uint64_t known_records;
    bool lacks_header;
};

struct tape_reader *tape_open(const char *path, struct error *error);

/* Reads the records before the first that is lost. The facts are of those, and `is_closed` only if
 * they are known to be all. */
struct tape_reader *tape_salvage(const char *path, struct error *error);

void tape_reader_free(struct tape_reader *reader);
/* They are the reader's. */
const struct tape_facts *tape_facts(const struct tape_reader *reader);

/* Skips to the last index that is no later than `time`, if there is one. Reading then recalls the
 * earlier records that still matter, and goes on from there. It must come before any reading. */
bool tape_seek(struct tape_reader *reader, nanoseconds time, struct error *error);

/* Whether the next record is one of those. */
bool tape_is_recalling(const struct tape_reader *reader);

/* Reading alone never looks at them. */
bool tape_check_indexes(struct tape_reader *reader, struct error *error);

/* Nor at the parts of LMDB's pages that only a writer relies on. */
bool tape_check_pages(struct tape_reader *reader, struct error *error);

/* From now on an event's JSON is not looked at, and must not be used. Checksums still are. */
void tape_skim(struct tape_reader *reader);

/* How far it has come, from 0 to 100. */
int tape_percent(const struct tape_reader *reader);

enum tape_status { TAPE_RECORD, TAPE_END, TAPE_ERROR };

/* The record is valid until the next call, and its JSON is valid. */
enum tape_status tape_read(struct tape_reader *reader, struct record *record, struct error *error);
