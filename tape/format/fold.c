#include "tape/fold.h"

#include "common/json/write.h"
#include "common/os/file.h"
#include "tape/format/ledger.h"
#include "tape/format/reader.h"
#include "tape/format/writer.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct fold {
    struct tape_writer *writer, *draft;
    char *target; /* the real path of the tape, which the draft is to get */
    struct tape_reader *reader;
    nanoseconds time;
    uint64_t record;
    /* It surveys what is to be folded, copies what of that still matters, and copies the rest. */
    enum { SURVEYING, COPYING_STATE, COPYING_EVENTS } stage;
    struct ledger ledger;
    nanoseconds newest; /* of what is folded */
    struct buffer ready;
    int64_t ready_revision;
    VECTOR(int64_t) revisions; /* the highest of each stream */
};

void fold_free(struct fold *fold)
{
    if (!fold)
        return;
    if (fold->draft)
        tape_discard(fold->draft);
    tape_reader_free(fold->reader);
    ledger_free(&fold->ledger);
    buffer_free(&fold->ready);
    free(fold->revisions.items);
    free(fold->target);
    free(fold);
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
static char *clear_draft_path(const char *target)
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

void fold_remove_leftover(const struct tape_writer *writer)
{
    AUTO_FREE char *target = real_path_of(writer);
    free(clear_draft_path(target));
}

static bool begin(struct fold *fold, struct error *error)
{
    if (!tape_commit(fold->writer, 0, error))
        return false;
    fold->reader = tape_open(tape_file_of(fold->writer)->path, error);
    if (!fold->reader || !tape_seek_before(fold->reader, fold->time, fold->record, error))
        return false;
    fold->target = real_path_of(fold->writer);
    AUTO_FREE char *path = clear_draft_path(fold->target);
    fold->draft = tape_create_like(fold->writer, path, error);
    if (!fold->draft)
        return false;
    tape_hurry(fold->draft);
    return true;
}

struct fold *fold_new(struct tape_writer *writer, nanoseconds time, uint64_t record,
                      struct error *error)
{
    assert(tape_extent(writer).starting_records);
    struct fold *fold = NEW(struct fold);
    *fold = (struct fold){.writer = writer, .time = time, .record = record};
    if (begin(fold, error))
        return fold;
    fold_free(fold);
    return NULL;
}

static void end_survey(struct fold *fold, struct place rest)
{
    tape_revisit(fold->reader, ledger_list(&fold->ledger), rest);
    ledger_free(&fold->ledger);
    fold->stage = COPYING_STATE;
}

static void survey(struct fold *fold, const struct record *record)
{
    struct place place = tape_place(fold->reader);
    if (fold->ready.size && (record->time > fold->time || place.record >= fold->record)) {
        end_survey(fold, place);
        return;
    }
    ledger_enter(&fold->ledger, record, place);
    fold->newest = MAX(fold->newest, record->time);
    if (record->type == RECORD_RESOURCE) {
        VECTOR_PUSH(&fold->revisions, 0);
    } else if (record->type == RECORD_READY) {
        buffer_append(&fold->ready, record->json);
        fold->ready_revision = record->revision;
    } else if (record_is_event(record)) {
        int64_t *highest = &fold->revisions.items[record->stream];
        *highest = MAX(*highest, record->revision);
    }
}

static void write_ready(struct fold *fold)
{
    JSON_ELEMENTS (number, json_get(buffer_text(&fold->ready), "unordered")) {
        size_t stream = (size_t)json_get_integer(number.value, "", -1);
        if (stream < fold->revisions.count)
            fold->revisions.items[stream] = 0;
    }
    VECTOR_EACH (revision, &fold->revisions)
        fold->ready_revision = MAX(fold->ready_revision, *revision);
    json_edit(&fold->ready, "folded", TEXT("true"));
    nanoseconds start = fold->time == NEVER ? fold->newest : MAX(fold->newest, fold->time);
    tape_append(fold->draft, (struct record){RECORD_READY, 0, start, fold->ready_revision,
                                             buffer_text(&fold->ready)});
    fold->stage = COPYING_EVENTS;
}

/* Gives TAPE_END once it has copied all that the reader knows of. */
static enum tape_status take_one(struct fold *fold, struct error *error)
{
    if (fold->stage == COPYING_STATE && !tape_is_recalling(fold->reader))
        write_ready(fold);
    struct record record;
    enum tape_status status = tape_read(fold->reader, &record, error);
    if (status == TAPE_END && fold->stage == SURVEYING) {
        struct place last = tape_place(fold->reader);
        end_survey(fold, (struct place){last.block, tape_facts(fold->reader)->records});
        return TAPE_RECORD;
    }
    if (status == TAPE_RECORD && fold->stage == SURVEYING)
        survey(fold, &record);
    else if (status == TAPE_RECORD && record.type != RECORD_READY)
        tape_append(fold->draft, record);
    return status;
}

/* False once either file has been moved or deleted. */
static bool is_in_place(const struct fold *fold)
{
    const struct tape_file *old = tape_file_of(fold->writer), *draft = tape_file_of(fold->draft);
    AUTO_FREE char *real = real_path_of(fold->writer);
    return string_equal(real, fold->target) && tape_file_is_at(old, old->path) &&
           tape_file_is_at(draft, draft->name);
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

static bool replace_tape(struct fold *fold, struct error *error)
{
    if (!tape_sync(fold->draft, tape_extent(fold->writer).end, error) ||
        !tape_check(fold->writer, error))
        return false;
    if (!is_in_place(fold))
        return true;
    if (rename(tape_file_of(fold->draft)->name, fold->target) != 0)
        return fail(error, "cannot replace %s: %s", tape_file_of(fold->writer)->path,
                    strerror(errno));
    sync_folder_of(fold->target);
    tape_take_over(fold->writer, fold->draft);
    fold->draft = NULL;
    return true;
}

enum tape_status fold_step(struct fold *fold, nanoseconds budget, struct error *error)
{
    nanoseconds deadline = time_monotonic() + budget;
    enum tape_status status;
    while ((status = take_one(fold, error)) != TAPE_ERROR) {
        if (status == TAPE_END) {
            if (tape_facts(fold->reader)->records == tape_extent(fold->writer).records)
                break;
            if (!tape_commit(fold->writer, 0, error) || !tape_refresh(fold->reader, error))
                return TAPE_ERROR;
            if (!is_in_place(fold))
                return TAPE_END;
        } else if (time_monotonic() > deadline) {
            /* Little by little, so that the last step has no long wait for the disk. */
            tape_file_write_back(tape_file_of(fold->draft));
            return tape_check(fold->draft, error) ? TAPE_RECORD : TAPE_ERROR;
        }
    }
    return status != TAPE_ERROR && replace_tape(fold, error) ? TAPE_END : TAPE_ERROR;
}
