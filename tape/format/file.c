#include "tape/format/file.h"

#include "common/os/terminal.h"
#include "tape/format/layout.h"
#include "tape/format/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_MAP_SIZE = 64 * 1024 * 1024 };

static int descriptor_of(const struct tape_file *file)
{
    mdb_filehandle_t descriptor = -1;
    mdb_env_get_fd(file->environment, &descriptor);
    return descriptor;
}

static int commit(struct tape_file *file, MDB_txn *transaction)
{
    int code = mdb_txn_commit(transaction);
    if (code)
        pages_restore_metas(descriptor_of(file), &file->metas);
    else
        pages_note_commit(descriptor_of(file), &file->metas);
    return code;
}

/* Two small tapes may have the same meta pages. */
static bool has_own_summary(const struct tape_file *file)
{
    AUTO_BUFFER stored = {0};
    struct error ignored;
    return !file->summary.size || (pages_get(descriptor_of(file), KEY_SUMMARY, &stored, &ignored) &&
                                   text_equal(buffer_text(&stored), buffer_text(&file->summary)));
}

static int try_transaction(struct tape_file *file, const struct put *puts, size_t count)
{
    MDB_txn *transaction;
    MDB_dbi database;
    int code = mdb_txn_begin(file->environment, NULL, 0, &transaction);
    if (code)
        return code;
    code = mdb_dbi_open(transaction, NULL, 0, &database);
    for (size_t i = 0; i < count && !code; i++) {
        MDB_val key = tape_value(puts[i].key), value = tape_value(buffer_text(&puts[i].value));
        code = mdb_put(transaction, database, &key, &value, 0);
    }
    if (!code)
        return commit(file, transaction);
    mdb_txn_abort(transaction);
    return code;
}

/* With `growth` times the room. */
static int map_again(struct tape_file *file, size_t growth)
{
    MDB_envinfo map;
    int code = mdb_env_info(file->environment, &map);
    return code ? code : mdb_env_set_mapsize(file->environment, growth * map.me_mapsize);
}

static void note_failure(struct tape_file *file, int code)
{
    /* LMDB reports a short write as EIO. */
    const char *hint = code == EIO ? "; is the disk full?" : "";
    error_set(&file->failure, "cannot write %s: %s%s", file->path, mdb_strerror(code), hint);
    file->has_failed = true;
}

static void note_loss(struct tape_file *file, const char *how)
{
    error_set(&file->failure, "the recording in %s is lost: %s", file->path, how);
    file->has_failed = true;
    file->is_lost = true;
}

static void store(struct tape_file *file, const struct put *puts, size_t count)
{
    /* LMDB would fault on a file that has been emptied, and write into one that was copied over. */
    if (pages_have_changed(descriptor_of(file), &file->metas) || !has_own_summary(file)) {
        note_loss(file, "another program has overwritten the file");
        return;
    }
    int code = try_transaction(file, puts, count);
    while (code == MDB_MAP_FULL) {
        code = map_again(file, 2);
        if (!code)
            code = try_transaction(file, puts, count);
    }
    if (code)
        note_failure(file, code);
}

void tape_file_commit(struct tape_file *file, struct put *puts, size_t count)
{
    if (!file->has_failed)
        store(file, puts, count);
    buffer_truncate(&file->summary, 0);
    buffer_append(&file->summary, buffer_text(&puts[count - 1].value));
    for (size_t i = 0; i < count; i++)
        buffer_free(&puts[i].value);
}

static void open_environment(struct tape_file *file, unsigned flags)
{
    int code = mdb_env_create(&file->environment);
    if (!code)
        code = mdb_env_set_mapsize(file->environment, FIRST_MAP_SIZE);
    if (!code)
        code = mdb_env_open(file->environment, file->path, TAPE_OPEN_FLAGS | flags, 0600);
    if (code) {
        note_failure(file, code);
        mdb_env_close(file->environment);
        file->environment = NULL;
    } else if (!tape_claim(descriptor_of(file)) || !tape_file_is_at(file, file->path)) {
        /* Folding gives the name to another file, and the old one is then free to be claimed. */
        error_set(&file->failure, "%s is being written by another process", file->path);
        file->has_failed = true;
    } else {
        file->metas = pages_copy_metas(descriptor_of(file));
    }
}

void tape_file_open(struct tape_file *file, const char *path)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files then counts as a full disk */
    *file = (struct tape_file){.name = string_copy(path), .path = string_copy(path)};
    open_environment(file, 0);
}

void tape_file_close(struct tape_file *file)
{
    if (file->environment)
        mdb_env_close(file->environment);
    buffer_free(&file->summary);
    free(file->name);
    free(file->path);
}

/* The copy does not take the old name, which whoever deleted the file may want for another. */
static void go_on_in_copy(struct tape_file *file)
{
    struct error error;
    char *copy = open_file_rescue(descriptor_of(file), file->name, &error);
    if (!copy) {
        error_prefix(&error, "the file was deleted");
        note_loss(file, error.message);
        return;
    }
    terminal_tell("%s was deleted or replaced; the tape goes on in %s", file->path, copy);
    string_replace(&file->path, copy);
    unsigned flags = 0;
    mdb_env_get_flags(file->environment, &flags);
    mdb_env_close(file->environment);
    open_environment(file, flags & MDB_NOSYNC);
}

void tape_file_follow(struct tape_file *file)
{
    if (file->has_failed || tape_file_is_at(file, file->path))
        return;
    char *moved = open_file_locate(descriptor_of(file));
    if (!moved) {
        go_on_in_copy(file);
        return;
    }
    terminal_tell("%s was moved; the tape goes on in %s", file->path, moved);
    string_replace(&file->path, moved);
}

void tape_file_hurry(struct tape_file *file)
{
    mdb_env_set_flags(file->environment, MDB_NOSYNC, 1);
}

void tape_file_sync(struct tape_file *file)
{
    if (file->has_failed)
        return;
    int code = mdb_env_set_flags(file->environment, MDB_NOSYNC, 0);
    if (!code)
        code = mdb_env_sync(file->environment, 1);
    if (code)
        note_failure(file, code);
}

void tape_file_write_back(const struct tape_file *file)
{
    sync_file_range(descriptor_of(file), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void tape_file_shed_pages(struct tape_file *file)
{
    int code = file->has_failed ? 0 : map_again(file, 1);
    if (code)
        note_failure(file, code);
}

bool tape_file_is_at(const struct tape_file *file, const char *path)
{
    return open_file_is_at(descriptor_of(file), path);
}

uint64_t tape_file_size(const struct tape_file *file)
{
    struct stat status = {0};
    fstat(descriptor_of(file), &status);
    return (uint64_t)status.st_size;
}

void tape_file_unlink(const struct tape_file *file)
{
    AUTO_FREE char *moved = open_file_locate(descriptor_of(file));
    if (!file->environment || tape_file_is_at(file, file->path))
        unlink(file->path);
    else if (moved)
        unlink(moved);
}
