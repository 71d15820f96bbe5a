#include "common/json/scan.h"
#include "recorder/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zstd.h>

struct tape_reader {
    char *path;
    MDB_env *environment;
    MDB_txn *transaction;
    struct tape_facts facts;
    struct buffer stored, block;
    struct text unread; /* of the block */
    uint64_t next;
    uint32_t streams;
};

/* LMDB trusts its pages, so on a damaged file it faults or aborts. That lands here. */
static sigjmp_buf escape;

static void leave_lmdb(UNUSED int signal)
{
    siglongjmp(escape, 1); /* NOLINT(bugprone-signal-handler): LMDB's readers hold no lock */
}

static void on_assertion(UNUSED MDB_env *environment, UNUSED const char *message)
{
    leave_lmdb(SIGABRT);
}

static int guarded(int (*step)(struct tape_reader *reader, struct text key),
                   struct tape_reader *reader, struct text key)
{
    static const int signals[] = {SIGBUS, SIGSEGV, SIGFPE};
    struct sigaction ours = {.sa_handler = leave_lmdb}, theirs[COUNT(signals)];
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &ours, &theirs[i]);
    volatile int code = MDB_CORRUPTED;
    if (sigsetjmp(escape, 1) == 0)
        code = step(reader, key);
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &theirs[i], NULL);
    return code;
}

static int open_environment(struct tape_reader *reader, UNUSED struct text key)
{
    int code = mdb_env_create(&reader->environment);
    if (code)
        return code;
    mdb_env_set_assert(reader->environment, on_assertion);
    mdb_env_set_mapsize(reader->environment, reader->facts.bytes);
    return mdb_env_open(reader->environment, reader->path, TAPE_OPEN_FLAGS | MDB_RDONLY, 0);
}

static int copy_value(struct tape_reader *reader, struct text key)
{
    MDB_env *environment = reader->environment;
    int code = mdb_txn_begin(environment, NULL, MDB_RDONLY, &reader->transaction);
    if (code == MDB_MAP_RESIZED && !(code = mdb_env_set_mapsize(environment, 0))) /* it has grown */
        code = mdb_txn_begin(environment, NULL, MDB_RDONLY, &reader->transaction);
    MDB_dbi database;
    MDB_val name = tape_value(key), value;
    if (code || (code = mdb_dbi_open(reader->transaction, NULL, 0, &database)) ||
        (code = mdb_get(reader->transaction, database, &name, &value)))
        return code;
    if (value.mv_size > LARGEST_BLOCK)
        return MDB_CORRUPTED;
    /* Byte by byte, so that a wild pointer faults here and not inside a sanitizer's memcpy. */
    const volatile char *from = value.mv_data;
    char *to = buffer_reserve(&reader->stored, value.mv_size);
    for (size_t i = 0; i < value.mv_size; i++)
        to[i] = from[i];
    buffer_commit(&reader->stored, value.mv_size);
    return 0;
}

/* Into `reader->stored`. */
static int fetch(struct tape_reader *reader, struct text key)
{
    buffer_truncate(&reader->stored, 0);
    tape_lock(reader->environment, LOCK_SH);
    int code = guarded(copy_value, reader, key);
    if (reader->transaction)
        mdb_txn_abort(reader->transaction);
    reader->transaction = NULL;
    tape_lock(reader->environment, LOCK_UN);
    return code;
}

static bool fetch_plain(struct tape_reader *reader, struct text key, struct buffer *plain,
                        struct error *error)
{
    enum { DESCRIPTOR_AT = 4, HAS_CHECKSUM = 1 << 2 };
    int code = fetch(reader, key);
    if (code)
        return fail(error, "%s",
                    code == MDB_NOTFOUND ? "it is missing" : "its pages cannot be read");
    struct text frame = buffer_text(&reader->stored);
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    buffer_truncate(plain, 0);
    if (size > LARGEST_BLOCK || !(frame.data[DESCRIPTOR_AT] & HAS_CHECKSUM) ||
        ZSTD_decompress(buffer_reserve(plain, size), size, frame.data, frame.size) != size)
        return fail(error, "it fails its checksum");
    buffer_commit(plain, size);
    return true;
}

