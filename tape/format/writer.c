#include "common/json/write.h"
#include "common/os/file.h"
#include "common/os/interrupt.h"
#include "common/os/terminal.h"
#include "tape/format/ledger.h"
#include "tape/format/pages.h"
#include "tape/format/rescue.h"
#include "tape/redact.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Larger blocks compress better, and cost more to write again at each commit. */
enum { FULL_BLOCK = 512 * 1024, FIRST_MAP_SIZE = 64 * 1024 * 1024 };

/* An index costs as much as it has entries, so at least as many records lie between two. */
enum { FEWEST_BETWEEN_INDEXES = 1000 };

#define DRAFT_SUFFIX ".folding"

struct tape_writer {
    char *name; /* the path that it was given */
    char *path; /* where its file is now */
    MDB_env *environment;
    struct meta_copy metas; /* as it last left them */
    struct buffer summary;  /* likewise, and packed; empty before its first commit */
    ZSTD_CCtx *compressor;
    struct buffer header, block;
    uint64_t block_start, records, committed;
    uint32_t streams;
    uint64_t starting_records;
    nanoseconds start, end, saved_until;
    struct ledger ledger;
    uint64_t indexes, indexed; /* how many there are, and how many records the last has before it */
    bool has_new_header;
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

static int descriptor_of(const struct tape_writer *writer)
{
    return tape_descriptor(writer->environment);
}

static int commit(struct tape_writer *writer, MDB_txn *transaction)
{
    int code = mdb_txn_commit(transaction);
    if (code)
        pages_restore_metas(descriptor_of(writer), &writer->metas);
    else
        pages_note_commit(descriptor_of(writer), &writer->metas);
    return code;
}

/* Two small tapes may have the same meta pages. */
static bool has_own_summary(const struct tape_writer *writer)
{
    MDB_txn *transaction;
    if (!writer->summary.size || mdb_txn_begin(writer->environment, NULL, MDB_RDONLY, &transaction))
        return true;
    MDB_dbi database;
    MDB_val key = tape_value(KEY_SUMMARY), value = {0};
    if (!mdb_dbi_open(transaction, NULL, 0, &database))
        mdb_get(transaction, database, &key, &value);
    bool is_own =
        text_equal((struct text){value.mv_data, value.mv_size}, buffer_text(&writer->summary));
    mdb_txn_abort(transaction);
    return is_own;
}

static int try_transaction(struct tape_writer *writer, const struct put *puts, size_t count)
{
    MDB_txn *transaction;
    MDB_dbi database;
    int code = mdb_txn_begin(writer->environment, NULL, 0, &transaction);
    if (code)
        return code;
    code = mdb_dbi_open(transaction, NULL, 0, &database);
    for (size_t i = 0; i < count && !code; i++) {
        MDB_val key = tape_value(puts[i].key), value = tape_value(buffer_text(&puts[i].value));
        code = mdb_put(transaction, database, &key, &value, 0);
    }
    if (!code)
        return commit(writer, transaction);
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

static void note_loss(struct tape_writer *writer, const char *how)
{
    error_set(&writer->failure, "the recording in %s is lost: %s", writer->path, how);
    writer->has_failed = true;
    writer->saved_until = 0;
}

static void store(struct tape_writer *writer, const struct put *puts, size_t count)
{
    /* LMDB would fault on a file that has been emptied, and write into one that was copied over. */
    if (pages_have_changed(descriptor_of(writer), &writer->metas) || !has_own_summary(writer)) {
        note_loss(writer, "another program has overwritten the file");
        return;
    }
    int code;
    MDB_envinfo map;
    while ((code = try_transaction(writer, puts, count)) == MDB_MAP_FULL &&
           !(code = mdb_env_info(writer->environment, &map)) &&
           !(code = mdb_env_set_mapsize(writer->environment, 2 * map.me_mapsize)))
        continue;
    if (code)
        note_failure(writer, code);
}

/* Frees the values. The last is the summary. */
static void transact(struct tape_writer *writer, struct put *puts, size_t count)
{
    store(writer, puts, count);
    buffer_truncate(&writer->summary, 0);
    buffer_append(&writer->summary, buffer_text(&puts[count - 1].value));
    for (size_t i = 0; i < count; i++)
        buffer_free(&puts[i].value);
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
    size_t entries = writer->ledger.entries.count;
    return writer->block.size >= FULL_BLOCK && writer->starting_records &&
           writer->records - writer->indexed >= MAX(entries, FEWEST_BETWEEN_INDEXES) &&
           INDEX_HEAD + entries * INDEX_ENTRY <= LARGEST_BLOCK;
}

static struct put make_index(struct tape_writer *writer, struct text key)
{
    AUTO_BUFFER index = {0};
    tape_put_integer(&index, writer->indexed = writer->records, 8);
    tape_put_integer(&index, (uint64_t)writer->end, 8);
    places entries = ledger_list(&writer->ledger);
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
    if (writer->has_failed)
        return;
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
    transact(writer, puts, count);
    writer->committed = writer->records;
    if (!writer->has_failed)
        writer->saved_until = writer->end;
}

bool tape_check(const struct tape_writer *writer, struct error *error)
{
    return !writer->has_failed || fail(error, "%s", writer->failure.message);
}

void tape_release(struct tape_writer *writer)
{
    if (writer->environment)
        mdb_env_close(writer->environment);
    ZSTD_freeCCtx(writer->compressor);
    ledger_free(&writer->ledger);
    buffer_free(&writer->header);
    buffer_free(&writer->block);
    buffer_free(&writer->summary);
    free(writer->name);
    free(writer->path);
    free(writer);
}

static bool is_at(const struct tape_writer *writer, const char *path)
{
    return open_file_is_at(descriptor_of(writer), path);
}

void tape_discard(struct tape_writer *writer)
{
    AUTO_FREE char *moved = open_file_locate(descriptor_of(writer));
    if (!writer->environment || is_at(writer, writer->path))
        unlink(writer->path);
    else if (moved)
        unlink(moved);
    interrupt_forget_path(writer->name);
    tape_release(writer);
}

static void open_environment(struct tape_writer *writer, unsigned flags)
{
    int code;
    if ((code = mdb_env_create(&writer->environment)) ||
        (code = mdb_env_set_mapsize(writer->environment, FIRST_MAP_SIZE)) ||
        (code = mdb_env_open(writer->environment, writer->path, TAPE_OPEN_FLAGS | flags, 0600))) {
        note_failure(writer, code);
        mdb_env_close(writer->environment);
        writer->environment = NULL;
    } else if (!tape_claim(writer->environment) || !is_at(writer, writer->path)) {
        /* Folding gives the name to another file, and the old one is then free to be claimed. */
        error_set(&writer->failure, "%s is being written by another process", writer->path);
        writer->has_failed = true;
    } else {
        writer->metas = pages_copy_metas(descriptor_of(writer));
    }
}

static struct tape_writer *open_writer(const char *path)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files then counts as a full disk */
    struct tape_writer *writer = NEW(struct tape_writer);
    writer->name = string_copy(path);
    writer->path = string_copy(path);
    writer->compressor = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    open_environment(writer, 0);
    return writer;
}

/* The copy does not take the old name, which whoever deleted the file may want for another. */
static void go_on_in_copy(struct tape_writer *writer)
{
    struct error error;
    char *copy = open_file_rescue(descriptor_of(writer), writer->name, &error);
    if (!copy) {
        error_prefix(&error, "the file was deleted");
        note_loss(writer, error.message);
        return;
    }
    terminal_tell("%s was deleted or replaced; the tape goes on in %s", writer->path, copy);
    string_replace(&writer->path, copy);
    unsigned flags = 0;
    mdb_env_get_flags(writer->environment, &flags);
    mdb_env_close(writer->environment);
    open_environment(writer, flags & MDB_NOSYNC);
}

static void follow_file(struct tape_writer *writer)
{
    if (writer->has_failed || is_at(writer, writer->path))
        return;
    char *moved = open_file_locate(descriptor_of(writer));
    if (!moved) {
        go_on_in_copy(writer);
        return;
    }
    terminal_tell("%s was moved; the tape goes on in %s", writer->path, moved);
    string_replace(&writer->path, moved);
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
    transact(writer, puts, COUNT(puts));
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
    if (!writer->has_failed)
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
    ledger_enter(&writer->ledger, record, place);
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
    struct tape_reader *reader = tape_open(writer->path, error);
    enum tape_status status = TAPE_ERROR;
    if (reader && tape_seek(reader, NEVER, error)) {
        const struct tape_facts *facts = tape_facts(reader);
        buffer_append(&writer->header, buffer_text(&facts->header));
        writer->records = writer->committed = facts->records;
        writer->indexes = facts->indexes;
        writer->end = writer->saved_until = facts->end;
        for (struct record record; (status = tape_read(reader, &record, error)) == TAPE_RECORD;) {
            enter(writer, &record, tape_place(reader));
            visit(context, &record);
        }
    }
    tape_reader_free(reader);
    return status == TAPE_END;
}

/* The caller frees it. */
static char *draft_path(const struct tape_writer *writer)
{
    AUTO_FREE char *real = realpath(writer->path, NULL);
    return string_format("%s" DRAFT_SUFFIX, real ? real : writer->path);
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
    AUTO_FREE char *left_behind = draft_path(writer);
    unlink(left_behind);
    return writer;
}

void tape_hurry(struct tape_writer *writer)
{
    mdb_env_set_flags(writer->environment, MDB_NOSYNC, 1);
}

static void stop_hurrying(struct tape_writer *writer)
{
    if (writer->has_failed)
        return;
    int code = mdb_env_set_flags(writer->environment, MDB_NOSYNC, 0);
    if (!code)
        code = mdb_env_sync(writer->environment, 1);
    if (code)
        note_failure(writer, code);
}

struct tape_extent tape_extent(const struct tape_writer *writer)
{
    struct stat status = {0};
    fstat(descriptor_of(writer), &status);
    return (struct tape_extent){.header = buffer_text(&writer->header),
                                .records = writer->records,
                                .bytes = (uint64_t)status.st_size,
                                .starting_records = writer->starting_records,
                                .start = writer->start,
                                .end = writer->end,
                                .saved_until = writer->saved_until};
}

static void shed_pages(struct tape_writer *writer)
{
    int code = writer->has_failed ? 0 : tape_shed_pages(writer->environment);
    if (code)
        note_failure(writer, code);
}

void tape_append(struct tape_writer *writer, struct record record)
{
    AUTO_BUFFER redacted = {0};
    if (redact(record.json, &redacted))
        record.json = buffer_text(&redacted);
    if (record.json.size > LARGEST_RECORD && !writer->has_failed) {
        error_set(&writer->failure,
                  "cannot write %s: a record may have %d MiB, and one has %zu bytes", writer->path,
                  LARGEST_RECORD >> 20, record.json.size);
        writer->has_failed = true;
    }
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
    enter(writer, &record, (struct place){writer->block_start, writer->records++});
    if (block->size >= FULL_BLOCK) {
        save(writer, false);
        buffer_truncate(block, 0);
        shed_pages(writer);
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
    follow_file(writer);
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
    stop_hurrying(writer);
    return tape_check(writer, error);
}

bool tape_close(struct tape_writer *writer, nanoseconds time, struct error *error)
{
    follow_file(writer);
    bool ok = seal(writer, time, error);
    if (ok && !is_at(writer, writer->name))
        ok = fail(error, "%s was moved or deleted while it was written; the whole tape is in %s",
                  writer->name, writer->path);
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
    if (ok && !is_at(writer, writer->name))
        ok = fail(error, "%s was moved or deleted while it was written", writer->name);
    if (!ok) {
        tape_discard(writer);
        return false;
    }
    interrupt_forget_path(writer->name);
    tape_release(writer);
    return true;
}

const char *tape_path(const struct tape_writer *writer)
{
    return writer->path;
}

bool tape_is_beside(const struct tape_writer *writer, const struct tape_writer *draft)
{
    AUTO_FREE char *path = draft_path(writer);
    return string_equal(path, draft->path) && is_at(draft, path) && is_at(writer, writer->path);
}

struct tape_writer *tape_draft(const struct tape_writer *writer, struct error *error)
{
    AUTO_FREE char *path = draft_path(writer);
    unlink(path);
    struct tape_writer *draft = create(path, buffer_text(&writer->header), error);
    if (draft)
        tape_hurry(draft);
    return draft;
}

bool tape_write_back(struct tape_writer *draft, struct error *error)
{
    sync_file_range(descriptor_of(draft), 0, 0, SYNC_FILE_RANGE_WRITE);
    return tape_check(draft, error);
}

static void sync_folder_of(const char *path)
{
    AUTO_FREE char *folder = path_beside(path, ".");
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

bool tape_complete_draft(const struct tape_writer *writer, struct tape_writer *draft,
                         struct error *error)
{
    draft->end = MAX(draft->end, writer->end);
    save(draft, false);
    stop_hurrying(draft);
    return tape_check(writer, error) && tape_check(draft, error);
}

bool tape_replace(struct tape_writer *writer, struct tape_writer *draft, struct error *error)
{
    AUTO_FREE char *real =
        text_copy((struct text){draft->path, strlen(draft->path) - strlen(DRAFT_SUFFIX)});
    if (rename(draft->path, real) != 0)
        return fail(error, "cannot replace %s: %s", writer->path, strerror(errno));
    sync_folder_of(real);
    struct tape_writer old = *writer;
    *writer = *draft;
    *draft = old;
    string_replace(&writer->name, string_copy(old.name));
    string_replace(&writer->path, string_copy(old.path));
    tape_release(draft);
    return true;
}
