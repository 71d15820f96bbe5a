/* Packs records into blocks, and keeps the indexes and the summary in step with them. */
#include "tape/format/writer.h"

#include "common/json/write.h"
#include "common/os/interrupt.h"
#include "tape/format/index.h"
#include "tape/format/reader.h"
#include "tape/redact.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

/* Larger blocks compress better, and cost more to write again at each commit. */
enum { FULL_BLOCK = 512 * 1024 };

/* An index costs as much as it has entries, so at least as many records lie between two. */
enum { FEWEST_BETWEEN_INDEXES = 1000 };

struct tape_writer {
    struct tape_file file;
    ZSTD_CCtx *compressor;
    struct buffer header, block;
    uint64_t block_start, records, committed;
    uint32_t streams;
    uint64_t starting_records;
    nanoseconds start, end, saved_until;
    struct index_builder index;
    uint64_t indexes, indexed; /* how many there are, and how many records the last has before it */
    bool has_new_header;
};

static struct put compress(struct tape_writer *writer, struct text key, struct text plain)
{
    struct put put = {.key = key};
    size_t room = ZSTD_compressBound(plain.size);
    size_t size = ZSTD_compress2(writer->compressor, buffer_reserve(&put.value, room), room,
                                 plain.data, plain.size);
    if (ZSTD_isError(size)) /* with room enough, only memory can be lacking */
        memory_check(NULL);
    buffer_commit(&put.value, size);
    return put;
}

static struct put make_summary(struct tape_writer *writer, bool is_closed)
{
    AUTO_BUFFER summary = {0};
    json_write(&summary, "{'records':%lld,'indexes':%lld,'start':%lld,'end':%lld,'closed':%.*s}",
               (long long)writer->records, (long long)writer->indexes, (long long)writer->start,
               (long long)writer->end, TEXT_ARG(json_truth(is_closed)));
    return compress(writer, KEY_SUMMARY, buffer_text(&summary));
}

static bool is_index_due(const struct tape_writer *writer)
{
    size_t entries = writer->index.entries.count;
    return writer->block.size >= FULL_BLOCK && writer->starting_records &&
           writer->records - writer->indexed >= MAX(entries, FEWEST_BETWEEN_INDEXES) &&
           INDEX_HEAD + entries * INDEX_ENTRY <= LARGEST_BLOCK;
}

static struct put make_index(struct tape_writer *writer, struct text key)
{
    assert(writer->block.size >= FULL_BLOCK); /* so the next record starts a block */
    AUTO_BUFFER index = {0};
    writer->indexed = writer->records;
    tape_put_integer(&index, writer->indexed, 8);
    tape_put_integer(&index, (uint64_t)writer->end, 8);
    places entries = index_builder_list(&writer->index);
    VECTOR_EACH (place, &entries) {
        tape_put_integer(&index, place->block, 8);
        tape_put_integer(&index, place->record, 8);
    }
    free(entries.items);
    writer->indexes++;
    return compress(writer, key, buffer_text(&index));
}

static void save(struct tape_writer *writer, bool is_closed)
{
    if (writer->file.has_failed)
        return;
    assert(writer->committed == writer->records || writer->block.size > BLOCK_HEAD);
    struct numbered_key block_key = tape_key(KEY_BLOCK, writer->block_start);
    struct numbered_key index_key = tape_key(KEY_INDEX, writer->indexes);
    struct put puts[4];
    size_t count = 0;
    if (writer->has_new_header)
        puts[count++] = compress(writer, KEY_HEADER, buffer_text(&writer->header));
    writer->has_new_header = false;
    if (writer->committed < writer->records)
        puts[count++] = compress(writer, KEY_TEXT(block_key), buffer_text(&writer->block));
    if (is_index_due(writer))
        puts[count++] = make_index(writer, KEY_TEXT(index_key));
    puts[count++] = make_summary(writer, is_closed);
    tape_file_commit(&writer->file, puts, count);
    writer->committed = writer->records;
    if (!writer->file.has_failed)
        writer->saved_until = writer->end;
}

bool tape_check(const struct tape_writer *writer, struct error *error)
{
    return !writer->file.has_failed || fail(error, "%s", writer->file.failure.message);
}

void tape_release(struct tape_writer *writer)
{
    tape_file_close(&writer->file);
    ZSTD_freeCCtx(writer->compressor);
    index_builder_free(&writer->index);
    buffer_free(&writer->header);
    buffer_free(&writer->block);
    free(writer);
}

void tape_discard(struct tape_writer *writer)
{
    tape_file_unlink(&writer->file);
    interrupt_forget_path(writer->file.name);
    tape_release(writer);
}

