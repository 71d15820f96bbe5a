#include "tape/format/reader.h"

#include "common/json/scan.h"
#include "tape/format/pages.h"
#include "tape/format/salvage.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

struct tape_reader {
    char *path;
    int descriptor;
    struct salvage *salvage; /* in place of the pages, when salvaging */
    struct tape_facts facts;
    struct buffer stored, block;
    struct text frame, unread; /* of the block */
    uint64_t loads;
    uint64_t block_start, next;
    uint32_t streams;
    bool skims;
    /* After a seek: the records to recall, how many have been, and where reading goes on. */
    places recalled;
    size_t recall_count;
    struct place rest;
    bool must_jump;
};

#define ADVICE "; `kubetape tape cut --salvage` keeps what is whole"

/* Into `reader->stored`. It takes no lock, which a stopped reader would keep from the writer. So
 * what it has read counts only if no commit came in between. */
static bool fetch(struct tape_reader *reader, struct text key, struct error *error)
{
    struct meta_copy before;
    struct error flaw;
    bool is_read;
    do {
        before = pages_copy_metas(reader->descriptor);
        is_read = pages_get(reader->descriptor, key, &reader->stored, &flaw);
    } while (pages_have_changed(reader->descriptor, &before));
    return is_read || fail(error, "%s", flaw.message);
}

static bool expand(struct text frame, struct buffer *plain, struct error *error)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size > LARGEST_BLOCK && size < ZSTD_CONTENTSIZE_ERROR)
        return fail(error, "it would expand to more than %d MiB", LARGEST_BLOCK >> 20);
    return tape_expand(frame, plain) || fail(error, "it fails its checksum");
}

static bool fetch_plain(struct tape_reader *reader, struct text key, struct buffer *plain,
                        struct error *error)
{
    return fetch(reader, key, error) && expand(buffer_text(&reader->stored), plain, error);
}

/* Ends a message about damage. */
static bool advise(const struct tape_reader *reader, struct error *error)
{
    struct error cause = *error;
    return fail(error, "%s%s", cause.message, reader->salvage ? "" : ADVICE);
}

static bool fetch_document(struct tape_reader *reader, struct text key, struct buffer *json,
                           struct error *error)
{
    bool is_there = fetch_plain(reader, key, json, error);
    struct text text = buffer_text(json);
    if (is_there && json_validate(&text, error))
        return true;
    error_prefix(error, "%s is damaged in its %s", reader->path, key.data);
    return advise(reader, error);
}

/* A writer may always be quicker than the walk of a huge tape. But it checked the pages when it
 * opened them, and a state that it goes on from is not an older one. */
static bool check_pages(struct tape_reader *reader, bool is_thorough, struct error *error)
{
    enum { MOST_WALKS = 10 };
    int descriptor = reader->descriptor;
    for (int walk = 0; walk < MOST_WALKS; walk++) {
        struct meta_copy before = pages_copy_metas(descriptor);
        struct error flaw;
        if (pages_check(descriptor, is_thorough, &flaw))
            return true;
        if (!pages_have_changed(descriptor, &before)) {
            error_set(error, "%s is damaged: %s", reader->path, flaw.message);
            return advise(reader, error);
        }
    }
    return true;
}

bool tape_check_pages(struct tape_reader *reader, struct error *error)
{
    return check_pages(reader, true, error);
}

static bool open_file(struct tape_reader *reader, struct error *error)
{
    const char *path = reader->path;
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return fail(error, "%s is not a tape: it is %s", path,
                    S_ISREG(status.st_mode) ? "empty" : "not a regular file");
    reader->facts.bytes = (uint64_t)status.st_size;
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return reader->descriptor >= 0 || fail(error, "cannot read %s: %s", path, strerror(errno));
}

static bool check_format(struct tape_reader *reader, struct error *error)
{
    const char *path = reader->path;
    if (!pages_are_lmdb(reader->descriptor))
        return fail(error,
                    "%s is not a tape, or its first pages are damaged; `kubetape tape import` "
                    "makes one from JSON lines, and `kubetape tape cut --salvage` keeps what is "
                    "whole",
                    path);
    if (!check_pages(reader, false, error))
        return false;
    int64_t version = 0;
    if (!fetch(reader, KEY_VERSION, error) ||
        !text_to_integer(buffer_text(&reader->stored), &version) || version < 1)
        return fail(error, "%s is not a tape, or is damaged in its format version", path);
    return version == TAPE_VERSION ||
           fail(error,
                "%s has format version %" PRId64 ", and this kubetape reads %d; use a newer one",
                path, version, TAPE_VERSION);
}

