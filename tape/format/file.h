/* The LMDB file under a tape's writer. It stores values, and knows nothing of records.
 *
 * The first failure is kept, and each call after it leaves the file as it is. */
#pragma once

#include "tape/format/pages.h"

#include <lmdb.h>

/* No lock file, so that a tape is one file and opens in a read-only folder. So the writer knows of
 * no reader, and uses the pages of old states again. A reader checks that it was not overtaken. */
enum { TAPE_OPEN_FLAGS = MDB_NOSUBDIR | MDB_NOLOCK };

static inline MDB_val tape_value(struct text text)
{
    return (MDB_val){text.size, (void *)text.data};
}

struct tape_file {
    char *name; /* the path that it was given */
    char *path; /* where it is now */
    MDB_env *environment;
    struct meta_copy metas; /* as it last left them */
    struct buffer summary;  /* likewise; empty before its first commit */
    bool has_failed;
    bool is_lost; /* and so is what was committed */
    struct error failure;
};

struct put {
    struct text key;
    struct buffer value;
};

/* Opens and claims an empty file, or one that has passed `pages_check`. Close it even after a
 * failure. */
void tape_file_open(struct tape_file *file, const char *path);
void tape_file_close(struct tape_file *file);

/* Stores all in one transaction, and frees the values. The last is the summary. */
void tape_file_commit(struct tape_file *file, struct put *puts, size_t count);

/* From now on a commit does not wait for the disk. */
void tape_file_hurry(struct tape_file *file);

/* Starts to write back what was committed in a hurry. */
void tape_file_write_back(const struct tape_file *file);

/* Waits until all is on the disk, and hurries no more. */
void tape_file_sync(struct tape_file *file);

/* Maps the file anew. Mapped pages count as the process's memory, which would grow with the tape.
 */
void tape_file_shed_pages(struct tape_file *file);

/* Goes on where the file has been moved to, or in a copy if it has been deleted. */
void tape_file_follow(struct tape_file *file);

bool tape_file_is_at(const struct tape_file *file, const char *path);
uint64_t tape_file_size(const struct tape_file *file);

/* Removes it, wherever it is now. */
void tape_file_unlink(const struct tape_file *file);
