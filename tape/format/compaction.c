#include "tape/compaction.h"

#include "common/json/write.h"
#include "common/os/file.h"
#include "tape/format/index.h"
#include "tape/format/reader.h"
#include "tape/format/writer.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct compaction {
    struct tape_writer *writer, *successor;
    char *target; /* the real path of the tape, which the successor is to get */
    struct tape_reader *reader;
    nanoseconds time;
    uint64_t record;
    /* It surveys what is to be folded, copies what of that still matters, and copies the rest. */
    enum { SURVEYING, COPYING_STATE, COPYING_EVENTS } stage;
    struct index_builder index;
    nanoseconds newest; /* of what is folded */
    struct buffer ready;
    int64_t ready_revision;
    VECTOR(int64_t) revisions; /* the highest of each stream */
};

void compaction_free(struct compaction *compaction)
{
    if (!compaction)
        return;
    if (compaction->successor)
        tape_discard(compaction->successor);
    tape_reader_free(compaction->reader);
    index_builder_free(&compaction->index);
    buffer_free(&compaction->ready);
    free(compaction->revisions.items);
    free(compaction->target);
    free(compaction);
}

/* The caller frees it. */
static char *real_path_of(const struct tape_writer *writer)
{
    const char *path = tape_file_of(writer)->path;
    char *real = realpath(path, NULL);
    return real ? real : string_copy(path);
}

/* Whether it is what a killed writer leaves: an empty file, or a tape that was never closed. */
static bool is_leftover(const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return false;
    struct error ignored;
    struct tape_reader *reader = tape_open(path, &ignored);
    bool is_abandoned = reader && !tape_facts(reader)->is_closed && !tape_facts(reader)->has_writer;
    tape_reader_free(reader);
    return is_abandoned || !status->st_size;
}

/* TAPE.folding; or TAPE.folding-2 and so on, if another kind of file has that name. A leftover
 * that has it is removed. The caller frees it. */
static char *clear_successor_path(const char *target)
{
    char *path = string_format("%s.folding", target);
    struct stat status;
    for (int number = 2; lstat(path, &status) == 0; number++) {
        if (is_leftover(path, &status) && unlink(path) == 0)
            break;
        string_replace(&path, string_format("%s.folding-%d", target, number));
    }
    return path;
}

void compaction_remove_leftover(const struct tape_writer *writer)
{
    AUTO_FREE char *target = real_path_of(writer);
    free(clear_successor_path(target));
}

static bool begin(struct compaction *compaction, struct error *error)
{
    if (!tape_commit(compaction->writer, 0, error))
        return false;
    compaction->reader = tape_open(tape_file_of(compaction->writer)->path, error);
    if (!compaction->reader ||
        !tape_seek_before(compaction->reader, compaction->time, compaction->record, error))
        return false;
    compaction->target = real_path_of(compaction->writer);
    AUTO_FREE char *path = clear_successor_path(compaction->target);
    compaction->successor = tape_create_like(compaction->writer, path, error);
    if (!compaction->successor)
        return false;
    tape_hurry(compaction->successor);
    return true;
}

struct compaction *compaction_new(struct tape_writer *writer, nanoseconds time, uint64_t record,
                                  struct error *error)
{
    assert(tape_extent(writer).starting_records);
    struct compaction *compaction = NEW(struct compaction);
    *compaction = (struct compaction){.writer = writer, .time = time, .record = record};
    if (begin(compaction, error))
        return compaction;
    compaction_free(compaction);
    return NULL;
}

static void end_survey(struct compaction *compaction, struct place rest)
{
    tape_revisit(compaction->reader, index_builder_list(&compaction->index), rest);
    index_builder_free(&compaction->index);
    compaction->stage = COPYING_STATE;
}

static void survey(struct compaction *compaction, const struct record *record)
{
    struct place place = tape_place(compaction->reader);
    if (compaction->ready.size &&
        (record->time > compaction->time || place.record >= compaction->record)) {
        end_survey(compaction, place);
        return;
    }
    index_builder_add(&compaction->index, record, place);
    compaction->newest = MAX(compaction->newest, record->time);
    if (record->type == RECORD_RESOURCE) {
        VECTOR_PUSH(&compaction->revisions, 0);
    } else if (record->type == RECORD_READY) {
        buffer_append(&compaction->ready, record->json);
        compaction->ready_revision = record->revision;
    } else if (record_is_event(record)) {
        int64_t *highest = &compaction->revisions.items[record->stream];
        *highest = MAX(*highest, record->revision);
    }
}