static bool fetch_document(struct tape_reader *reader, struct text key, struct buffer *json,
                           struct error *error)
{
    bool is_there = fetch_plain(reader, key, json, error);
    struct text text = buffer_text(json);
    return (is_there && json_validate(&text, error)) ||
           fail_within(error, "%s is damaged in its %s", reader->path, key.data);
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
    int code = guarded(open_environment, reader, NO_TEXT);
    if (code == EACCES)
        return fail(error, "cannot read %s: %s", path, strerror(code));
    if (code == MDB_INVALID)
        return fail(error,
                    "%s is not a tape, or its first pages are damaged; `kubetape tape import` "
                    "makes one from JSON lines",
                    path);
    int64_t version = 0;
    if (code || (code = fetch(reader, KEY_VERSION)) ||
        !text_to_integer(buffer_text(&reader->stored), &version))
        return fail(error, "%s is %s", path,
                    code == MDB_NOTFOUND ? "not a tape, or is damaged" : "damaged or cut short");
    return version == TAPE_VERSION ||
           fail(error,
                "%s has format version %" PRId64 ", and this kubetape reads %d; use a newer one",
                path, version, TAPE_VERSION);
}

struct tape_reader *tape_open(const char *path, struct error *error)
{
    struct tape_reader *reader = NEW(struct tape_reader);
    reader->path = string_copy(path);
    AUTO_BUFFER summary = {0};
    if (!open_file(reader, error) ||
        !fetch_document(reader, KEY_HEADER, &reader->facts.header, error) ||
        !fetch_document(reader, KEY_SUMMARY, &summary, error)) {
        tape_reader_free(reader);
        return NULL;
    }
    reader->facts.records = (uint64_t)json_get_integer(buffer_text(&summary), "records", 0);
    reader->facts.end = MAX(MIN(json_get_integer(buffer_text(&summary), "end", 0), NEVER), 0);
    reader->facts.is_closed = json_get_bool(buffer_text(&summary), "closed");
    return reader;
}

void tape_reader_free(struct tape_reader *reader)
{
    if (!reader)
        return;
    if (reader->environment)
        mdb_env_close(reader->environment);
    buffer_free(&reader->facts.header);
    buffer_free(&reader->stored);
    buffer_free(&reader->block);
    free(reader->path);
    free(reader);
}

const struct tape_facts *tape_facts(const struct tape_reader *reader)
{
    return &reader->facts;
}

static bool load_block(struct tape_reader *reader, struct error *error)
{
    struct block_key key = tape_block_key(reader->next);
    if (!fetch_plain(reader, (struct text){key.bytes, sizeof key.bytes}, &reader->block, error))
        return fail_within(error, "the block that starts there");
    reader->unread = buffer_text(&reader->block);
    return tape_take_integer(&reader->unread, BLOCK_HEAD) == reader->next ||
           fail(error, "another block is in its place");
}

static bool take_record(struct tape_reader *reader, struct record *record, struct error *error)
{
    struct text *rest = &reader->unread;
    if (rest->size < RECORD_HEAD)
        return fail(error, "it is cut short");
    record->type = (enum record_type)tape_take_integer(rest, 1);
    record->stream = (uint32_t)tape_take_integer(rest, 4);
    record->time = (nanoseconds)tape_take_integer(rest, 8);
    record->revision = (int64_t)tape_take_integer(rest, 8);
    size_t size = tape_take_integer(rest, 4);
    if (size > rest->size)
        return fail(error, "it is cut short");
    record->json = (struct text){rest->data, size};
    *rest = text_from(*rest, size);
    if (record->type == RECORD_RESOURCE && record->stream != reader->streams++)
        return fail(error, "its stream is out of turn");
    bool needs_stream = record_is_event(record) || record->type == RECORD_GAP;
    if (record->type < RECORD_RESOURCE || record->type > RECORD_NOTE || record->time < 0 ||
        record->time >= NEVER || (needs_stream && record->stream >= reader->streams))
        return fail(error, "its type, time or stream makes no sense");
    struct text json = record->json;
    return json_validate(&record->json, error) &&
           (!record_is_event(record) ||
            (json_get_word(json, "kind").size && json_get_word(json, "apiVersion").size &&
             json_get_word(json, "metadata.name").size) ||
            fail(error, "its object has no kind, version or name"));
}

enum tape_status tape_read(struct tape_reader *reader, struct record *record, struct error *error)
{
    if (reader->next == reader->facts.records)
        return TAPE_END;
    if ((reader->unread.size || load_block(reader, error)) && take_record(reader, record, error)) {
        reader->next++;
        return TAPE_RECORD;
    }
    error_prefix(error, "%s is damaged at record %" PRIu64 " of %" PRIu64, reader->path,
                 reader->next + 1, reader->facts.records);
    return TAPE_ERROR;
}