static struct tape_writer *open_writer(const char *path)
{
    struct tape_writer *writer = NEW(struct tape_writer);
    writer->compressor = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    tape_file_open(&writer->file, path);
    return writer;
}

static void add_standing_rules(struct text header, struct buffer *out)
{
    const struct text lists[] = {TEXT(REDACTED), json_get(header, "redacted")};
    AUTO_BUFFER redacted = {0};
    buffer_put(&redacted, '[');
    ARRAY_EACH (list, lists) {
        JSON_ELEMENTS (what, *list) {
            if (!memmem(redacted.data, redacted.size, what.value.data, what.value.size)) {
                json_comma(&redacted);
                buffer_append(&redacted, what.value);
            }
        }
    }
    buffer_put(&redacted, ']');
    json_replace(out, header, "redacted", buffer_text(&redacted));
}

void tape_set_header(struct tape_writer *writer, struct text header)
{
    buffer_truncate(&writer->header, 0);
    buffer_append(&writer->header, header);
    writer->has_new_header = true;
}

static void write_header(struct tape_writer *writer, struct text header)
{
    buffer_append(&writer->header, header);
    struct put puts[] = {{.key = KEY_VERSION},
                         compress(writer, KEY_HEADER, buffer_text(&writer->header)),
                         make_summary(writer, false)};
    buffer_printf(&puts[0].value, "%d", TAPE_VERSION);
    tape_file_commit(&writer->file, puts, COUNT(puts));
}

bool tape_check_new(const char *path, struct error *error)
{
    return access(path, F_OK) != 0 ||
           fail(error, "%s exists, and a tape is never overwritten; choose another name", path);
}

static struct tape_writer *create(const char *path, struct text header, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        error_set(error, "cannot create %s: %s", path, strerror(errno));
        tape_check_new(path, error);
        return NULL;
    }
    close(descriptor);
    struct tape_writer *writer = open_writer(path);
    if (!writer->file.has_failed)
        write_header(writer, header);
    if (tape_check(writer, error))
        return writer;
    tape_discard(writer);
    return NULL;
}

struct tape_writer *tape_create(const char *path, struct text header, struct error *error)
{
    AUTO_BUFFER whole = {0};
    add_standing_rules(header, &whole);
    return create(path, buffer_text(&whole), error);
}

static void enter(struct tape_writer *writer, const struct record *record, struct place place)
{
    index_builder_add(&writer->index, record, place);
    writer->streams += record->type == RECORD_RESOURCE;
    writer->end = MAX(writer->end, record->time);
    if (record->type == RECORD_READY && !writer->starting_records) {
        writer->starting_records = place.record + 1;
        writer->start = record->time;
    }
}

static bool recall(struct tape_writer *writer, record_visitor *visit, void *context,
                   struct error *error)
{
    struct tape_reader *reader = tape_open(writer->file.path, error);
    enum tape_status status = TAPE_ERROR;
    if (reader && tape_seek(reader, NEVER, error)) {
        const struct tape_facts *facts = tape_facts(reader);
        buffer_append(&writer->header, buffer_text(&facts->header));
        writer->records = facts->records;
        writer->committed = facts->records;
        writer->indexes = facts->indexes;
        writer->end = facts->end;
        writer->saved_until = facts->end;
        for (struct record record; (status = tape_read(reader, &record, error)) == TAPE_RECORD;) {
            enter(writer, &record, tape_place(reader));
            visit(context, &record);
        }
    }
    tape_reader_free(reader);
    return status == TAPE_END;
}

struct tape_writer *tape_reopen(const char *path, record_visitor *visit, void *context,
                                struct error *error)
{
    /* Only a reader may be shown what is no tape. */
    struct tape_reader *reader = tape_open(path, error);
    bool is_sound = reader && tape_check_pages(reader, error);
    tape_reader_free(reader);
    if (!is_sound)
        return NULL;
    struct tape_writer *writer = open_writer(path);
    if (!tape_check(writer, error) || !recall(writer, visit, context, error)) {
        tape_release(writer);
        return NULL;
    }
    return writer;
}

void tape_hurry(struct tape_writer *writer)
{
    tape_file_hurry(&writer->file);
}

struct tape_extent tape_extent(const struct tape_writer *writer)
{
    return (struct tape_extent){.header = buffer_text(&writer->header),
                                .records = writer->records,
                                .bytes = tape_file_size(&writer->file),
                                .starting_records = writer->starting_records,
                                .start = writer->start,
                                .end = writer->end,
                                .saved_until = writer->file.is_lost ? 0 : writer->saved_until};
}

