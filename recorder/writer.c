#include "common/json/write.h"
#include "recorder/layout.h"
#include "recorder/redact.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zstd.h>

/* Larger blocks compress better, and cost more to write again at each commit. */
enum { FULL_BLOCK = 512 * 1024, FIRST_MAP_SIZE = 64 * 1024 * 1024 };

struct tape_writer {
    char *path;
    MDB_env *environment;
    ZSTD_CCtx *compressor;
    struct buffer block;
    uint64_t block_start, records, committed;
    uint32_t streams;
    nanoseconds end;
    bool has_failed;
    struct error failure;
};

struct put {
    struct text key;
    struct buffer value;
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

static int try_transaction(MDB_env *environment, const struct put *puts, size_t count)
{
    MDB_txn *transaction;
    MDB_dbi database;
    int code = mdb_txn_begin(environment, NULL, 0, &transaction);
    if (code)
        return code;
    code = mdb_dbi_open(transaction, NULL, 0, &database);
    for (size_t i = 0; i < count && !code; i++) {
        MDB_val key = tape_value(puts[i].key), value = tape_value(buffer_text(&puts[i].value));
        code = mdb_put(transaction, database, &key, &value, 0);
    }
    if (!code)
        return mdb_txn_commit(transaction);
    mdb_txn_abort(transaction);
    return code;
}

static void note_failure(struct tape_writer *writer, int code)
{
    /* LMDB reports a short write as EIO. */
    const char *hint = code == EIO ? "; is the disk full?" : "";
    error_set(&writer->failure, "cannot write %s: %s%s", writer->path, mdb_strerror(code), hint);
    writer->has_failed = true;
}

/* Frees the values. */
static void transact(struct tape_writer *writer, struct put *puts, size_t count)
{
    tape_lock(writer->environment, LOCK_EX);
    int code;
    MDB_envinfo map;
    while ((code = try_transaction(writer->environment, puts, count)) == MDB_MAP_FULL &&
           !(code = mdb_env_info(writer->environment, &map)) &&
           !(code = mdb_env_set_mapsize(writer->environment, 2 * map.me_mapsize)))
        continue;
    tape_lock(writer->environment, LOCK_UN);
    if (code)
        note_failure(writer, code);
    for (size_t i = 0; i < count; i++)
        buffer_free(&puts[i].value);
}

static void save(struct tape_writer *writer, bool is_closed)
{
    if (writer->has_failed)
        return;
    AUTO_BUFFER summary = {0};
    json_write(&summary, "{'records':%lld,'end':%lld,'closed':%.*s}", (long long)writer->records,
               (long long)writer->end, TEXT_ARG(json_truth(is_closed)));
    struct block_key key = tape_block_key(writer->block_start);
    struct put puts[2] = {compress(writer, KEY_SUMMARY, buffer_text(&summary))};
    size_t count = 1;
    if (writer->committed < writer->records)
        puts[count++] = compress(writer, (struct text){key.bytes, sizeof key.bytes},
                                 buffer_text(&writer->block));
    transact(writer, puts, count);
    writer->committed = writer->records;
}

static void writer_free(struct tape_writer *writer)
{
    if (writer->environment)
        mdb_env_close(writer->environment);
    ZSTD_freeCCtx(writer->compressor);
    buffer_free(&writer->block);
    free(writer->path);
    free(writer);
}

void tape_discard(struct tape_writer *writer)
{
    unlink(writer->path);
    writer_free(writer);
}

static void write_header(struct tape_writer *writer, const char *source, const char *kubernetes)
{
    AUTO_BUFFER header = {0};
    json_write(&header, "{'source':%s,'kubernetes':%s,'redacted':[%s]}", source, kubernetes,
               REDACTED);
    struct put puts[] = {{.key = KEY_VERSION}, compress(writer, KEY_HEADER, buffer_text(&header))};
    buffer_printf(&puts[0].value, "%d", TAPE_VERSION);
    transact(writer, puts, COUNT(puts));
    save(writer, false);
}

bool tape_check_new(const char *path, struct error *error)
{
    return access(path, F_OK) != 0 ||
           fail(error, "%s exists, and a tape is never overwritten; choose another name", path);
}

struct tape_writer *tape_create(const char *path, const char *source, const char *kubernetes,
                                struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        error_set(error, "cannot create %s: %s", path, strerror(errno));
        tape_check_new(path, error);
        return NULL;
    }
    close(descriptor);
    struct tape_writer *writer = NEW(struct tape_writer);
    writer->path = string_copy(path);
    writer->compressor = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    int code;
    if ((code = mdb_env_create(&writer->environment)) ||
        (code = mdb_env_set_mapsize(writer->environment, FIRST_MAP_SIZE)) ||
        (code = mdb_env_open(writer->environment, path, TAPE_OPEN_FLAGS, 0600)))
        note_failure(writer, code);
    else
        write_header(writer, source, kubernetes);
    if (!writer->has_failed)
        return writer;
    *error = writer->failure;
    tape_discard(writer);
    return NULL;
}

void tape_append(struct tape_writer *writer, struct record record)
{
    AUTO_BUFFER redacted = {0};
    if (record_is_event(&record) && redact(record.json, &redacted))
        record.json = buffer_text(&redacted);
    if (record.json.size > LARGEST_RECORD && !writer->has_failed)
        note_failure(writer, EMSGSIZE);
    if (writer->has_failed)
        return;
    struct buffer *block = &writer->block;
    if (!block->size)
        tape_put_integer(block, writer->block_start = writer->records, BLOCK_HEAD);
    tape_put_integer(block, record.type, 1);
    tape_put_integer(block, record.stream, 4);
    tape_put_integer(block, (uint64_t)record.time, 8);
    tape_put_integer(block, (uint64_t)record.revision, 8);
    tape_put_integer(block, record.json.size, 4);
    buffer_append(block, record.json);
    writer->records++;
    writer->end = MAX(writer->end, record.time);
    if (block->size >= FULL_BLOCK) {
        save(writer, false);
        buffer_truncate(block, 0);
    }
}

uint32_t tape_add_stream(struct tape_writer *writer, nanoseconds time, const char *api_version,
                         struct text entry)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'apiVersion':%s,'resource':", api_version);
    json_compact(&json, entry);
    buffer_put(&json, '}');
    tape_append(writer,
                (struct record){RECORD_RESOURCE, writer->streams, time, 0, buffer_text(&json)});
    return writer->streams++;
}

bool tape_commit(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    /* While nothing happens, the end moves on once a second. */
    if (writer->committed < writer->records || time - writer->end >= SECOND) {
        writer->end = MAX(writer->end, time);
        save(writer, false);
    }
    return !writer->has_failed || fail(error, "%s", writer->failure.message);
}

bool tape_close(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    /* LMDB keeps two states and opens the later. If both are final, damage to one loses nothing. */
    writer->end = MAX(writer->end, time);
    save(writer, true);
    save(writer, true);
    bool ok = !writer->has_failed || fail(error, "%s", writer->failure.message);
    writer_free(writer);
    return ok;
}