static bool read_summary(struct tape_reader *reader, struct error *error)
{
    struct tape_facts *facts = &reader->facts;
    AUTO_BUFFER stored = {0};
    facts->has_writer = tape_is_claimed(reader->descriptor);
    if (!fetch_document(reader, KEY_SUMMARY, &stored, error))
        return false;
    struct text summary = buffer_text(&stored);
    facts->records = (uint64_t)json_get_integer(summary, "records", 0);
    facts->indexes = (uint64_t)json_get_integer(summary, "indexes", 0);
    facts->start = MAX(MIN(json_get_integer(summary, "start", 0), NEVER), 0);
    facts->end = MAX(MIN(json_get_integer(summary, "end", 0), NEVER), 0);
    facts->is_closed = json_get_bool(summary, "closed");
    return true;
}

static struct tape_reader *reader_new(const char *path)
{
    struct tape_reader *reader = NEW(struct tape_reader);
    reader->path = string_copy(path);
    reader->descriptor = -1;
    return reader;
}

struct tape_reader *tape_open(const char *path, struct error *error)
{
    struct tape_reader *reader = reader_new(path);
    if (open_file(reader, error) && check_format(reader, error) &&
        fetch_document(reader, KEY_HEADER, &reader->facts.header, error) &&
        read_summary(reader, error))
        return reader;
    tape_reader_free(reader);
    return NULL;
}

struct tape_reader *tape_salvage(const char *path, struct error *error)
{
    struct tape_reader *reader = reader_new(path);
    if (open_file(reader, error))
        reader->salvage = salvage_scan(reader->descriptor, path, &reader->facts, error);
    if (reader->salvage)
        return reader;
    tape_reader_free(reader);
    return NULL;
}

void tape_reader_free(struct tape_reader *reader)
{
    if (!reader)
        return;
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    salvage_free(reader->salvage);
    buffer_free(&reader->facts.header);
    buffer_free(&reader->stored);
    buffer_free(&reader->block);
    free(reader->recalled.items);
    free(reader->path);
    free(reader);
}

const struct tape_facts *tape_facts(const struct tape_reader *reader)
{
    return &reader->facts;
}

static bool load_block(struct tape_reader *reader, uint64_t start, struct error *error)
{
    struct numbered_key key = tape_key(KEY_BLOCK, start);
    reader->block_start = start;
    reader->next = start;
    reader->loads++;
    bool is_there = reader->salvage || fetch(reader, KEY_TEXT(key), error);
    reader->frame =
        reader->salvage ? salvage_block(reader->salvage, start) : buffer_text(&reader->stored);
    if (!is_there || !expand(reader->frame, &reader->block, error))
        return fail_within(error, "the block that starts there");
    reader->unread = buffer_text(&reader->block);
    return tape_take_integer(&reader->unread, BLOCK_HEAD) == start ||
           fail(error, "another block is in its place");
}

static bool take_record(struct tape_reader *reader, struct record *record, struct error *error)
{
    return tape_take_record(&reader->unread, record) || fail(error, "it is cut short");
}

static bool check_record(struct tape_reader *reader, struct record *record, struct error *error)
{
    if (record->type == RECORD_RESOURCE) {
        if (record->stream != reader->streams)
            return fail(error, "its stream is out of turn");
        reader->streams++;
    }
    bool needs_stream =
        record_is_event(record) || record->type == RECORD_GAP || record->type == RECORD_MARK;
    if (record->type < RECORD_RESOURCE || record->type > RECORD_MARK || record->time < 0 ||
        record->time >= NEVER || (needs_stream && record->stream >= reader->streams))
        return fail(error, "its type, time or stream makes no sense");
    if (reader->skims && record_is_event(record))
        return true;
    if (!json_validate(&record->json, error))
        return false;
    struct text json = record->json;
    if (record->type == RECORD_RESOURCE)
        return json_kind(json_get(json, "resource")) == JSON_OBJECT ||
               fail(error, "it declares no resource");
    return !record_is_event(record) ||
           (json_get_word(json, "kind").size && json_get_word(json, "apiVersion").size &&
            json_get_word(json, "metadata.name").size) ||
           fail(error, "its object has no kind, version or name");
}

static bool jump(struct tape_reader *reader, struct place place, struct error *error)
{
    bool is_ahead =
        reader->block.size && place.block == reader->block_start && place.record >= reader->next;
    if (!is_ahead && place.record == place.block) { /* that block may be yet to come */
        buffer_truncate(&reader->block, 0);
        reader->unread = NO_TEXT;
        reader->next = place.record;
    } else if (!is_ahead && !load_block(reader, place.block, error)) {
        return false;
    }
    for (struct record skipped; reader->next < place.record; reader->next++)
        if (!take_record(reader, &skipped, error))
            return false;
    return true;
}