void tape_append(struct tape_writer *writer, struct record record)
{
    assert(record.type >= RECORD_RESOURCE && record.type <= RECORD_MARK);
    AUTO_BUFFER redacted = {0};
    if (redact(record.json, &redacted))
        record.json = buffer_text(&redacted);
    if (record.json.size > LARGEST_RECORD && !writer->file.has_failed) {
        error_set(&writer->file.failure,
                  "cannot write %s: a record may have %d MiB, and one has %zu bytes",
                  writer->file.path, LARGEST_RECORD >> 20, record.json.size);
        writer->file.has_failed = true;
    }
    if (writer->file.has_failed)
        return;
    if (record.type == RECORD_RESOURCE)
        assert(record.stream == writer->streams);
    else if (record.type != RECORD_READY && record.type != RECORD_NOTE)
        assert(record.stream < writer->streams);
    struct buffer *block = &writer->block;
    if (!block->size) {
        assert(writer->committed == writer->records);
        writer->block_start = writer->records;
        tape_put_integer(block, writer->block_start, BLOCK_HEAD);
    }
    tape_put_integer(block, record.type, 1);
    tape_put_integer(block, record.stream, 4);
    tape_put_integer(block, (uint64_t)record.time, 8);
    tape_put_integer(block, (uint64_t)record.revision, 8);
    tape_put_integer(block, record.json.size, 4);
    buffer_append(block, record.json);
    enter(writer, &record, (struct place){writer->block_start, writer->records});
    writer->records++;
    if (block->size >= FULL_BLOCK) {
        save(writer, false);
        buffer_truncate(block, 0);
        tape_file_shed_pages(&writer->file);
    }
}

uint32_t tape_add_stream(struct tape_writer *writer, nanoseconds time, const char *api_version,
                         struct text entry)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'apiVersion':%s,'resource':", api_version);
    json_compact(&json, entry);
    buffer_put(&json, '}');
    uint32_t stream = writer->streams;
    tape_append(writer, (struct record){RECORD_RESOURCE, stream, time, 0, buffer_text(&json)});
    return stream;
}

bool tape_commit(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    tape_file_follow(&writer->file);
    /* While nothing happens, the end moves on once a second. */
    if (writer->committed < writer->records || time - writer->end >= SECOND) {
        writer->end = MAX(writer->end, time);
        save(writer, false);
    }
    return tape_check(writer, error);
}

static bool seal(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    /* Twice, so that there is a second copy of the summary to salvage. */
    writer->end = MAX(writer->end, time);
    save(writer, true);
    save(writer, true);
    tape_file_sync(&writer->file);
    return tape_check(writer, error);
}

bool tape_close(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    tape_file_follow(&writer->file);
    bool ok = seal(writer, time, error);
    if (ok && !tape_file_is_at(&writer->file, writer->file.name))
        ok = fail(error, "%s was moved or deleted while it was written; the whole tape is in %s",
                  writer->file.name, writer->file.path);
    tape_release(writer);
    return ok;
}

struct tape_writer *tape_begin(const char *path, struct text header, struct error *error)
{
    INTERRUPTS_WAIT;
    struct tape_writer *writer = tape_create(path, header, error);
    if (writer)
        interrupt_remove_path(path);
    return writer;
}

bool tape_finish(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    bool ok = seal(writer, time, error);
    if (ok && !tape_file_is_at(&writer->file, writer->file.name))
        ok = fail(error, "%s was moved or deleted while it was written", writer->file.name);
    if (!ok) {
        tape_discard(writer);
        return false;
    }
    interrupt_forget_path(writer->file.name);
    tape_release(writer);
    return true;
}

const struct tape_file *tape_file_of(const struct tape_writer *writer)
{
    return &writer->file;
}

struct tape_writer *tape_create_like(const struct tape_writer *model, const char *path,
                                     struct error *error)
{
    return create(path, buffer_text(&model->header), error);
}

bool tape_sync(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    writer->end = MAX(writer->end, time);
    save(writer, false);
    tape_file_sync(&writer->file);
    return tape_check(writer, error);
}

void tape_take_over(struct tape_writer *writer, struct tape_writer *successor)
{
    assert(successor->streams == writer->streams && successor->end >= writer->end);
    struct tape_writer old = *writer;
    *writer = *successor;
    *successor = old;
    string_replace(&writer->file.name, string_copy(old.file.name));
    string_replace(&writer->file.path, string_copy(old.file.path));
    tape_release(successor);
}