static void write_ready(struct compaction *compaction)
{
    JSON_ELEMENTS (number, json_get(buffer_text(&compaction->ready), "unordered")) {
        size_t stream = (size_t)json_get_integer(number.value, "", -1);
        if (stream < compaction->revisions.count)
            compaction->revisions.items[stream] = 0;
    }
    VECTOR_EACH (revision, &compaction->revisions)
        compaction->ready_revision = MAX(compaction->ready_revision, *revision);
    json_edit(&compaction->ready, "folded", TEXT("true"));
    nanoseconds start =
        compaction->time == NEVER ? compaction->newest : MAX(compaction->newest, compaction->time);
    tape_append(compaction->successor,
                (struct record){RECORD_READY, 0, start, compaction->ready_revision,
                                buffer_text(&compaction->ready)});
    compaction->stage = COPYING_EVENTS;
}

/* Gives TAPE_END once it has copied all that the reader knows of. */
static enum tape_status take_one(struct compaction *compaction, struct error *error)
{
    if (compaction->stage == COPYING_STATE && !tape_is_recalling(compaction->reader))
        write_ready(compaction);
    struct record record;
    enum tape_status status = tape_read(compaction->reader, &record, error);
    if (status == TAPE_END && compaction->stage == SURVEYING) {
        struct place last = tape_place(compaction->reader);
        end_survey(compaction, (struct place){last.block, tape_facts(compaction->reader)->records});
        return TAPE_RECORD;
    }
    if (status == TAPE_RECORD && compaction->stage == SURVEYING)
        survey(compaction, &record);
    else if (status == TAPE_RECORD && record.type != RECORD_READY)
        tape_append(compaction->successor, record);
    return status;
}

/* False once either file has been moved or deleted. */
static bool is_in_place(const struct compaction *compaction)
{
    const struct tape_file *old = tape_file_of(compaction->writer),
                           *successor = tape_file_of(compaction->successor);
    AUTO_FREE char *real = real_path_of(compaction->writer);
    return string_equal(real, compaction->target) && tape_file_is_at(old, old->path) &&
           tape_file_is_at(successor, successor->name);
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

static bool replace_tape(struct compaction *compaction, struct error *error)
{
    if (!tape_sync(compaction->successor, tape_extent(compaction->writer).end, error) ||
        !tape_check(compaction->writer, error))
        return false;
    if (!is_in_place(compaction))
        return true;
    if (rename(tape_file_of(compaction->successor)->name, compaction->target) != 0)
        return fail(error, "cannot replace %s: %s", tape_file_of(compaction->writer)->path,
                    strerror(errno));
    sync_folder_of(compaction->target);
    tape_take_over(compaction->writer, compaction->successor);
    compaction->successor = NULL;
    return true;
}

enum tape_status compaction_step(struct compaction *compaction, nanoseconds budget,
                                 struct error *error)
{
    nanoseconds deadline = time_monotonic() + budget;
    enum tape_status status;
    while ((status = take_one(compaction, error)) != TAPE_ERROR) {
        if (status == TAPE_END) {
            if (tape_facts(compaction->reader)->records == tape_extent(compaction->writer).records)
                break;
            if (!tape_commit(compaction->writer, 0, error) ||
                !tape_refresh(compaction->reader, error))
                return TAPE_ERROR;
            if (!is_in_place(compaction))
                return TAPE_END;
        } else if (time_monotonic() > deadline) {
            /* Little by little, so that the last step has no long wait for the disk. */
            tape_file_write_back(tape_file_of(compaction->successor));
            return tape_check(compaction->successor, error) ? TAPE_RECORD : TAPE_ERROR;
        }
    }
    return status != TAPE_ERROR && replace_tape(compaction, error) ? TAPE_END : TAPE_ERROR;
}