bool tape_is_recalling(const struct tape_reader *reader)
{
    return reader->recall_count < reader->recalled.count;
}

static bool find_next(struct tape_reader *reader, struct error *error)
{
    if (!reader->must_jump)
        return true;
    reader->must_jump = tape_is_recalling(reader);
    if (!reader->must_jump)
        return jump(reader, reader->rest, error);
    struct place place = reader->recalled.items[reader->recall_count++];
    return jump(reader, place, error);
}

enum tape_status tape_read(struct tape_reader *reader, struct record *record, struct error *error)
{
    if (find_next(reader, error)) {
        if (reader->next >= reader->facts.records)
            return TAPE_END;
        if ((reader->unread.size || load_block(reader, reader->next, error)) &&
            take_record(reader, record, error) && check_record(reader, record, error)) {
            reader->next++;
            return TAPE_RECORD;
        }
    }
    error_prefix(error, "%s is damaged at record %" PRIu64 " of %" PRIu64, reader->path,
                 reader->next + 1, reader->facts.records);
    advise(reader, error);
    return TAPE_ERROR;
}

void tape_skim(struct tape_reader *reader)
{
    reader->skims = true;
}

int tape_percent(const struct tape_reader *reader)
{
    return (int)(100.0 * (double)reader->next / (double)MAX(reader->facts.records, 1));
}

struct place tape_place(const struct tape_reader *reader)
{
    return (struct place){reader->block_start, reader->next - 1};
}

struct record_source tape_source(const struct tape_reader *reader, struct text json)
{
    return (struct record_source){reader->frame, reader->loads,
                                  (size_t)(json.data - reader->block.data)};
}

void tape_revisit(struct tape_reader *reader, places recalled, struct place rest)
{
    free(reader->recalled.items);
    reader->recalled = recalled;
    reader->recall_count = 0;
    reader->streams = 0;
    reader->rest = rest;
    reader->must_jump = true;
}

struct index {
    uint64_t next_record;
    nanoseconds time;
    struct text entries;
};

static bool load_index(struct tape_reader *reader, uint64_t number, struct buffer *room,
                       struct index *index, struct error *error)
{
    struct numbered_key key = tape_key(KEY_INDEX, number);
    if (!fetch_plain(reader, KEY_TEXT(key), room, error)) {
        error_prefix(error, "%s is damaged in index %" PRIu64, reader->path, number + 1);
        return advise(reader, error);
    }
    index->entries = buffer_text(room);
    index->next_record = tape_take_integer(&index->entries, 8);
    index->time = (nanoseconds)tape_take_integer(&index->entries, 8);
    return (index->next_record <= reader->facts.records &&
            index->entries.size % INDEX_ENTRY == 0) ||
           fail(error, "%s is damaged: index %" PRIu64 " makes no sense", reader->path, number + 1);
}

bool tape_seek_before(struct tape_reader *reader, nanoseconds time, uint64_t record,
                      struct error *error)
{
    assert(!reader->next && !reader->must_jump);
    AUTO_BUFFER room = {0};
    struct index index;
    uint64_t usable = 0; /* so many indexes are early enough */
    for (uint64_t too_many = reader->facts.indexes + 1; usable + 1 < too_many;) {
        uint64_t count = usable + (too_many - usable) / 2;
        if (!load_index(reader, count - 1, &room, &index, error))
            return false;
        if (index.time <= time && index.next_record <= record)
            usable = count;
        else
            too_many = count;
    }
    if (!usable)
        return true;
    if (!load_index(reader, usable - 1, &room, &index, error))
        return false;
    places recalled = {0};
    while (index.entries.size) {
        uint64_t block = tape_take_integer(&index.entries, 8);
        VECTOR_PUSH(&recalled, (struct place){block, tape_take_integer(&index.entries, 8)});
    }
    tape_revisit(reader, recalled, (struct place){index.next_record, index.next_record});
    return true;
}

bool tape_seek(struct tape_reader *reader, nanoseconds time, struct error *error)
{
    return tape_seek_before(reader, time, UINT64_MAX, error);
}

bool tape_check_indexes(struct tape_reader *reader, struct error *error)
{
    AUTO_BUFFER room = {0};
    struct index index;
    for (uint64_t number = 0; number < reader->facts.indexes; number++)
        if (!load_index(reader, number, &room, &index, error))
            return false;
    return true;
}

bool tape_refresh(struct tape_reader *reader, struct error *error)
{
    /* The block in hand may have grown. */
    struct place place = {reader->block.size ? reader->block_start : reader->next, reader->next};
    buffer_truncate(&reader->block, 0);
    return read_summary(reader, error) && jump(reader, place, error);
}
